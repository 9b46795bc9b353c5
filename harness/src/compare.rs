//! `kernelmark compare`: its arguments, and the runs that it refuses.

use crate::console::print;
use crate::{Error, FAILED, Result, UNDECIDED};
use kernelmark_model::Status;
use kernelmark_model::text::distinct;
use kernelmark_report::compare::{Comparison, DEFAULT_THRESHOLD, Outcome};
use kernelmark_report::read_runs;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Compare {
    /// The folder of the earlier run
    a: PathBuf,
    /// The folder of the later one
    b: PathBuf,
    /// The change in time that does not count [default: 5%]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    threshold: Option<f64>,
    /// What to print
    #[arg(long, value_enum, default_value = "table")]
    format: Layout,
}

#[derive(Clone, clap::ValueEnum)]
enum Layout {
    Table,
    #[value(alias = "md")]
    Markdown,
}

/// A share. Some tools take 0.05 to mean 5%, so that is not guessed at.
fn percentage(text: &str) -> Result<f64, String> {
    let number =
        text.trim().trim_end_matches('%').trim().parse::<f64>().ok().filter(|number| (0.0..1e6).contains(number));
    match number.ok_or("expected a percentage, such as 5%")? {
        small if 0.0 < small && small < 1.0 && !text.contains('%') => {
            Err(format!("that could mean {}% or {small}%; write one of those", (100.0 * small) as f32))
        }
        percent => Ok(percent / 100.0),
    }
}

impl Compare {
    pub fn run(self) -> Result<u8> {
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
        let comparison = Comparison::new(&before, &after, self.threshold.unwrap_or(DEFAULT_THRESHOLD));
        print(&match self.format {
            Layout::Table => comparison.terminal([&self.a, &self.b]),
            Layout::Markdown => comparison.markdown([&self.a, &self.b]),
        })?;
        Ok(match comparison.outcome() {
            Outcome::Passed => 0,
            Outcome::Failed => FAILED,
            Outcome::Undecided => UNDECIDED,
        })
    }
}
