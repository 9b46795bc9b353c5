//! Tables and text in GitHub's Markdown.

use super::Sheet;
use kernelmark_model::text::printable;

impl Sheet {
    pub(crate) fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let headings = self.columns.iter().map(|column| markdown(&column.heading)).collect();
        let rule = self.columns.iter().map(|column| if column.numeric { "---:" } else { "---" }.to_owned()).collect();
        let row = |row: usize| self.columns.iter().map(|column| markdown(&column.cells[row])).collect();
        [headings, rule].into_iter().chain((0..self.tones.len()).map(row)).map(line).collect()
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
