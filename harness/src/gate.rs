//! What `compare` and `ab` share: how a comparison is judged, printed and turned into an exit status.

use crate::console::print;
use crate::{COULD_NOT_RUN, FAILED, Result, UNDECIDED, status};
use kernelmark_report::Screen;
use kernelmark_report::compare::{Comparison, KnownFailures, Outcome};
use std::path::{Path, PathBuf};

/// What tells `git bisect run` to skip a commit.
pub(crate) const SKIP: u8 = 125;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Gate {
    /// The change in time that does not count [default: 5%; for ab on a GPU, 1%]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    pub threshold: Option<f64>,
    /// What to print
    #[arg(long, value_enum, default_value = "table")]
    format: Layout,
    /// Let B fail in the rows that this file lists, one BENCHMARK CASE VARIANT a line
    #[arg(long, value_name = "FILE")]
    known_failures: Option<PathBuf>,
    /// Exit with 125 in place of 2 and 3, so that `git bisect run` skips what cannot be judged
    #[arg(long)]
    bisect: bool,
}

#[derive(Clone, clap::ValueEnum)]
enum Layout {
    Table,
    #[value(alias = "md")]
    Markdown,
    Json,
    Junit,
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

impl Gate {
    /// Prints what `compare` gives, and returns the exit status. `places` are the folders of two stored runs.
    pub fn judge(&self, places: [&Path; 2], compare: impl FnOnce() -> Result<Comparison>) -> u8 {
        let judge = || {
            let known = self.known_failures.as_deref().map(KnownFailures::read).transpose()?;
            let mut comparison = compare()?;
            known.iter().for_each(|known| comparison.excuse(known));
            print(&match self.format {
                Layout::Table => comparison.terminal(places, Screen::standard(false)),
                Layout::Markdown => comparison.markdown(places),
                Layout::Json => comparison.json(),
                Layout::Junit => comparison.junit(),
            })?;
            Ok(match comparison.outcome() {
                Outcome::Passed => 0,
                Outcome::Failed => FAILED,
                Outcome::Undecided => UNDECIDED,
            })
        };
        match status(judge()) {
            COULD_NOT_RUN | UNDECIDED if self.bisect => SKIP,
            other => other,
        }
    }
}
