//! The files that benchmarks made of their outputs: pictures within the page, and links to the rest.

use crate::folder::is_within;
use crate::survey::Unit;
use base64::prelude::{BASE64_STANDARD, Engine};
use kernelmark_model::Record;
use kernelmark_model::text::{distinct, printable};
use minijinja::{Value, context};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use std::path::{Path, PathBuf};

/// The bytes of all the pictures of a page.
const MOST: u64 = 24 << 20;

pub(super) struct Pictures<'a> {
    /// The page's own, which is also that of a run under way.
    folder: &'a Path,
    bytes_left: u64,
}

impl<'a> Pictures<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, bytes_left: MOST }
    }

    /// None if the case has nothing to show.
    pub fn of(&mut self, unit: &Unit, case: &[Record]) -> Option<Value> {
        let files = distinct(case.iter().flat_map(|record| &record.files).filter(|file| is_within(file)));
        let first = files.first()?;
        let run = unit.runs.iter().find(|run| run.records.iter().any(|record| record.files.contains(first)))?;
        let source = Path::new(".").join(run.folder.as_deref().unwrap_or(self.folder)).canonicalize().ok()?;
        let is_at_home = self.folder.canonicalize().is_ok_and(|own| own == source);
        let name = |file: &Path| printable(&file.file_name().unwrap_or_default().to_string_lossy());
        let link = |file: &&PathBuf| {
            let parts =
                file.iter().map(|part| utf8_percent_encode(&part.to_string_lossy(), NON_ALPHANUMERIC).to_string());
            context!(address => Vec::from_iter(parts).join("/"), name => name(file))
        };
        let links = Vec::from_iter(files.iter().filter(|_| is_at_home).map(link));
        let picture = |file: &&PathBuf| Some(context!(name => name(file), data => self.read(&source, file)?));
        let pictures = Vec::from_iter(files.iter().filter_map(picture));
        (links.len() + pictures.len() > 0).then(|| context!(name => printable(&case[0].case), links, pictures))
    }

    /// A PNG in base 64. A link that leads out of the run's folder is not followed, since the page may be passed on.
    fn read(&mut self, source: &Path, file: &Path) -> Option<Value> {
        let path = source.join(file).canonicalize().ok().filter(|path| path.starts_with(source) && path.is_file())?;
        file.extension().filter(|ending| *ending == "png")?;
        self.bytes_left = self.bytes_left.checked_sub(path.metadata().ok()?.len())?;
        Some(Value::from_safe_string(BASE64_STANDARD.encode(std::fs::read(path).ok()?)))
    }
}
