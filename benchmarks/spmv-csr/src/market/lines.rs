//! A file as numbered lines.

use super::Fault;
use std::io::{BufRead, Read};

/// Keeps a file without line ends from being read into memory whole.
const LONGEST_LINE: u64 = 1 << 20;

pub(super) struct Lines<'a> {
    source: &'a mut dyn BufRead,
    /// Comments may be in any encoding, so these are bytes.
    line: Vec<u8>,
    number: usize,
}

impl<'a> Lines<'a> {
    pub fn new(source: &'a mut dyn BufRead) -> Self {
        Self { source, line: Vec::new(), number: 0 }
    }

    /// Moves to the next line that is not blank, and returns whether there is one.
    pub fn advance(&mut self) -> Result<bool, Fault> {
        loop {
            self.line.clear();
            self.number += 1;
            match self.source.take(LONGEST_LINE).read_until(b'\n', &mut self.line)? as u64 {
                0 => return Ok(false),
                LONGEST_LINE => return Err(self.fault(format!("longer than {LONGEST_LINE} bytes"))),
                _ if self.bytes().is_empty() => {}
                _ => return Ok(true),
            }
        }
    }

    /// The same, passing over comments too.
    pub fn advance_to_data(&mut self) -> Result<bool, Fault> {
        while self.advance()? {
            if !self.bytes().starts_with(b"%") {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn bytes(&self) -> &[u8] {
        self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line).trim_ascii()
    }

    /// The current line, without a byte order mark or the space around it.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
    }

    pub fn fault(&self, cause: impl ToString) -> Fault {
        Fault::AtLine(self.number, cause.to_string())
    }
}

/// The words of a line of data, up to any comment.
pub(super) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().take_while(|word| !word.starts_with('%'))
}

/// A word from the file, fit for a message.
pub(super) fn quoted(word: &str) -> String {
    format!("`{}`", word.chars().take(40).collect::<String>().escape_debug())
}
