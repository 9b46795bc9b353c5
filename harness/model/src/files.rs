//! Reading files, and writing them so that a kill or a full disk leaves the last whole one.

use crate::{Error, Result};
use serde::de::DeserializeOwned;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// A text file that a person wrote, without its byte order mark and with plain line ends.
pub fn read_text(path: &Path) -> Result<String> {
    let text = String::from_utf8(fs::read(path).map_err(Error::at(path))?).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        Error::Input(format!("{}, line {line}: this is not UTF-8 text; save the file as that", path.display()))
    })?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// The contents of an embedded TOML file, whose `name` is for messages.
pub fn parse_toml<T: DeserializeOwned>(name: &str, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| Error::Input(format!("{name}: {error}")))
}

/// Whether one of a case's arguments names that file, alone or as the value in `--flag=value`.
pub fn is_named_in(arguments: &[String], file: &Path) -> bool {
    let values =
        arguments.iter().flat_map(|word| [&**word].into_iter().chain(word.split_once('=').map(|(_, value)| value)));
    file.canonicalize().is_ok_and(|file| values.flat_map(fs::canonicalize).any(|named| named == file))
}

/// The refusal to replace a file.
pub fn taken(file: &Path) -> Error {
    Error::Input(format!("{} exists; name another folder or add --overwrite", file.display()))
}

/// Writes a file that must not exist yet, even if another process is making it at the same time.
pub fn write_new(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let file = written_beside(path, contents).map_err(Error::at(path))?;
    file.persist_noclobber(path).map(drop).map_err(|failure| match failure.error.kind() {
        ErrorKind::AlreadyExists => taken(path),
        _ => Error::at(path)(failure.error),
    })
}

/// Writes a file beside `path` and renames it into place, which leaves alone any other name that the old file has.
pub fn write_atomically(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    written_beside(path, contents).and_then(|file| Ok(file.persist(path).map(drop)?)).map_err(Error::at(path))
}

/// A temporary file with these contents. A network's disk says that it is full only when it is made to write.
fn written_beside(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    let mut file = BufWriter::new(temporary.as_file());
    contents(&mut file)?;
    file.into_inner()?.sync_data()?;
    Ok(temporary)
}

/// A file that is whole at every moment, and grows at the cost of what is added alone. Two copies take turns: the hidden
/// one is extended, and then renamed into place.
pub struct GrowingFile {
    path: PathBuf,
    /// The text that it ends with, before which additions go.
    tail: &'static str,
    /// The last addition, which the hidden copy lacks. None if there is no such copy.
    lacking: Option<Vec<u8>>,
}

impl GrowingFile {
    /// Nothing is written yet.
    pub fn new(path: PathBuf, tail: &'static str) -> Self {
        Self { path, tail, lacking: None }
    }

    fn hidden(&self) -> [PathBuf; 2] {
        let name = self.path.file_name().unwrap_or_default().display();
        ["next", "last"].map(|role| self.path.with_file_name(format!(".{name}.{role}")))
    }

    fn remove_copies(&mut self) {
        self.lacking = None;
        let _ = self.hidden().map(fs::remove_file);
    }

    /// Replaces all of it.
    pub fn replace(&mut self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.remove_copies();
        write_atomically(&self.path, contents)
    }

    /// Adds to what was last written.
    pub fn extend(&mut self, more: Vec<u8>) -> Result<()> {
        self.swap_with(more).map_err(Error::at(&self.path))
    }

    fn swap_with(&mut self, more: Vec<u8>) -> io::Result<()> {
        let [next, last] = self.hidden();
        let lacking = self.lacking.take().map_or_else(|| fs::copy(&self.path, &next).map(|_| Vec::new()), Ok)?;
        let mut file = File::options().write(true).open(&next)?;
        file.seek(SeekFrom::End(-(self.tail.len() as i64)))?;
        file.write_all(&[&lacking, &more, self.tail.as_bytes()].concat()).and_then(|()| file.sync_data())?;
        // A file system without links loses the old copy, and the next addition makes another.
        let is_kept = fs::hard_link(&self.path, &last).is_ok();
        fs::rename(&next, &self.path)?;
        self.lacking = is_kept.then(|| fs::rename(last, next)).transpose()?.map(|()| more);
        Ok(())
    }
}

impl Drop for GrowingFile {
    fn drop(&mut self) {
        self.remove_copies();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_growing_file_is_whole_after_every_step(steps in prop::collection::vec((0..4, "[a-z]{0,9}"), 1..12)) {
            let folder = tempfile::tempdir().unwrap();
            let (path, mut expected) = (folder.path().join("list"), String::new());
            let mut file = GrowingFile::new(path.clone(), "]\n");
            for (index, (choice, text)) in steps.into_iter().enumerate() {
                if index == 0 || choice == 0 {
                    file.replace(|out| writeln!(out, "{text}]")).unwrap();
                    expected = text;
                } else {
                    expected += &text;
                    file.extend(text.into_bytes()).unwrap();
                }
                prop_assert_eq!(read_text(&path).unwrap(), format!("{expected}]\n"));
            }
            drop(file);
            prop_assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        }
    }
}
