//! Every variant on every case, as its time over the winner's.

use super::cases::Names;
use super::picture::{Picture, tint};
use super::style::{FAINT, INK};
use super::text::{self, SIZE};
use crate::view;
use kernelmark_model::Record;
use kernelmark_model::text::distinct;
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

const ROW: i32 = 18;
const NEAR: RGBColor = RGBColor(0, 158, 115);
/// From this factor on, a cell has no colour.
const FAR: f64 = 4.0;

/// The variants that have a column.
pub(super) fn variants<'a>(cases: &[&'a [Record]]) -> Vec<&'a String> {
    distinct(cases.iter().flat_map(|case| *case).filter(|record| record.timing.is_some()).map(|own| &own.variant))
}

pub(super) fn draw(picture: &mut Picture, cases: &[&[Record]], variants: &[&String], names: &Names) {
    let [margin, right] = picture.columns();
    names.introduce(picture);
    let left = margin + 8 + text::widest(cases.iter().map(|case| names.of(case)), picture.medium.room_for_names());
    let width = ((right - left) / variants.len() as i32).clamp(1, 110);
    let is_level = text::widest(variants.iter().copied(), width) < width - 4;
    let height = if is_level { ROW } else { 8 + text::widest(variants.iter().copied(), 130) };
    picture.y += height;
    for (x, name) in (left + width / 2..).step_by(width as usize).zip(variants) {
        match is_level {
            true => picture.label(name, (x, picture.y - 9), HPos::Center, width),
            false if width > SIZE as i32 + 2 => picture.upright_label(name, (x, picture.y - 5), HPos::Left, height - 8),
            false => {}
        }
    }
    for case in cases {
        let (y, winner) = (picture.y, view::fastest(case.iter()));
        picture.label(names.of(case), (left - 8, y + ROW / 2), HPos::Right, left - 8 - margin);
        for (x, name) in (left..).step_by(width as usize).zip(variants) {
            let (record, corners) = (view::named(case, name), [(x + 1, y + 1), (x + width - 1, y + ROW - 1)]);
            let label = match view::speedup(winner, record) {
                Some(factor) => {
                    let share = 0.7 * (1.0 - factor.log(FAR));
                    picture.block(
                        corners[0],
                        corners[1],
                        if share > 0.05 { tint(NEAR, share) } else { tint(FAINT, 0.4) },
                    );
                    if factor == 1.0 {
                        picture.frame(corners[0], corners[1], INK, 1);
                    }
                    format!("{factor:.*}", usize::from(factor < 9.95))
                }
                None if record.is_some_and(|record| record.status.is_failure()) => "×".into(),
                None => String::new(),
            };
            if text::width(&label, SIZE) <= width - 2 {
                picture.label(&label, (x + width / 2, y + ROW / 2), HPos::Center, width);
            }
        }
        picture.y += ROW;
    }
    picture.y += 8;
    picture.remark("Each time over the winner's, which is framed. A blank was skipped, and × failed", [margin, right]);
}
