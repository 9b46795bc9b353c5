//! A case's input, above its bars: a map on the left and a histogram on the right.

use super::{Canvas, Drawn, colour, font, shorten, write};
use crate::record::{Record, Sketch};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

pub(super) const HEIGHT: u32 = 204;
/// The longer side of the map.
const MAP: usize = 192;
const MARGIN: i32 = 16;
/// Where the histogram's bars stand, how high the tallest is, and how wide they may be together.
const FLOOR: i32 = 156;
const TALLEST: f64 = 110.0;
const BREADTH: usize = 700;

pub(super) fn of(case: &[Record]) -> Option<&Sketch> {
    case.iter().find_map(|record| record.sketch.as_ref())
}

/// The histogram begins at `left`.
pub(super) fn draw(canvas: &Canvas, sketch: &Sketch, left: i32) -> Drawn {
    draw_map(canvas, &sketch.map)?;
    write(canvas, &shorten(&sketch.caption, 105), (left, 10), 15, HPos::Left)?;
    let title = format!("{} (logarithmic)", shorten(&sketch.histogram_title, 90));
    write(canvas, &title, (left, FLOOR + 30), 14, HPos::Left)?;
    let length = |count: u64| (count as f64).ln_1p();
    let longest = sketch.histogram.iter().map(|(_, count)| length(*count)).fold(0.1, f64::max);
    let width = (BREADTH / sketch.histogram.len().max(1)).min(56) as i32;
    for (index, (label, count)) in (0..).zip(&sketch.histogram) {
        let (x, top) = (left + index * width, FLOOR - (TALLEST * length(*count) / longest) as i32);
        canvas.draw(&PathElement::new([(x, FLOOR), (x + width, FLOOR)], BLACK))?;
        write(canvas, &shorten(label, 6), (x + width / 2, FLOOR + 11), 13, HPos::Center)?;
        if *count > 0 {
            canvas.draw(&Rectangle::new([(x + 2, top), (x + width - 2, FLOOR)], RGBColor(205, 205, 205).filled()))?;
            canvas.draw_text(&brief(*count), &font(13, HPos::Center), (x + width / 2, top - 8))?;
        }
    }
    Ok(())
}

fn draw_map(canvas: &Canvas, map: &[String]) -> Drawn {
    let (down, across) = (map.len(), map.iter().map(String::len).max().unwrap_or(0));
    // An even size is a whole number of pixels in the PNG too, which leaves no seams between cells.
    let cell = (MAP / down.max(across).max(1) / 2 * 2) as i32;
    let corner = |x: usize, y: usize| (MARGIN + x as i32 * cell, y as i32 * cell);
    for (y, row) in map.iter().enumerate() {
        let mut x = 0;
        for run in row.as_bytes().chunk_by(|a, b| a == b) {
            if let shade @ b'1'..=b'9' = run[0] {
                let grey = 200 - 22 * (shade - b'1');
                let fill = RGBColor(grey, grey, grey).filled();
                canvas.draw(&Rectangle::new([corner(x, y), corner(x + run.len(), y + 1)], fill))?;
            }
            x += run.len();
        }
    }
    canvas.draw(&Rectangle::new([corner(0, 0), corner(across, down)], colour::BASELINE))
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
