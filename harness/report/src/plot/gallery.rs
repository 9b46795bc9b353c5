//! Which plots a report has.

use super::cases::{self, Names};
use super::picture::{Medium, Picture};
use super::{Plot, Section, Styles};
use super::{
    accuracy, bars, devices, energy, grid, history, iterations, leaders, preview, profile, published, roofline,
};
use super::{sizes, stages, sweep, tuning};
use crate::contest::Contest;
use crate::survey::Unit;
use crate::{Report, rivals, view};
use kernelmark_model::Record;
use kernelmark_model::text::{distinct, folder_name};
use std::collections::HashMap;
use std::io;

/// The bars and the cases on one picture. More go on further pictures.
const BARS_PER_PAGE: usize = 48;
const CASES_PER_PAGE: usize = 40;
/// The most cases that each get a ladder if they have no picture of their input, and the most that have a grid.
const LADDERS: usize = 8;
const GRID: usize = 3 * CASES_PER_PAGE;

struct Gallery<'a> {
    styles: &'a Styles,
    medium: Medium,
    /// Whether the report's user chose the variants.
    has_named_variants: bool,
    plots: Vec<io::Result<Plot>>,
    /// How many there are of each name.
    pages: HashMap<String, usize>,
}

/// What some plots are of.
#[derive(Clone, Copy)]
struct Subject<'a> {
    /// What their files' names begin with.
    stem: &'a str,
    benchmark: Option<&'a str>,
    unit: Option<&'a Unit<'a>>,
    /// The line below their titles.
    place: &'a str,
}

pub(crate) fn plots(report: &Report, styles: &Styles, medium: Medium) -> io::Result<Vec<Plot>> {
    let has_named_variants = report.has_named_variants;
    let mut gallery = Gallery { styles, medium, has_named_variants, plots: Vec::new(), pages: HashMap::new() };
    let histories = history::of(&report.units);
    histories.iter().enumerate().for_each(|(number, history)| gallery.add_history(number, history));
    // The plots of its latest run speak for a device with a history.
    let is_past =
        |unit: &Unit| histories.iter().any(|all| all[..all.len() - 1].iter().any(|past| std::ptr::eq(*past, unit)));
    for (index, unit) in report.units.iter().enumerate().filter(|(_, unit)| !is_past(unit)) {
        // Each rank has these in its own folder, and a cluster's would bury the rest.
        let is_rank_like = |other: &Unit| other.run().rank.is_some() && other.device.name == unit.device.name;
        if !is_rank_like(unit) || !report.units[..index].iter().any(|other| is_rank_like(other) && !is_past(other)) {
            gallery.add_unit(unit);
        }
    }
    gallery.add_devices(&report.units);
    for (index, study) in report.studies().enumerate() {
        if study.claims.iter().any(|claim| claim.measured.is_some()) {
            let place = &format!("published for {}, measured on {}", study.hardware, study.device);
            let (subject, number) =
                (Subject { stem: "published", benchmark: None, unit: None, place }, (index + 1).to_string());
            gallery.add(subject, &number, Section::Study(index), &study.title, |picture| {
                published::draw(picture, study, styles)
            });
        }
    }
    gallery.plots.into_iter().collect()
}

impl Gallery<'_> {
    /// A name that is taken gets a number, as the further pages of one plot do.
    fn add(&mut self, subject: Subject, kind: &str, section: Section, title: &str, draw: impl FnOnce(&mut Picture)) {
        let mut picture = Picture::new(self.medium, title, subject.place);
        draw(&mut picture);
        if picture.has_moved_marks {
            picture.remark("A mark that would hide another is moved sideways", picture.columns());
        }
        let device = subject.unit.map(|unit| format!("-device{}", unit.number)).unwrap_or_default();
        let stem = folder_name(&format!("{}{device}-{kind}", subject.stem)).display().to_string();
        let page = *self.pages.entry(stem.clone()).and_modify(|pages| *pages += 1).or_insert(1);
        let name = if page == 1 { stem } else { format!("{stem}-{page}") };
        let (benchmark, unit) = (subject.benchmark.map(str::to_owned), subject.unit.map(|unit| unit.number));
        self.plots.push(picture.svg().map(|svg| Plot {
            name,
            section,
            benchmark,
            unit,
            caption: picture.caption,
            svg,
        }));
    }

    /// How many panels share a picture. In a paper, each is a figure.
    fn panels(&self, on_screen: usize) -> usize {
        if self.medium.is_paper() { 1 } else { on_screen.max(1) }
    }

    fn cases_per_page(&self) -> usize {
        if self.medium.is_paper() { 30 } else { CASES_PER_PAGE }
    }

    fn add_history(&mut self, number: usize, units: &[&Unit]) {
        let (styles, cases, panels) = (self.styles, history::cases(units), self.panels(history::CASES_PER_PAGE));
        for same in cases.chunk_by(|a, b| a[0] == b[0]).flat_map(|cases| cases.chunks(panels)) {
            let name = same[0][0];
            let subject = Subject { stem: name, benchmark: Some(name), unit: None, place: &units[0].device.name };
            self.add(
                subject,
                &format!("device{number}-history"),
                Section::History,
                &format!("{name}: history"),
                |picture| same.iter().for_each(|case| history::draw(picture, units, *case, styles)),
            );
        }
    }

    fn add_unit(&mut self, unit: &Unit) {
        let styles = self.styles;
        let all = Subject { stem: "all", benchmark: None, unit: Some(unit), place: &unit.label };
        for group in rivals::groups(&unit.records) {
            let names = Names::new(&rivals::joined(&group), self.medium);
            for (index, task) in group.iter().enumerate() {
                let name = &task[0].benchmark;
                let subject = Subject { stem: name, benchmark: Some(name), ..all };
                self.add_task(subject, task, &names, self.has_named_variants || unit.has_named_variants());
                for rival in &group[..index] {
                    let (stem, title) =
                        (&format!("{}+{name}", rival[0].benchmark), format!("{} against {name}", rival[0].benchmark));
                    for page in cases::shared(rival, task).chunks(self.cases_per_page()) {
                        let draw = |picture: &mut Picture| cases::draw_rivals(picture, page, &names, styles);
                        self.add(Subject { stem, ..subject }, "cases", Section::Rivals, &title, draw);
                    }
                }
            }
        }
        let (is_paper, panels) = (self.medium.is_paper(), self.panels(usize::MAX));
        let subject = |page: &[&'_ [Record]]| if is_paper { page[0][0].benchmark.clone() } else { all.stem.to_owned() };
        let roofed = Vec::from_iter(unit.tasks().filter(|task| task.iter().any(|own| roofline::point(own).is_some())));
        for (peaks, page) in unit.peaks().iter().flat_map(|peaks| roofed.chunks(panels).map(move |page| (peaks, page)))
        {
            let draw = |picture: &mut Picture| roofline::draw(picture, page, peaks, styles);
            self.add(Subject { stem: &subject(page), ..all }, "roofline", Section::Roofline, "Roofline", draw);
        }
        for page in Vec::from_iter(unit.tasks().filter_map(accuracy::case)).chunks(panels) {
            let draw = |picture: &mut Picture| accuracy::draw(picture, page, styles);
            self.add(
                Subject { stem: &subject(page), ..all },
                "accuracy",
                Section::Accuracy,
                "Accuracy against speed",
                draw,
            );
        }
    }

    /// Those of one benchmark on one device. They have every variant if those were `named`.
    fn add_task(&mut self, subject: Subject, task: &[Record], names: &Names, named: bool) {
        let Some(largest) = leaders::largest_case(task, 0.75) else { return };
        let (styles, leading) = (self.styles, leaders::variants(task, named));
        let cases = Vec::from_iter(view::cases(task).filter(|case| leaders::timed(case) > 0));
        let (rows, curves) = (self.cases_per_page(), self.panels(4));
        let (ladders, is_paper) = (self.panels(BARS_PER_PAGE / bars::rows(largest)), self.medium.is_paper());
        let mut add = |kind: &str, section, title: &str, draw: &dyn Fn(&mut Picture)| {
            self.add(subject, kind, section, &format!("{}: {title}", subject.stem), draw);
        };

        add("ladder", Section::Ladder, "the ladder", &|picture| bars::draw_case(picture, largest, styles));
        for record in cases.iter().flat_map(|case| tuning::searched(case)) {
            let (variant, draw) =
                (record.concrete_variant(), |picture: &mut Picture| tuning::draw(picture, record, styles));
            add(&format!("tuning-{variant}"), Section::Tuning, &format!("tuning {variant} on {}", record.case), &draw);
        }
        let title = "throughput against size";
        match sweep::sweeps(&cases) {
            Some(all) => all.iter().for_each(|one| {
                add("sizes", Section::Sizes, title, &|picture| sizes::draw_sweep(picture, one, styles))
            }),
            None if sizes::differ(task) => {
                add("sizes", Section::Sizes, title, &|picture| sizes::draw_by_work(picture, task, &leading, styles))
            }
            None => {}
        }
        let contests = cases.iter().filter_map(|case| Contest::of(case));
        let contests = contests.filter(|own| own.winner.iterations.is_some() && own.has_preparation());
        for page in Vec::from_iter(contests.take(view::DETAILED_CASES)).chunks(curves) {
            let draw = |picture: &mut Picture| iterations::draw(picture, page, &leading, styles);
            add("iterations", Section::Iterations, "the total against the launches", &draw);
        }
        let metered = cases.iter().copied().filter(|case| case.iter().any(|record| energy::point(record).is_some()));
        for page in Vec::from_iter(metered.take(view::DETAILED_CASES)).chunks(curves) {
            add("energy", Section::Energy, "energy against speed", &|picture| energy::draw(picture, page, styles));
        }
        for page in cases.chunks(rows).filter(|_| cases.len() > 1) {
            add("cases", Section::Cases, "case by case", &|picture| cases::draw(picture, page, names, named, styles));
        }
        let variants = grid::variants(&cases);
        if variants.len() > 1 && cases.len() > view::FEW_CASES {
            for page in cases.chunks(rows).filter(|_| cases.len() <= GRID) {
                add("grid", Section::Grid, "every variant on every case", &|picture| {
                    grid::draw(picture, page, &variants, names)
                });
            }
        }
        if variants.len() > 1 && cases.len() > LADDERS {
            add("profile", Section::Profile, "performance profile", &|picture| {
                profile::draw(picture, &cases, &leading, styles)
            });
        }
        let staged = cases.iter().map(|case| stages::staged(case)).filter(|records| !records.is_empty());
        if let Some(records) = staged.max_by(|a, b| a.len().cmp(&b.len()).then(a[0].amount().total_cmp(&b[0].amount())))
        {
            add("stages", Section::Stages, "stages", &|picture| stages::draw(picture, &records, styles));
        }
        let most = if preview::of(task).is_some() && !is_paper { view::DETAILED_CASES } else { LADDERS };
        for page in cases.chunks(ladders).filter(|_| cases.len() <= most && !(is_paper && cases.len() == 1)) {
            let draw = |picture: &mut Picture| page.iter().for_each(|case| bars::draw_case(picture, case, styles));
            add("variants", Section::Variants, "every variant", &draw);
        }
    }

    fn add_devices(&mut self, units: &[Unit]) {
        let styles = self.styles;
        for name in distinct(units.iter().flat_map(Unit::tasks).map(|task| &task[0].benchmark)) {
            let entrants = units.iter().filter_map(|unit| {
                let task = unit.tasks().find(|task| task[0].benchmark == *name)?;
                let fastest: Vec<_> = view::cases(task).filter_map(view::fastest_own).collect();
                (!fastest.is_empty()).then_some((unit.label.as_str(), fastest))
            });
            let entrants: Vec<_> = entrants.collect();
            let place = "the fastest variant of each case, peers aside";
            let subject = Subject { stem: name, benchmark: Some(name), unit: None, place };
            for page in entrants.chunks(BARS_PER_PAGE).filter(|_| entrants.len() > 1) {
                self.add(subject, "devices", Section::Devices, &format!("{name}: device against device"), |picture| {
                    devices::draw(picture, &entrants, page, styles)
                });
            }
        }
    }
}
