//! Embedded kernel sources and data, and where files are kept between runs.

use crate::{Error, Result};
use include_dir::Dir;
use kernelmark_model::Edits;
use kernelmark_model::files::parse_toml;
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The embedded files of a benchmark.
#[derive(Clone, Copy)]
pub struct Assets {
    /// OpenCL C sources.
    pub kernels: &'static Dir<'static>,
    /// `sets/FOLDER/NAME.txt`, `parameters/FOLDER.toml` and `shortlists/BENCHMARK.toml`.
    pub data: &'static Dir<'static>,
}

/// The [`Assets`] in the folders `kernels` and `data` of the crate that calls this.
#[macro_export]
macro_rules! assets {
    () => {{
        use $crate::embedding as include_dir;
        static KERNELS: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/kernels");
        static DATA: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/data");
        $crate::Assets { kernels: &KERNELS, data: &DATA }
    }};
}

/// The text of each file, by its path within a folder.
type Texts = BTreeMap<String, Cow<'static, str>>;

/// The files of a benchmark, embedded or not.
#[derive(Clone, Default)]
pub struct Files {
    /// As [`Assets::kernels`].
    pub kernels: Texts,
    /// As [`Assets::data`].
    pub data: Texts,
}

fn texts(folder: &'static Dir) -> Texts {
    let own = folder.files().filter_map(|file| Some((file.path().to_str()?.into(), file.contents_utf8()?.into())));
    own.chain(folder.dirs().flat_map(texts)).collect()
}

impl From<Assets> for Files {
    fn from(assets: Assets) -> Self {
        Self { kernels: texts(assets.kernels), data: texts(assets.data) }
    }
}

impl<'a> FromIterator<&'a Files> for Files {
    /// The files of several benchmarks together.
    fn from_iter<I: IntoIterator<Item = &'a Files>>(all: I) -> Self {
        all.into_iter().fold(Self::default(), |mut together, files| {
            together.kernels.extend(files.kernels.clone());
            together.data.extend(files.data.clone());
            together
        })
    }
}

impl Files {
    /// The text of a data file.
    pub fn data(&self, path: &str) -> Option<&str> {
        self.data.get(path).map(|text| &**text)
    }

    /// The contents of a data file in TOML. One that is absent is empty.
    pub fn toml<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        parse_toml(path, self.data(path).unwrap_or_default())
    }

    /// The stem and the path of each file in a data folder that has this ending.
    pub fn data_in(&self, folder: &str, ending: &str) -> Vec<(&str, &str)> {
        let paths = self.data.keys().map(String::as_str);
        paths
            .filter_map(|path| Some((path.strip_prefix(folder)?.strip_prefix('/')?.strip_suffix(ending)?, path)))
            .collect()
    }

    /// The shipped text of a kernel file.
    pub(crate) fn kernel(&self, file: &str) -> Option<&str> {
        self.kernels.get(file).map(|text| &**text)
    }

    /// A kernel's source with each `#include "path"` replaced, once, by that file. Paths start at the kernel folder.
    pub fn source(&self, edits: Option<&Edits>, file: &str) -> Result<String> {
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
pub fn included(line: &str) -> Option<&str> {
    line.trim().strip_prefix("#include \"")?.split_once('"').map(|(file, _)| file)
}

/// Where things are kept between runs: `KERNELMARK_CACHE`, or else a folder in the user's cache, if there is one.
pub fn cache_folder() -> Option<PathBuf> {
    std::env::var_os("KERNELMARK_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("kernelmark")))
}
