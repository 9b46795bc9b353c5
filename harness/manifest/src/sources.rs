//! Reading a manifest with its kernel files, once, so that editing during a run changes nothing.

use crate::format::Spec;
use kernelmark_bench::record::Manifest;
use kernelmark_bench::record::files::read_text;
use kernelmark_bench::record::text::printable;
use kernelmark_bench::{Error, Result, included};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// It goes between quotes in `#line` and `#include`.
pub(crate) fn name_of(path: &Path) -> String {
    let path: PathBuf = Path::new(".").join(path).components().collect();
    printable(&path.display().to_string()).replace('\\', "/").replace('"', "'")
}

/// The manifest in a file.
pub fn read(path: &Path) -> Result<Manifest> {
    let mut manifest = Manifest { path: path.into(), text: read_text(path)?, sources: BTreeMap::new() };
    let (spec, mut names) = (Spec::of(&manifest)?, HashMap::new());
    for launch in spec.launches.iter().chain(&spec.reference) {
        let (source, path) = (&launch.source, spec.folder.join(&launch.source.text));
        let name = add(&path, &mut names, &mut manifest.sources)
            .map_err(|why| source.fault(format!("{why}; `source` names a file by its path from the manifest")))?;
        // It may be known by another spelling.
        manifest.sources.entry(spec.source_name(source)).or_insert_with(|| format!("#include \"{name}\"\n"));
    }
    Ok(manifest)
}

/// Adds a file and those beside it that it includes, and returns its name. Any other `#include` is left for the shipped
/// kernels to answer.
fn add(path: &Path, names: &mut HashMap<PathBuf, String>, sources: &mut BTreeMap<String, String>) -> Result<String> {
    let (real, name) = (path.canonicalize().map_err(Error::at(path))?, name_of(path));
    if let Some(known) = names.get(&real) {
        return Ok(known.clone());
    }
    names.insert(real, name.clone());
    let mut text = String::new();
    for line in read_text(path)?.lines() {
        match included(line).map(|file| path.parent().unwrap_or(path).join(file)).filter(|file| file.exists()) {
            Some(file) => text += &format!("#include \"{}\"\n", add(&file, names, sources)?),
            None => text.extend([line, "\n"]),
        }
    }
    sources.insert(name.clone(), text);
    Ok(name)
}
