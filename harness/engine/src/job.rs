//! What a worker is asked to do, and what it reports as it goes.

use kernelmark_bench::Entry;
use kernelmark_model::{AUTO, DeviceInfo, Record, Settings, Values};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// One record to be made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Its name in the results.
    pub name: String,
    /// The variant that runs. It is `auto` only until that has been chosen for.
    pub variant: String,
    /// Its parameters on the shortlist.
    pub params: Values,
    /// Those from the tuner.
    pub tuned: Values,
    /// For `auto` and its candidates, which must pass by the ordinary bound: the most GFLOP of a case that it is for.
    pub candidate_up_to: Option<f64>,
    /// What a launch took before. It is then not predicted again, so no repeat skips it.
    pub expected_ms: Option<f64>,
}

impl Row {
    /// That of a variant.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), variant: name.into(), ..Self::default() }
    }

    /// The one that makes this record again, with the same choice and parameters.
    pub fn repeating(record: &Record) -> Self {
        Self {
            name: record.variant.clone(),
            variant: record.concrete_variant().into(),
            params: record.chosen_params.clone(),
            tuned: if record.tuned { record.params.clone() } else { Values::new() },
            candidate_up_to: record.chosen.is_some().then_some(f64::MAX),
            expected_ms: record.longest_launch_ms(),
        }
    }

    /// The same on any device. Tuned parameters and times hold only on their own. The choice of `auto` holds on any of the
    /// same kind as it was made on, since a new driver may rename one.
    pub fn carried(record: &Record, then: Option<&DeviceInfo>, now: &DeviceInfo) -> Self {
        if record.device == now.name {
            Self::repeating(record)
        } else if record.variant != AUTO || then.is_some_and(|then| then.kind == now.kind) {
            Self { expected_ms: None, tuned: Values::new(), ..Self::repeating(record) }
        } else {
            Self::named(AUTO)
        }
    }

    /// Whether both launch the same.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (&self.variant, &self.params, &self.tuned) == (&other.variant, &other.params, &other.tuned)
    }

    /// A record of what it launches, as its own.
    pub(crate) fn labelled(&self, record: Record) -> Record {
        let chosen = (self.name != self.variant).then(|| self.variant.clone());
        Record {
            variant: self.name.clone(),
            chosen,
            chosen_params: self.params.clone(),
            tuned: !self.tuned.is_empty(),
            ..record
        }
    }

    pub(crate) fn is_auto(&self) -> bool {
        self.name == AUTO
    }
}

/// What a job's times are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    #[default]
    Results,
    /// Ranking the candidates of `auto`. If the next job has the same settings, they can be `kept` for it.
    Search { kept: bool },
    /// A trial of the tuner, which ends at once when a warm launch, amortised, takes longer than this.
    Tuning { give_up_ms: Option<f64> },
    /// A few samples, between those of another worker. The row stays set up for its next.
    Turn,
}

/// Some rows of one case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Job {
    /// The fields that all of the job's records share: benchmark, device and case.
    pub template: Record,
    pub rows: Vec<Row>,
    pub settings: Settings,
    pub purpose: Purpose,
    /// Whether an output may be written for the user; not for the harness's own trials, nor in a repeat.
    pub export: bool,
    /// Where the files that a benchmark makes of its output go.
    pub folder: Option<PathBuf>,
}

impl Job {
    /// A row's record before anything is known about it.
    pub fn blank(&self, entry: &Entry, row: &Row) -> Record {
        let manifest = entry.guest(&row.variant).map(|guest| guest.manifest.clone());
        row.labelled(Record { kind: entry.kind(&row.variant).unwrap_or_default(), manifest, ..self.template.clone() })
    }
}

/// What a job reports as it goes, so that a crash or a hang can be laid at one row's door.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Progress {
    /// The row of this name is building, copying or being checked.
    Working(String),
    /// Its commands are on the device, and may take this many milliseconds.
    Launching(Box<Record>, f64),
    Finished(Box<Record>),
}
