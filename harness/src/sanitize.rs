//! Running every portable kernel under Oclgrind, which sees each access that it makes.

use crate::assets::read_text;
use crate::cli::sets;
use crate::entry::{AUTO, CaseSpec};
use crate::measure::Settings;
use crate::process::Supervisor;
use crate::record::{Kind, Record, Status, spelling};
use crate::report::Sheet;
use crate::report::view::printable;
use crate::schedule::Task;
use crate::{Assets, DeviceInfo, Entry, Error, Result, note};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Small, awkward cases that between them reach every portable kernel.
const SET: &str = "sanitize";

/// The optimiser, and forced inlining without it, make instructions that Oclgrind does not know or misreads.
const AS_WRITTEN: &str = "-cl-opt-disable -Dalways_inline=noinline";

/// Oclgrind's runtime: the file that `KERNELMARK_OCLGRIND` names, or the one installed with the `oclgrind` on the path.
fn runtime() -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let prefixes = std::env::split_paths(&path)
        .filter_map(|bin| Some(bin.join("oclgrind").canonicalize().ok()?.parent()?.parent()?.to_owned()));
    let places = ["lib/oclgrind", "lib64/oclgrind", "lib", "lib64"];
    let mut installed = prefixes.flat_map(|prefix| places.map(|place| prefix.join(place).join("liboclgrind-rt.so")));
    std::env::var_os("KERNELMARK_OCLGRIND").map(PathBuf::from).or_else(|| installed.find(|file| file.exists())).ok_or_else(|| {
        Error::Input(
            "Oclgrind was not found. Install it (on Debian, `sudo apt-get install oclgrind`), or set KERNELMARK_OCLGRIND \
             to its liboclgrind-rt.so"
                .into(),
        )
    })
}

/// Oclgrind as a device.
pub(crate) struct Sanitizer {
    runtime: PathBuf,
    device: DeviceInfo,
    settings: Settings,
}

/// What became of one variant.
pub(crate) struct Finding {
    benchmark: &'static str,
    variant: &'static str,
    /// The cases in which Oclgrind saw nothing, and the output was right.
    pub clean: usize,
    pub failed: bool,
    /// Whether uninitialised reads were looked for.
    uninitialised: bool,
    /// Why it failed or, if it ran no case, why not.
    why: String,
}

/// A worker on Oclgrind, which reports in `log`: its exit status says nothing. Its runtime takes the place of the OpenCL
/// loader, since running under `oclgrind` crashes when PoCL is installed too.
fn supervisor(runtime: &Path, log: &NamedTempFile, uninitialised: bool) -> Supervisor {
    Supervisor::with_environment(vec![
        ("OPENCL_DYLIB_PATH", runtime.into()),
        ("OCLGRIND_LOG", log.path().into()),
        ("OCLGRIND_DATA_RACES", "1".into()),
        ("OCLGRIND_UNINITIALIZED", u8::from(uninitialised).to_string().into()),
        ("OCLGRIND_QUICK", "0".into()),
        ("OCLGRIND_MAX_ERRORS", "3".into()),
    ])
}

/// Whether a source has such a call outside its comments.
fn reads_an_image(source: &str) -> bool {
    let outside_blocks: String = source.split("*/").filter_map(|part| part.split("/*").next()).collect();
    outside_blocks.lines().filter_map(|line| line.split("//").next()).any(|code| code.contains("read_image"))
}

fn new_log() -> Result<NamedTempFile> {
    NamedTempFile::new().map_err(Error::at(std::env::temp_dir()))
}

impl Sanitizer {
    /// The parameters in `sanitize.toml` make small cases take the paths of large ones.
    pub fn new(mut settings: Settings, assets: &Assets) -> Result<Self> {
        let params = toml::from_str(assets.data("sanitize.toml").unwrap_or_default());
        settings.params = params.map_err(|error| Error::Input(format!("sanitize.toml: {error}")))?;
        let runtime = runtime()?;
        let device =
            supervisor(&runtime, &new_log()?, true).devices().ok().into_iter().flatten().find(DeviceInfo::is_simulated);
        let device = device.ok_or_else(|| Error::Input(format!("{} is not Oclgrind's runtime", runtime.display())))?;
        settings.build_options = format!("{AS_WRITTEN} {}", settings.build_options);
        Ok(Self { runtime, device, settings })
    }

    /// The record of one variant on one case, which is an error if Oclgrind found anything. Each has a process of its
    /// own, because Oclgrind takes a buffer for uninitialised if it has the address of a smaller one that was freed.
    fn examine(&self, task: &Task, case: &CaseSpec, variant: &str, uninitialised: bool) -> Result<Record> {
        let (job, log) = (task.trial(case, variant, &self.settings, None), new_log()?);
        let record =
            supervisor(&self.runtime, &log, uninitialised).run(task.entry, &job, &mut |_| {})?.records.remove(0);
        Ok(match read_text(log.path())?.trim() {
            "" => record,
            findings => record.ended(Status::Error, findings),
        })
    }

    /// Stops at the variant's first failure, and prints that.
    fn examine_all(&self, task: &Task, variant: &'static str, cases: &[&CaseSpec]) -> Result<Finding> {
        let benchmark = task.entry.name;
        let mut finding = Finding {
            benchmark,
            variant,
            clean: 0,
            failed: false,
            uninitialised: true,
            why: "no case is for it".into(),
        };
        for case in cases {
            let mut record = self.examine(task, case, variant, finding.uninitialised)?;
            // Oclgrind 21.10 takes what is read from an image for uninitialised, whatever it holds.
            let source = |file: &String| task.entry.assets.source(self.settings.edits.as_ref(), file);
            if finding.uninitialised && record.sources.keys().flat_map(source).any(|text| reads_an_image(&text)) {
                finding.uninitialised = false;
                record = self.examine(task, case, variant, false)?;
            }
            match record {
                Record { status: Status::Ok, .. } => finding.clean += 1,
                Record { status: Status::Skipped, reason, .. } => finding.why = reason,
                Record { status, reason, .. } => {
                    // Oclgrind names the right file and line, but quotes that line of the whole program.
                    let lines: Vec<_> = reason.lines().collect();
                    let is_quote = |at: usize| at > 0 && lines[at - 1].starts_with("\tAt line");
                    let kept: Vec<_> = (0..lines.len()).filter(|at| !is_quote(*at)).map(|at| lines[at]).collect();
                    note!(
                        "{}: {benchmark} {variant} on {}:\n{}\n",
                        spelling(status),
                        printable(&case.name),
                        kept.join("\n")
                    );
                    return Ok(Finding {
                        failed: true,
                        why: format!("on {}: {}", case.name, lines.first().unwrap_or(&"")),
                        ..finding
                    });
                }
            }
        }
        Ok(finding)
    }

    /// Examines the portable variants of these benchmarks, or those `wanted`. Unless it is named, `auto` runs only the
    /// cases that are for no other.
    pub fn run(&self, entries: &[&Entry], wanted: &[String], set: Option<&str>) -> Result<Vec<Finding>> {
        let task =
            |entry| Ok(Task::new(entry, &self.device, sets::load(entry, &self.device, set.unwrap_or(SET), &[])?));
        let (tasks, mut jobs) = (entries.iter().copied().map(task).collect::<Result<Vec<_>>>()?, Vec::new());
        for task in &tasks {
            let portable =
                || task.entry.variants.iter().filter(|(_, kind)| *kind == Kind::Opencl).map(|(name, _)| *name);
            for variant in portable().filter(|name| wanted.is_empty() || wanted.iter().any(|other| other == name)) {
                let is_for = |case: &&CaseSpec| {
                    let mut relevant = portable().filter(|name| !case.irrelevant_variants.contains(name));
                    if variant == AUTO && wanted.is_empty() {
                        relevant.eq([AUTO])
                    } else {
                        relevant.any(|name| name == variant)
                    }
                };
                let cases: Vec<_> = task.cases.iter().filter(is_for).collect();
                jobs.extend((variant != AUTO || !cases.is_empty()).then_some((task, variant, cases)));
            }
        }
        // Oclgrind uses one thread while it looks for races.
        jobs.par_iter().with_max_len(1).map(|(task, variant, cases)| self.examine_all(task, variant, cases)).collect()
    }
}

pub(crate) fn table(findings: &[Finding]) -> String {
    let row = |Finding { benchmark, variant, clean, failed, uninitialised, why }: &Finding| {
        let (outcome, why) = match (failed, clean) {
            (true, _) => ("FAILED", why.as_str()),
            (_, 0) => ("not run", why.as_str()),
            _ if *uninitialised => ("clean", ""),
            _ => ("clean", "of races and stray accesses; Oclgrind cannot tell what is initialised in an image"),
        };
        ([benchmark, variant, clean.to_string().as_str(), outcome, why].map(str::to_owned), *failed)
    };
    Sheet::new(["benchmark", "variant", "#clean cases", "outcome", "why"], findings.iter().map(row)).terminal()
}
