//! `report.html`: one page that needs no other file.

mod pictures;

use super::case::{self, Entry};
use super::contest::Contest;
use super::plot::{Plot, Section};
use super::sheet::{Column, Sheet};
use super::survey::Unit;
use super::{Report, answer, claims, energy, facts, ratios, rivals, view, winners};
use base64::prelude::{BASE64_STANDARD, Engine};
use kernelmark_model::Record;
use kernelmark_model::text::{distinct, printable, spelling};
use minijinja::{Environment, Value, context};
use pictures::Pictures;
use sha2::{Digest, Sha256};
use std::io::{self, Write};
use std::path::Path;

/// `folder` is where it will be.
pub(super) fn write(report: &Report, plots: &[Plot], folder: &Path, out: &mut dyn Write) -> io::Result<()> {
    let mut pictures = Pictures::new(folder);
    let groups =
        report.units.iter().flat_map(|unit| rivals::groups(&unit.records).into_iter().map(move |group| (unit, group)));
    let groups = Vec::from_iter(groups.map(|(unit, group)| (unit, rivals::joined(&group), group)));
    let names = distinct(groups.iter().map(|(_, all, _)| rivals::name(all)));
    // Plots of several units go with the first group that has their benchmark.
    let home = |benchmark: &String| {
        groups
            .iter()
            .find(|(_, all, _)| all.iter().any(|own| own.benchmark == *benchmark))
            .map(|(_, all, _)| rivals::name(all))
    };
    let benchmark = |name: &String| {
        let own = groups.iter().filter(|(_, all, _)| rivals::name(all) == *name);
        let is_shared =
            |plot: &Plot| plot.unit.is_none() && plot.benchmark.as_ref().and_then(home).as_ref() == Some(name);
        context! {
            name => printable(name),
            sections => sections(plots, is_shared),
            units => own.map(|(unit, all, group)| on_unit(unit, all, group, plots, &mut pictures)).collect::<Value>(),
        }
    };
    let study = |(index, study)| {
        let (sheet, preface) = claims::sheet(study);
        context!(heading => claims::heading(study), preface, sheet, sections => sections(plots, |plot| plot.section == Section::Study(index)))
    };
    let environment = |unit: &Unit| context!(label => unit.label, facts => facts::environment(unit));
    let script = include_str!("page.js").replace('\r', "");
    let page = context! {
        title => report.title(),
        alarms => report.alarms,
        remarks => report.remarks,
        answers => answer::answers(&report.units),
        footnotes => answer::footnotes(&report.units),
        key => answer::KEY,
        benchmarks => names.iter().map(benchmark).collect::<Value>(),
        shared => sections(plots, |plot| plot.benchmark.is_none() && plot.unit.is_some()),
        rule => claims::rule(),
        overview => claims::overview(report.studies()),
        studies => report.studies().enumerate().map(study).collect::<Value>(),
        results => results(&report.units),
        units => report.units.iter().map(environment).collect::<Value>(),
        style => Value::from_safe_string(include_str!("page.css").into()),
        digest => Value::from_safe_string(BASE64_STANDARD.encode(Sha256::digest(&script))),
        script => Value::from_safe_string(script),
    };
    // The name's ending turns escaping on.
    let html = Environment::new().render_named_str("page.html", include_str!("page.html"), page);
    out.write_all(html.map_err(io::Error::other)?.as_bytes())
}

/// What one benchmark, or a group of rivals, did on one unit. `all` has their records case by case.
fn on_unit(unit: &Unit, all: &[Record], group: &[&[Record]], plots: &[Plot], pictures: &mut Pictures) -> Value {
    let cases = Vec::from_iter(group.iter().flat_map(|task| view::cases(task)));
    let lead = |task: &[Record]| if group.len() > 1 { format!("{}: ", task[0].benchmark) } else { String::new() };
    let mut sentences = ratios::of_winners(all);
    sentences.extend(group.iter().flat_map(|task| ratios::of_task(task).into_iter().map(|line| lead(task) + &line)));
    sentences.extend(ratios::payoff(all));
    let table = |case: &&[Record]| {
        let contest = Contest::of(case);
        context! {
            name => printable(&(lead(case) + &case[0].case)),
            winner => contest.and_then(Contest::sentence),
            sheet => case::sheet(case),
            notes => [case::notes(case), Vec::from_iter(case::skips(case, false)), case::warnings(case)].concat(),
        }
    };
    let totals = |case: &&[Record]| {
        let contest = Contest::of(case)?;
        Some(
            context!(name => printable(&(lead(case) + &case[0].case)), sheet => winners::by_launches(contest)?, winners => contest.succession()),
        )
    };
    let is_own = |plot: &Plot| {
        plot.unit == Some(unit.number) && group.iter().any(|task| plot.benchmark.as_ref() == Some(&task[0].benchmark))
    };
    let (names, is_few) = (view::short_names(all, false).0, cases.len() <= view::FEW_CASES);
    context! {
        label => unit.label,
        sentences => Vec::from_iter(sentences.iter().map(|line| printable(line))),
        winners => (cases.len() > 1).then(|| winners::by_case(all, &names)),
        skips => case::skips(all, false).filter(|_| !is_few),
        cases => cases.iter().filter(|_| is_few).map(table).collect::<Value>(),
        totals => cases.iter().filter_map(totals).take(view::DETAILED_CASES).collect::<Value>(),
        sustained => energy::sheet(all),
        energy => Vec::from_iter(energy::remarks(all).iter().map(|line| printable(line))),
        made => cases.iter().filter_map(|case| pictures.of(unit, case)).collect::<Value>(),
        sections => sections(plots, is_own),
    }
}

/// Every record in one table.
fn results(units: &[Unit]) -> Sheet {
    let entries: Vec<Entry> = units
        .iter()
        .flat_map(Unit::tasks)
        .flat_map(view::cases)
        .flat_map(|case| case.iter().map(move |own| (own, case)))
        .collect();
    let text =
        |heading, cell: &dyn Fn(&Record) -> String| Column::text(heading, entries.iter().map(|(own, _)| cell(own)));
    let labels =
        units.iter().flat_map(|unit| vec![if units.len() > 1 { &*unit.label } else { "" }; unit.records.len()]);
    let note = |record: &Record| {
        let doubts = record.warnings.iter().map(|warning| warning.finding.clone());
        Vec::from_iter(
            [case::note(record), case::stages(record)].into_iter().chain(doubts).filter(|part| !part.is_empty()),
        )
        .join("; ")
    };
    let names = [
        Column::text("device", labels),
        text("benchmark", &|record| record.benchmark.clone()),
        text("case", &|record| record.case.clone()),
        text("variant", &|record| record.variant.clone()),
    ];
    let rest = [
        text("chosen", &|record| record.chosen.clone().unwrap_or_default()),
        text("kind", &|record| spelling(record.kind)),
        text("note", &note),
    ];
    Sheet::of(names.into_iter().chain(case::measurements(&entries)).chain(rest), entries.iter().map(case::tone))
}

/// The plots that are wanted, with those of a kind together.
fn sections(plots: &[Plot], is_wanted: impl Fn(&Plot) -> bool) -> Value {
    let mut plots = Vec::from_iter(plots.iter().filter(|plot| is_wanted(plot)));
    plots.sort_by_key(|plot| plot.section);
    let section = |plots: &[&Plot]| {
        let (title, about) = about(plots[0].section);
        // Plotters escapes the text in its SVG.
        let drawn = plots.iter().map(|plot| Value::from_safe_string(plot.svg.clone())).collect::<Value>();
        context!(kind => format!("{:?}", plots[0].section).to_lowercase(), title, about, plots => drawn)
    };
    plots.chunk_by(|a, b| a.section == b.section).map(section).collect()
}

/// The title of a kind of plot, and how to read it.
fn about(section: Section) -> (&'static str, &'static str) {
    match section {
        Section::History => ("History", "Each row over the runs of one device, oldest first. A cross is a failure."),
        Section::Devices => ("Device against device", "Each device's fastest variant on each case, peers aside."),
        Section::Sizes => {
            ("Throughput against size", "Against the size in the cases' names, where one number tells them apart.")
        }
        Section::Rivals => {
            ("Algorithm against algorithm", "With the memory that each needs beyond its inputs and outputs.")
        }
        Section::Iterations => {
            ("The total against the launches", "The lowest curve wins. A square is where the winner changes.")
        }
        Section::Energy => ("Energy against speed", "Under sustained load. Lower and further right is better."),
        Section::Ladder => ("The optimisation ladder", "Every variant on the largest case that most of them ran."),
        Section::Cases => (
            "Case by case",
            "The variants that were named, or else the baseline, the best portable one, auto and the peers.",
        ),
        Section::Grid => ("Every variant on every case", "The darker, the nearer to the winner."),
        Section::Profile => {
            ("Performance profile", "Higher is better. At the left edge is the share of the cases that a variant wins.")
        }
        Section::Stages => {
            ("Stages", "From one further launch with an event on every command, so short stages are overstated.")
        }
        Section::Tuning => {
            ("Tuning", "Every candidate that the tuner tried. One that was far behind has only one sample.")
        }
        Section::Variants => ("The ladder of each case", "Below a picture of its input, if the benchmark makes one."),
        Section::Roofline => (
            "Roofline",
            "The roofs are the device's measured peaks. Work on the host and transforms, which do fewer operations than count, are left out.",
        ),
        Section::Accuracy => ("Accuracy against speed", "The error is relative to an f64 reference, in the 2-norm."),
        Section::Study(_) => ("", ""),
    }
}
