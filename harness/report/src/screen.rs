//! Standard output's width and colours.

use crate::quantity::words;
use crate::sheet::Tone;
use console::{Style, Term};
use kernelmark_model::text::printable;
use std::borrow::Cow;
use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter};

/// The columns that a table in a pipe aims at, and the fewest that any is fitted to.
const PIPE: usize = 120;
const FEWEST: usize = 40;

/// Where text is shown.
#[derive(Clone, Copy)]
pub struct Screen {
    pub(crate) width: usize,
    /// Whether long text goes on further lines. In a pipe, a row is one line, for `grep`.
    pub(crate) wraps: bool,
    pub(crate) colours: bool,
    /// Whether nothing is left to the CSV.
    pub(crate) verbose: bool,
}

impl Screen {
    /// Standard output. `COLUMNS` takes the place of a terminal's width.
    pub fn standard(verbose: bool) -> Self {
        let given = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse::<u16>().ok());
        let width = given.filter(|columns| *columns > 0).or(Term::stdout().size_checked().map(|(_, columns)| columns));
        let colours = console::colors_enabled() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self { colours, verbose, ..Self::of(width.map(usize::from)) }
    }

    /// A plain one of that width, or a pipe.
    pub(crate) fn of(width: Option<usize>) -> Self {
        Self { width: width.unwrap_or(PIPE).max(FEWEST), wraps: width.is_some(), colours: false, verbose: false }
    }

    /// One line, with its end.
    pub(crate) fn paint(self, line: &str, tone: Tone) -> String {
        let style = Style::new().force_styling(self.colours);
        let style = match tone {
            Tone::Plain => style,
            Tone::Heading => style.bold(),
            Tone::Aside => style.dim(),
            Tone::Winner => style.green(),
            Tone::Failed => style.red(),
        };
        format!("{}\n", style.apply_to(line))
    }

    /// Any text as a paragraph.
    pub(crate) fn say(self, text: &str, tone: Tone) -> String {
        let width = if self.wraps { self.width } else { usize::MAX };
        wrapped(&printable(text), width, "  ").iter().map(|line| self.paint(line, tone)).collect()
    }

    /// The same with no colour.
    pub fn paragraph(self, text: &str) -> String {
        self.say(text, Tone::Plain)
    }
}

/// The lines of a text, of which all but the first have the `indent`.
pub(crate) fn wrapped<'a>(text: &'a str, width: usize, indent: &'a str) -> Vec<Cow<'a, str>> {
    if console::measure_text_width(text) <= width {
        return vec![text.into()];
    }
    let words = WordSeparator::Custom(|line| Box::new(words(line).map(Word::from)));
    let options = Options::new(width).word_separator(words).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(text, options.subsequent_indent(indent))
}
