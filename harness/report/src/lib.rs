//! Everything made from records: tables, CSV, Markdown, the page and the plots. None of it needs a device.

mod alarms;
mod answer;
pub mod case;
pub mod claims;
pub mod compare;
mod contest;
pub mod csv;
mod energy;
pub mod facts;
mod folder;
mod page;
pub mod paper;
mod plot;
mod quantity;
mod ratios;
mod rivals;
mod screen;
mod selection;
mod sheet;
mod summary;
mod survey;
mod terminal;
mod view;
mod winners;

pub use folder::{Folder, new_folder};
pub use plot::Styles;
pub use screen::Screen;
pub use selection::Selection;
pub use sheet::Sheet;
pub use survey::read_runs;

use kernelmark_model::{Run, Study};
use survey::{Unit, units};

/// What is said about one run, or about several.
pub struct Report<'a> {
    runs: &'a [Run],
    units: Vec<Unit<'a>>,
    /// What went wrong.
    pub alarms: Vec<String>,
    remarks: Vec<String>,
    /// Whether its user chose the variants, so that plots show them all.
    pub has_named_variants: bool,
}

impl<'a> Report<'a> {
    fn own(run: &'a Run) -> Self {
        let runs = std::slice::from_ref(run);
        let units = units(runs);
        Self {
            runs,
            alarms: alarms::alarms(&units),
            remarks: alarms::remarks(&units),
            units,
            has_named_variants: false,
        }
    }

    /// That of any runs, for a folder of its own.
    pub fn merged(runs: &'a [Run]) -> Self {
        let units = units(runs);
        let alarms = [alarms::alarms(&units), alarms::missing_ranks(runs)].concat();
        Self { runs, alarms, remarks: alarms::remarks(&units), units, has_named_variants: false }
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
}
