//! The folder of a run or a report. Each file is replaced whole, so a kill or a full disk leaves the last valid one.

use super::plot::{self, Styles};
use super::{Report, csv, page, summary};
use crate::record::Run;
use crate::{Error, Result};
use rayon::prelude::*;
use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Component::Normal;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;

/// Where new folders go.
pub(crate) const RUNS: &str = "reports/runs";
pub(crate) const RESULTS: &str = "results.json";
const TABLE: &str = "results.csv";
const PAGE: &str = "report.html";
const SUMMARY: &str = "summary.md";
const CLAIMS: &str = "published.csv";
/// Once drawing takes longer than this, it is held to a tenth of a run's time.
const QUICK_DRAWING: Duration = Duration::from_millis(500);

pub(crate) struct Folder {
    path: PathBuf,
    styles: Styles,
    /// The SVG of each plot as last written, so that unchanged ones are not rasterised again.
    plots: HashMap<String, String>,
    next_drawing: Instant,
    _lock: Option<File>,
}

impl Folder {
    /// Takes a folder that has no results or, with `overwrite`, one that nothing else is writing to.
    pub fn claim(path: &Path, overwrite: bool, styles: Styles) -> Result<Self> {
        fs::create_dir_all(path).map_err(Error::at(path))?;
        // Where folders cannot be locked, two runs are still kept apart by the first to write its results.
        let lock = File::open(path).ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            return Err(Error::Input(format!("another run is writing to {}; name another folder", path.display())));
        }
        let mut files = [RESULTS, TABLE, PAGE, SUMMARY, CLAIMS].into_iter().map(|file| path.join(file));
        match files.find(|file| file.exists()) {
            Some(file) if !overwrite => return Err(taken(&file)),
            _ => remove_plots(path),
        }
        Ok(Self { path: path.to_owned(), styles, plots: HashMap::new(), next_drawing: Instant::now(), _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Saves a run that has no records yet, in place of any earlier one if that is to be overwritten.
    pub fn begin_run(&mut self, run: &Run, overwrite: bool) -> Result<()> {
        let results = self.path.join(RESULTS);
        if overwrite {
            remove_files_of(&Run::read(&results).unwrap_or_default(), &self.path);
        } else {
            let file = written_beside(&results, |file| write_json(run, file)).map_err(Error::at(&results))?;
            file.persist_noclobber(&results).map_err(|failure| match failure.error.kind() {
                ErrorKind::AlreadyExists => taken(&results),
                _ => Error::at(&results)(failure.error),
            })?;
        }
        self.save_run(run)
    }

    /// On a full disk, the plots give way to the results, from which they can be drawn again.
    pub fn save_run(&mut self, run: &Run) -> Result<()> {
        let results = self.path.join(RESULTS);
        let save = || write_atomically(&results, |file| write_json(run, file));
        if let Err(error) = save() {
            remove_plots(&self.path);
            return save().and(Err(error));
        }
        self.save_report(&Report::own(run), !run.unfinished)
    }

    /// The page and the plots may wait for a later call, unless this is the `last`.
    pub fn save_report(&mut self, report: &Report, last: bool) -> Result<()> {
        let write = |name: &str, contents: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            write_atomically(&self.path.join(name), contents)
        };
        write(TABLE, &|file| csv::write(report.runs, file))?;
        write(SUMMARY, &|file| file.write_all(summary::text(report).as_bytes()))?;
        if report.studies().next().is_some() {
            write(CLAIMS, &|file| csv::write_claims(report.studies(), file))?;
        }
        let began = Instant::now();
        if !last && began < self.next_drawing {
            return Ok(());
        }
        let plots = plot::plots(report, &self.styles).map_err(Error::at(&self.path))?;
        write(PAGE, &|file| page::write(report, &plots, file))?;
        plots.par_iter().filter(|plot| self.plots.get(&plot.name) != Some(&plot.svg)).try_for_each(|plot| {
            write(&format!("{}.svg", plot.name), &|file| file.write_all(plot.svg.as_bytes()))?;
            write(&format!("{}.png", plot.name), &|file| file.write_all(&plot.png()?))
        })?;
        let earlier = std::mem::replace(&mut self.plots, plots.into_iter().map(|plot| (plot.name, plot.svg)).collect());
        for name in earlier.keys().filter(|name| !self.plots.contains_key(*name)) {
            remove_plot(&self.path.join(format!("{name}.svg")));
        }
        if began.elapsed() > QUICK_DRAWING {
            self.next_drawing = began + 10 * began.elapsed();
        }
        Ok(())
    }
}

fn taken(file: &Path) -> Error {
    Error::Input(format!("{} exists; name another folder or add --overwrite", file.display()))
}

/// Makes a folder in `parent` called `stem`, with a number added if there already is one.
pub(crate) fn new_folder(parent: &Path, stem: &str) -> Result<PathBuf> {
    fs::create_dir_all(parent).map_err(Error::at(parent))?;
    let mut path = parent.join(stem);
    for copy in 2.. {
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => path = parent.join(format!("{stem}-{copy}")),
            outcome => {
                outcome.map_err(Error::at(&path))?;
                break;
            }
        }
    }
    Ok(path)
}

/// Removes the plots that the folder's page shows, which leaves the user's own pictures alone.
fn remove_plots(folder: &Path) {
    let Ok(page) = fs::read_to_string(folder.join(PAGE)) else { return };
    let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_plot = |file: &PathBuf| {
        let is_named_so = file.extension().is_some_and(|extension| extension == "svg")
            && file.file_name().is_some_and(|name| plot::could_be_named(&name.to_string_lossy()));
        is_named_so && fs::read_to_string(file).is_ok_and(|svg| svg.starts_with("<svg") && page.contains(&svg))
    };
    files.filter(is_plot).for_each(|file| remove_plot(&file));
}

fn remove_plot(svg: &Path) {
    let _ = [fs::remove_file(svg), fs::remove_file(svg.with_extension("png"))];
}

/// Removes what a run wrote that the next may not replace.
fn remove_files_of(run: &Run, folder: &Path) {
    for file in run.records.iter().flat_map(|record| &record.files).filter(|file| is_within(file)) {
        let file = folder.join(file);
        let _ = fs::remove_file(&file).map(|()| file.parent().map(fs::remove_dir));
    }
    if !run.published.is_empty() {
        let _ = fs::remove_file(folder.join(CLAIMS));
    }
}

/// Whether a stored path is a file in a folder of its run, as those that are written are.
pub(super) fn is_within(file: &Path) -> bool {
    matches!(file.components().collect::<Vec<_>>()[..], [Normal(_), Normal(_)])
}

pub(super) fn write_json(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, run)?;
    writeln!(out)
}

/// Writes a file beside `path` and renames it into place, which leaves alone any other name that the old file has.
pub fn write_atomically(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    written_beside(path, contents).and_then(|file| Ok(file.persist(path).map(drop)?)).map_err(Error::at(path))
}

/// A temporary file with these contents. A network's disk says that it is full only when it is made to write.
fn written_beside(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    let mut file = BufWriter::new(temporary.as_file());
    contents(&mut file)?;
    file.into_inner()?.sync_data()?;
    Ok(temporary)
}
