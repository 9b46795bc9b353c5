//! A user's copy of the kernel folder: writing it, and finding what was edited in it.

use crate::assets::included;
use crate::{Error, Files, Result};
use kernelmark_model::Edits;
use kernelmark_model::files::{read_text, write_atomically};
use std::collections::BTreeSet;
use std::path::Path;

fn sources(files: &Files) -> impl Iterator<Item = (&String, &[u8])> {
    files.kernels.iter().filter(|(name, _)| name.ends_with(".cl")).map(|(name, text)| (name, text.as_bytes()))
}

/// Writes the shipped kernels in `folder`, and returns how many there are. Nothing is written if that would replace an
/// edited file, unless `overwrite` is set.
pub fn export(files: &Files, folder: &Path, overwrite: bool) -> Result<usize> {
    let all = || sources(files).map(|(name, text)| (folder.join(name), text));
    if let Some((path, _)) =
        all().find(|(path, text)| !overwrite && std::fs::read(path).is_ok_and(|bytes| bytes != *text))
    {
        return Err(Error::Input(format!("{} is edited; name another folder or add --overwrite", path.display())));
    }
    for (path, text) in all() {
        path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(Error::at(&path))?;
        write_atomically(&path, |out| out.write_all(text))?;
    }
    Ok(all().count())
}

/// The files of `folder` that differ from the shipped ones, and the new ones that they include. They are read once, so
/// that editing during a run changes nothing. A file that the folder lacks stays as shipped.
pub fn edits(files: &Files, folder: &Path) -> Result<Edits> {
    let mut waiting: Vec<_> = sources(files).map(|(name, _)| name.clone()).collect();
    let (mut seen, mut edits) = (BTreeSet::new(), Edits::new());
    while let Some(name) = waiting.pop() {
        let path = folder.join(&name);
        if path.exists() && seen.insert(path.canonicalize().map_err(Error::at(&path))?) {
            let text = read_text(&path)?;
            waiting.extend(text.lines().filter_map(included).map(str::to_owned));
            if files.kernel(&name).is_none_or(|shipped| !shipped.lines().eq(text.lines())) {
                edits.insert(name, text);
            }
        }
    }
    if seen.is_empty() {
        let folder = folder.display();
        return Err(Error::Input(format!(
            "{folder} is not a copy of the folder kernels/; `kernelmark kernels export DIR` makes one"
        )));
    }
    Ok(edits)
}
