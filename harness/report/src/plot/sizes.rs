//! Throughput against the size in the cases' names, or else against their work.

use super::axis::{Axis, Scale};
use super::frame::{Frame, Placed};
use super::picture::Picture;
use super::quartile_rates;
use super::style::{INK, Styles};
use super::sweep::Sweep;
use crate::quantity::{Measure, largest};
use crate::view;
use kernelmark_model::Record;
use kernelmark_model::text::distinct;

const HEIGHT: i32 = 340;

fn placed(record: &Record, size: f64) -> Option<Placed<'_>> {
    Some((record, [size, view::rate(record).filter(|rate| *rate > 0.0)?]))
}

/// A line for every variant.
pub(super) fn draw_sweep(picture: &mut Picture, sweep: &Sweep, styles: &Styles) {
    let points = sweep.cases.iter().flat_map(|(size, case)| case.iter().filter_map(|record| placed(record, *size)));
    let (points, sizes) = (Vec::from_iter(points), Vec::from_iter(sweep.cases.iter().map(|(size, _)| *size)));
    let across = (|ends| Scale::through(&sizes, ends), Axis::plain(&sweep.title));
    let rates = |ends| Scale::logarithmic(points.iter().map(|(_, [_, rate])| *rate), ends);
    let up = (rates, Axis::of_rates(points.iter().map(|(record, _)| *record)));
    let frame = Frame::new(picture, picture.columns(), HEIGHT, across, up);
    let curve = |name: &String| {
        let own = Vec::from_iter(points.iter().filter(|(record, _)| record.variant == *name));
        (own[0].0, Vec::from_iter(own.iter().map(|(_, point)| *point)))
    };
    let names = distinct(points.iter().map(|(record, _)| &record.variant));
    frame.curves(picture, &Vec::from_iter(names.into_iter().map(curve)), styles);
    draw_points(picture, &frame, &points, styles);
}

/// Whether a benchmark's timed cases differ in work.
pub(super) fn differ(task: &[Record]) -> bool {
    let sizes = task.iter().filter(|record| record.timing.is_some() && record.amount() > 0.0);
    distinct(sizes.map(|record| record.amount().to_bits())).len() > 1
}

/// Marks for the variants of these names.
pub(super) fn draw_by_work(picture: &mut Picture, task: &[Record], names: &[&str], styles: &Styles) {
    let shown = task.iter().filter(|record| names.contains(&record.variant.as_str()));
    let measure = Measure::of_amount(task.iter().find_map(Record::unit), largest(task.iter().map(Record::amount)));
    let points = Vec::from_iter(shown.filter_map(|record| placed(record, record.amount() / measure.size)));
    let size = format!("size: {} in one launch", measure.name);
    let axes = [Axis::plain(&size), Axis::of_rates(points.iter().map(|(record, _)| *record))];
    let extent = Vec::from_iter(points.iter().map(|(_, point)| *point));
    let frame = Frame::around(picture, &extent, picture.columns(), HEIGHT, axes);
    draw_points(picture, &frame, &points, styles);
}

fn draw_points(picture: &mut Picture, frame: &Frame, points: &[Placed], styles: &Styles) {
    let mut has_bars = false;
    for (record, [size, _]) in points {
        let [(x, low), (_, high)] = quartile_rates(record).unwrap_or_default().map(|rate| frame.at([*size, rate]));
        // Its mark would cover a shorter one.
        if low - high > 10 {
            picture.line([(x - 3, low), (x + 3, low), (x, low), (x, high), (x - 3, high), (x + 3, high)], INK, 1);
            has_bars = true;
        }
    }
    frame.scatter(picture, points, styles);
    if has_bars {
        picture.remark("Bars span the quartiles", frame.columns);
    }
}
