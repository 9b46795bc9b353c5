//! A table in a terminal.

use super::layout::{GAP, Part};
use super::{Sheet, Tone};
use crate::screen::{Screen, wrapped};
use console::{Alignment, pad_str};

/// What goes before a note below its row.
const INDENT: &str = "     ";

impl Sheet {
    /// In columns that fit the screen.
    pub fn terminal(&self, screen: Screen) -> String {
        let part = |part: Part| {
            let mut text = String::new();
            for (row, tone) in [(None, &Tone::Heading)].into_iter().chain((0..).map(Some).zip(&self.tones)) {
                for pieces in part.lines(row) {
                    let padded = pieces.iter().zip(&part.shown).map(|(piece, own)| {
                        pad_str(
                            piece,
                            own.width,
                            if own.column.numeric { Alignment::Right } else { Alignment::Left },
                            None,
                        )
                    });
                    text +=
                        &screen.paint(format!(" {}", Vec::from_iter(padded).join(&" ".repeat(GAP))).trim_end(), *tone);
                }
                let notes =
                    part.notes.iter().filter_map(|column| Some(&column.cells[row?])).filter(|note| !note.is_empty());
                let lines = notes.flat_map(|note| wrapped(note, screen.width - INDENT.len(), ""));
                text.extend(lines.map(|line| screen.paint(&format!("{INDENT}{line}"), Tone::Aside)));
            }
            text
        };
        Vec::from_iter(self.layout(screen).into_iter().map(part)).join("\n")
    }
}
