//! `kernelmark sanitize`: its arguments, and its exit status.

use super::FAILED;
use super::options::Kernels;
use crate::measure::Settings;
use crate::record::Kind;
use crate::report::print;
use crate::sanitize::{self, Sanitizer};
use crate::{Entry, Error, Result};

#[derive(clap::Args)]
pub(super) struct Sanitize {
    /// Only these benchmarks
    #[arg(value_name = "BENCHMARK")]
    benchmarks: Vec<String>,
    /// Only these variants
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    variant: Vec<String>,
    /// Other cases: a named set, or a file. Oclgrind is far slower than a CPU
    #[arg(long, value_name = "NAME|FILE", requires = "benchmarks")]
    set: Option<String>,
    /// Give up on a variant when one launch takes longer
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = super::options::seconds)]
    launch_limit: std::time::Duration,
    #[command(flatten)]
    kernels: Kernels,
}

impl Sanitize {
    pub fn run(self, entries: &[Entry]) -> Result<u8> {
        let is_named = |entry: &Entry, name: &String| [entry.name, entry.sets].contains(&name.as_str());
        for name in self.benchmarks.iter().filter(|name| !entries.iter().any(|entry| is_named(entry, name))) {
            crate::entry::named(entries, name)?;
        }
        let chosen = entries
            .iter()
            .filter(|entry| self.benchmarks.is_empty() || self.benchmarks.iter().any(|name| is_named(entry, name)));
        let is_portable =
            |variant: &str| chosen.clone().any(|entry| entry.kind(variant).is_ok_and(|kind| kind == Kind::Opencl));
        if let Some(variant) = self.variant.iter().find(|variant| !is_portable(variant)) {
            return Err(Error::Input(format!("`{variant}` is no portable variant of these benchmarks")));
        }
        let settings = Settings { launch_limit_ms: self.launch_limit.as_secs_f64() * 1e3, ..Settings::usual(true) };
        let sanitizer = Sanitizer::new(self.kernels.apply(settings, &entries[0].assets)?, &entries[0].assets)?;
        let findings = sanitizer.run(&chosen.collect::<Vec<_>>(), &self.variant, self.set.as_deref())?;
        let failed = findings.iter().filter(|finding| finding.failed).count();
        let unknown = findings.iter().filter(|finding| !finding.failed && finding.clean == 0).count();
        let clean = findings.len() - failed - unknown;
        print(&format!(
            "{}\n{clean} variants are clean, {failed} failed and {unknown} did not run.\n",
            sanitize::table(&findings)
        ))?;
        if failed == 0 && (clean == 0 || unknown > 0 && !self.variant.is_empty()) {
            return Err(Error::Input("nothing is known of a variant that ran no case".into()));
        }
        Ok(FAILED * u8::from(failed > 0))
    }
}
