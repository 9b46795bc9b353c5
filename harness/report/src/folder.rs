//! The folder of a run or a report. Each file is replaced whole, so a kill or a full disk leaves the last valid one.

use super::plot::{self, Medium, Styles};
use super::{Report, csv, page, summary};
use kernelmark_model::files::{GrowingFile, is_named_in, taken, write_atomically};
use kernelmark_model::{Error, RESULTS, Record, Result, Run};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Component::Normal;
use std::path::{Path, PathBuf};
use std::time::Instant;

const PAGE: &str = "report.html";
const SUMMARY: &str = "summary.md";
const CLAIMS: &str = "published.csv";
/// Drawing during a run is held to one part in this many of its time.
const DRAWING_PARTS: u32 = 40;

/// A folder that this process alone writes reports in.
pub struct Folder {
    table: GrowingFile,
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
        let mut files = [RESULTS, csv::FILE, PAGE, SUMMARY, CLAIMS].into_iter().map(|file| path.join(file));
        match files.find(|file| file.exists()) {
            Some(file) if !overwrite => return Err(taken(&file)),
            _ => remove_plots(path),
        }
        let table = GrowingFile::new(path.join(csv::FILE), "");
        Ok(Self {
            table,
            path: path.to_owned(),
            styles,
            plots: HashMap::new(),
            next_drawing: Instant::now(),
            _lock: lock,
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes what a run that is to be overwritten wrote, and the next may not replace. That is refused if one of the next
    /// run's `arguments` names such a file.
    pub fn clear_earlier_run(&self, arguments: &[String]) -> Result<()> {
        let earlier = Run::read(&self.path.join(RESULTS)).unwrap_or_default();
        let mut files = earlier.records.iter().flat_map(|record| &record.files).map(|file| self.path.join(file));
        if let Some(input) = files.find(|file| is_named_in(arguments, file)) {
            return Err(Error::Input(format!(
                "--overwrite would remove the input {}; name another folder",
                input.display()
            )));
        }
        remove_files_of(&earlier, &self.path);
        Ok(())
    }

    /// Frees the room that the plots take. They can be drawn again from the results.
    pub fn remove_plots(&self) {
        remove_plots(&self.path);
    }

    /// Keeps up with a run, which may have only these `added` records since the last call. Until it has finished, the
    /// summary, the page and the plots may wait for a later call.
    pub fn save_run(&mut self, run: &Run, added: Option<&[Record]>) -> Result<()> {
        match added {
            Some(records) => {
                let mut rows = Vec::new();
                csv::write_rows(run, records, &mut rows).map_err(Error::at(&self.path))?;
                self.table.extend(rows)?
            }
            None => self.table.replace(|file| csv::write(std::slice::from_ref(run), file))?,
        }
        let began = Instant::now();
        if !run.unfinished || began >= self.next_drawing {
            self.draw(&Report::own(run))?;
            self.next_drawing = began + DRAWING_PARTS * began.elapsed();
        }
        Ok(())
    }

    /// Writes every file of a report.
    pub fn save_report(&mut self, report: &Report) -> Result<()> {
        self.table.replace(|file| csv::write(report.runs, file)).and_then(|()| self.draw(report))
    }

    fn draw(&mut self, report: &Report) -> Result<()> {
        let write = |name: &str, contents: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            write_atomically(&self.path.join(name), contents)
        };
        write(SUMMARY, &|file| file.write_all(summary::text(report).as_bytes()))?;
        if report.studies().next().is_some() {
            write(CLAIMS, &|file| csv::write_claims(report.studies(), file))?;
        }
        let plots = plot::plots(report, &self.styles, Medium::Screen).map_err(Error::at(&self.path))?;
        write(PAGE, &|file| page::write(report, &plots, &self.path, file))?;
        plots.par_iter().filter(|plot| self.plots.get(&plot.name) != Some(&plot.svg)).try_for_each(|plot| {
            write(&format!("{}.svg", plot.name), &|file| file.write_all(plot.svg.as_bytes()))?;
            write(&format!("{}.png", plot.name), &|file| file.write_all(&plot.png()?))
        })?;
        let earlier = std::mem::replace(&mut self.plots, plots.into_iter().map(|plot| (plot.name, plot.svg)).collect());
        for name in earlier.keys().filter(|name| !self.plots.contains_key(*name)) {
            remove_plot(&self.path.join(format!("{name}.svg")));
        }
        Ok(())
    }
}

/// Makes a folder in `parent` called `stem`, with a number added if there already is one.
pub fn new_folder(parent: &Path, stem: &str) -> Result<PathBuf> {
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
    let shown: HashSet<_> = page.split("<svg").filter_map(|rest| Some(rest.split_once("</svg>")?.0)).collect();
    let is_shown = |svg: &str| {
        svg.strip_prefix("<svg")
            .and_then(|rest| rest.split_once("</svg>"))
            .is_some_and(|(inside, _)| shown.contains(inside))
    };
    let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_plot = |file: &PathBuf| {
        let is_named_so = file.extension().is_some_and(|extension| extension == "svg")
            && file.file_name().is_some_and(|name| plot::could_be_named(&name.to_string_lossy()));
        is_named_so && fs::read_to_string(file).is_ok_and(|svg| is_shown(&svg))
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
