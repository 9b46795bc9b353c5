//! The text of a matrix file, whatever it is wrapped in. Nothing is unpacked to disk.

use super::Fault;
use flate2::read::MultiGzDecoder;
use std::fs::File;
use std::io::{self, Read, Take};
use std::path::Path;

/// The endings of the files that are read.
const ENDINGS: [&str; 4] = [".mtx.gz", ".tar.gz", ".tgz", ".mtx"];

/// The most that deflate can compress by: 258 bytes in two bits.
const BEST_COMPRESSION: u64 = 1032;

pub(super) struct Source {
    text: Take<Box<dyn Read + Send>>,
    /// A length that the text cannot exceed.
    pub most_bytes: u64,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let file = File::open(path)?;
        let stored = Some(file.metadata()?).filter(|file| file.is_file()).map_or(u64::MAX, |file| file.len());
        let inflated = stored.saturating_mul(BEST_COMPRESSION);
        let new = |text: Box<dyn Read + Send>, end, most_bytes| Ok(Self { text: text.take(end), most_bytes });
        if ends_with(path, ".tar.gz") || ends_with(path, ".tgz") {
            let mut archive = tar::Archive::new(MultiGzDecoder::new(file));
            let size = advance_to_member(&mut archive, matrix_name(path).unwrap_or_default())?;
            new(Box::new(archive.into_inner()), size, size.min(inflated))
        } else if ends_with(path, ".gz") {
            new(Box::new(MultiGzDecoder::new(file)), u64::MAX, inflated)
        } else {
            new(Box::new(file), u64::MAX, stored)
        }
    }

    /// Reads whatever follows the text, because gzip's checksum comes last.
    pub fn finish(self) -> io::Result<()> {
        io::copy(&mut self.text.into_inner(), &mut io::sink()).map(drop)
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.text.read(buffer)
    }
}

/// Leaves the archive's reader at the start of the matrix `name`, and returns its size.
fn advance_to_member(archive: &mut tar::Archive<impl Read>, name: &str) -> Result<u64, Fault> {
    for member in archive.entries()? {
        let member = member?;
        if is_member_for(&member.path()?, name) {
            return Ok(member.size());
        }
    }
    Err(Fault::Whole(format!("the archive has no {name}.mtx; it must be named like its matrix")))
}

/// Whether a member is the matrix of the archive `name`, which also holds right-hand sides and the like.
pub(crate) fn is_member_for(member: &Path, name: &str) -> bool {
    member.file_name().is_some_and(|file| file.eq_ignore_ascii_case(format!("{name}.mtx")))
}

/// A file's name without its ending, if that is one of a matrix file.
pub(crate) fn matrix_name(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    ENDINGS.iter().find(|ending| ends_with(path, ending)).map(|ending| &name[..name.len() - ending.len()])
}

fn ends_with(path: &Path, ending: &str) -> bool {
    path.to_string_lossy().to_ascii_lowercase().ends_with(ending)
}
