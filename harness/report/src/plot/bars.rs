//! Rows of labelled bars: the variants of a case, and the devices that ran a benchmark.

use super::axis::{Axis, OVERHANG, Scale};
use super::picture::Picture;
use super::style::{INK, Style, Styles};
use super::{preview, quartile_rates, text};
use crate::view;
use kernelmark_model::Record;
use kernelmark_model::text::{figure, spelling};
use plotters::style::text_anchor::HPos;

const ROW: i32 = 22;

pub(super) struct Bar {
    pub name: String,
    /// Its length and style; none for a row with only a note.
    pub value: Option<(f64, Style)>,
    pub whisker: Option<[f64; 2]>,
    pub note: String,
}

pub(super) fn draw(picture: &mut Picture, bars: &[Bar], least_indent: i32, axis: &Axis) {
    let [margin, right] = picture.columns();
    let left = (margin + 8 + text::widest(bars.iter().map(|bar| &bar.name), picture.medium.room_for_names()))
        .max(least_indent);
    let notes = text::widest(bars.iter().filter(|bar| bar.value.is_some()).map(|bar| &bar.note), right * 3 / 10);
    // A long whisker is cut short, so that it does not shrink every bar.
    let reach = |bar: &Bar| {
        bar.value.map_or(0.0, |(value, _)| bar.whisker.map_or(value, |[_, high]| high.min(1.3 * value).max(value)))
    };
    let scale = Scale::linear(bars.iter().map(reach).fold(0.0, f64::max), [left, right - (notes + 8).max(OVERHANG)]);
    let top = picture.y;
    scale.draw_below(picture, ROW * bars.len() as i32 + 2, axis);
    for (y, bar) in (top + ROW / 2..).step_by(ROW as usize).zip(bars) {
        picture.label(&bar.name, (left - 8, y), HPos::Right, left - 8 - margin);
        if let Some((value, style)) = bar.value {
            picture.bar((left, y - 8), (scale.at(value), y + 8), style);
        }
        let end = scale.at(reach(bar));
        if let Some([low, _]) = bar.whisker {
            picture.line([(scale.at(low), y), (end, y)], INK, 1);
            picture.line([(end, y - 3), (end, y + 3)], INK, 1);
        }
        picture.label(&bar.note, (end + 7, y), HPos::Left, right - end - 7);
    }
}

/// The height of a case, in bars.
pub(super) fn rows(case: &[Record]) -> usize {
    case.len() + 4 + preview::of(case).map_or(0, |_| (preview::HEIGHT / ROW) as usize)
}

/// A bar for each variant that has a time, and a row for each that failed. The page has the case's input too, and a row for
/// all that were skipped.
pub(super) fn draw_case(picture: &mut Picture, case: &[Record], styles: &Styles) {
    let (is_paper, axis) = (picture.medium.is_paper(), Axis::of_rates(case.iter()));
    let indent = if is_paper { 0 } else { 222 };
    picture.heading(&case[0].case, picture.columns());
    if let Some(preview) = preview::of(case).filter(|_| !is_paper) {
        preview::draw(picture, preview, indent);
    }
    let bar = |record: &Record| {
        let speedup = view::speedup(Some(record), view::named(case, view::BASELINE));
        let speedup = speedup.filter(|_| !view::is(record, view::BASELINE) && !is_paper);
        let note = match view::rate(record) {
            Some(rate) => {
                axis.figure(rate) + &speedup.map(|ratio| format!(" ({}x baseline)", figure(ratio))).unwrap_or_default()
            }
            None => format!("{}: {}", spelling(record.status), record.reason),
        };
        let value = view::rate(record).map(|rate| (rate, styles.of(record)));
        Bar { name: picture.name_of(record), value, whisker: quartile_rates(record), note }
    };
    let (ran, skipped): (Vec<_>, Vec<_>) =
        case.iter().partition(|record| record.timing.is_some() || record.status.is_failure());
    let skipped = skipped.iter().map(|record| record.variant.clone()).reduce(|all, name| format!("{all}, {name}"));
    let skipped =
        skipped.filter(|_| !is_paper).map(|note| Bar { name: "skipped".into(), value: None, whisker: None, note });
    let bars: Vec<_> = ran.into_iter().map(bar).chain(skipped).collect();
    picture.caption.push("Whiskers span the quartiles".into());
    draw(picture, &bars, indent, &if is_paper { axis } else { axis.noting("(median; whiskers span the quartiles)") });
}
