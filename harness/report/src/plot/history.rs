//! Each row's time over a device's runs.

use super::axis::{Axis, BESIDE, OVERHANG, Scale};
use super::picture::Picture;
use super::style::{INK, Styles};
use super::text;
use crate::survey::Unit;
use kernelmark_model::Record;
use kernelmark_model::text::distinct;
use plotters::style::text_anchor::HPos;

pub(super) const CASES_PER_PAGE: usize = 4;
/// Two runs are a comparison.
const FEWEST_RUNS: usize = 3;
const HEIGHT: i32 = 220;
/// The room for a run's name and date.
const LABEL: i32 = 110;

/// The units of each device that has a history, oldest first. A CI's runs come from many hosts, so only the name counts.
pub(super) fn of<'a>(units: &'a [Unit<'a>]) -> Vec<Vec<&'a Unit<'a>>> {
    let place =
        |unit: &'a Unit| (&unit.device.name, unit.device.index, unit.run().rank.as_ref().map(|rank| rank.index));
    let history = |device| {
        let mut own = Vec::from_iter(units.iter().filter(|unit| place(unit) == device));
        own.sort_by_key(|unit| &unit.run().started);
        (own.len() >= FEWEST_RUNS).then_some(own)
    };
    distinct(units.iter().map(place)).into_iter().filter_map(history).collect()
}

/// The benchmark and the name of each case that has a time. Those of a benchmark are together.
pub(super) fn cases<'a>(units: &[&'a Unit]) -> Vec<[&'a str; 2]> {
    let timed = units.iter().flat_map(|unit| &unit.records).filter(|record| record.timing.is_some());
    let mut cases = distinct(timed.map(|record| [&*record.benchmark, &*record.case]));
    cases.sort_by_key(|[benchmark, _]| *benchmark);
    cases
}

/// A line for each variant, with a gap where it has no time and a cross below where it failed.
pub(super) fn draw(picture: &mut Picture, units: &[&Unit], [benchmark, case]: [&str; 2], styles: &Styles) {
    let own = |record: &&Record| record.benchmark == benchmark && record.case == case;
    let runs = Vec::from_iter(units.iter().map(|unit| Vec::from_iter(unit.records.iter().filter(own))));
    let has_failed = runs.iter().flatten().any(|record| record.status.is_failure());
    picture.heading(&format!("{case}{}", if has_failed { " (a cross is a failure)" } else { "" }), picture.columns());
    picture.y += 8;
    let [margin, edge] = picture.columns();
    let (left, right, bottom) = (margin + BESIDE, edge - OVERHANG, picture.y + HEIGHT);
    let scale = Scale::logarithmic(runs.iter().flatten().filter_map(|record| record.median_ms()), [bottom, picture.y]);
    scale.draw_beside(picture, [left, right], &Axis::of_time("median"));
    picture.line([(left, bottom), (right, bottom)], INK, 1);

    let step = f64::from(right - left) / units.len() as f64;
    let x = |run: usize| left + (step * (run as f64 + 0.5)) as i32;
    for (run, unit) in units.iter().enumerate().rev().step_by((f64::from(LABEL) / step).ceil() as usize) {
        let (date, time) = unit.run().started.split_once('T').unwrap_or((&unit.run().started, ""));
        let name = if unit.run().label.is_empty() { time.get(..5).unwrap_or(time) } else { &unit.run().label };
        let room = (LABEL - 8).max(step as i32 - 8).min(2 * (edge - x(run)));
        picture.line([(x(run), bottom), (x(run), bottom + 4)], INK, 1);
        picture.label(date, (x(run), bottom + 16), HPos::Center, room);
        picture.label(name, (x(run), bottom + 16 + text::LINE), HPos::Center, room);
    }
    for variant in distinct(runs.iter().flatten().map(|record| &record.variant)) {
        let mut before = None;
        for (run, records) in runs.iter().enumerate() {
            let record = records.iter().find(|record| record.variant == *variant);
            let point = record.and_then(|record| Some((x(run), scale.at(record.median_ms()?))));
            match (record, point) {
                (Some(record), Some(point)) => {
                    before.into_iter().for_each(|before| picture.line([before, point], styles.of(record).colour, 2));
                    picture.mark(point, styles.of(record));
                }
                (Some(record), None) if record.status.is_failure() => [-5, 5].into_iter().for_each(|side| {
                    picture.line(
                        [(x(run) - side, bottom - 13), (x(run) + side, bottom - 3)],
                        styles.of(record).colour,
                        3,
                    );
                }),
                _ => {}
            }
            before = point;
        }
    }
    picture.y = bottom + 2 * text::LINE + 12;
    let shown = runs.iter().flatten().filter(|record| record.timing.is_some() || record.status.is_failure());
    let entries = Vec::from_iter(shown.map(|record| (picture.tagged(&record.variant, record.kind), styles.of(record))));
    picture.legend(entries.into_iter(), [margin, edge]);
}
