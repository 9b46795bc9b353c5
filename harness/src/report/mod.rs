//! Everything made from records: tables, CSV, Markdown, the page and the plots. None of it needs a device.

mod alarms;
mod answer;
mod case;
mod claims;
mod csv;
mod facts;
mod folder;
mod page;
mod plot;
mod reporter;
mod sheet;
mod summary;
mod survey;
pub(crate) mod view;

pub(crate) use claims::rule;
pub(crate) use facts::{conditions, device_table};
pub use folder::write_atomically;
pub(crate) use folder::{Folder, RESULTS, RUNS, new_folder};
pub(crate) use plot::Styles;
pub(crate) use reporter::{Format, Reporter};
pub(crate) use sheet::{Sheet, markdown};
pub(crate) use survey::{Unit, read_runs, units};

use crate::record::{Run, Study};
use crate::{Error, Result};
use std::io::Write;

/// What is said about one run, or about several.
pub(crate) struct Report<'a> {
    runs: &'a [Run],
    units: Vec<Unit<'a>>,
    /// What went wrong.
    pub alarms: Vec<String>,
    remarks: Vec<String>,
    /// Whether it is written in the folder of its one run, where that run's other files are.
    is_at_home: bool,
}

impl<'a> Report<'a> {
    fn own(run: &'a Run) -> Self {
        let runs = std::slice::from_ref(run);
        let units = units(runs);
        Self { runs, alarms: alarms::alarms(&units), remarks: alarms::remarks(&units), units, is_at_home: true }
    }

    pub fn merged(runs: &'a [Run]) -> Self {
        let units = units(runs);
        let alarms = [alarms::alarms(&units), alarms::missing_ranks(runs)].concat();
        Self { runs, alarms, remarks: alarms::remarks(&units), units, is_at_home: false }
    }

    fn title(&self) -> String {
        match &self.units[..] {
            [unit] => format!("kernelmark on {}", unit.label),
            units => format!("kernelmark on {} devices", units.len()),
        }
    }

    fn studies(&self) -> impl Iterator<Item = &'a Study> + use<'a> {
        self.runs.iter().flat_map(|run| &run.published)
    }

    /// The answer and the alarms, for the terminal.
    pub fn terminal(&self) -> String {
        let lines = self.remarks.iter().chain(&self.alarms).map(|line| view::printable(line) + "\n");
        [format!("{}\n", view::printable(&self.title())), answer::answers(&self.units).terminal()]
            .into_iter()
            .chain(lines)
            .collect()
    }
}

/// Writes to standard output. If its reader has gone, the run goes on quietly, since the results are also saved.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.map_err(Error::at("standard output")),
    }
}
