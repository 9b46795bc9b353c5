//! `kernelmark compare`: its arguments, and the runs that it refuses.

use crate::gate::Gate;
use crate::{Error, Result};
use kernelmark_model::Status;
use kernelmark_model::text::distinct;
use kernelmark_report::compare::{Comparison, DEFAULT_THRESHOLD};
use kernelmark_report::read_runs;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Compare {
    /// The folder of the earlier run
    a: PathBuf,
    /// The folder of the later one
    b: PathBuf,
    #[command(flatten)]
    gate: Gate,
}

impl Compare {
    pub fn run(self) -> u8 {
        self.gate.judge([&self.a, &self.b], || self.comparison())
    }

    fn comparison(&self) -> Result<Comparison> {
        let read = |place: &PathBuf| {
            let runs = read_runs(std::slice::from_ref(place))?;
            let jobs =
                distinct(runs.iter().filter_map(|run| run.rank.as_ref()).map(|rank| (&rank.job, rank.size))).len();
            match jobs {
                0 | 1 => Ok(runs),
                _ => Err(Error::Input(format!(
                    "{} has ranks of {jobs} different jobs, so some are left over",
                    place.display()
                ))),
            }
        };
        let (before, after) = (read(&self.a)?, read(&self.b)?);
        if before.iter().flat_map(|run| &run.records).all(|record| record.status == Status::Skipped) {
            return Err(Error::Input(format!("{} has no result to compare with", self.a.display())));
        }
        Ok(Comparison::new(&before, &after, self.gate.threshold.unwrap_or(DEFAULT_THRESHOLD)))
    }
}
