//! Running every portable kernel under Oclgrind, which sees each access that it makes.

use super::{CaseRun, Supervisor, Task, Tuner};
use crate::job::{Job, Row};
use kernelmark_bench::entry::CaseSpec;
use kernelmark_bench::{Entry, sets};
use kernelmark_model::files::read_text;
use kernelmark_model::text::{printable, spelling};
use kernelmark_model::{AUTO, Cause, DeviceInfo, Error, Kind, Record, Result, Settings, Status, note};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Small, awkward cases that between them reach every portable kernel.
const SET: &str = "sanitize";
/// Small ones of round sizes, for a user's kernel, which may take no others.
const PLAIN: &str = "plain";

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
pub struct Sanitizer {
    runtime: PathBuf,
    device: DeviceInfo,
    settings: Settings,
}

/// What became of one variant.
pub struct Finding {
    /// Its benchmark.
    pub benchmark: String,
    /// Its name.
    pub variant: String,
    /// The cases in which Oclgrind saw nothing, and the output was right.
    pub clean: usize,
    /// Whether it saw something in one, or the output was wrong.
    pub failed: bool,
    /// Whether uninitialised reads were looked for.
    pub uninitialised: bool,
    /// Why it failed or, if it ran no case, why not.
    pub why: String,
}

/// A worker on Oclgrind, which reports in `log`: its exit status says nothing. Its runtime takes the place of the OpenCL
/// loader, since running under `oclgrind` crashes when PoCL is installed too.
fn supervisor(runtime: &Path, log: &NamedTempFile, uninitialised: bool) -> Supervisor {
    let switches = [("DATA_RACES", 1), ("UNINITIALIZED", uninitialised.into()), ("QUICK", 0), ("MAX_ERRORS", 3_u8)];
    let switches = switches.map(|(name, value)| (format!("OCLGRIND_{name}").into(), value.to_string().into()));
    let files =
        [("OPENCL_DYLIB_PATH", runtime), ("OCLGRIND_LOG", log.path())].map(|(name, path)| (name.into(), path.into()));
    Supervisor::new(files.into_iter().chain(switches).collect())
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
    /// Or what to install.
    pub fn new(mut settings: Settings) -> Result<Self> {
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
        // The parameters in `sanitize.toml` make small cases take the paths of large ones.
        let params = task.entry.guest(variant).is_none().then(|| task.entry.files.toml("sanitize.toml")).transpose()?;
        let settings = Settings { params: params.unwrap_or_default(), budget_ms: None, ..self.settings.clone() };
        // For the same reason, no smaller problem may come first.
        let (rows, log) = (vec![Row { expected_ms: Some(0.0), ..Row::named(variant) }], new_log()?);
        let (supervisor, job) =
            (&mut supervisor(&self.runtime, &log, uninitialised), Job { rows, ..task.job(case, &settings) });
        // A candidate of `auto` that has failed comes before it.
        let record = CaseRun { supervisor, observer: &(), task, case, job, tuner: Tuner::Off }.run()?.records.remove(0);
        Ok(match read_text(log.path())?.trim() {
            "" => record,
            findings => record.ended(Cause::Sanitizer, findings),
        })
    }

    /// Stops at the variant's first failure, and prints that.
    fn examine_all(&self, task: &Task, variant: &str, cases: &[&CaseSpec]) -> Result<Finding> {
        let benchmark = &task.entry.name;
        let mut finding = Finding {
            benchmark: benchmark.clone(),
            variant: variant.into(),
            clean: 0,
            failed: false,
            uninitialised: true,
            why: "no case is for it".into(),
        };
        for case in cases {
            let mut record = self.examine(task, case, variant, finding.uninitialised)?;
            // Oclgrind 21.10 takes what is read from an image for uninitialised, whatever it holds.
            let source = |file: &String| task.entry.files.source(self.settings.edits.as_ref(), file);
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
        let task = |entry| {
            let mut cases = sets::load(entry, &self.device, set.unwrap_or(SET), &[])?;
            if set.is_none() && !self.settings.manifests.is_empty() && sets::names(entry).contains(&PLAIN) {
                cases.extend(sets::load(entry, &self.device, PLAIN, &[])?);
            }
            Ok(Task::new(entry, &self.device, cases.into_iter().map(|case| (case, Vec::new())).collect()))
        };
        let (tasks, mut jobs) = (entries.iter().copied().map(task).collect::<Result<Vec<_>>>()?, Vec::new());
        for task in &tasks {
            let portable =
                || task.entry.variants.iter().filter(|own| own.kind == Kind::Opencl).map(|own| own.name.as_str());
            for variant in portable().filter(|name| wanted.is_empty() || wanted.iter().any(|other| other == name)) {
                let is_for = |case: &&CaseSpec| {
                    let mut relevant = portable().filter(|name| !case.irrelevant_variants.contains(name));
                    if variant == AUTO && wanted.is_empty() {
                        relevant.eq([AUTO])
                    } else {
                        relevant.any(|name| name == variant)
                    }
                };
                let cases: Vec<_> = task.cases.iter().map(|(case, _)| case).filter(is_for).collect();
                jobs.extend((variant != AUTO || !cases.is_empty()).then_some((task, variant, cases)));
            }
        }
        // Oclgrind uses one thread while it looks for races.
        jobs.par_iter().with_max_len(1).map(|(task, variant, cases)| self.examine_all(task, variant, cases)).collect()
    }
}
