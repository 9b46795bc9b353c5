//! Embedded kernel sources and data, and where files are kept between runs.

use crate::kernel_dir::Edits;
use crate::{Error, Result};
use include_dir::Dir;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};

/// The embedded files of a benchmark.
#[derive(Clone, Copy)]
pub struct Assets {
    /// OpenCL C sources.
    pub kernels: &'static Dir<'static>,
    /// `sets/FOLDER/NAME.txt` and `parameters/FOLDER.toml`.
    pub data: &'static Dir<'static>,
}

impl Assets {
    /// The text of a data file.
    pub(crate) fn data(&self, path: &str) -> Option<&'static str> {
        self.data.get_file(path)?.contents_utf8()
    }

    /// The stem and text of each file in a data folder.
    pub(crate) fn data_in(&self, folder: &str) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        let files = self.data.get_dir(folder).into_iter().flat_map(Dir::files);
        files.filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)))
    }

    /// The shipped text of a kernel file.
    pub(crate) fn kernel(&self, file: &str) -> Option<&'static str> {
        self.kernels.get_file(file)?.contents_utf8()
    }

    /// A kernel's source with each `#include "path"` replaced, once, by that file. Paths start at the kernel folder.
    pub(crate) fn source(&self, edits: Option<&Edits>, file: &str) -> Result<String> {
        let mut source = String::new();
        self.expand(edits, file, &mut Vec::new(), &mut source)?;
        Ok(source)
    }

    fn expand(&self, edits: Option<&Edits>, file: &str, seen: &mut Vec<String>, out: &mut String) -> Result<()> {
        if seen.iter().any(|name| name == file) {
            return Ok(());
        }
        seen.push(file.to_owned());
        let text = edits.and_then(|edits| edits.get(file)).map(String::as_str).or(self.kernel(file));
        let text = text.ok_or_else(|| Error::Input(format!("there is no kernel file {file}")))?;
        *out += &format!("#line 1 \"{file}\"\n");
        for (index, line) in text.lines().enumerate() {
            match included(line) {
                Some(included) => {
                    self.expand(edits, included, seen, out)?;
                    *out += &format!("#line {} \"{file}\"\n", index + 2);
                }
                None => out.extend([line, "\n"]),
            }
        }
        Ok(())
    }
}

/// The file that a line of a kernel includes.
pub(crate) fn included(line: &str) -> Option<&str> {
    line.trim().strip_prefix("#include \"")?.split_once('"').map(|(file, _)| file)
}

/// Where things are kept between runs: `KERNELMARK_CACHE`, or else a folder in the user's cache, if there is one.
pub fn cache_folder() -> Option<PathBuf> {
    std::env::var_os("KERNELMARK_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("kernelmark")))
}

/// A text file that a person wrote, without its byte order mark and with plain line ends.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).map_err(Error::at(path))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// A short, stable name for a text.
pub(crate) fn fingerprint(text: &str) -> String {
    format!("{:.16x}", Sha256::digest(text))
}
