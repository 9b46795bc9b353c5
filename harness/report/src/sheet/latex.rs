//! Tables and text in LaTeX, needing no package.

use super::layout::Part;
use super::{Column, Sheet};
use crate::screen::Screen;
use kernelmark_model::text::printable;
use std::borrow::Cow;

/// The mean width of a character in such a table.
const POINTS_IN_A_CHARACTER: f64 = 4.0;

/// It has the rules of booktabs where that is loaded.
const PREAMBLE: &str = r"\begingroup\footnotesize\setlength{\tabcolsep}{3.5pt}%
\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}\providecommand{\bottomrule}{\hline}%
";

impl Sheet {
    /// For a column of so many points, with the columns that fit or, if it must be `whole`, in several parts.
    pub(crate) fn latex(&self, points: f64, whole: bool) -> String {
        let screen = Screen { verbose: whole, ..Screen::of(Some((points / POINTS_IN_A_CHARACTER) as usize)) };
        let part = |part: Part| {
            let lines = |row: Option<usize>| {
                let line = |pieces: Vec<Cow<str>>| {
                    let cells = pieces.iter().zip(&part.shown).map(|(piece, own)| cell(piece, own.column, row));
                    format!("{} \\\\\n", Vec::from_iter(cells).join(" & "))
                };
                String::from_iter(part.lines(row).into_iter().map(line))
            };
            let sides = String::from_iter(part.shown.iter().map(|own| if own.column.numeric { 'r' } else { 'l' }));
            let (head, body) = (lines(None), String::from_iter((0..self.tones.len()).map(Some).map(lines)));
            format!(
                "\\begin{{tabular}}{{@{{}}{sides}@{{}}}}\n\\toprule\n{head}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}%\n"
            )
        };
        let parts = Vec::from_iter(self.layout(screen).into_iter().map(part));
        format!("{PREAMBLE}{}\\endgroup\n", parts.join("\\par\\medskip\n"))
    }
}

fn cell(piece: &str, column: &Column, row: Option<usize>) -> String {
    let text = match (row, piece.strip_prefix("x "), piece.strip_suffix(" us")) {
        (None, Some(other), _) => latex(&format!("× {other}")),
        (Some(_), _, Some(number)) if column.numeric => latex(&format!("{number} µs")),
        _ => piece.strip_prefix(' ').map_or_else(|| latex(piece), |rest| format!("\\enspace {}", latex(rest))),
    };
    if row.is_some_and(|row| column.best.contains(&row)) { format!("\\textbf{{{text}}}") } else { text }
}

/// Text that pdfLaTeX sets as it is. A character that its first fonts lack is given by its number.
pub(crate) fn latex(text: &str) -> String {
    let escape = |c: char| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' => r"\textless{}".into(),
        '>' => r"\textgreater{}".into(),
        '|' => r"\textbar{}".into(),
        '"' => r"\texttt{\char34}".into(),
        // These could be taken for an argument of the line's end before, or be joined to a neighbour.
        '[' | ']' | '*' | '`' | '\'' => format!("{{{c}}}"),
        '×' => r"$\times$".into(),
        'µ' | 'μ' => r"$\mu$".into(),
        ' '..='~' | '–' | '—' => c.into(),
        'À'..='ÿ' if !"ÐÞðþ".contains(c) => c.into(),
        _ => format!("(U+{:04X})", u32::from(c)),
    };
    String::from_iter(printable(text).chars().map(escape))
        .replace("--", "-{}-")
        .replace("--", "-{}-")
        .replace(",,", ",{},")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_cannot_become_a_command_or_leave_its_cell() {
        assert_eq!(
            super::latex("[a_b] 5% & \\input{x}---é行\n"),
            r"{[}a\_b{]} 5\% \& \textbackslash{}input\{x\}-{}-{}-é(U+884C) "
        );
    }
}
