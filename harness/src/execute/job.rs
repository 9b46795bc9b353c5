//! What a worker is asked to do, and what it reports as it goes.

use crate::Entry;
use crate::measure::Settings;
use crate::params::Values;
use crate::record::Record;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::PathBuf;

/// Some variants of one case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Job {
    /// The fields that all of the job's records share: benchmark, device and case.
    pub template: Record,
    pub variants: Vec<String>,
    pub settings: Settings,
    /// The tuner's parameters, by variant.
    pub tuned: HashMap<String, Values>,
    /// What variants took on this case before. Their time is not predicted again, so no repeat skips them.
    pub earlier_ms: HashMap<String, f64>,
    /// Sampling stops at once when a warm launch takes longer than this.
    pub give_up_ms: Option<f64>,
    /// Whether an output may be written for the user; not for the harness's own trials, nor in a repeat.
    pub export: bool,
    /// Where the files that a benchmark makes of its output go.
    pub folder: Option<PathBuf>,
}

impl Job {
    /// A variant's record before anything is known about it.
    pub fn blank(&self, entry: &Entry, variant: &str) -> Record {
        Record { variant: variant.to_owned(), kind: entry.kind(variant).unwrap_or_default(), ..self.template.clone() }
    }
}

/// What a job reports as it goes, so that a crash or a hang can be laid at one variant's door.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Progress {
    /// The variant is building, copying or being checked.
    Working(String),
    /// The variant's commands are on the device, and may take this many milliseconds.
    Launching(Box<Record>, f64),
    Finished(Box<Record>),
}
