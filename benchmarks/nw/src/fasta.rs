//! Protein sequences in FASTA.

use crate::blosum;
use kernelmark_harness::record::files::read_text;
use kernelmark_harness::{Error, Result};
use std::path::Path;

/// One sequence of a file.
struct Record {
    /// The line that it starts on.
    line: usize,
    codes: Vec<u8>,
}

/// The codes of a file's sequences, of which there must be `N`.
pub fn read<const N: usize>(path: &Path) -> Result<[Vec<u8>; N]> {
    let fault = |line: usize, why: String| Error::Input(format!("{}, line {line}: {why}", path.display()));
    let (mut records, mut is_bare) = (Vec::new(), false);
    for (line, text) in (1..).zip(read_text(path)?.lines()) {
        // Files that were joined may each have had a byte order mark.
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() || text.starts_with([';', '#']) {
            continue;
        }
        if text.starts_with(">P1;") {
            return Err(fault(line, "this is PIR, whose next line is no sequence; save the file as FASTA".into()));
        } else if text.starts_with('>') && is_bare {
            return Err(fault(
                line,
                "the text above this `>` could be a title or a sequence; start it with `;` or `>`".into(),
            ));
        } else if text.starts_with('>') || records.is_empty() {
            is_bare = !text.starts_with('>');
            records.push(Record { line, codes: Vec::new() });
        }
        let Some(record) = records.last_mut().filter(|_| !text.starts_with('>')) else { continue };
        for letter in text.chars().take_while(|letter| *letter != ';').filter(|letter| !is_layout(*letter)) {
            let unknown = || fault(line, format!("`{}` is not a letter of a protein", letter.escape_debug()));
            record.codes.push(blosum::code(letter).ok_or_else(unknown)?);
        }
    }
    for record in &mut records {
        record.codes.pop_if(|last| Some(*last) == blosum::code('*'));
        if record.codes.is_empty() {
            return Err(fault(record.line, "the sequence that starts here has no letters".into()));
        }
    }
    let advice = "name two files with one sequence each, or one file with two";
    if let Some(extra) = records.get(N) {
        return Err(fault(extra.line, format!("sequence {} of {} starts here; {advice}", N + 1, records.len())));
    }
    let found = if records.is_empty() { "no sequence" } else { "only one sequence" };
    let sequences = Vec::from_iter(records.into_iter().map(|record| record.codes));
    sequences.try_into().map_err(|_| Error::Input(format!("{} has {found}; {advice}", path.display())))
}

/// Spaces, the numbers of positions, and the gaps of an earlier alignment.
fn is_layout(letter: char) -> bool {
    letter.is_whitespace() || letter.is_ascii_digit() || matches!(letter, '-' | '.')
}
