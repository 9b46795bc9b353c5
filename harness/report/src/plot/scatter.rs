//! Plots with two logarithmic axes: throughput against size, the roofline, and accuracy against speed.

use super::axis::{BESIDE, OVERHANG, Scale};
use super::picture::{MARGIN, Picture, RIGHT, WIDTH};
use super::style::{GREY, INK, Styles, tagged};
use super::{RATE, largest_case, leading_variants, quartile_rates, text};
use kernelmark_model::text::{distinct, figure, spelling};
use kernelmark_model::{Limit, Peaks, Record};
use plotters::style::text_anchor::HPos;

/// A plot's two scales.
struct Frame {
    x: Scale,
    y: Scale,
}

impl Frame {
    /// Draws the axes for these points between two columns of the picture, and moves below them.
    fn around(
        picture: &mut Picture,
        points: &[[f64; 2]],
        [left, right]: [i32; 2],
        height: i32,
        titles: [&str; 2],
    ) -> Self {
        picture.y += 8;
        let x = Scale::logarithmic(points.iter().map(|point| point[0]), [left + BESIDE, right - OVERHANG]);
        let y = Scale::logarithmic(points.iter().map(|point| point[1]), [picture.y + height, picture.y]);
        y.draw_beside(picture, x.ends, titles[1]);
        x.draw_below(picture, height, titles[0]);
        Self { x, y }
    }

    fn at(&self, [x, y]: [f64; 2]) -> (i32, i32) {
        (self.x.at(x), self.y.at(y))
    }

    /// Marks each record at its point, and puts the legend below.
    fn scatter(&self, picture: &mut Picture, points: &[(&Record, [f64; 2])], styles: &Styles, columns: [i32; 2]) {
        points.iter().for_each(|(record, point)| picture.mark(self.at(*point), styles.of(record)));
        picture.legend(
            points.iter().map(|(record, _)| (tagged(&record.variant, record.kind), styles.of(record))),
            columns,
        );
    }
}

/// Draws panels two to a row, or one alone at full width.
fn side_by_side<T>(picture: &mut Picture, panels: &[T], draw: impl Fn(&mut Picture, &T, [i32; 2])) {
    let halves = [[MARGIN, WIDTH / 2 - 8], [WIDTH / 2 + 8, RIGHT]];
    for row in panels.chunks(2) {
        let (top, mut bottom) = (picture.y, picture.y);
        for (panel, half) in row.iter().zip(halves) {
            picture.y = top;
            draw(picture, panel, if panels.len() == 1 { [MARGIN, RIGHT] } else { half });
            bottom = bottom.max(picture.y);
        }
        picture.y = bottom;
    }
}

/// Whether a benchmark's timed cases differ in size.
pub(super) fn has_sizes(task: &[Record]) -> bool {
    let sizes = task.iter().filter(|record| record.timing.is_some() && record.work.flops > 0.0);
    distinct(sizes.map(|record| record.work.flops.to_bits())).len() > 1
}

pub(super) fn draw_sizes(picture: &mut Picture, task: &[Record], styles: &Styles) {
    let names = leading_variants(task);
    let point = |record: &Record| Some([record.work.flops / 1e9, record.gflops().filter(|rate| *rate > 0.0)?]);
    let mut points: Vec<_> =
        task.iter().filter(|r| names.contains(&r.variant.as_str())).filter_map(|r| Some((r, point(r)?))).collect();
    points.sort_by(|a, b| a.1[0].total_cmp(&b.1[0]));
    let titles = ["size: GFLOP in one launch", "GFLOP/s; bars span the quartiles"];
    let frame =
        Frame::around(picture, &Vec::from_iter(points.iter().map(|(_, point)| *point)), [MARGIN, RIGHT], 340, titles);
    let is_family = points.windows(2).all(|pair| pair[0].0.work.bytes <= pair[1].0.work.bytes);
    for name in names.iter().filter(|_| is_family) {
        let own: Vec<_> = points.iter().filter(|(record, _)| record.variant == *name).collect();
        if let [(first, _), _, ..] = own[..] {
            picture.line(Vec::from_iter(own.iter().map(|(_, point)| frame.at(*point))), styles.of(first).colour, 2);
        }
    }
    frame.scatter(picture, &points, styles, [MARGIN + BESIDE, RIGHT]);
    for (record, [size, _]) in &points {
        let [(x, low), (_, high)] = quartile_rates(record).unwrap_or_default().map(|rate| frame.at([*size, rate]));
        picture.line([(x - 3, low), (x + 3, low), (x, low), (x, high), (x - 3, high), (x + 3, high)], INK, 1);
    }
}

/// A record's operations for each byte, and its rate, if it is under a roof.
pub(super) fn on_roofline(record: &Record) -> Option<[f64; 2]> {
    let point = [record.work.flops / record.moved_bytes(), record.roof.and(record.gflops())?];
    point.iter().all(|value| value.is_normal()).then_some(point)
}

/// A panel for each benchmark, with the roofs of the kinds of arithmetic that it uses.
pub(super) fn draw_roofline(picture: &mut Picture, tasks: &[&[Record]], peaks: &Peaks, styles: &Styles) {
    side_by_side(picture, tasks, |picture, task, columns| {
        let points: Vec<_> = task.iter().filter_map(|record| Some((record, on_roofline(record)?))).collect();
        let kinds = points.iter().map(|(record, _)| record.arithmetic.unwrap_or_default());
        let mut roofs: Vec<_> = kinds.filter_map(|kind| Some((kind, peaks.gflops(kind)?))).collect();
        roofs.sort_by(|a, b| b.1.total_cmp(&a.1));
        roofs.dedup();
        let ridges =
            roofs.iter().flat_map(|(_, gflops)| [0.5, 1.5].map(|near| [near * gflops / peaks.memory_gbps(), *gflops]));
        let extent: Vec<_> = points.iter().map(|(_, point)| *point).chain(ridges).collect();
        picture.heading(&task[0].benchmark, columns);
        let frame = Frame::around(picture, &extent, columns, 280, ["operations for each byte", "GFLOP/s"]);
        let cached = points.iter().filter_map(|(record, _)| {
            record.roof.filter(|roof| roof.limit == Limit::Cache).map(|roof| record.moved_bytes() / roof.ms / 1e6)
        });
        let slopes = [
            Some((Limit::Memory, peaks.memory_gbps(), INK)),
            cached.reduce(f64::max).map(|gbps| (Limit::Cache, gbps, GREY)),
        ];
        let ([first, last], [floor, _]) = (frame.x.range(), frame.y.range());
        for ((_, gbps, colour), (_, gflops)) in
            slopes.iter().rev().flatten().flat_map(|slope| roofs.iter().map(move |roof| (slope, roof)))
        {
            let (start, ridge) = (first.max(floor / gbps), first.max(gflops / gbps));
            picture.line(
                [[start, gflops.min(start * gbps)], [ridge, *gflops], [last, *gflops]].map(|point| frame.at(point)),
                *colour,
                2,
            );
        }
        frame.scatter(picture, &points, styles, columns);
        let level = roofs.iter().map(|(kind, gflops)| format!("{} {}", spelling(kind), figure(*gflops)));
        let sloping = slopes.iter().flatten().map(|(limit, gbps, _)| format!("{} {}", spelling(limit), figure(*gbps)));
        for line in [
            format!("level, GFLOP/s: {}", Vec::from_iter(level).join(", ")),
            format!("sloping, GB/s: {}", Vec::from_iter(sloping).join(", in grey ")),
        ] {
            picture.label(&line, (columns[0], picture.y + 4), HPos::Left, columns[1] - columns[0]);
            picture.y += text::LINE;
        }
    });
}

/// A record's rate and its relative error.
fn speed_and_error(record: &Record) -> Option<[f64; 2]> {
    Some([record.gflops().filter(|rate| *rate > 0.0)?, record.accuracy?.norm_error])
}

/// The case that stands for a benchmark's accuracy: one that the less accurate variants ran too.
pub(super) fn accuracy_case(task: &[Record]) -> Option<&[Record]> {
    largest_case(task, 1.0).filter(|case| case.iter().filter_map(speed_and_error).any(|[_, error]| error > 0.0))
}

pub(super) fn draw_accuracy(picture: &mut Picture, cases: &[&[Record]], styles: &Styles) {
    side_by_side(picture, cases, |picture, case, columns| {
        let points: Vec<_> = case.iter().filter_map(|record| Some((record, speed_and_error(record)?))).collect();
        picture.heading(&format!("{} {}", case[0].benchmark, case[0].case), columns);
        let extent: Vec<_> = points.iter().map(|(_, point)| *point).collect();
        let frame = Frame::around(picture, &extent, columns, 220, [RATE, "relative error"]);
        frame.scatter(picture, &points, styles, columns);
        if points.iter().any(|(_, [_, error])| *error == 0.0) {
            picture.label(
                "An error of 0 is drawn on the axis.",
                (columns[0], picture.y + 4),
                HPos::Left,
                columns[1] - columns[0],
            );
            picture.y += text::LINE;
        }
    });
}
