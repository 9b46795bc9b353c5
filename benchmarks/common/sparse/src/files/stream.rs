//! The bytes of a file or of an archive's member, with gzip or bzip2 undone.

use bzip2::read::MultiBzDecoder;
use flate2::read::MultiGzDecoder;
use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::Path;

/// The most that deflate can compress by: 258 bytes in two bits.
pub(super) const BEST_DEFLATE: u64 = 1032;
/// A bound on the same for bzip2, whose block of over 20 bytes stands for 46 MB at most.
const BEST_BZIP2: u64 = 2_300_000;

/// The bytes by which a format is known.
const START: usize = 8192;

pub(super) struct Stream<'a> {
    /// The first of the bytes, which are still to be read.
    pub start: Vec<u8>,
    /// A length that they cannot exceed.
    pub most_bytes: u64,
    /// Whether they are other than those of a file on disk.
    pub is_packed: bool,
    bytes: Box<dyn Read + Send + 'a>,
}

impl<'a> Stream<'a> {
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Self::new(file.metadata()?.len(), false, file)?.decompressed()
    }

    pub fn of_member(most_bytes: u64, member: impl Read + Send + 'a) -> io::Result<Self> {
        Self::new(most_bytes, true, member)?.decompressed()
    }

    fn new(most_bytes: u64, is_packed: bool, mut bytes: impl Read + Send + 'a) -> io::Result<Self> {
        let start = start_of(&mut bytes)?;
        Ok(Self { bytes: Box::new(Cursor::new(start.clone()).chain(bytes)), start, most_bytes, is_packed })
    }

    /// Parallel compressors write many streams to a file.
    fn decompressed(self) -> io::Result<Self> {
        let most = |ratio| self.most_bytes.saturating_mul(ratio);
        match self.start[..] {
            [0x1f, 0x8b, ..] => Self::new(most(BEST_DEFLATE), true, MultiGzDecoder::new(self.bytes)),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::new(most(BEST_BZIP2), true, MultiBzDecoder::new(self.bytes)),
            _ => Ok(self),
        }
    }

    /// Whether `start` is all of it.
    pub fn is_short(&self) -> bool {
        self.start.len() < START
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer).map_err(plainly)
    }
}

pub(super) fn start_of(bytes: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(START as u64).read_to_end(&mut start).map(|_| start).map_err(plainly)
}

pub(super) fn cut_short() -> io::Error {
    io::Error::new(ErrorKind::UnexpectedEof, "the file is cut short")
}

/// Each decoder has its own words for a download that broke off.
pub(super) fn plainly(error: io::Error) -> io::Error {
    if error.kind() == ErrorKind::UnexpectedEof { cut_short() } else { error }
}
