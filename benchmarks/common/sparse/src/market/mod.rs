//! Reading Matrix Market files: plain, gzipped, or inside a SuiteSparse archive.
//!
//! The text is cut into blocks of whole lines. Threads parse the blocks and sort each one's entries into buckets of
//! neighbouring rows, and then assemble the matrix a bucket at a time.

mod assemble;
mod body;
mod entry;
mod header;
mod source;
mod text;

pub use header::Header;
pub use source::matrix_name;

use crate::matrix::Matrix;
use kernelmark_bench::{Error, Result};
use source::Source;
use std::path::Path;
use text::Blocks;

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("line {0}: {1}")]
    AtLine(usize, String),
    #[error("{0}")]
    Whole(String),
    /// A row and a column, from 0.
    #[error("both ({col},{row}) and ({row},{col}) are given in a symmetric file", row = .0 + 1, col = .1 + 1)]
    BothTriangles(u32, u32),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// The matrix in a file. A refusal names the file, the line and the cause.
pub fn read(path: &Path) -> Result<Matrix> {
    with_header(path, |header, mut blocks| {
        let matrix = match header.parts() {
            1 => assemble::matrix::<1>(&header, body::read(&header, &mut blocks)?),
            _ => assemble::matrix::<2>(&header, body::read(&header, &mut blocks)?),
        };
        blocks.into_source().finish()?;
        matrix.map_err(|fault| match fault {
            Fault::BothTriangles(row, col) => {
                match with_header(path, |header, blocks| body::line_of_both(&header, blocks, [row, col])) {
                    Ok(Some(line)) => Fault::AtLine(line, fault.to_string()),
                    _ => fault,
                }
            }
            other => other,
        })
    })
}

/// What a file says of its matrix, without reading the entries.
pub fn read_header(path: &Path) -> Result<Header> {
    with_header(path, |header, _| Ok(header))
}

fn with_header<T>(path: &Path, rest: impl FnOnce(Header, Blocks<Source>) -> Result<T, Fault>) -> Result<T> {
    let attempt = || {
        let source = Source::open(path)?;
        let (most_bytes, mut blocks) = (source.most_bytes, Blocks::new(source));
        rest(Header::read(&mut blocks, most_bytes)?, blocks)
    };
    attempt().map_err(|fault| Error::Input(format!("{}: {fault}", path.display())))
}
