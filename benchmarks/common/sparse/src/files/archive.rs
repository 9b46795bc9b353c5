//! Finding the matrix in a tar or zip archive, which may also hold right-hand sides, labels and notes.
//!
//! It is the one named like the archive, or else the only one, or else the `NAME/NAME.mtx` of a SuiteSparse archive.

use super::source::{Reader, Zip, as_market};
use super::stream::{BEST_DEFLATE, Stream, cut_short, start_of};
use super::{Fault, MATRIX_ENDINGS, foreign, market, matrix_name, without_ending};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const TAR_BLOCK: usize = 512;

/// The members that a message lists.
const LISTED: usize = 8;

/// A file in an archive.
struct Member {
    /// Its place among all entries.
    index: usize,
    path: PathBuf,
    is_matrix: bool,
}

impl Member {
    /// None for hidden files, such as the `._NAME` that macOS adds for each file.
    fn new(index: usize, path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy();
        let is_matrix = without_ending(&name, &MATRIX_ENDINGS).is_some();
        (!name.starts_with('.')).then_some(Self { index, is_matrix, path })
    }

    /// A matrix of any other name is known by its banner.
    fn look_into(&mut self, bytes: impl Read) {
        self.is_matrix = self.is_matrix || start_of(bytes).is_ok_and(|start| market::has_banner(&start));
    }

    fn name(&self) -> Option<&str> {
        without_ending(self.path.file_name()?.to_str()?, &MATRIX_ENDINGS)
    }

    fn is_named(&self, name: &str) -> bool {
        self.name().is_some_and(|own| own.eq_ignore_ascii_case(name))
    }

    fn read<T>(&self, most_bytes: u64, bytes: impl Read + Send, reader: &mut Reader<T>) -> Result<T, Fault> {
        let text = Stream::of_member(most_bytes, bytes).map_err(Fault::from);
        let read = text.and_then(|text| as_market(&self.path, text, reader));
        read.map_err(|fault| fault.within(&self.path.to_string_lossy()))
    }
}

/// The name of the matrix that an archive is named for. A second download is named `m (1)`.
fn own_name(archive: &Path) -> &str {
    let name = matrix_name(archive).unwrap_or_default();
    let copy = name.rsplit_once(" (").filter(|(_, copy)| copy.trim_end_matches(')').parse::<u32>().is_ok());
    copy.map_or(name, |(name, _)| name)
}

fn choose(mut members: Vec<Member>, own_name: &str) -> Result<Member, Fault> {
    if members.iter().any(|member| member.is_named(own_name)) {
        members.retain(|member| member.is_named(own_name));
    } else if members.iter().any(|member| member.is_matrix) {
        members.retain(|member| member.is_matrix);
    } else {
        let advice = members.iter().find_map(|member| Some(format!(". {}", foreign::by_name(&member.path)?)));
        let files = if members.is_empty() { "nothing".into() } else { listed(&members) };
        return Err(Fault::Whole(format!("the archive has no matrix; it holds {files}{}", advice.unwrap_or_default())));
    }
    let leads = |member: &Member| {
        let folder = member.path.parent().and_then(Path::file_name).and_then(|folder| folder.to_str());
        let is_extra = |other: &Member| Some(other.name()?.strip_prefix(folder?)?.starts_with('_'));
        folder.is_some_and(|folder| member.is_named(folder))
            && members.iter().all(|other| other.index == member.index || is_extra(other) == Some(true))
    };
    match members.iter().position(|member| members.len() == 1 || leads(member)) {
        Some(chosen) => Ok(members.swap_remove(chosen)),
        None if members[0].is_named(own_name) => Err(Fault::Whole(more_than_one(own_name))),
        None => Err(Fault::Whole(format!(
            "the archive has {} matrices: {}; unpack the one that is meant, or name the archive like it",
            members.len(),
            listed(&members)
        ))),
    }
}

fn more_than_one(name: &str) -> String {
    format!("the archive has more than one {name}.mtx; unpack the one that is meant")
}

fn listed(members: &[Member]) -> String {
    let names = members.iter().take(LISTED).map(|member| member.path.to_string_lossy().escape_debug().to_string());
    let more = (members.len() > LISTED).then(|| format!("and {} more", members.len() - LISTED));
    Vec::from_iter(names.chain(more)).join(", ")
}

pub(super) fn is_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

pub(super) fn in_zip<T>(path: &Path, mut zip: Zip, reader: &mut Reader<T>) -> Result<T, Fault> {
    let mut members = Vec::new();
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index)?;
        let member = Member::new(index, entry.name()?.as_ref().into()).filter(|_| entry.is_file());
        drop(entry);
        if let Some(mut member) = member {
            zip.by_index(index).into_iter().for_each(|bytes| member.look_into(bytes));
            members.push(member);
        }
    }
    let member = choose(members, own_name(path))?;
    let bytes = zip.by_index(member.index)?;
    member.read(bytes.size().min(path.metadata()?.len().saturating_mul(BEST_DEFLATE)), bytes, reader)
}

/// The oldest archives have no mark but the checksum of their first header.
pub(super) fn is_tar(start: &[u8]) -> bool {
    start.get(..TAR_BLOCK).map(tar::Header::from_byte_slice).is_some_and(|header| {
        let mut summed = header.clone();
        summed.set_cksum();
        header.cksum().is_ok_and(|sum| summed.cksum().ok() == Some(sum))
    })
}

/// An archive that is named for its matrix is read once. Any other is first listed to its end.
pub(super) fn in_tar<T>(path: &Path, mut stream: Stream, reader: &mut Reader<T>) -> Result<T, Fault> {
    let (name, mut passed) = (own_name(path), Vec::new());
    let (member, size) = match advance(&mut stream, &mut passed, |member| member.is_named(name))? {
        Some(found) => found,
        None => {
            let index = choose(passed, name)?.index;
            stream = Stream::of_file(path)?;
            advance(&mut stream, &mut Vec::new(), |member| member.index == index)?.ok_or_else(cut_short)?
        }
    };
    member.read(size.min(stream.most_bytes), TarMember { archive: stream, size, left: Some(size), name }, reader)
}

/// Leaves an archive at the start of the next member that is wanted, and returns that with its size.
fn advance(
    archive: &mut Stream,
    passed: &mut Vec<Member>,
    is_wanted: impl Fn(&Member) -> bool,
) -> io::Result<Option<(Member, u64)>> {
    for (index, entry) in tar::Archive::new(archive).entries()?.enumerate() {
        let entry = entry?;
        match Member::new(index, entry.path()?.into()).filter(|_| entry.header().entry_type().is_file()) {
            Some(member) if is_wanted(&member) => return Ok(Some((member, entry.size()))),
            Some(mut member) => {
                member.look_into(entry);
                passed.push(member);
            }
            None => {}
        }
    }
    Ok(None)
}

/// A member that ends only once the rest of its archive is known to be sound: that may have another matrix of the
/// archive's name, and the compressor's checksum comes last.
struct TarMember<'a> {
    archive: Stream<'a>,
    size: u64,
    /// None when the archive too has been read.
    left: Option<u64>,
    name: &'a str,
}

impl Read for TarMember<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.left {
            None => Ok(0),
            Some(0) => {
                self.left = None;
                let padding = self.size.next_multiple_of(TAR_BLOCK as u64) - self.size;
                io::copy(&mut (&mut self.archive).take(padding), &mut io::sink())?;
                match advance(&mut self.archive, &mut Vec::new(), |member| member.is_named(self.name))? {
                    Some(_) => Err(io::Error::other(more_than_one(self.name))),
                    None => io::copy(&mut self.archive, &mut io::sink()).map(|_| 0),
                }
            }
            Some(left) => {
                let count = (&mut self.archive).take(left).read(buffer)?;
                self.left = Some(left - count as u64);
                if count == 0 && !buffer.is_empty() { Err(cut_short()) } else { Ok(count) }
            }
        }
    }
}
