//! The text of a matrix file, whatever it is wrapped in. Nothing is unpacked to disk.

use super::Fault;
use flate2::bufread::MultiGzDecoder;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};
use std::path::Path;

/// The endings of the files that are read.
const ENDINGS: [&str; 4] = [".mtx.gz", ".tar.gz", ".tgz", ".mtx"];

/// The most that deflate can compress by: 258 bytes in two bits.
const BEST_COMPRESSION: u64 = 1032;

const GZIP_MARK: [u8; 2] = [0x1f, 0x8b];
const TAR_BLOCK: u64 = 512;

pub(super) struct Source {
    text: Take<Box<dyn Read + Send>>,
    /// A length that the text cannot exceed.
    pub most_bytes: u64,
    /// In an archive, the matrix's name and its size.
    member: Option<(String, u64)>,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let file = File::open(path)?;
        let (stored, mut file) = (file.metadata()?.len(), BufReader::new(file));
        // Browsers unpack some downloads and leave their names, so the name does not tell.
        let (bytes, most_bytes): (Box<dyn Read + Send>, _) = match file.fill_buf()?.starts_with(&GZIP_MARK) {
            true => (Box::new(MultiGzDecoder::new(file)), stored.saturating_mul(BEST_COMPRESSION)),
            false => (Box::new(file), stored),
        };
        if !(ends_with(path, ".tar.gz") || ends_with(path, ".tgz")) {
            return Ok(Self { text: bytes.take(u64::MAX), most_bytes, member: None });
        }
        let (mut archive, name) = (tar::Archive::new(bytes), matrix_name(path).unwrap_or_default());
        // A second download is named `m (1)`.
        let name = name
            .rsplit_once(" (")
            .filter(|(_, copy)| copy.trim_end_matches(')').parse::<u32>().is_ok())
            .map_or(name, |(name, _)| name);
        let missing = || Fault::Whole(format!("the archive has no {name}.mtx; it must be named like its matrix"));
        let size = advance_to_member(&mut archive, name)?.ok_or_else(missing)?;
        Ok(Self {
            text: archive.into_inner().take(size),
            most_bytes: size.min(most_bytes),
            member: Some((name.into(), size)),
        })
    }

    /// Reads whatever follows the text: an archive may have another matrix of that name, and gzip's checksum comes last.
    pub fn finish(self) -> Result<(), Fault> {
        let mut rest = self.text.into_inner();
        if let Some((name, size)) = self.member {
            io::copy(&mut (&mut rest).take(size.next_multiple_of(TAR_BLOCK) - size), &mut io::sink())?;
            if advance_to_member(&mut tar::Archive::new(&mut rest), &name)?.is_some() {
                return Err(Fault::Whole(format!(
                    "the archive has more than one {name}.mtx; unpack the one that is meant"
                )));
            }
        }
        Ok(io::copy(&mut rest, &mut io::sink()).map(drop)?)
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.text.read(buffer)
    }
}

/// Leaves the archive's reader at the start of the next matrix `name`, and returns its size. An archive also holds
/// right-hand sides and the like.
fn advance_to_member(archive: &mut tar::Archive<impl Read>, name: &str) -> io::Result<Option<u64>> {
    for member in archive.entries()? {
        let member = member?;
        let is_named = member.path()?.file_name().is_some_and(|file| file.eq_ignore_ascii_case(format!("{name}.mtx")));
        if is_named && member.header().entry_type().is_file() {
            return Ok(Some(member.size()));
        }
    }
    Ok(None)
}

/// A file's name without its ending, if that is one of a matrix file.
pub fn matrix_name(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    ENDINGS.iter().find(|ending| ends_with(path, ending)).map(|ending| &name[..name.len() - ending.len()])
}

fn ends_with(path: &Path, ending: &str) -> bool {
    path.to_string_lossy().to_ascii_lowercase().ends_with(ending)
}
