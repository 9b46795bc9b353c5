//! The files and generators that a word on a command line names.

use crate::files;
use kernelmark_bench::{Error, Result};
use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Where a matrix or a graph comes from.
pub enum Source<G> {
    /// It is read.
    File(PathBuf),
    /// It is made.
    Generated(G),
}

/// One matrix or graph.
pub struct Named<G> {
    /// Where it comes from.
    pub source: Source<G>,
    /// What names it alone on a command line.
    pub word: String,
    /// Whether only its folder was named.
    pub in_folder: bool,
}

impl<G: Display> Named<G> {
    /// For a case: a file's name without the ending of a matrix, an archive or one of `endings`.
    pub fn name(&self, endings: &[&str]) -> String {
        match &self.source {
            Source::File(path) => stem(path, endings)
                .filter(|name| !name.is_empty())
                .map_or_else(|| path.file_name().unwrap_or_default().display().to_string(), str::to_owned),
            Source::Generated(generator) => generator.to_string(),
        }
    }
}

fn stem<'a>(path: &'a Path, endings: &[&str]) -> Option<&'a str> {
    files::matrix_name(path).or_else(|| files::without_ending(files::unpacked_name(path)?, endings))
}

/// A generator, a file, or the files of a folder that are matrices or have one of `endings`. None if it is missing.
pub fn by<G: Display>(
    word: &str,
    parse: fn(&str) -> Option<Result<G, String>>,
    endings: &[&str],
) -> Result<Option<Vec<Named<G>>>> {
    let path = Path::new(word);
    let file = |path: PathBuf, in_folder| {
        let guard = if path.to_string_lossy().starts_with('-') { "./" } else { "" };
        Named { word: format!("{guard}{}", path.display()), source: Source::File(path), in_folder }
    };
    if let Some(generator) = parse(word).filter(|parsed| parsed.is_ok() || !path.exists()) {
        let generator = generator.map_err(Error::Input)?;
        Ok(Some(vec![Named { word: generator.to_string(), source: Source::Generated(generator), in_folder: false }]))
    } else if path.is_dir() {
        Ok(Some(files_in(path, endings)?.into_iter().map(|path| file(path, true)).collect()))
    } else if path.is_file() {
        Ok(Some(vec![file(path.into(), false)]))
    } else if path.exists() {
        Err(Error::Input(format!(
            "{word} is a pipe or a device, and an input is read more than once; save it as a file"
        )))
    } else {
        Ok(None)
    }
}

fn files_in(folder: &Path, endings: &[&str]) -> Result<Vec<PathBuf>> {
    let listing = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = listing.map_err(Error::at(folder))?;
    // A broken link or a name that is not UTF-8 stays in, to be reported when its turn comes.
    let is_data =
        |name: &str| !name.starts_with('.') && !["readme", "license", "licence"].contains(&&*name.to_lowercase());
    let is_named = |file: &Path| stem(Path::new(&*file.to_string_lossy()), endings).is_some_and(is_data);
    files.retain(|file| (file.is_file() || !file.exists()) && is_named(file));
    files.sort();
    if files.is_empty() {
        let others = String::from_iter(endings.iter().map(|ending| format!("{ending} file, ")));
        return Err(Error::Input(format!(
            "{} has no {others}.mtx file, .npz file or archive directly in it",
            folder.display()
        )));
    }
    Ok(files)
}
