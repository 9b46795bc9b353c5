//! Matrices of the SuiteSparse collection, and their places in the user's cache.

use kernelmark_harness::{Error, Result, cache_folder};
use std::fmt;
use std::path::PathBuf;

/// `Group/name`. Both are harmless in a path and in a URL.
#[derive(Clone, Copy)]
pub(crate) struct Listed<'a> {
    group: &'a str,
    name: &'a str,
}

impl<'a> Listed<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let is_plain = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphanumeric())
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-.+".contains(c))
        };
        let (group, name) = text.split_once('/')?;
        let is_file = kernelmark_sparse::files::matrix_name(name.as_ref()).is_some();
        (is_plain(group) && is_plain(name) && !is_file).then_some(Self { group, name })
    }

    /// The name of its file in its archive.
    pub fn file_name(&self) -> String {
        format!("{}.mtx", self.name)
    }

    /// Where `fetch` keeps its archive.
    pub fn archive(&self) -> Result<PathBuf> {
        let cache =
            cache_folder().ok_or_else(|| Error::Input("there is no cache folder; set KERNELMARK_CACHE".into()))?;
        Ok(cache.join("matrices").join(self.group).join(format!("{}.tar.gz", self.name)))
    }
}

impl fmt::Display for Listed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.group, self.name)
    }
}
