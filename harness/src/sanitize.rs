//! `kernelmark sanitize`: its arguments, and its exit status.

use crate::console::print;
use crate::options::Kernels;
use crate::{Entry, Error, FAILED, Result, files_of};
use kernelmark_engine::parent::sanitize::{Finding, Sanitizer};
use kernelmark_model::{Kind, Settings};
use kernelmark_report::{Screen, Sheet};

#[derive(clap::Args)]
pub(crate) struct Sanitize {
    /// Only these benchmarks, or manifests
    #[arg(value_name = "BENCHMARK")]
    benchmarks: Vec<String>,
    /// Only these variants
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    variant: Vec<String>,
    /// Other cases: a named set, or a file. Oclgrind is far slower than a CPU
    #[arg(long, value_name = "NAME|FILE")]
    set: Option<String>,
    /// Give up on a variant when one launch takes longer
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = crate::options::seconds)]
    launch_limit: std::time::Duration,
    #[command(flatten)]
    kernels: Kernels,
}

impl Sanitize {
    pub fn run(mut self, shipped: &[Entry]) -> Result<u8> {
        self.kernels.kernel.extend(self.benchmarks.extract_if(.., |name| name.ends_with(".toml")).map(Into::into));
        let settings = Settings { launch_limit_ms: self.launch_limit.as_secs_f64() * 1e3, ..Settings::usual(true) };
        let settings = self.kernels.apply(settings, &files_of(shipped))?;
        let entries = &kernelmark_manifest::extended(shipped, &settings.manifests)?;
        if self.variant.is_empty() {
            let names =
                settings.manifests.iter().map(|manifest| kernelmark_manifest::identity(manifest).map(|[_, name]| name));
            self.variant = names.collect::<Result<_>>()?;
        }
        for name in self.benchmarks.iter().filter(|name| !entries.iter().any(|entry| entry.answers_to(name))) {
            crate::entry::named(entries, name)?;
        }
        let chosen = entries
            .iter()
            .filter(|entry| self.benchmarks.is_empty() || self.benchmarks.iter().any(|name| entry.answers_to(name)));
        if self.set.is_some() && self.benchmarks.is_empty() && settings.manifests.is_empty() {
            return Err(Error::Input("name the benchmark that --set is for".into()));
        }
        let chosen =
            chosen.filter(|entry| self.variant.is_empty() || self.variant.iter().any(|name| entry.kind(name).is_ok()));
        let is_portable =
            |variant: &str| chosen.clone().any(|entry| entry.kind(variant).is_ok_and(|kind| kind == Kind::Opencl));
        if let Some(variant) = self.variant.iter().find(|variant| !is_portable(variant)) {
            return Err(Error::Input(format!("`{variant}` is no portable variant of these benchmarks")));
        }
        let sanitizer = Sanitizer::new(settings)?;
        let findings = sanitizer.run(&chosen.collect::<Vec<_>>(), &self.variant, self.set.as_deref())?;
        let failed = findings.iter().filter(|finding| finding.failed).count();
        let unknown = findings.iter().filter(|finding| !finding.failed && finding.clean == 0).count();
        let clean = findings.len() - failed - unknown;
        print(&format!(
            "{}\n{clean} variants are clean, {failed} failed and {unknown} did not run.\n",
            table(&findings)
        ))?;
        if failed == 0 && (clean == 0 || unknown > 0 && !self.variant.is_empty()) {
            return Err(Error::Input("nothing is known of a variant that ran no case".into()));
        }
        Ok(FAILED * u8::from(failed > 0))
    }
}

fn table(findings: &[Finding]) -> String {
    let row = |Finding { benchmark, variant, clean, failed, uninitialised, why }: &Finding| {
        let (outcome, why) = match (failed, clean) {
            (true, _) => ("FAILED", why.as_str()),
            (_, 0) => ("not run", why.as_str()),
            _ if *uninitialised => ("clean", ""),
            _ => ("clean", "of races and stray accesses; Oclgrind cannot tell what is initialised in an image"),
        };
        ([benchmark.as_str(), variant, clean.to_string().as_str(), outcome, why].map(str::to_owned), *failed)
    };
    Sheet::new(["benchmark", "variant", "#clean cases", "outcome", "why"], findings.iter().map(row))
        .terminal(Screen::standard(false))
}
