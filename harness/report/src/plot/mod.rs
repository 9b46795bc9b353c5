//! Which plots a report has, as SVG, and as PNG with an embedded font.

mod axis;
mod bars;
mod cases;
mod devices;
mod history;
mod marks;
mod picture;
mod preview;
mod published;
mod scatter;
mod stages;
mod style;
#[cfg(test)]
mod tests;
mod text;
mod tuning;

pub use style::Styles;

use super::survey::Unit;
use super::{Report, view};
use kernelmark_model::stats::quantile;
use kernelmark_model::text::{distinct, folder_name};
use kernelmark_model::{AUTO, Kind, Record};
use picture::Picture;
use resvg::{tiny_skia, usvg};
use std::collections::HashMap;
use std::io;

/// The bars and the cases on one picture. More go on further pictures.
const BARS_PER_PAGE: usize = 48;
const CASES_PER_PAGE: usize = 40;
const RATE: &str = "GFLOP/s at the median time";

/// Where a plot belongs on the page.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Section {
    History,
    Ladder,
    Tuning,
    Sizes,
    Rivals,
    Cases,
    Stages,
    Roofline,
    Accuracy,
    Devices,
    /// With the study of this index.
    Study(usize),
    /// With the tables of this unit and benchmark.
    Variants(usize, String),
}

/// One picture.
pub(super) struct Plot {
    /// Its file name without an extension.
    pub name: String,
    pub section: Section,
    pub svg: String,
}

/// Whether a plot's file could have this name.
pub(super) fn could_be_named(file: &str) -> bool {
    file.contains("-device") || file.starts_with("published-")
}

struct Gallery<'a> {
    styles: &'a Styles,
    plots: Vec<Plot>,
    /// How many there are of each name.
    pages: HashMap<String, usize>,
}

pub(super) fn plots(report: &Report, styles: &Styles) -> io::Result<Vec<Plot>> {
    let mut gallery = Gallery { styles, plots: Vec::new(), pages: HashMap::new() };
    let histories = history::of(&report.units);
    for (number, history) in histories.iter().enumerate() {
        gallery.add_history(number, history)?;
    }
    // The plots of its latest run speak for a device with a history.
    let is_past =
        |unit: &Unit| histories.iter().any(|all| all[..all.len() - 1].iter().any(|past| std::ptr::eq(*past, unit)));
    for (index, unit) in report.units.iter().enumerate().filter(|(_, unit)| !is_past(unit)) {
        // Each rank has these in its own folder, and a cluster's would bury the rest.
        let is_rank_like = |other: &Unit| other.run().rank.is_some() && other.device.name == unit.device.name;
        if !is_rank_like(unit) || !report.units[..index].iter().any(|other| is_rank_like(other) && !is_past(other)) {
            gallery.add_unit(unit)?;
        }
    }
    gallery.add_devices(&report.units)?;
    for (index, study) in report.studies().enumerate() {
        if study.claims.iter().any(|claim| claim.measured.is_some()) {
            let (name, place) = (
                format!("published-{}", index + 1),
                format!("published for {}, measured on {}", study.hardware, study.device),
            );
            gallery.add(&name, Section::Study(index), [&study.title, &place], |picture| {
                published::draw(picture, study, styles)
            })?;
        }
    }
    Ok(gallery.plots)
}

impl Gallery<'_> {
    /// A name that is taken gets a number, as the further pages of one plot do.
    fn add(
        &mut self,
        name: &str,
        section: Section,
        [subject, place]: [&str; 2],
        draw: impl FnOnce(&mut Picture),
    ) -> io::Result<()> {
        let mut picture = Picture::new(subject, place);
        draw(&mut picture);
        let stem = folder_name(name).display().to_string();
        let page = *self.pages.entry(stem.clone()).and_modify(|pages| *pages += 1).or_insert(1);
        let name = if page == 1 { stem } else { format!("{stem}-{page}") };
        picture.svg().map(|svg| self.plots.push(Plot { name, section, svg }))
    }

    fn add_history(&mut self, number: usize, units: &[&Unit]) -> io::Result<()> {
        let (styles, cases) = (self.styles, history::cases(units));
        for same in cases.chunk_by(|a, b| a[0] == b[0]).flat_map(|cases| cases.chunks(history::CASES_PER_PAGE)) {
            let (name, device) = (same[0][0], &units[0].device.name);
            self.add(
                &format!("{name}-device{number}-history"),
                Section::History,
                [&format!("{name}: history"), device],
                |picture| same.iter().for_each(|case| history::draw(picture, units, *case, styles)),
            )?;
        }
        Ok(())
    }

    fn add_unit(&mut self, unit: &Unit) -> io::Result<()> {
        let (styles, tasks): (_, Vec<_>) = (self.styles, unit.tasks().collect());
        let mut add = |subject: &str, kind: &str, section, title: &str, draw: &dyn Fn(&mut Picture)| {
            self.add(&format!("{subject}-device{}-{kind}", unit.number), section, [title, &unit.label], draw)
        };
        for (index, task) in tasks.iter().enumerate() {
            let (name, cases): (_, Vec<_>) =
                (&task[0].benchmark, view::cases(task).filter(|case| timed(case) > 0).collect());
            let Some(largest) = largest_case(task, 0.75) else { continue };
            add(name, "ladder", Section::Ladder, &format!("{name}: the ladder"), &|picture| {
                bars::draw_case(picture, largest, styles)
            })?;
            for record in cases.iter().flat_map(|case| tuning::searched(case)) {
                let title = format!("{name}: tuning {} on {}", record.concrete_variant(), record.case);
                add(name, &format!("tuning-{}", record.concrete_variant()), Section::Tuning, &title, &|picture| {
                    tuning::draw(picture, record, styles)
                })?;
            }
            if scatter::has_sizes(task) {
                let title = format!("{name}: throughput against size");
                add(name, "sizes", Section::Sizes, &title, &|picture| scatter::draw_sizes(picture, task, styles))?;
            }
            for rival in &tasks[..index] {
                let (both, title) =
                    (format!("{}+{name}", rival[0].benchmark), format!("{} against {name}", rival[0].benchmark));
                for page in cases::shared(rival, task).chunks(CASES_PER_PAGE) {
                    add(&both, "cases", Section::Rivals, &title, &|picture| cases::draw_rivals(picture, page, styles))?;
                }
            }
            for page in cases.chunks(CASES_PER_PAGE).filter(|_| cases.len() > 1) {
                add(name, "cases", Section::Cases, &format!("{name}: case by case"), &|picture| {
                    cases::draw(picture, page, styles)
                })?;
            }
            let staged = cases.iter().map(|case| stages::staged(case)).filter(|records| !records.is_empty());
            if let Some(records) =
                staged.max_by(|a, b| a.len().cmp(&b.len()).then(a[0].work.flops.total_cmp(&b[0].work.flops)))
            {
                add(name, "stages", Section::Stages, &format!("{name}: stages"), &|picture| {
                    stages::draw(picture, &records, styles)
                })?;
            }
            for page in cases.chunks((BARS_PER_PAGE / bars::rows(largest)).max(1)) {
                let draw = |picture: &mut Picture| page.iter().for_each(|case| bars::draw_case(picture, case, styles));
                add(name, "variants", Section::Variants(unit.number, name.clone()), name, &draw)?;
            }
        }
        let roofed: Vec<_> =
            tasks.iter().copied().filter(|task| task.iter().any(|r| scatter::on_roofline(r).is_some())).collect();
        if let Some(peaks) = unit.peaks().filter(|_| !roofed.is_empty()) {
            add("all", "roofline", Section::Roofline, "Roofline", &|picture| {
                scatter::draw_roofline(picture, &roofed, &peaks, styles)
            })?;
        }
        let inexact: Vec<_> = tasks.iter().filter_map(|task| scatter::accuracy_case(task)).collect();
        if !inexact.is_empty() {
            let draw = |picture: &mut Picture| scatter::draw_accuracy(picture, &inexact, styles);
            add("all", "accuracy", Section::Accuracy, "Accuracy against speed", &draw)?;
        }
        Ok(())
    }

    fn add_devices(&mut self, units: &[Unit]) -> io::Result<()> {
        let styles = self.styles;
        for name in distinct(units.iter().flat_map(Unit::tasks).map(|task| &task[0].benchmark)) {
            let entrants = units.iter().filter_map(|unit| {
                let task = unit.tasks().find(|task| task[0].benchmark == *name)?;
                let fastest: Vec<_> = view::cases(task).filter_map(view::fastest_own).collect();
                (!fastest.is_empty()).then_some((unit.label.as_str(), fastest))
            });
            let entrants: Vec<_> = entrants.collect();
            for page in entrants.chunks(BARS_PER_PAGE).filter(|_| entrants.len() > 1) {
                let titles =
                    [&format!("{name}: device against device"), "the fastest variant of each case, peers aside"];
                self.add(&format!("{name}-devices"), Section::Devices, titles, |picture| {
                    devices::draw(picture, &entrants, page, styles)
                })?;
            }
        }
        Ok(())
    }
}

fn timed(case: &[Record]) -> usize {
    case.iter().filter(|record| record.timing.is_some()).count()
}

/// The case with the most work, of those on which that `share` as many variants were timed as on any.
fn largest_case(task: &[Record], share: f64) -> Option<&[Record]> {
    let most = view::cases(task).map(timed).max().filter(|most| *most > 0)?;
    let work = |case: &[Record]| case.iter().map(|record| record.work.flops).fold(0.0, f64::max);
    view::cases(task)
        .filter(|case| timed(case) as f64 >= share * most as f64)
        .max_by(|a, b| work(a).total_cmp(&work(b)))
}

/// The names of the baseline, the peers, the best portable variant, a user's own and `auto`: those that plots of many cases
/// show.
fn leading_variants(records: &[Record]) -> Vec<&str> {
    let portable = view::best_variant(records, |record| record.kind == Kind::Opencl && record.variant != AUTO);
    let portable = portable.first().map(|record| record.variant.as_str());
    let ptx =
        view::best_variant(records, |record| record.kind == Kind::OpenclPtx && view::named(records, AUTO).is_none());
    let ptx = ptx.first().map(|record| record.variant.as_str());
    let own = records.iter().filter(|record| record.manifest.is_some()).map(|record| record.variant.as_str());
    distinct(
        [view::BASELINE].into_iter().chain(view::peers(records)).chain(portable).chain(ptx).chain(own).chain([AUTO]),
    )
}

/// The records of those in one case.
fn leading(case: &[Record]) -> Vec<&Record> {
    leading_variants(case).into_iter().filter_map(|name| view::named(case, name)).collect()
}

/// GFLOP/s at the slower and at the faster quartile of a record's samples.
fn quartile_rates(record: &Record) -> Option<[f64; 2]> {
    let samples = &record.timing.as_ref()?.samples_ms;
    Some([0.75, 0.25].map(|share| record.work.flops / quantile(samples, share) / 1e6))
}

impl Plot {
    fn tree(&self) -> io::Result<usvg::Tree> {
        let mut options = usvg::Options::default();
        options
            .fontdb_mut()
            .load_font_source(usvg::fontdb::Source::Binary(std::sync::Arc::new(dejavu::sans::regular())));
        options.fontdb_mut().set_sans_serif_family("DejaVu Sans");
        usvg::Tree::from_str(&self.svg, &options).map_err(io::Error::other)
    }

    /// The picture at one and a half times its size.
    pub fn png(&self) -> io::Result<Vec<u8>> {
        const SCALE: f32 = 1.5;
        let tree = self.tree()?;
        let size = tree.size().to_int_size().scale_by(SCALE);
        let pixels = size.and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()));
        let mut pixels = pixels.ok_or_else(|| io::Error::other("the plot is too large"))?;
        resvg::render(&tree, tiny_skia::Transform::from_scale(SCALE, SCALE), &mut pixels.as_mut());
        pixels.encode_png().map_err(io::Error::other)
    }
}
