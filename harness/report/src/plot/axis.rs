//! Scales, and the axes that are drawn for them.

use super::picture::Picture;
use super::style::{FAINT, INK};
use super::text::{self, SIZE};
use crate::quantity::{Measure, largest, preparation_and};
use crate::view;
use kernelmark_model::Record;
use plotters::style::text_anchor::HPos;

/// The room to the left of a vertical axis.
pub(super) const BESIDE: i32 = 72;
/// The room that the last label of a horizontal axis needs beyond its end.
pub(super) const OVERHANG: i32 = 24;

/// What an axis says.
pub(super) struct Axis {
    title: String,
    /// What a tick's value is divided by; none for milliseconds, each with its own unit.
    unit: Option<f64>,
}

impl Axis {
    pub fn plain(title: &str) -> Self {
        Self { title: title.into(), unit: Some(1.0) }
    }

    pub fn of_time(title: &str) -> Self {
        Self { title: title.into(), unit: None }
    }

    /// For up to `most` billions a second of a benchmark's own `unit`, or else of floating-point operations.
    pub fn of_rate(unit: Option<&str>, most: f64) -> Self {
        let measure = Measure::of_rate(unit, most);
        Self { title: measure.name, unit: Some(measure.size) }
    }

    /// For the [rates](view::rate) of these records.
    pub fn of_rates<'a>(mut records: impl Iterator<Item = &'a Record> + Clone) -> Self {
        let axis =
            Self::of_rate(records.clone().find_map(Record::unit), largest(records.clone().filter_map(view::rate)));
        match records.find_map(|record| record.iterations) {
            Some(count) => axis.noting(&format!("over {}", preparation_and(count))),
            None => axis,
        }
    }

    pub fn noting(self, remark: &str) -> Self {
        Self { title: format!("{} {remark}", self.title), ..self }
    }

    /// A value in its unit.
    pub fn figure(&self, value: f64) -> String {
        kernelmark_model::text::figure(value / self.unit.unwrap_or(1.0))
    }

    fn tick(&self, value: f64) -> String {
        let time = Measure::of_time(1.001 * value);
        self.unit.map_or_else(|| format!("{} {}", number(value / time.size), time.name), |unit| number(value / unit))
    }
}

/// From values to pixels.
pub(super) struct Scale {
    ticks: Vec<f64>,
    logarithmic: bool,
    /// The values at its two ends.
    pub range: [f64; 2],
    /// The pixels of those.
    pub ends: [i32; 2],
}

impl Scale {
    /// From 0 to a round number of at least `high`.
    pub fn linear(high: f64, ends: [i32; 2]) -> Self {
        let high = if high.is_normal() { high.abs() } else { 1.0 };
        let least = high / f64::from(((ends[1] - ends[0]) / 44).max((ends[0] - ends[1]) / 36).clamp(1, 6));
        let step = round_numbers(least).find(|step| *step >= least).unwrap_or(high);
        let ticks = Vec::from_iter((0..=(high / step).ceil() as u32).map(|count| f64::from(count) * step));
        Self { range: [0.0, ticks[ticks.len() - 1]], ticks, logarithmic: false, ends }
    }

    /// Round numbers around all the positive values, with some room to spare.
    pub fn logarithmic(values: impl Iterator<Item = f64> + Clone, ends: [i32; 2]) -> Self {
        let values = values.filter(|value| (1e-100..1e100).contains(value));
        let low = values.clone().reduce(f64::min).unwrap_or(1.0) / 1.1;
        let high = values.reduce(f64::max).unwrap_or(1.0) * 1.1;
        // A vertical axis runs from a later row to an earlier one, and its labels need less room.
        let most = ((ends[1] - ends[0]) / 46).max((ends[0] - ends[1]) / 22).max(3) as usize;
        let mut ticks: Vec<_> = round_numbers(low).take_while(|tick| *tick < high).collect();
        ticks.extend(round_numbers(high).find(|tick| *tick >= high));
        ticks.drain(..ticks.iter().rposition(|tick| *tick <= low).unwrap_or(0));
        let range = [ticks[0], ticks[ticks.len() - 1]];
        if ticks.len() > most + 1 {
            let [first, last] = [(range[0].log10() - 1e-6).ceil() as i32, (range[1].log10() + 1e-6).floor() as i32];
            let step = ((range[1] / range[0]).log10() / most as f64).ceil() as usize;
            let decades = Vec::from_iter((first..=last).step_by(step).map(|power| 10_f64.powi(power)));
            ticks = if decades.len() > 1 { decades } else { range.into() };
        }
        Self { ticks, logarithmic: true, range, ends }
    }

    /// A logarithmic one with ticks at as many of these rising, positive values as have room for their labels.
    pub fn through(values: &[f64], ends: [i32; 2]) -> Self {
        let [low, high] = [values[0], values[values.len() - 1]];
        let spare = (high / low).powf(0.06).max(1.001);
        let mut scale = Self { ticks: Vec::new(), logarithmic: true, range: [low / spare, high * spare], ends };
        let room = 8 + values.iter().map(|value| text::width(&number(*value), SIZE)).max().unwrap_or(0);
        for value in values {
            if scale.ticks.last().is_none_or(|last| scale.at(*value) - scale.at(*last) >= room) {
                scale.ticks.push(*value);
            }
        }
        scale
    }

    /// The pixel of a value, or of the nearer end.
    pub fn at(&self, value: f64) -> i32 {
        let [low, high] = self.range;
        let value = value.max(low).min(high);
        let share = if self.logarithmic { (value / low).ln() / (high / low).ln() } else { value / high };
        self.ends[0] + (share * f64::from(self.ends[1] - self.ends[0])).round() as i32
    }

    /// Where there is no room to say that it is logarithmic, its ticks do.
    fn title(&self, axis: &Axis, room: i32) -> String {
        let whole = format!("{} (log scale)", axis.title);
        if self.logarithmic && text::width(&whole, SIZE) <= room { whole } else { axis.title.clone() }
    }

    /// Draws it below a plot that takes the picture's next `height` rows, and moves past both.
    pub fn draw_below(&self, picture: &mut Picture, height: i32, axis: &Axis) {
        let (top, bottom, [left, right]) = (picture.y, picture.y + height, self.ends);
        for tick in &self.ticks {
            let x = self.at(*tick);
            picture.line([(x, top), (x, bottom)], FAINT, 1);
            picture.line([(x, bottom), (x, bottom + 4)], INK, 1);
            picture.label(&axis.tick(*tick), (x, bottom + 16), HPos::Center, 2 * OVERHANG + 4);
        }
        picture.line([(left, bottom), (right, bottom)], INK, 1);
        let middle = (left + right) / 2;
        // A narrow picture's title may reach below the names of its rows.
        let room = if picture.medium.is_narrow() { picture.right() - 2 } else { right - left + 2 * OVERHANG };
        let title = self.title(axis, room);
        let middle = middle.min(picture.right() - text::width(&title, SIZE).min(room) / 2);
        picture.label(&title, (middle, bottom + 35), HPos::Center, room);
        picture.y = bottom + if picture.medium.is_paper() { 45 } else { 50 };
    }

    /// Draws it to the left of a plot between these columns.
    pub fn draw_beside(&self, picture: &mut Picture, [left, right]: [i32; 2], axis: &Axis) {
        let [bottom, top] = self.ends;
        for tick in &self.ticks {
            let y = self.at(*tick);
            picture.line([(left, y), (right, y)], FAINT, 1);
            picture.line([(left - 4, y), (left, y)], INK, 1);
            picture.label(&axis.tick(*tick), (left - 7, y), HPos::Right, BESIDE - 23);
        }
        picture.line([(left, top), (left, bottom)], INK, 1);
        let (middle, room) = ((left - BESIDE + 7, (top + bottom) / 2), bottom - top + 16);
        // A title too long for it goes on in the caption.
        let title = self.title(axis, room);
        let (title, rest) = title.split_once(' ').filter(|_| text::width(&title, SIZE) > room).unwrap_or((&title, ""));
        picture.caption.extend((!rest.is_empty()).then(|| format!("{title} {rest}")));
        picture.upright_label(title, middle, HPos::Center, room);
    }
}

/// 1, 2 and 5 times the powers of ten, from the one that is not above `start`.
fn round_numbers(start: f64) -> impl Iterator<Item = f64> {
    (start.log10().floor() as i32..300).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10_f64.powi(power)))
}

fn number(value: f64) -> String {
    match value as f32 {
        value if value == 0.0 || (0.000_99..999_999.0).contains(&value) => value.to_string(),
        value => format!("{value:e}"),
    }
}
