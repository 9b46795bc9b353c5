//! Everything made from records: tables, CSV, Markdown, the page and the plots. None of it needs a device.

mod alarms;
mod answer;
pub mod case;
pub mod claims;
pub mod compare;
pub mod csv;
pub mod facts;
mod folder;
mod page;
mod plot;
mod sheet;
mod summary;
mod survey;
mod view;

pub use folder::{Folder, new_folder};
pub use plot::Styles;
pub use sheet::Sheet;
pub use survey::read_runs;
pub use view::summary as ratios;

use kernelmark_model::text::printable;
use kernelmark_model::{Run, Study};
use survey::{Unit, units};

/// What is said about one run, or about several.
pub struct Report<'a> {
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

    /// That of any runs, for a folder of its own.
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
        let lines = self.remarks.iter().chain(&self.alarms).map(|line| printable(line) + "\n");
        [format!("{}\n", printable(&self.title())), answer::answers(&self.units).terminal()]
            .into_iter()
            .chain(lines)
            .collect()
    }
}
