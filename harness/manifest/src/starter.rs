//! A manifest and a kernel to start from: `starters/NAME.toml` and `.cl`, where NAME is that of a benchmark's sets.

use kernelmark_bench::record::files::{taken, write_atomically};
use kernelmark_bench::{Entry, Error, Files, Result};
use std::path::{Path, PathBuf};

/// The starter of a benchmark of one's own.
pub const OWN: &str = "own";

/// Writes both for a benchmark in `folder`, and returns the manifest's path. Neither is written if that would replace a
/// file, unless `overwrite` is set.
pub fn write(entries: &[Entry], benchmark: &str, folder: &Path, overwrite: bool) -> Result<PathBuf> {
    let files = Files::from_iter(entries.iter().map(|entry| &entry.files));
    let starter = entries.iter().find(|entry| entry.answers_to(benchmark)).map_or(benchmark, |entry| &entry.sets);
    let text = |starter: &str, kind: &str| files.data(&format!("starters/{starter}.{kind}"));
    let [Some(manifest), Some(kernel)] = ["toml", "cl"].map(|kind| text(starter, kind)) else {
        let served = entries.iter().filter(|entry| text(&entry.sets, "cl").is_some());
        let names = Vec::from_iter(served.map(|entry| &*entry.name)).join(", ");
        return Err(Error::Input(format!(
            "there is no starter for `{benchmark}`; name one of {names}, or {OWN} for a benchmark of your own"
        )));
    };
    let manifest = manifest.replace(&format!("benchmark = \"{starter}\""), &format!("benchmark = \"{benchmark}\""));
    let paths = ["mine.toml", "mine.cl"].map(|name| folder.join(name));
    if let Some(path) = paths.iter().find(|path| !overwrite && path.exists()) {
        return Err(taken(path));
    }
    std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
    for (path, text) in paths.iter().zip([&*manifest, kernel]) {
        write_atomically(path, |file| file.write_all(text.as_bytes()))?;
    }
    Ok(paths[0].clone())
}
