//! Scales, and the axes that are drawn for them.

use super::picture::Picture;
use super::style::{FAINT, INK};
use super::text::{self, SIZE};
use plotters::style::text_anchor::HPos;

/// The room to the left of a vertical axis.
pub(super) const BESIDE: i32 = 76;
/// The room that the last label of a horizontal axis needs beyond its end.
pub(super) const OVERHANG: i32 = 24;

/// From values to pixels.
pub(super) struct Scale {
    ticks: Vec<f64>,
    logarithmic: bool,
    /// The pixels of the first tick and of the last.
    pub ends: [i32; 2],
}

impl Scale {
    /// From 0 to a round number of at least `high`.
    pub fn linear(high: f64, ends: [i32; 2]) -> Self {
        let high = if high.is_normal() { high.abs() } else { 1.0 };
        let least = high / f64::from(((ends[1] - ends[0]) / 64).clamp(1, 6));
        let step = round_numbers(least).find(|step| *step >= least).unwrap_or(high);
        let ticks = (0..=(high / step).ceil() as u32).map(|count| f64::from(count) * step).collect();
        Self { ticks, logarithmic: false, ends }
    }

    /// Round numbers around all the positive values, with some room to spare.
    pub fn logarithmic(values: impl Iterator<Item = f64> + Clone, ends: [i32; 2]) -> Self {
        let values = values.filter(|value| (1e-100..1e100).contains(value));
        let low = values.clone().reduce(f64::min).unwrap_or(1.0) / 1.1;
        let high = values.reduce(f64::max).unwrap_or(1.0) * 1.1;
        // A vertical axis runs from a later row to an earlier one, and its labels need less room.
        let most = ((ends[1] - ends[0]) / 56).max((ends[0] - ends[1]) / 30).max(3) as usize;
        let mut ticks: Vec<_> = round_numbers(low).take_while(|tick| *tick < high).collect();
        ticks.extend(round_numbers(high).find(|tick| *tick >= high));
        ticks.drain(..ticks.iter().rposition(|tick| *tick <= low).unwrap_or(0));
        if ticks.len() > most + 1 {
            let (first, last) = (low.log10().floor() as i32, high.log10().ceil() as i32);
            let step = ((last - first) as usize).div_ceil(most);
            ticks = (first..last + step as i32).step_by(step).map(|power| 10_f64.powi(power)).collect();
        }
        Self { ticks, logarithmic: true, ends }
    }

    /// The values at its two ends.
    pub fn range(&self) -> [f64; 2] {
        [self.ticks[0], self.ticks[self.ticks.len() - 1]]
    }

    /// The pixel of a value, or of the nearer end.
    pub fn at(&self, value: f64) -> i32 {
        let [low, high] = self.range();
        let value = value.max(low).min(high);
        let share = if self.logarithmic { (value / low).ln() / (high / low).ln() } else { value / high };
        self.ends[0] + (share * f64::from(self.ends[1] - self.ends[0])).round() as i32
    }

    fn title(&self, title: &str) -> String {
        format!("{title}{}", if self.logarithmic { " (log scale)" } else { "" })
    }

    /// Draws it below a plot that takes the picture's next `height` rows, and moves past both.
    pub fn draw_below(&self, picture: &mut Picture, height: i32, title: &str) {
        let (top, bottom, [left, right]) = (picture.y, picture.y + height, self.ends);
        for tick in &self.ticks {
            let x = self.at(*tick);
            picture.line([(x, top), (x, bottom)], FAINT, 1);
            picture.line([(x, bottom), (x, bottom + 4)], INK, 1);
            picture.label(&number(*tick), (x, bottom + 16), HPos::Center, 2 * OVERHANG + 4);
        }
        picture.line([(left, bottom), (right, bottom)], INK, 1);
        picture.label(&self.title(title), ((left + right) / 2, bottom + 35), HPos::Center, right - left + 2 * OVERHANG);
        picture.y = bottom + 50;
    }

    /// Draws it to the left of a plot between these columns.
    pub fn draw_beside(&self, picture: &mut Picture, [left, right]: [i32; 2], title: &str) {
        let [bottom, top] = self.ends;
        for tick in &self.ticks {
            let y = self.at(*tick);
            picture.line([(left, y), (right, y)], FAINT, 1);
            picture.line([(left - 4, y), (left, y)], INK, 1);
            picture.label(&number(*tick), (left - 7, y), HPos::Right, BESIDE - 24);
        }
        picture.line([(left, top), (left, bottom)], INK, 1);
        picture
            .upright_label(&text::fit(&self.title(title), SIZE, bottom - top), (left - BESIDE + 7, (top + bottom) / 2));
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
