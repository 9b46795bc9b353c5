//! Energy against speed, under sustained load.

use super::axis::Axis;
use super::frame::{Frame, side_by_side};
use super::picture::Picture;
use super::style::Styles;
use crate::energy::{counter, steady_rate};
use crate::quantity::{Measure, largest};
use kernelmark_model::Record;
use kernelmark_model::text::distinct;

/// A record's steady rate, and the joules of a launch.
pub(super) fn point(record: &Record) -> Option<[f64; 2]> {
    Some([steady_rate(record).filter(|rate| *rate > 0.0)?, record.joules()?])
}

pub(super) fn draw(picture: &mut Picture, cases: &[&[Record]], styles: &Styles) {
    side_by_side(picture, cases, |picture, case, columns| {
        let [most_rate, most_joules] = [0, 1].map(|at| largest(case.iter().filter_map(point).map(|own| own[at])));
        let measure = Measure::of_energy(most_joules);
        let placed = |record| point(record).map(|[rate, joules]| (record, [rate, joules / measure.size]));
        let points = Vec::from_iter(case.iter().filter_map(placed));
        let axes = [
            Axis::of_rate(case.iter().find_map(Record::unit), most_rate).noting("sustained"),
            Axis::plain(&format!("{} a launch", measure.name)),
        ];
        picture.heading(&case[0].case, columns);
        let extent = Vec::from_iter(points.iter().map(|(_, point)| *point));
        Frame::around(picture, &extent, columns, 220, axes).scatter(picture, &points, styles);
        if distinct(case.iter().filter_map(counter)).len() > 1 {
            picture.remark("A peer on the host has the processor's energy", columns);
        }
    });
}
