//! Reading matrices from Matrix Market files, which may be compressed or in an archive, and from SciPy's `.npz`.
//!
//! A file is known by its contents: browsers unpack some downloads and leave their names.

mod archive;
mod assemble;
mod foreign;
mod market;
mod npz;
mod source;
mod stream;

use crate::matrix::{LIMIT, Matrix};
use kernelmark_bench::{Error, Result};
use source::Contents;
use std::io::Read;
use std::path::Path;
use stream::Stream;

/// The endings of files that hold one matrix, and of archives.
const MATRIX_ENDINGS: [&str; 4] = [".mtx", ".mtx.gz", ".mtx.bz2", ".npz"];
const ARCHIVE_ENDINGS: [&str; 6] = [".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".zip"];

/// What a file says of its matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    /// The matrix's rows.
    pub rows: usize,
    /// Its columns.
    pub cols: usize,
    /// The most entries that it can have.
    pub entries: usize,
    /// The real numbers in one value.
    pub parts: usize,
}

impl Size {
    fn checked(self) -> Result<Self, String> {
        match self {
            Self { rows, cols, .. } if rows == 0 || cols == 0 => {
                Err(format!("a matrix of {rows} x {cols} has nothing to multiply"))
            }
            Self { rows, cols, .. } if rows.max(cols) > LIMIT => {
                Err(format!("a matrix of {rows} x {cols} is over the limit of {LIMIT}"))
            }
            Self { entries, .. } if entries > LIMIT => Err(format!("{entries} entries are over the limit of {LIMIT}")),
            _ => Ok(self),
        }
    }
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("line {0}: {1}")]
    AtLine(usize, String),
    #[error("{0}")]
    Whole(String),
    #[error("{0}: {1}")]
    InMember(String, Box<Fault>),
    /// A row and a column, from 0.
    #[error("both ({col},{row}) and ({row},{col}) are given in a symmetric file", row = .0 + 1, col = .1 + 1)]
    BothTriangles(u32, u32),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the zip archive is damaged or of an unusual kind ({0})")]
    Zip(#[from] zip::result::ZipError),
}

impl Fault {
    fn at(line: Option<usize>, cause: String) -> Self {
        match line {
            Some(line) => Self::AtLine(line, cause),
            None => Self::Whole(cause),
        }
    }

    fn within(self, member: &str) -> Self {
        Self::InMember(member.escape_debug().to_string(), Box::new(self))
    }

    fn of(self, path: &Path) -> Error {
        Error::Input(format!("{}: {self}", path.display()))
    }
}

/// The matrix in a file. A refusal names the file, the line and the cause.
pub fn read(path: &Path) -> Result<Matrix> {
    let matrix = source::open(path, &mut |contents| match contents {
        Contents::Market(text) => market::read(text, path),
        Contents::Npz(arrays) => npz::read(arrays),
    });
    matrix.map_err(|fault| fault.of(path))
}

/// The size of the matrix in a file, without reading the entries.
pub fn read_size(path: &Path) -> Result<Size> {
    let size = source::open(path, &mut |contents| match contents {
        Contents::Market(text) => market::read_size(text),
        Contents::Npz(arrays) => npz::read_size(arrays),
    });
    size.map_err(|fault| fault.of(path))
}

/// Whether a file's name or its Matrix Market banner says that it is for [`read`].
pub fn is_matrix(path: &Path) -> bool {
    matrix_name(path).is_some() || Stream::of_file(path).is_ok_and(|stream| market::has_banner(&stream.start))
}

/// The text of a file that may be an edge list or the like, unpacked and with `\n` for its line ends. None if the file
/// is for [`read`] to take, or to name and refuse.
pub fn other_text(path: &Path) -> Result<Option<String>> {
    let read = || {
        let (mut stream, mut bytes) = (Stream::of_file(path)?, Vec::new());
        if matrix_name(path).is_some() || !foreign::may_be_numbers(path, &stream) {
            return Ok(None);
        }
        stream.read_to_end(&mut bytes)?;
        let text = String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        let is_plain = !text.starts_with('\u{feff}') && !text.contains('\r');
        Ok(Some(if is_plain { text } else { text.replace('\u{feff}', "").replace("\r\n", "\n").replace('\r', "\n") }))
    };
    read().map_err(|fault: Fault| fault.of(path))
}

/// The refusal of a file for the sake of an entry of its matrix, with that entry's line if it has one.
pub fn refusal(path: &Path, [row, col]: [u32; 2], cause: String) -> Error {
    let located = source::open::<()>(path, &mut |contents| match contents {
        Contents::Market(text) => Err(market::at_entry(text, (row, col), cause.clone())?),
        Contents::Npz(_) => Ok(()),
    });
    located.err().unwrap_or(Fault::Whole(cause)).of(path)
}

/// A file's name without its ending, if that is one of a matrix file or an archive.
pub fn matrix_name(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    without_ending(name, &MATRIX_ENDINGS).or_else(|| without_ending(name, &ARCHIVE_ENDINGS))
}

/// A file's name without a compressor's ending.
pub(crate) fn unpacked_name(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    Some(without_ending(name, &[".gz", ".bz2"]).unwrap_or(name))
}

pub(crate) fn without_ending<'a>(name: &'a str, endings: &[&str]) -> Option<&'a str> {
    let lower = name.to_ascii_lowercase();
    endings.iter().find(|ending| lower.ends_with(*ending)).map(|ending| &name[..name.len() - ending.len()])
}
