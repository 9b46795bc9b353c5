//! `report.html`: one page that needs no other file.

use super::plot::{Plot, Section};
use super::survey::Unit;
use super::{Report, answer, case, claims, facts, folder, view};
use kernelmark_model::Record;
use kernelmark_model::text::{distinct, printable};
use minijinja::{Environment, Value, context};
use std::io::{self, Write};
use std::path::PathBuf;

pub(super) fn write(report: &Report, plots: &[Plot], out: &mut dyn Write) -> io::Result<()> {
    // Plotters escapes the text in its SVG.
    let drawn = |wanted: &dyn Fn(&Plot) -> bool| -> Vec<_> {
        plots.iter().filter(|plot| wanted(plot)).map(|plot| Value::from_safe_string(plot.svg.clone())).collect()
    };
    let section = |(section, title, about): &(Section, &str, &str)| context!(id => format!("{section:?}").to_lowercase(), title, about, plots => drawn(&|plot| plot.section == *section));
    let case = |case: &[Record]| {
        let files =
            case.iter().flat_map(|record| &record.files).filter(|file| report.is_at_home && folder::is_within(file));
        let link = |file: &PathBuf| {
            let address: Vec<_> = file.iter().map(|part| percent_encoded(&part.to_string_lossy())).collect();
            context!(address => address.join("/"), name => file.file_name().map(|name| name.to_string_lossy()))
        };
        context! {
            name => printable(&case[0].case),
            sheet => case::sheet(case),
            warnings => case::warnings(case),
            files => distinct(files).into_iter().map(link).collect::<Value>(),
        }
    };
    let unit = |unit: &Unit| {
        let task = |task: &[Record]| {
            let own = Section::Variants(unit.number, task[0].benchmark.clone());
            context! {
                benchmark => task[0].benchmark,
                summary => view::summary(task),
                plots => drawn(&|plot| plot.section == own),
                cases => view::cases(task).map(case).collect::<Value>(),
            }
        };
        context!(label => unit.label, tasks => unit.tasks().map(task).collect::<Value>(), facts => facts::environment(unit))
    };
    let study = |(index, study)| {
        let (sheet, preface) = claims::sheet(study);
        context!(heading => claims::heading(study), preface, sheet, plots => drawn(&|plot| plot.section == Section::Study(index)))
    };
    let page = context! {
        title => report.title(),
        alarms => report.alarms,
        remarks => report.remarks,
        answers => answer::answers(&report.units),
        key => answer::KEY,
        rule => claims::rule(),
        overview => claims::overview(report.studies()),
        studies => report.studies().enumerate().map(study).collect::<Value>(),
        sections => SECTIONS.iter().map(section).collect::<Value>(),
        units => report.units.iter().map(unit).collect::<Value>(),
    };
    // The name's ending turns escaping on.
    let html = Environment::new().render_named_str("page.html", include_str!("page.html"), page);
    out.write_all(html.map_err(io::Error::other)?.as_bytes())
}

fn percent_encoded(name: &str) -> String {
    percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC).to_string()
}

/// The plots' sections in order, each with its title and a sentence on how to read it.
const SECTIONS: [(Section, &str, &str); 10] = [
    (Section::History, "History", "Each row over the runs of one device, oldest first. A cross is a failure."),
    (
        Section::Ladder,
        "The optimisation ladder",
        "Every variant on each benchmark's largest case that most of them ran.",
    ),
    (Section::Tuning, "Tuning", "Every candidate that the tuner tried. One that was far behind has only one sample."),
    (Section::Sizes, "Throughput against size", "Points are joined where larger cases also move more data."),
    (
        Section::Rivals,
        "Algorithm against algorithm",
        "Benchmarks that ran the same cases, with the memory that each needs beyond its inputs and outputs.",
    ),
    (Section::Cases, "Case by case", "The baseline, the best portable variant, auto and the peers."),
    (
        Section::Stages,
        "Stages",
        "From one further launch with an event on every command, so short stages are overstated.",
    ),
    (
        Section::Roofline,
        "Roofline",
        "The roofs are the device's measured peaks. Work on the host and transforms, which do fewer operations than count, are left out.",
    ),
    (Section::Accuracy, "Accuracy against speed", "The error is relative to an f64 reference, in the 2-norm."),
    (Section::Devices, "Device against device", "Each device's fastest variant on each case, peers aside."),
];
