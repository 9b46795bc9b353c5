//! The time of a preparation and its launches against their number, with the points where the winner changes.

use super::axis::{Axis, Scale};
use super::frame::{Frame, side_by_side};
use super::picture::{Picture, tint};
use super::style::{GREY, INK, Styles};
use super::text::{self, SIZE};
use crate::contest::Contest;
use kernelmark_model::Record;
use plotters::style::text_anchor::HPos;

/// The pieces of a curve.
const STEPS: i32 = 48;

fn total_ms(record: &Record, launches: f64) -> f64 {
    record.costs.prepare_ms + launches * record.median_ms().unwrap_or(0.0)
}

/// A panel for each case, with the variants of these names and every one that wins somewhere.
pub(super) fn draw(picture: &mut Picture, contests: &[Contest], names: &[&str], styles: &Styles) {
    side_by_side(picture, contests, |picture, contest, columns| {
        let (reigns, own) = (contest.reigns(), contest.winner.iterations.unwrap_or(1));
        let reigns_somewhere =
            |record: &Record| reigns.iter().any(|(_, ruler)| ruler.concrete_variant() == record.variant);
        let is_shown = |record: &&Record| names.contains(&&*record.variant) || reigns_somewhere(record);
        let shown = Vec::from_iter(contest.case.iter().filter(|record| record.timing.is_some()).filter(is_shown));
        let furthest = reigns.iter().map(|(from, _)| *from).chain([own, 30]).max().unwrap_or(1);
        let decades = (3.0 * furthest as f64).log10().ceil() as i32;
        let launches = |share: f64| 10_f64.powf(share * f64::from(decades));
        let curve = |record: &Record| {
            let counts = (0..=STEPS).map(|step| launches(f64::from(step) / f64::from(STEPS)));
            Vec::from_iter(counts.map(|count| [count, total_ms(record, count)]))
        };
        let curves = Vec::from_iter(shown.iter().map(|record| (*record, curve(record))));

        picture.heading(&contest.case[0].case, columns);
        let powers = Vec::from_iter((0..=decades).map(|power| 10_f64.powi(power)));
        let totals = |ends| Scale::logarithmic(curves.iter().flat_map(|(_, all)| all).map(|[_, ms]| *ms), ends);
        let across = (|ends| Scale::through(&powers, ends), Axis::plain("launches"));
        let frame = Frame::new(picture, columns, 260, across, (totals, Axis::of_time("preparation + launches")));
        let ([bottom, top], x) = (frame.y.ends, frame.x.at(own as f64));
        picture.line([(x, top + 16), (x, bottom)], tint(GREY, 0.6), 3);
        picture.label("this run", (x.max(frame.x.ends[0] + 28), top + 8), HPos::Center, 56);
        frame.curves(picture, &curves, styles);
        let mut taken = 0;
        for (from, ruler) in &reigns[1..] {
            let (x, y) = frame.at([*from as f64, total_ms(ruler, *from as f64)]);
            picture.line([(x, y), (x, bottom)], INK, 1);
            picture.frame((x - 3, y - 3), (x + 3, y + 3), INK, 2);
            if x >= taken {
                picture.label(&from.to_string(), (x + 4, bottom - 9), HPos::Left, columns[1] - x - 4);
                taken = x + 4 + text::width(&from.to_string(), SIZE);
            }
        }
        // Each has its mark at another place along its curve.
        let mark = |(index, record): (usize, &&'_ Record)| {
            let count = launches((index as f64 + 0.3) / shown.len() as f64);
            [count, total_ms(record, count)]
        };
        frame.scatter(picture, &Vec::from_iter(shown.iter().copied().zip(shown.iter().enumerate().map(mark))), styles);
        picture.remark(&format!("Winners by launches: {}", contest.succession()), columns);
    });
}
