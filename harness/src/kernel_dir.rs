//! A user's copy of the kernel folder: writing it, and finding what was edited in it.

use crate::assets::{included, read_text};
use crate::report::write_atomically;
use crate::{Assets, Error, Result};
use include_dir::{Dir, File};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The text of each kernel file that is not as shipped, by its path below the kernel folder.
pub type Edits = BTreeMap<String, String>;

fn sources(folder: &'static Dir) -> Vec<&'static File<'static>> {
    let own = folder.files().filter(|file| file.path().extension().is_some_and(|extension| extension == "cl"));
    own.chain(folder.dirs().flat_map(sources)).collect()
}

/// Writes the shipped kernels in `folder`, and returns how many there are. Nothing is written if that would replace an
/// edited file, unless `overwrite` is set.
pub(crate) fn export(assets: &Assets, folder: &Path, overwrite: bool) -> Result<usize> {
    let files = sources(assets.kernels);
    let is_edited = |file: &&&File| std::fs::read(folder.join(file.path())).is_ok_and(|bytes| bytes != file.contents());
    if let Some(file) = files.iter().find(is_edited).filter(|_| !overwrite) {
        let path = folder.join(file.path());
        return Err(Error::Input(format!("{} is edited; name another folder or add --overwrite", path.display())));
    }
    for file in &files {
        let path = folder.join(file.path());
        path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(Error::at(&path))?;
        write_atomically(&path, |out| out.write_all(file.contents()))?;
    }
    Ok(files.len())
}

/// The files of `folder` that differ from the shipped ones, and the new ones that they include. They are read once, so
/// that editing during a run changes nothing. A file that the folder lacks stays as shipped.
pub(crate) fn edits(assets: &Assets, folder: &Path) -> Result<Edits> {
    let mut waiting: Vec<_> = sources(assets.kernels).iter().map(|file| file.path().display().to_string()).collect();
    let (mut seen, mut edits) = (BTreeSet::new(), Edits::new());
    while let Some(name) = waiting.pop() {
        let path = folder.join(&name);
        if path.exists() && seen.insert(path.canonicalize().map_err(Error::at(&path))?) {
            let text = read_text(&path)?;
            waiting.extend(text.lines().filter_map(included).map(str::to_owned));
            if assets.kernel(&name).is_none_or(|shipped| !shipped.lines().eq(text.lines())) {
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
