//! What a matrix file holds, whatever it is wrapped in. Nothing is unpacked to disk.

use super::stream::Stream;
use super::{Fault, archive, foreign, npz};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

pub(super) type Zip = zip::ZipArchive<BufReader<File>>;

pub(super) enum Contents<'a> {
    Market(Stream<'a>),
    Npz(&'a mut Zip),
}

/// Reads a matrix, or some of it.
pub(super) type Reader<'r, T> = dyn FnMut(Contents) -> Result<T, Fault> + 'r;

pub(super) fn open<T>(path: &Path, reader: &mut Reader<T>) -> Result<T, Fault> {
    let stream = Stream::of_file(path)?;
    if archive::is_tar(&stream.start) {
        archive::in_tar(path, stream, reader)
    } else if archive::is_zip(&stream.start) && !stream.is_packed {
        let mut zip = Zip::new(BufReader::new(File::open(path)?))?;
        match npz::is_npz(&zip) {
            true => reader(Contents::Npz(&mut zip)),
            false => archive::in_zip(path, zip, reader),
        }
    } else {
        as_market(path, stream, reader)
    }
}

/// Hands on the text of a file or a member, unless it is known to be of another format.
pub(super) fn as_market<T>(path: &Path, text: Stream, reader: &mut Reader<T>) -> Result<T, Fault> {
    foreign::refusal(path, &text).map_or_else(|| reader(Contents::Market(text)), Err)
}
