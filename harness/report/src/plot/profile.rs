//! Dolan and Moré's performance profile: in what share of the cases each variant is within some factor of the winner.

use super::axis::{Axis, Scale};
use super::frame::Frame;
use super::picture::Picture;
use super::style::Styles;
use crate::view;
use kernelmark_model::Record;

const FACTORS: [f64; 6] = [1.0, 1.5, 2.0, 3.0, 5.0, 10.0];

/// A curve for each variant of these names. One that has no time for a case never reaches the top.
pub(super) fn draw(picture: &mut Picture, cases: &[&[Record]], names: &[&str], styles: &Styles) {
    let furthest = FACTORS[FACTORS.len() - 1];
    let curve = |name: &&str| {
        let behind = |case: &&[Record]| view::speedup(view::fastest(case.iter()), view::named(case, name));
        let mut factors = Vec::from_iter(cases.iter().filter_map(behind).filter(|factor| *factor <= furthest));
        factors.sort_by(f64::total_cmp);
        let percent = |count: usize| 100.0 * count as f64 / cases.len() as f64;
        let steps =
            factors.iter().enumerate().flat_map(|(at, factor)| [at, at + 1].map(|count| [*factor, percent(count)]));
        let points = [[1.0, 0.0]].into_iter().chain(steps).chain([[furthest, percent(factors.len())]]);
        let record = cases.iter().filter_map(|case| view::named(case, name)).find(|record| record.timing.is_some())?;
        Some((record, Vec::from_iter(points)))
    };
    let curves = Vec::from_iter(names.iter().filter_map(curve));
    let across = (|ends| Scale::through(&FACTORS, ends), Axis::plain("within this factor of the winner"));
    let up = (|ends| Scale::linear(100.0, ends), Axis::plain("share of the cases, %"));
    let frame = Frame::new(picture, picture.columns(), 300, across, up);
    frame.curves(picture, &curves, styles);
    let marks = curves.iter().enumerate().map(|(index, (record, points))| {
        let factor = furthest.powf((index as f64 + 0.5) / curves.len() as f64);
        (*record, [factor, points.iter().rfind(|[own, _]| *own <= factor).map_or(0.0, |[_, percent]| *percent)])
    });
    frame.scatter(picture, &Vec::from_iter(marks), styles);
}
