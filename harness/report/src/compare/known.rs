//! Failures that their user knows of, and that do not hold the gate red.

use super::{Change, Comparison, Row};
use kernelmark_model::files::read_text;
use kernelmark_model::text::printable;
use kernelmark_model::{Error, Result, Status};
use std::path::Path;

/// A file with `BENCHMARK CASE VARIANT [DEVICE]` on each line, split as a shell would.
pub struct KnownFailures(Vec<Pattern>);

struct Pattern {
    /// `FILE:LINE`.
    place: String,
    words: Vec<String>,
}

/// In a pattern, `*` stands for any text.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    let Some((first, (middle, last))) =
        pattern.split_once('*').map(|(first, rest)| (first, rest.rsplit_once('*').unwrap_or(("", rest))))
    else {
        return pattern == text;
    };
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    middle.split('*').fold(inner, |rest, part| Some(rest?.split_once(part)?.1)).is_some()
}

impl Pattern {
    fn covers(&self, row: &Row) -> bool {
        row.records[1].as_ref().is_some_and(|record| {
            let names = [&record.benchmark, &record.case, &record.variant, &record.device];
            self.words.iter().zip(names).all(|(pattern, name)| matches(pattern, name))
        })
    }
}

impl KnownFailures {
    /// Or the line that is at fault.
    pub fn read(path: &Path) -> Result<Self> {
        let mut patterns = Vec::new();
        for (index, line) in read_text(path)?.lines().enumerate() {
            let place = printable(&format!("{}:{}", path.display(), index + 1));
            let Some(words) = shlex::split(line).filter(|words| [0, 3, 4].contains(&words.len())) else {
                return Err(Error::Input(format!(
                    "{place}: write BENCHMARK CASE VARIANT and perhaps DEVICE, with * for any text and quotes around spaces"
                )));
            };
            patterns.extend((!words.is_empty()).then_some(Pattern { place, words }));
        }
        Ok(Self(patterns))
    }
}

impl Comparison {
    /// Lets the later run have these failures, and says which of them it no longer has.
    pub fn excuse(&mut self, known: &KnownFailures) {
        let status = |row: &Row| row.records[1].as_ref().map(|record| record.status);
        for pattern in &known.0 {
            let (mut fails, mut passes) = (false, false);
            for row in self.rows.iter_mut().filter(|row| pattern.covers(row)) {
                if status(row).is_some_and(Status::is_failure) {
                    (row.change, fails) = (Change::Known, true);
                }
                passes |= status(row) == Some(Status::Ok);
            }
            let (place, words) = (&pattern.place, printable(&pattern.words.join(" ")));
            let news = if passes { "is fixed; remove its line" } else { "matches no result" };
            self.reminders.extend((!fails).then(|| format!("{place}: the known failure `{words}` {news}")));
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_star_stands_for_any_text() {
        let matches = |pattern| super::matches(pattern, "64x64x8");
        assert!(["*", "64x64x8", "64*", "*x8", "6*x*x*", "64x*64x8"].into_iter().all(matches));
        assert!(!["64", "*x64", "64x64*4x8", "*x*x*x*"].into_iter().any(matches));
    }
}
