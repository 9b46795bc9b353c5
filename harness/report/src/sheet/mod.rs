//! A table of text, for the terminal, Markdown, LaTeX or the page.

mod latex;
mod layout;
mod markdown;
mod terminal;

pub(crate) use latex::latex;
pub(crate) use markdown::markdown;

use kernelmark_model::text::printable;
use serde::Serialize;

/// A table of text.
#[derive(Serialize)]
pub struct Sheet {
    columns: Vec<Column>,
    /// One for each row.
    tones: Vec<Tone>,
}

/// How a row or a line stands out.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tone {
    Plain,
    Heading,
    Aside,
    Winner,
    Failed,
}

/// How long a column keeps its place as a terminal narrows. The first ones go first.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize)]
pub(crate) enum Need {
    /// Only with `--verbose`.
    Verbose,
    /// Those of one table go all at once, unless the low ones can make room for them.
    Together,
    /// Its text goes below its row.
    Note,
    Low,
    Medium,
    /// Long text is wrapped before these go, which they do at once.
    Pair,
    /// It is wrapped before this goes too.
    High,
    Always,
}

#[derive(Serialize)]
pub(crate) struct Column {
    heading: String,
    numeric: bool,
    need: Need,
    cells: Vec<String>,
    /// What the page sorts by, where that is not the text.
    values: Vec<Option<f64>>,
    /// The rows in which it has the winner.
    #[serde(skip)]
    best: Vec<usize>,
}

impl Column {
    pub fn text(heading: &str, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let cells = cells.into_iter().map(|cell| printable(cell.as_ref())).collect();
        Self {
            heading: printable(heading),
            numeric: false,
            need: Need::Always,
            cells,
            values: Vec::new(),
            best: Vec::new(),
        }
    }

    pub fn numbers(
        heading: &str,
        values: impl IntoIterator<Item = Option<f64>>,
        spell: impl Fn(f64) -> String,
    ) -> Self {
        let values = Vec::from_iter(values);
        let column = Self::figures(heading, values.iter().map(|value| value.map(&spell).unwrap_or_default()));
        Self { values, ..column }
    }

    /// Numbers that are text already.
    pub fn figures(heading: &str, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { numeric: true, ..Self::text(heading, cells) }
    }

    pub fn best_in(self, rows: impl IntoIterator<Item = usize>) -> Self {
        Self { best: rows.into_iter().collect(), ..self }
    }

    pub fn need(self, need: Need) -> Self {
        Self { need, ..self }
    }
}

impl Sheet {
    /// Columns with nothing in them are left out.
    pub(crate) fn of(columns: impl IntoIterator<Item = Column>, tones: impl IntoIterator<Item = Tone>) -> Self {
        let columns = columns.into_iter().filter(|column| column.cells.iter().any(|cell| !cell.is_empty()));
        Self { columns: columns.collect(), tones: tones.into_iter().collect() }
    }

    /// The same from rows, each of which says whether it is a failure. A heading that starts with `#` is over numbers.
    pub fn new<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = ([String; N], bool)>) -> Self {
        let rows = Vec::from_iter(rows);
        let column = |(at, heading): (usize, &str)| Column {
            numeric: heading.starts_with('#'),
            ..Column::text(heading.trim_start_matches('#'), rows.iter().map(|(cells, _)| &cells[at]))
        };
        let tones = rows.iter().map(|(_, failed)| if *failed { Tone::Failed } else { Tone::Plain });
        Self::of(headings.into_iter().enumerate().map(column), tones)
    }

    /// With that need for the columns of these headings.
    pub(crate) fn needing(mut self, need: Need, headings: &[&str]) -> Self {
        self.columns.iter_mut().filter(|own| headings.contains(&&*own.heading)).for_each(|own| own.need = need);
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.tones.is_empty()
    }
}
