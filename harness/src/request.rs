//! What the arguments of a run ask for.

use crate::options::Options;
use crate::{Entry, Error, Result, files_of, tasks};
use clap::{ArgMatches, FromArgMatches};
use kernelmark_manifest::{extended, identity};
use kernelmark_model::Settings;

pub(crate) struct Request {
    pub options: Options,
    /// The benchmark that is named, or several that share its sets.
    benchmark: Option<String>,
    /// Its own arguments.
    pub arguments: Vec<String>,
}

impl Request {
    /// `named` is the benchmark's name, and the entry whose arguments it takes.
    pub fn new(named: Option<(&str, &Entry)>, matches: &ArgMatches) -> Result<Self> {
        let options = Options::from_arg_matches(matches).map_err(|error| Error::Input(error.to_string()))?;
        let arguments = named.map_or(Ok(Vec::new()), |(_, entry)| tasks::own_arguments(entry, matches))?;
        Ok(Self { options, benchmark: named.map(|(name, _)| name.into()), arguments })
    }

    /// Its settings, and the benchmarks that it runs, with the user's kernels.
    pub fn resolve(&self, shipped: &[Entry]) -> Result<(Settings, Vec<Entry>)> {
        let settings = self.options.settings(&files_of(shipped))?;
        self.entries(shipped, &settings).map(|entries| (settings, entries))
    }

    /// Those that are named or, without a name, those that have a user's kernel, or else all.
    pub fn entries(&self, shipped: &[Entry], settings: &Settings) -> Result<Vec<Entry>> {
        let mut entries = extended(shipped, &settings.manifests)?;
        entries.retain(|entry| match &self.benchmark {
            Some(name) => entry.answers_to(name),
            None => settings.manifests.is_empty() || entry.variants.iter().any(|variant| variant.guest.is_some()),
        });
        for manifest in &settings.manifests {
            let [benchmark, _] = identity(manifest)?;
            if !entries.iter().any(|entry| entry.answers_to(&benchmark)) {
                return Err(Error::Input(format!(
                    "{} is for {benchmark}; run that benchmark",
                    manifest.path.display()
                )));
            }
        }
        tasks::check_settings(&entries, settings).map(|()| entries)
    }
}
