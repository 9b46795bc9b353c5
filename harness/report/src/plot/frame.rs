//! Plots with two axes, alone or side by side.

use super::axis::{Axis, BESIDE, OVERHANG, Scale};
use super::picture::{Picture, Point, tint};
use super::style::Styles;
use crate::view;
use kernelmark_model::{AUTO, Record};

/// A record, and where it is.
pub(super) type Placed<'a> = (&'a Record, [f64; 2]);

/// A plot's two scales.
pub(super) struct Frame {
    pub x: Scale,
    pub y: Scale,
    /// Those of the picture that it may take, with its labels.
    pub columns: [i32; 2],
}

impl Frame {
    /// Draws axes between two columns of the picture, and moves below them. Each scale is made for the pixels of its ends.
    pub fn new(
        picture: &mut Picture,
        columns: [i32; 2],
        height: i32,
        (x, across): (impl FnOnce([i32; 2]) -> Scale, Axis),
        (y, up): (impl FnOnce([i32; 2]) -> Scale, Axis),
    ) -> Self {
        let height = if picture.medium.is_narrow() { height.min(200) } else { height };
        picture.y += 8;
        let (x, y) = (x([columns[0] + BESIDE, columns[1] - OVERHANG]), y([picture.y + height, picture.y]));
        y.draw_beside(picture, x.ends, &up);
        x.draw_below(picture, height, &across);
        Self { x, y, columns }
    }

    /// The same with logarithmic scales around these points.
    pub fn around(picture: &mut Picture, points: &[[f64; 2]], columns: [i32; 2], height: i32, axes: [Axis; 2]) -> Self {
        let scale = |axis: usize| move |ends| Scale::logarithmic(points.iter().map(|point| point[axis]), ends);
        let [across, up] = axes;
        Self::new(picture, columns, height, (scale(0), across), (scale(1), up))
    }

    pub fn at(&self, [x, y]: [f64; 2]) -> Point {
        (self.x.at(x), self.y.at(y))
    }

    /// A line for each record. That of `auto`, which runs along others, is a pale band beneath them.
    pub fn curves(&self, picture: &mut Picture, curves: &[(&Record, Vec<[f64; 2]>)], styles: &Styles) {
        let (auto, others): (Vec<_>, Vec<_>) = curves.iter().partition(|(record, _)| view::is(record, AUTO));
        for (curves, share, width) in [(auto, 0.4, 6), (others, 1.0, 2)] {
            for (record, points) in curves {
                let points = Vec::from_iter(points.iter().map(|point| self.at(*point)));
                picture.line(points, tint(styles.of(record).colour, share), width);
            }
        }
    }

    /// Marks each record at its point, and puts the legend below.
    pub fn scatter(&self, picture: &mut Picture, points: &[Placed], styles: &Styles) {
        let marks = Vec::from_iter(points.iter().map(|(record, point)| (self.at(*point), styles.of(record))));
        picture.marks_apart(&marks, (1, 0), 2);
        let is_one_case = points.iter().all(|(record, _)| record.case == points[0].0.case);
        let name = |record: &Record| {
            if is_one_case { picture.name_of(record) } else { picture.tagged(&record.variant, record.kind) }
        };
        let entries = points.iter().map(|(record, _)| (name(record), styles.of(record)));
        picture.legend(Vec::from_iter(entries).into_iter(), self.columns);
    }
}

/// Draws panels two to a row, or one alone at full width.
pub(super) fn side_by_side<T>(picture: &mut Picture, panels: &[T], draw: impl Fn(&mut Picture, &T, [i32; 2])) {
    let [left, right] = picture.columns();
    let halves = [[left, (left + right) / 2 - 8], [(left + right) / 2 + 8, right]];
    for row in panels.chunks(2) {
        let (top, mut bottom) = (picture.y, picture.y);
        for (panel, half) in row.iter().zip(halves) {
            picture.y = top;
            draw(picture, panel, if panels.len() == 1 { [left, right] } else { half });
            bottom = bottom.max(picture.y);
        }
        picture.y = bottom;
    }
}
