//! Error against speed.

use super::axis::Axis;
use super::frame::{Frame, side_by_side};
use super::leaders::largest_case;
use super::picture::Picture;
use super::style::Styles;
use crate::quantity::largest;
use kernelmark_model::Record;

/// A record's rate and its relative error.
fn point(record: &Record) -> Option<[f64; 2]> {
    Some([Some(record.amount() / record.median_ms()? / 1e6).filter(|rate| *rate > 0.0)?, record.accuracy?.norm_error])
}

/// The case that stands for a benchmark's accuracy: one that the less accurate variants ran too.
pub(super) fn case(task: &[Record]) -> Option<&[Record]> {
    largest_case(task, 1.0).filter(|case| case.iter().filter_map(point).any(|[_, error]| error > 0.0))
}

pub(super) fn draw(picture: &mut Picture, cases: &[&[Record]], styles: &Styles) {
    side_by_side(picture, cases, |picture, case, columns| {
        let points: Vec<_> = case.iter().filter_map(|record| Some((record, point(record)?))).collect();
        picture.heading(&format!("{} {}", case[0].benchmark, case[0].case), columns);
        let extent: Vec<_> = points.iter().map(|(_, point)| *point).collect();
        let axes = [
            Axis::of_rate(case.iter().find_map(Record::unit), largest(extent.iter().map(|[rate, _]| *rate))),
            Axis::plain("relative error"),
        ];
        Frame::around(picture, &extent, columns, 220, axes).scatter(picture, &points, styles);
        if points.iter().any(|(_, [_, error])| *error == 0.0) {
            picture.remark("An error of 0 is drawn on the axis", columns);
        }
    });
}
