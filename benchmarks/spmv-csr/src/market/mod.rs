//! Reading Matrix Market files: plain, gzipped, or inside a SuiteSparse archive.

mod entries;
mod header;
mod lines;

pub(crate) use header::Header;

use crate::csr::Csr;
use flate2::read::MultiGzDecoder;
use kernelmark_harness::{Error, Result};
use lines::Lines;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

/// The endings of the files that are read, longest first where one contains another.
const ENDINGS: [&str; 4] = [".mtx.gz", ".tar.gz", ".tgz", ".mtx"];

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("line {0}: {1}")]
    AtLine(usize, String),
    #[error("{0}")]
    Whole(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The matrix in a file. A refusal names the file, the line and the cause.
pub fn read(path: &Path) -> Result<Csr> {
    with_lines(path, |lines| {
        let header = Header::read(lines)?;
        entries::read(&header, lines)
    })
}

pub(crate) fn read_header(path: &Path) -> Result<Header> {
    with_lines(path, Header::read)
}

/// A file's name without its ending, if that is one of a matrix file.
pub(crate) fn matrix_name(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    ENDINGS.iter().find(|ending| ends_with(path, ending)).map(|ending| &name[..name.len() - ending.len()])
}

fn ends_with(path: &Path, ending: &str) -> bool {
    path.to_string_lossy().to_ascii_lowercase().ends_with(ending)
}

fn with_lines<T>(path: &Path, parse: impl FnOnce(&mut Lines) -> Result<T, Fault>) -> Result<T> {
    let parse = |text: &mut dyn Read| parse(&mut Lines::new(&mut BufReader::with_capacity(1 << 16, text)));
    let attempt = || {
        let mut file = File::open(path)?;
        if !ends_with(path, ".tar.gz") && !ends_with(path, ".tgz") {
            return if ends_with(path, ".gz") { parse(&mut MultiGzDecoder::new(file)) } else { parse(&mut file) };
        }
        // An archive also holds right-hand sides and the like. Nothing is unpacked to disk.
        let wanted = format!("{}.mtx", matrix_name(path).unwrap_or_default());
        for member in tar::Archive::new(MultiGzDecoder::new(file)).entries()? {
            let mut member = member?;
            if member.path()?.file_name().is_some_and(|name| name.eq_ignore_ascii_case(&wanted)) {
                return parse(&mut member);
            }
        }
        Err(Fault::Whole(format!("the archive has no {wanted}; it must be named like its matrix")))
    };
    attempt().map_err(|fault| Error::Input(format!("{}: {fault}", path.display())))
}
