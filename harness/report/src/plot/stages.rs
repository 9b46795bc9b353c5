//! Where the time of a launch goes.

use super::axis::Scale;
use super::picture::{MARGIN, Picture, RIGHT, tint};
use super::style::{INK, Styles, tagged};
use super::text::{self, SIZE};
use crate::view;
use kernelmark_model::Record;
use kernelmark_model::text::figure;
use plotters::style::text_anchor::HPos;

const ROW: i32 = 46;

fn total_ms(record: &Record) -> f64 {
    record.timing.iter().flat_map(|timing| &timing.stages).map(|stage| stage.ms).sum()
}

/// The records of a case that have stages.
pub(super) fn staged(case: &[Record]) -> Vec<&Record> {
    case.iter().filter(|record| total_ms(record) > 0.0).collect()
}

/// A bar for each record, cut into its stages, which are listed in order below it and named on it where they fit.
pub(super) fn draw(picture: &mut Picture, records: &[&Record], styles: &Styles) {
    picture.heading(&format!("{} {}", records[0].benchmark, records[0].case), [MARGIN, RIGHT]);
    let (left, top) = (222, picture.y);
    let scale = Scale::linear(100.0, [left, RIGHT - 90]);
    scale.draw_below(picture, ROW * records.len() as i32, "share of the launch, %");
    for (y, record) in (top + 12..).step_by(ROW as usize).zip(records) {
        let (colour, total, mut done) = (styles.of(record).colour, total_ms(record), 0.0);
        picture.label(&tagged(&view::label(record), record.kind), (left - 8, y), HPos::Right, left - 8 - MARGIN);
        for (index, stage) in record.timing.iter().flat_map(|timing| &timing.stages).enumerate() {
            let [from, to] = [done, done + stage.ms].map(|ms| scale.at(100.0 * ms / total));
            done += stage.ms;
            picture.block((from, y - 9), (to, y + 9), tint(colour, [0.5, 0.2][index % 2]));
            picture.frame((from, y - 9), (to, y + 9), INK, 1);
            if text::width(&stage.name, SIZE) + 8 < to - from {
                picture.label(&stage.name, ((from + to) / 2, y), HPos::Center, to - from);
            }
        }
        picture.label(&format!("{} ms", figure(total)), (RIGHT, y), HPos::Right, 82);
        picture.label(&format!("{} ms", view::stages(record)), (left + 3, y + 20), HPos::Left, RIGHT - left - 3);
    }
}
