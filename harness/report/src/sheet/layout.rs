//! Fitting a table to a width.

use super::{Column, Need, Sheet};
use crate::quantity::words;
use crate::screen::{Screen, wrapped};
use console::measure_text_width;
use std::borrow::Cow;

pub(super) const GAP: usize = 2;
/// Text is wrapped to this width before a column of high need goes. Only a longer word is ever broken.
const SNUG: usize = 26;

/// A column that is shown.
#[derive(Clone, Copy)]
pub(super) struct Shown<'a> {
    pub column: &'a Column,
    pub width: usize,
    /// The width that it can be wrapped to.
    least: usize,
}

impl<'a> Shown<'a> {
    fn new(column: &'a Column) -> Self {
        let texts = || column.cells.iter().chain([&column.heading]);
        let width = texts().map(|text| measure_text_width(text)).max().unwrap_or(0);
        // A further line is indented.
        let word = texts().flat_map(|text| words(text)).map(|word| measure_text_width(word.trim()) + 1);
        Self { column, width, least: if column.numeric { width } else { word.max().unwrap_or(0).min(SNUG).min(width) } }
    }

    fn within(self, limit: usize) -> Self {
        Self { width: limit.clamp(self.least, self.width), ..self }
    }
}

/// Some of a table's columns, which fit side by side.
pub(super) struct Part<'a> {
    pub shown: Vec<Shown<'a>>,
    /// Those that go below their rows.
    pub notes: Vec<&'a Column>,
}

/// The width of a line, with no text wider than `limit`.
fn span(shown: &[Shown], limit: usize) -> usize {
    shown.iter().map(|own| GAP + own.within(limit).width).sum::<usize>().saturating_sub(GAP - 1)
}

fn without<'a>(shown: &[Shown<'a>], need: Need) -> Vec<Shown<'a>> {
    shown.iter().copied().filter(|own| own.column.need != need).collect()
}

impl Sheet {
    /// As many of its columns as fit. A verbose screen has them all, in parts that each begin with the first.
    pub(super) fn layout<'a>(&'a self, screen: Screen) -> Vec<Part<'a>> {
        let fits = |shown: &[Shown], limit| span(shown, limit) <= screen.width;
        let all = self.columns.iter().filter(|column| screen.verbose || column.need > Need::Verbose);
        let mut shown = Vec::from_iter(all.map(Shown::new));
        let is_below = screen.wraps && !fits(&without(&shown, Need::Together), usize::MAX);
        let notes = shown.extract_if(.., |own| is_below && own.column.need == Need::Note);
        let mut notes = Vec::from_iter(notes.map(|own| own.column));
        if !screen.verbose {
            if !fits(&without(&shown, Need::Low), usize::MAX) {
                shown = without(&shown, Need::Together);
            }
            for need in [Need::Low, Need::Medium, Need::Pair, Need::High] {
                let limit = if need > Need::Medium { SNUG } else { usize::MAX };
                if need == Need::Pair && !fits(&shown, limit) {
                    shown = without(&shown, need);
                }
                while !fits(&shown, limit)
                    && let Some(last) = shown.iter().rposition(|own| own.column.need == need)
                {
                    shown.remove(last);
                }
            }
        }
        let mut parts = Vec::<Vec<Shown>>::new();
        for own in shown {
            let limit = if screen.verbose { 2 * SNUG } else { 0 };
            match parts.last_mut() {
                Some(part) if !screen.wraps || part.len() == 1 || fits(&[&part[..], &[own]].concat(), limit) => {
                    part.push(own)
                }
                _ => parts.push(parts.first().map(|part| part[0]).into_iter().chain([own]).collect()),
            }
        }
        let part = |shown: Vec<Shown<'a>>| {
            let limit = if screen.wraps {
                (0..screen.width).rfind(|limit| fits(&shown, *limit)).unwrap_or(0)
            } else {
                usize::MAX
            };
            Part { shown: shown.iter().map(|own| own.within(limit)).collect(), notes: std::mem::take(&mut notes) }
        };
        parts.into_iter().map(part).collect()
    }
}

impl<'a> Part<'a> {
    /// The lines of a row, or of the headings, each with a piece of every cell.
    pub fn lines(&self, row: Option<usize>) -> Vec<Vec<Cow<'a, str>>> {
        let text = |column: &'a Column| row.map_or(&column.heading, |row| &column.cells[row]);
        let cells = Vec::from_iter(self.shown.iter().map(|own| wrapped(text(own.column), own.width, " ")));
        let line = |at: usize| cells.iter().map(|lines| lines.get(at).cloned().unwrap_or_default()).collect();
        (0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
    }
}
