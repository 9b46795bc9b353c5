//! A case's input, above its bars: a map on the left and a histogram on the right.

use super::picture::{MARGIN, Picture};
use super::style::{GREY, INK};
use kernelmark_model::{Preview, Record};
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

pub(super) const HEIGHT: i32 = 204;
/// The longer side of the map.
const MAP: usize = 192;
/// Where the histogram's bars stand, and how high the tallest is.
const FLOOR: i32 = 150;
const TALLEST: f64 = 104.0;

pub(super) fn of(case: &[Record]) -> Option<&Preview> {
    case.iter().find_map(Record::preview)
}

/// The histogram begins at `left`.
pub(super) fn draw(picture: &mut Picture, preview: &Preview, left: i32) {
    let (floor, room) = (picture.y + FLOOR, picture.right() - left);
    draw_map(picture, &preview.map);
    picture.label(&preview.caption, (left, picture.y + 8), HPos::Left, room);
    picture.label(&format!("{} (log scale)", preview.histogram_title), (left, floor + 32), HPos::Left, room);
    let length = |count: u64| (count as f64).ln_1p();
    let longest = preview.histogram.iter().map(|(_, count)| length(*count)).fold(0.1, f64::max);
    let width = (room / preview.histogram.len().max(1) as i32).min(56);
    for (index, (label, count)) in (0..).zip(&preview.histogram) {
        let (x, top) = (left + index * width, floor - (TALLEST * length(*count) / longest) as i32);
        picture.line([(x, floor), (x + width, floor)], INK, 1);
        picture.small_label(label, (x + width / 2, floor + 11), width - 1);
        if *count > 0 {
            picture.block((x + 2, top), (x + width - 2, floor), RGBColor(205, 205, 205));
            picture.small_label(&brief(*count), (x + width / 2, top - 8), width - 1);
        }
    }
    picture.y += HEIGHT;
}

fn draw_map(picture: &mut Picture, map: &[String]) {
    let (down, across, top) = (map.len(), map.iter().map(String::len).max().unwrap_or(0), picture.y);
    // Even sizes and places are whole numbers of pixels in the PNG too, which leaves no seams between cells.
    let cell = (MAP / down.max(across).max(1) / 2 * 2) as i32;
    let corner = |x: usize, y: usize| (MARGIN + x as i32 * cell, top / 2 * 2 + y as i32 * cell);
    for (y, row) in map.iter().enumerate() {
        let mut x = 0;
        for run in row.as_bytes().chunk_by(|a, b| a == b) {
            if let shade @ b'1'..=b'9' = run[0] {
                let grey = 200 - 22 * (shade - b'1');
                picture.block(corner(x, y), corner(x + run.len(), y + 1), RGBColor(grey, grey, grey));
            }
            x += run.len();
        }
    }
    picture.frame(corner(0, 0), corner(across, down), GREY, 1);
}

/// A count in at most four characters, up to a billion.
fn brief(count: u64) -> String {
    match count {
        0..10_000 => count.to_string(),
        10_000..999_500 => format!("{:.0}k", count as f64 / 1e3),
        999_500..9_950_000 => format!("{:.1}M", count as f64 / 1e6),
        _ => format!("{:.0}M", count as f64 / 1e6),
    }
}
