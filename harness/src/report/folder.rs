//! A run's folder. Each file is replaced whole, so a kill or a full disk leaves the last valid one.

use super::{csv, page, plot};
use crate::record::Run;
use crate::{Error, Result};
use std::collections::HashMap;
use std::fs;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Component::Normal;
use std::path::{Path, PathBuf};

const RESULTS: &str = "results.json";
const OTHERS: [&str; 2] = ["results.csv", "report.html"];

pub(crate) struct Folder {
    path: PathBuf,
    /// The SVG of each plot as last written, so that unchanged ones are not rasterised again.
    plots: HashMap<String, String>,
}

impl Folder {
    /// Takes `out`, or a new folder in `reports/runs`, and saves the empty `run` there.
    pub fn claim(out: Option<&Path>, overwrite: bool, label: &str, run: &Run) -> Result<Self> {
        let path = out.map_or_else(|| new_folder(label, &run.started), |path| Ok(path.to_owned()))?;
        fs::create_dir_all(&path).map_err(Error::at(&path))?;
        let taken = |file: &str| {
            Error::Input(format!("{} exists; name another folder or add --overwrite", path.join(file).display()))
        };
        if overwrite {
            remove_earlier(&path)?;
        } else if let Some(file) = OTHERS.iter().find(|file| path.join(file).exists()) {
            return Err(taken(file));
        } else {
            // Of two runs that start at once, only one can create this.
            fs::File::create_new(path.join(RESULTS)).map_err(|error| match error.kind() {
                ErrorKind::AlreadyExists => taken(RESULTS),
                _ => Error::at(path.join(RESULTS))(error),
            })?;
        }
        let mut folder = Self { path, plots: HashMap::new() };
        folder.save(run)?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn save(&mut self, run: &Run) -> Result<()> {
        let write = |name: &str, contents: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            write_atomically(&self.path.join(name), contents)
        };
        write(RESULTS, &|file| write_json(run, file))?;
        write(OTHERS[0], &|file| csv::write(run, file))?;
        let plots = plot::plots(&run.records).map_err(Error::at(&self.path))?;
        write(OTHERS[1], &|file| page::write(run, &plots, file))?;
        for plot in plots {
            if self.plots.get(&plot.name) != Some(&plot.svg) {
                write(&format!("{}.svg", plot.name), &|file| file.write_all(plot.svg.as_bytes()))?;
                write(&format!("{}.png", plot.name), &|file| file.write_all(&plot.png()?))?;
                self.plots.insert(plot.name, plot.svg);
            }
        }
        Ok(())
    }
}

fn new_folder(label: &str, started: &str) -> Result<PathBuf> {
    let runs = Path::new("reports/runs");
    fs::create_dir_all(runs).map_err(Error::at(runs))?;
    let stem = format!("{}-{label}", started.replace(':', ""));
    let mut path = runs.join(&stem);
    for copy in 2.. {
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => path = runs.join(format!("{stem}-{copy}")),
            outcome => {
                outcome.map_err(Error::at(&path))?;
                break;
            }
        }
    }
    Ok(path)
}

/// Removes the plots and files of the run that is being replaced, and nothing else.
fn remove_earlier(folder: &Path) -> Result<()> {
    let earlier = Run::read(&folder.join(RESULTS)).map(|run| run.records).unwrap_or_default();
    for plot in plot::plots(&earlier).map_err(Error::at(folder))? {
        for extension in ["svg", "png"] {
            let _ = fs::remove_file(folder.join(format!("{}.{extension}", plot.name)));
        }
    }
    let is_within = |file: &&PathBuf| matches!(file.components().collect::<Vec<_>>()[..], [Normal(_), Normal(_)]);
    for file in earlier.iter().flat_map(|record| &record.files).filter(is_within).map(|file| folder.join(file)) {
        let _ = fs::remove_file(&file).map(|()| file.parent().map(fs::remove_dir));
    }
    Ok(())
}

pub(super) fn write_json(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, run)?;
    writeln!(out)
}

/// Writes a file beside `path` and renames it into place, which leaves alone any other name that the old file has.
pub fn write_atomically(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let attempt = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut file = BufWriter::new(tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?);
        contents(&mut file)?;
        file.into_inner()?.persist(path)?;
        Ok(())
    };
    attempt().map_err(Error::at(path))
}
