//! The banner and the size line.

use super::Fault;
use super::lines::{Lines, quoted, words};
use crate::csr::LIMIT;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symmetry {
    General,
    Symmetric,
    Skew,
}

#[derive(Clone, Copy)]
pub(crate) struct Header {
    /// Whether every value is listed, column by column, without indices.
    pub(super) array: bool,
    /// Whether entries have no value, and stand for 1.
    pub(super) pattern: bool,
    pub(super) symmetry: Symmetry,
    pub rows: usize,
    pub cols: usize,
    /// The lines of data that should follow.
    pub(super) listed: usize,
}

impl Header {
    /// The most entries that the matrix can have.
    pub fn entries(&self) -> usize {
        self.listed.saturating_mul(if self.symmetry == Symmetry::General { 1 } else { 2 })
    }

    pub(super) fn read(lines: &mut Lines) -> Result<Self, Fault> {
        if !lines.advance()? {
            return Err(Fault::Whole("the file is empty".into()));
        }
        let (array, pattern, symmetry) = banner(&lines.text().to_lowercase()).map_err(|cause| lines.fault(cause))?;
        if !lines.advance_to_data()? {
            return Err(Fault::Whole("the file ends before the size line".into()));
        }
        let size = |word: &str| match word.parse::<u128>() {
            Ok(size) if size <= LIMIT as u128 => Ok(size as usize),
            Ok(size) => Err(lines.fault(format!("{size} is over the limit of {LIMIT}"))),
            Err(_) => Err(lines.fault(format!("{} in the size line is not a whole number", quoted(word)))),
        };
        let (rows, cols, listed) =
            match (array, symmetry, &words(&lines.text()).map(size).collect::<Result<Vec<_>, _>>()?[..]) {
                (false, _, &[rows, cols, listed]) => (rows, cols, listed),
                (true, Symmetry::General, &[rows, cols]) => (rows, cols, rows * cols),
                (true, Symmetry::Symmetric, &[rows, cols]) => (rows, cols, rows * (rows + 1) / 2),
                (true, Symmetry::Skew, &[rows, cols]) => (rows, cols, rows * rows.saturating_sub(1) / 2),
                (false, ..) => return Err(lines.fault("the size line needs 3 numbers: rows, columns and entries")),
                (true, ..) => return Err(lines.fault("the size line needs 2 numbers: rows and columns")),
            };
        let header = Self { array, pattern, symmetry, rows, cols, listed };
        match header {
            _ if rows == 0 || cols == 0 => {
                Err(lines.fault(format!("a matrix of {rows} x {cols} has nothing to multiply")))
            }
            _ if symmetry != Symmetry::General && rows != cols => {
                Err(lines.fault(format!("the symmetric matrix is not square, but {rows} x {cols}")))
            }
            _ if header.entries() > LIMIT => {
                Err(lines.fault(format!("{} entries are over the limit of {LIMIT}", header.entries())))
            }
            _ => Ok(header),
        }
    }
}

/// Whether the file is an array, whether it is a pattern, and its symmetry.
fn banner(line: &str) -> Result<(bool, bool, Symmetry), String> {
    let words: Vec<_> = line.trim_start_matches('%').split_whitespace().collect();
    let (format, field, symmetry) = match words[..] {
        ["matrixmarket", "matrix", format, field, symmetry] => (format, field, symmetry),
        _ if line.contains('\r') => return Err("lines end in a bare carriage return; save with LF or CRLF".into()),
        ["matrixmarket", ..] => return Err("the banner must be %%MatrixMarket matrix FORMAT FIELD SYMMETRY".into()),
        _ => return Err("no %%MatrixMarket banner; the file must be Matrix Market text in ASCII or UTF-8".into()),
    };
    let array = match format {
        "coordinate" => false,
        "array" => true,
        _ => return Err(format!("the format {} is neither coordinate nor array", quoted(format))),
    };
    let pattern = match field {
        "real" | "double" | "integer" | "unsigned-integer" => false,
        "pattern" if array => return Err("an array cannot be a pattern".into()),
        "pattern" => true,
        "complex" => return Err("complex matrices are not supported".into()),
        _ => return Err(format!("the field {} is not real, integer or pattern", quoted(field))),
    };
    match symmetry {
        "general" => Ok((array, pattern, Symmetry::General)),
        "symmetric" | "hermitian" => Ok((array, pattern, Symmetry::Symmetric)),
        "skew-symmetric" => Ok((array, pattern, Symmetry::Skew)),
        _ => Err(format!("the symmetry {} is not general, symmetric or skew-symmetric", quoted(symmetry))),
    }
}
