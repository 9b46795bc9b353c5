//! The banner and the size line.

use super::entry::number;
use super::text::{Blocks, is_data, quoted, take_line, words};
use crate::files::{Fault, Size};
use crate::matrix::LIMIT;
use std::io::Read;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Field {
    /// Entries have no value, and stand for 1.
    Pattern,
    #[default]
    Real,
    Complex,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Symmetry {
    #[default]
    General,
    Symmetric,
    Skew,
    Hermitian,
}

/// The banner and the size line of a file.
#[derive(Clone, Copy, Default)]
pub(super) struct Header {
    /// Whether every value is listed, column by column, without indices.
    pub array: bool,
    pub field: Field,
    pub symmetry: Symmetry,
    pub rows: usize,
    pub cols: usize,
    /// The lines of data that should follow.
    pub listed: usize,
    /// The number of the size line.
    pub line: usize,
}

impl Header {
    pub fn size(&self) -> Size {
        let entries = self.listed.saturating_mul(if self.symmetry == Symmetry::General { 1 } else { 2 });
        Size { rows: self.rows, cols: self.cols, entries, parts: self.parts() }
    }

    /// The real numbers in one value.
    pub fn parts(&self) -> usize {
        if self.field == Field::Complex { 2 } else { 1 }
    }

    /// Reads up to the end of the size line of a text that has at most `most_bytes`.
    pub fn read(blocks: &mut Blocks<impl Read>, most_bytes: u64) -> Result<Self, Fault> {
        let (mut started, mut line) = (None, 0);
        while let Some(block) = blocks.next().map_err(|fault| fault.after(line))? {
            let mut rest = &block[..];
            while !rest.is_empty() {
                line += 1;
                let (bytes, fault) = (take_line(&mut rest), |cause| Fault::AtLine(line, cause));
                let text = String::from_utf8_lossy(bytes);
                match started {
                    None if !bytes.is_empty() => started = Some(Self::banner(&text.to_lowercase()).map_err(fault)?),
                    Some(header) if is_data(bytes) => {
                        blocks.put_back(rest);
                        return Self { line, ..header }.sized(&text, most_bytes).map_err(fault);
                    }
                    _ => {}
                }
            }
        }
        Err(match started {
            Some(_) => Fault::AtLine(line, "the file ends before the size line".into()),
            None => Fault::Whole("the file is empty".into()),
        })
    }

    fn banner(line: &str) -> Result<Self, String> {
        let words: Vec<_> = line.trim_start_matches('%').split_whitespace().collect();
        let (format, field, symmetry) = match words[..] {
            ["matrixmarket", "matrix", format, field, symmetry] => (format, field, symmetry),
            ["matrixmarket", ..] => return Err("the banner must be %%MatrixMarket matrix FORMAT FIELD SYMMETRY".into()),
            _ => return Err("no %%MatrixMarket banner; the file must be Matrix Market text in ASCII or UTF-8".into()),
        };
        let array = match format {
            "coordinate" => false,
            "array" => true,
            _ => return Err(format!("the format {} is neither coordinate nor array", quoted(format))),
        };
        let field = match field {
            "real" | "double" | "integer" | "unsigned-integer" => Field::Real,
            "pattern" if array => return Err("an array cannot be a pattern".into()),
            "pattern" => Field::Pattern,
            "complex" => Field::Complex,
            _ => return Err(format!("the field {} is not real, integer, complex or pattern", quoted(field))),
        };
        let symmetry = match symmetry {
            "general" => Symmetry::General,
            "symmetric" => Symmetry::Symmetric,
            "skew-symmetric" => Symmetry::Skew,
            "hermitian" => Symmetry::Hermitian,
            other => {
                return Err(format!(
                    "the symmetry {} is not general, symmetric, skew-symmetric or hermitian",
                    quoted(other)
                ));
            }
        };
        Ok(Self { array, field, symmetry, ..Self::default() })
    }

    /// This header with the sizes on `line`.
    fn sized(self, line: &str, most_bytes: u64) -> Result<Self, String> {
        let size = |word: &str| match number(word).ok().filter(|size| size.fract() == 0.0 && *size >= 0.0) {
            Some(size) if size <= LIMIT as f64 => Ok(size as usize),
            Some(_) => Err(format!("{} is over the limit of {LIMIT}", quoted(word).trim_matches('`'))),
            None => Err(format!("{} in the size line is not a whole number", quoted(word))),
        };
        let sizes = words(line).map(size).collect::<Result<Vec<_>, _>>()?;
        let (rows, cols, listed) = match (self.array, self.symmetry, &sizes[..]) {
            (false, _, &[rows, cols, listed]) => (rows, cols, listed),
            (true, Symmetry::General, &[rows, cols]) => (rows, cols, rows * cols),
            (true, Symmetry::Skew, &[rows, cols]) => (rows, cols, rows * rows.saturating_sub(1) / 2),
            (true, _, &[rows, cols]) => (rows, cols, rows * (rows + 1) / 2),
            (false, ..) => return Err("the size line needs 3 numbers: rows, columns and entries".into()),
            (true, ..) => return Err("the size line needs 2 numbers: rows and columns".into()),
        };
        let header = Self { rows, cols, listed, ..self };
        // Each number of an entry takes a digit and a space at the least.
        let numbers = if self.array { 0 } else { 2 } + if self.field == Field::Pattern { 0 } else { self.parts() };
        header.size().checked()?;
        if self.symmetry != Symmetry::General && rows != cols {
            Err(format!("the symmetric matrix is not square, but {rows} x {cols}"))
        } else if (2 * numbers * listed) as u64 > most_bytes {
            Err(format!("{listed} entries declared, and the file is too short to hold them"))
        } else {
            Ok(header)
        }
    }
}
