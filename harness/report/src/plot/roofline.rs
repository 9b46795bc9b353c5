//! Each kernel under the roofs that its device's peaks give.

use super::axis::Axis;
use super::frame::{Frame, side_by_side};
use super::picture::{Picture, Point};
use super::style::{GREY, INK, Styles};
use super::text::{self, LINE, SIZE};
use crate::quantity::{bandwidth, largest, rate};
use kernelmark_model::text::spelling;
use kernelmark_model::{Arithmetic, Limit, Peaks, Record};
use plotters::style::text_anchor::HPos;

/// A record's operations for each byte, and its rate, if it is under a roof.
pub(super) fn point(record: &Record) -> Option<[f64; 2]> {
    let point = [record.work.flops / record.moved_bytes(), record.roof.and(record.gflops())?];
    point.iter().all(|value| value.is_normal()).then_some(point)
}

/// A panel for each benchmark, with the roofs of the kinds of arithmetic that it uses.
pub(super) fn draw(picture: &mut Picture, tasks: &[&[Record]], peaks: &Peaks, styles: &Styles) {
    side_by_side(picture, tasks, |picture, task, columns| {
        let points: Vec<_> = task.iter().filter_map(|record| Some((record, point(record)?))).collect();
        let kinds = points.iter().map(|(record, _)| record.arithmetic.unwrap_or_default());
        let mut roofs: Vec<_> = kinds.filter_map(|kind| Some((kind, peaks.gflops(kind)?))).collect();
        roofs.sort_by(|a, b| b.1.total_cmp(&a.1));
        roofs.dedup();
        let cached = points.iter().filter_map(|(record, _)| {
            record.roof.filter(|roof| roof.limit == Limit::Cache).map(|roof| record.moved_bytes() / roof.ms / 1e6)
        });
        let cached = cached.reduce(f64::max).map(|gbps| (Limit::Cache, gbps, GREY));
        let slopes = Vec::from_iter(cached.into_iter().chain([(Limit::Memory, peaks.memory_gbps(), INK)]));
        // Nothing lies above the slopes, so there is room for the labels to the left of the lowest ridge.
        let (top, lowest) = (largest(roofs.iter().map(|(_, gflops)| *gflops)), roofs.last().map_or(1.0, |roof| roof.1));
        let around = [[lowest / 30.0 / slopes[0].1, lowest / 30.0], [2.0 * top / peaks.memory_gbps(), 1.5 * top]];
        let extent: Vec<_> = points.iter().map(|(_, point)| *point).chain(around).collect();
        picture.heading(&task[0].benchmark, columns);
        let frame =
            Frame::around(picture, &extent, columns, 280, [Axis::plain("FLOP per byte"), Axis::of_rate(None, top)]);
        let ([first, last], [floor, _]) = (frame.x.range, frame.y.range);
        let foot = |gbps: f64| first.max(floor / gbps);
        for ((_, gbps, colour), (_, gflops)) in
            slopes.iter().flat_map(|slope| roofs.iter().map(move |roof| (slope, roof)))
        {
            let corners =
                [[foot(*gbps), gflops.min(foot(*gbps) * gbps)], [first.max(gflops / gbps), *gflops], [last, *gflops]];
            picture.line(corners.map(|point| frame.at(point)), *colour, 2);
        }
        frame.scatter(picture, &points, styles);

        let mut labels =
            Labels { taken: points.iter().map(|(_, point)| frame.at(*point)).collect(), left_over: Vec::new() };
        labels.of_levels(picture, &frame, &roofs, slopes[0].1);
        for (index, (limit, gbps, _)) in slopes.iter().enumerate() {
            let ends = [foot(*gbps), top / gbps].map(|x| frame.at([x, x * gbps]));
            labels.of_slope(picture, format!("{} {}", spelling(limit), bandwidth(*gbps)), ends, index > 0);
        }
        if !labels.left_over.is_empty() {
            picture.remark(&format!("Further roofs: {}", labels.left_over.join(", ")), columns);
        }
    });
}

/// The labels of a panel's roofs.
struct Labels {
    /// Points of marks and of labels, which further labels keep clear of.
    taken: Vec<Point>,
    /// Those that found no room.
    left_over: Vec<String>,
}

impl Labels {
    /// Each roof, from the highest, is led to the axis by a thin line. Its label is above that or, if need be, below.
    fn of_levels(&mut self, picture: &mut Picture, frame: &Frame, roofs: &[(Arithmetic, f64)], steepest_gbps: f64) {
        let (left, mut free) = (frame.x.ends[0], i32::MIN);
        for (kind, gflops) in roofs {
            let (ridge, y) = frame.at([gflops / steepest_gbps, *gflops]);
            picture.line([(left, y), (ridge, y)], GREY, 1);
            let whole = format!("{} {}", spelling(kind), rate(*gflops));
            let brief = format!("{} {}", spelling(kind), Axis::of_rate(None, roofs[0].1).figure(*gflops));
            let label = if text::width(&whole, SIZE) + 6 < ridge - left { &whole } else { &brief };
            match [y - 8, y + 9].into_iter().find(|row| *row >= free) {
                Some(row) => {
                    picture.label(label, (left + 4, row), HPos::Left, frame.x.ends[1] - left);
                    self.taken.extend((0..text::width(label, SIZE) + 8).step_by(8).map(|x| (left + x, row)));
                    free = (row + LINE - 2).max(y + 7);
                }
                None => self.left_over.push(whole),
            }
        }
    }

    /// Along the slope between two points, where it covers least.
    fn of_slope(&mut self, picture: &mut Picture, label: String, [from, to]: [Point; 2], is_below: bool) {
        let (across, down) = (f64::from(to.0 - from.0), f64::from(to.1 - from.1));
        let (length, width, aside) = (across.hypot(down), text::width(&label, SIZE), if is_below { 19.0 } else { 0.0 });
        let at = |along: i32, aside: f64| {
            let [x, y] = [across * f64::from(along) - down * aside, down * f64::from(along) + across * aside];
            (from.0 + (x / length) as i32, from.1 + (y / length) as i32)
        };
        let covered = |start: &i32| {
            let middles = (*start..start + width).step_by(8).map(|along| at(along, aside - 9.0));
            let is_near =
                |(x, y): &Point| self.taken.iter().any(|other| (x - other.0).abs().max((y - other.1).abs()) < 13);
            middles.filter(is_near).count()
        };
        match (24..length as i32 - width).step_by(8).min_by_key(covered) {
            Some(start) => picture.label_along(&label, at(start, aside), at(start + 1000, aside)),
            None => self.left_over.push(label),
        }
    }
}
