//! Where the time of a launch goes.

use super::axis::{Axis, Scale};
use super::picture::{Picture, tint};
use super::style::{INK, Styles};
use super::text::{self, LINE, SIZE};
use crate::case;
use crate::quantity::time;
use kernelmark_model::Record;
use plotters::style::text_anchor::HPos;

/// The height of a bar, with the gap to the next.
const ROW: i32 = 29;

fn total_ms(record: &Record) -> f64 {
    record.timing.iter().flat_map(|timing| &timing.stages).map(|stage| stage.ms).sum()
}

/// The records of a case that have stages.
pub(super) fn staged(case: &[Record]) -> Vec<&Record> {
    case.iter().filter(|record| total_ms(record) > 0.0).collect()
}

/// A bar for each record, cut into its stages, which are listed in order below it and named on it where they fit.
pub(super) fn draw(picture: &mut Picture, records: &[&Record], styles: &Styles) {
    let [margin, right] = picture.columns();
    picture.heading(&format!("{} {}", records[0].benchmark, records[0].case), [margin, right]);
    let names = Vec::from_iter(records.iter().map(|record| picture.name_of(record)));
    let left = margin + 8 + text::widest(names.iter(), picture.medium.room_for_names());
    let lists = Vec::from_iter(records.iter().map(|record| text::lines(&case::stages(record), right - left - 3)));
    let (scale, mut y) = (Scale::linear(100.0, [left, right - 62]), picture.y + 12);
    let height = lists.iter().map(|lines| ROW + LINE * lines.len() as i32).sum();
    scale.draw_below(picture, height, &Axis::plain("share of the launch, %"));
    for ((record, name), lines) in records.iter().zip(names).zip(lists) {
        let (colour, total, mut done) = (styles.of(record).colour, total_ms(record), 0.0);
        picture.label(&name, (left - 8, y), HPos::Right, left - 8 - margin);
        for (index, stage) in record.timing.iter().flat_map(|timing| &timing.stages).enumerate() {
            let [from, to] = [done, done + stage.ms].map(|ms| scale.at(100.0 * ms / total));
            done += stage.ms;
            picture.block((from, y - 9), (to, y + 9), tint(colour, [0.5, 0.2][index % 2]));
            picture.frame((from, y - 9), (to, y + 9), INK, 1);
            if text::width(&stage.name, SIZE) + 8 < to - from {
                picture.label(&stage.name, ((from + to) / 2, y), HPos::Center, to - from);
            }
        }
        picture.label(&time(total), (right, y), HPos::Right, 56);
        for line in lines {
            y += LINE;
            picture.label(&line, (left + 3, y + 3), HPos::Left, right - left - 3);
        }
        y += ROW;
    }
}
