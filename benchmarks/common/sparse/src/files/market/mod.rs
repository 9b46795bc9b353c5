//! Matrix Market text.
//!
//! It is cut into blocks of whole lines. Threads parse the blocks and sort each one's entries into buckets of
//! neighbouring rows, from which the matrix is assembled.

mod body;
mod entry;
mod header;
mod text;

use super::source::{self, Contents};
use super::stream::Stream;
use super::{Fault, Size, assemble};
use crate::matrix::Matrix;
use header::{Header, Symmetry};
use std::path::Path;
use text::Blocks;

/// Whether a text begins as it should.
pub(super) fn has_banner(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start).to_lowercase();
    text.trim_start_matches(|c: char| c.is_whitespace() || "%\u{feff}".contains(c)).starts_with("matrixmarket")
}

fn header(text: Stream) -> Result<(Header, Blocks<Stream>), Fault> {
    let (most_bytes, mut blocks) = (text.most_bytes, Blocks::new(text));
    Ok((Header::read(&mut blocks, most_bytes)?, blocks))
}

pub(super) fn read_size(text: Stream) -> Result<Size, Fault> {
    Ok(header(text)?.0.size())
}

/// The text is that in `path`, which is read again to find the line of a fault that shows only in the matrix.
pub(super) fn read(text: Stream, path: &Path) -> Result<Matrix, Fault> {
    let (header, mut blocks) = header(text)?;
    let matrix = match header.parts() {
        1 => assemble::matrix::<1>(header.size(), body::read(&header, &mut blocks)?),
        _ => assemble::matrix::<2>(header.size(), body::read(&header, &mut blocks)?),
    };
    matrix.map_err(|fault| {
        let Fault::BothTriangles(row, col) = fault else { return fault };
        let mut seen = [false; 2];
        let mut has_both = |position| {
            seen = [seen[0] || position == (row, col), seen[1] || position == (col, row)];
            seen == [true; 2]
        };
        let line = source::open(path, &mut |contents| match contents {
            Contents::Market(text) => self::header(text).and_then(|(_, rest)| body::find(&header, rest, &mut has_both)),
            Contents::Npz(_) => Ok(None),
        });
        Fault::at(line.ok().flatten(), fault.to_string())
    })
}

/// A fault at the first line that gives an entry of the matrix.
pub(super) fn at_entry(text: Stream, (row, col): (u32, u32), cause: String) -> Result<Fault, Fault> {
    let (header, blocks) = header(text)?;
    let gives_it = |position| position == (row, col) || header.symmetry != Symmetry::General && position == (col, row);
    Ok(Fault::at(body::find(&header, blocks, gives_it)?, cause))
}
