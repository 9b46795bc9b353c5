//! A table of text, for the terminal, Markdown or the page.

use comfy_table::{CellAlignment, Table, presets};
use kernelmark_model::text::printable;
use serde::Serialize;

/// A table of text.
#[derive(Serialize)]
pub struct Sheet {
    columns: Vec<Column>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Column {
    heading: String,
    numeric: bool,
}

#[derive(Serialize)]
struct Row {
    cells: Vec<String>,
    failed: bool,
}

impl Sheet {
    /// Each row says whether it is a failure. A heading that starts with `#` is over numbers. Columns with nothing in
    /// them are left out.
    pub fn new<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = ([String; N], bool)>) -> Self {
        let rows: Vec<_> = rows.into_iter().collect();
        let shown: Vec<_> = (0..N).filter(|&column| rows.iter().any(|(cells, _)| !cells[column].is_empty())).collect();
        let column = |&at: &usize| Column {
            heading: printable(headings[at].trim_start_matches('#')),
            numeric: headings[at].starts_with('#'),
        };
        let row = |(cells, failed): &([String; N], bool)| Row {
            cells: shown.iter().map(|&at| printable(&cells[at])).collect(),
            failed: *failed,
        };
        Self { columns: shown.iter().map(column).collect(), rows: rows.iter().map(row).collect() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// In columns, for a terminal.
    pub fn terminal(&self) -> String {
        let mut table = Table::new();
        table.load_preset(presets::NOTHING).set_header(self.columns.iter().map(|column| &column.heading));
        table.add_rows(self.rows.iter().map(|row| &row.cells));
        for (drawn, _) in table.column_iter_mut().zip(&self.columns).filter(|(_, column)| column.numeric) {
            drawn.set_cell_alignment(CellAlignment::Right);
        }
        table.trim_fmt() + "\n"
    }

    pub(crate) fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let headings = self.columns.iter().map(|column| markdown(&column.heading)).collect();
        let rule = self.columns.iter().map(|column| if column.numeric { "---:" } else { "---" }.to_owned()).collect();
        let rows = self.rows.iter().map(|row| row.cells.iter().map(|cell| markdown(cell)).collect());
        [headings, rule].into_iter().chain(rows).map(line).collect()
    }
}

/// Text that GitHub's Markdown shows as it is: no markup, no link and no mention.
pub(crate) fn markdown(text: &str) -> String {
    let escape = |c: char| match c {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        // A word joiner, which cannot be seen, since no escape stops a mention or a reference.
        '@' | '#' => format!("\\{c}&#8288;"),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => format!("\\{c}"),
        _ => c.to_string(),
    };
    printable(text).chars().map(escape).collect::<String>().replace("://", "\\://").replace("www.", "www\\.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_cell_or_become_markup() {
        let name = "a|b\n<img src=x> [l](http://x) `c` @all".to_owned();
        assert_eq!(
            Sheet::new(["name", "#empty", "#ms"], [([name, String::new(), "1".into()], false)]).markdown(),
            "| name | ms |\n| --- | ---: |\n\
             | a\\|b &lt;img src=x&gt; \\[l\\](http\\://x) \\`c\\` \\@&#8288;all | 1 |\n"
        );
    }
}
