//! A benchmark's commands other than running, such as downloading its inputs.

use crate::{Error, Result};
use clap::{ArgMatches, Command, Parser};

type Action = Box<dyn Fn(&ArgMatches) -> Result<()> + Send + Sync>;

/// A command of a benchmark's own program and of the suite's. It needs no device.
pub struct Subcommand {
    /// Its name and arguments.
    pub command: Command,
    /// What it does.
    pub run: Action,
}

impl Subcommand {
    /// The command that `P` names and describes.
    pub fn new<P: Parser + 'static>(run: fn(P) -> Result<()>) -> Self {
        let parse =
            |matches: &ArgMatches| P::from_arg_matches(matches).map_err(|error| Error::Input(error.to_string()));
        Self { command: P::command(), run: Box::new(move |matches| run(parse(matches)?)) }
    }
}
