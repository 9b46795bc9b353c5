//! Text as blocks of whole lines, lines and words. Comments may be in any encoding, so lines are bytes.

use crate::files::Fault;
use std::io::{ErrorKind, Read};

/// What is read at a time. A line must end within two of these, so a file without line ends is not read whole.
const BLOCK: usize = 1 << 20;

pub(super) struct Blocks<R> {
    source: R,
    /// Text that has been read and not handed out.
    held: Vec<u8>,
}

impl<R: Read> Blocks<R> {
    pub fn new(source: R) -> Self {
        Self { source, held: Vec::new() }
    }

    /// The next lines; none at the end. A fault's line number counts from their start.
    pub fn next(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        let mut block = std::mem::take(&mut self.held);
        block.reserve_exact(BLOCK + 2);
        match (&mut self.source).take(BLOCK as u64 + 2).read_to_end(&mut block) {
            Ok(count) if count < BLOCK + 2 => return Ok(Some(block).filter(|block| !block.is_empty())),
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                let mut text = &block[..];
                let lines = std::iter::from_fn(|| (!text.is_empty()).then(|| take_line(&mut text))).count();
                return Err(Fault::AtLine(lines.max(1), error.to_string()));
            }
            Err(error) => return Err(error.into()),
        }
        // A carriage return at the very end may be half of a line end.
        let end = memchr::memrchr2(b'\n', b'\r', block.strip_suffix(b"\r").unwrap_or(&block));
        self.held = block.split_off(1 + end.ok_or_else(|| Fault::AtLine(1, format!("longer than {BLOCK} bytes")))?);
        Ok(Some(block))
    }

    /// Makes `text` the start of the next block.
    pub fn put_back(&mut self, text: &[u8]) {
        self.held = [text, &self.held].concat();
    }
}

/// Removes the first line from `text`, and returns it without a byte order mark or the space around it.
pub(super) fn take_line<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
    *text = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

/// Whether a line is neither blank, a comment nor the end mark of DOS.
pub(super) fn is_data(line: &[u8]) -> bool {
    line.first().is_some_and(|first| ![b'%', 0x1a].contains(first))
}

/// The words of a line of data, up to any comment.
pub(super) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().take_while(|word| !word.starts_with('%'))
}

/// A word from the file, fit for a message.
pub(super) fn quoted(word: &str) -> String {
    format!("`{}`", word.chars().take(40).collect::<String>().escape_debug())
}

impl Fault {
    /// This fault, found in a block that follows that many lines.
    pub(super) fn after(self, lines: usize) -> Self {
        match self {
            Self::AtLine(line, cause) => Self::AtLine(lines + line, cause),
            other => other,
        }
    }
}
