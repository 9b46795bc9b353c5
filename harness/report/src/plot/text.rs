//! Text measured in the embedded font, which is as wide as any that a viewer is likely to use for an SVG.

use crate::quantity::words;
use kernelmark_model::text::printable;
use std::sync::LazyLock;
use ttf_parser::Face;

static FONT: LazyLock<Face> = LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the font is whole"));

/// The size of most text, and the distance between its lines.
pub(super) const SIZE: f64 = 12.0;
pub(super) const LINE: i32 = 17;

/// In units of the font's size. What the font lacks is taken to be square.
fn advance(c: char) -> f64 {
    let units = FONT.glyph_index(c).and_then(|glyph| FONT.glyph_hor_advance(glyph));
    units.map_or(1.0, |units| f64::from(units) / f64::from(FONT.units_per_em()))
}

pub(super) fn width(text: &str, size: f64) -> i32 {
    (printable(text).chars().map(advance).sum::<f64>() * size).ceil() as i32
}

/// The width of the widest, up to `limit`.
pub(super) fn widest<'a>(texts: impl Iterator<Item = &'a String>, limit: i32) -> i32 {
    texts.map(|text| width(text, SIZE)).max().unwrap_or(0).min(limit)
}

/// The text in lines that fit in `room`, as far as its words do.
pub(super) fn lines(text: &str, room: i32) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in words(text) {
        match lines.last_mut() {
            Some(line) if width(&format!("{line}{}", word.trim_end()), SIZE) <= room => *line += word,
            _ => lines.push(word.into()),
        }
    }
    lines.iter_mut().for_each(|line| line.truncate(line.trim_end().len()));
    lines
}

/// The text, or as much of its two ends as fits in `room`.
pub(super) fn fit(text: &str, size: f64, room: i32) -> String {
    let text = printable(text);
    if width(&text, size) <= room {
        return text;
    }
    let half = |chars: &mut dyn Iterator<Item = char>| -> Vec<char> {
        let mut left = (f64::from(room) / size - advance('…')) / 2.0;
        chars
            .take_while(|c| {
                left -= advance(*c);
                left >= 0.0
            })
            .collect()
    };
    half(&mut text.chars()).into_iter().chain(['…']).chain(half(&mut text.chars().rev()).into_iter().rev()).collect()
}
