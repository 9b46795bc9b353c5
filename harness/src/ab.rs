//! `kernelmark ab`: the two sides that its arguments describe.

use crate::console::Format;
use crate::gate::Gate;
use crate::invocation::{STYLES, new_run};
use crate::options::{Kernels, parameter, seconds};
use crate::program::run_request;
use crate::request::Request;
use crate::{DeviceInfo, Entry, Error, Result, device, files_of, note, tasks};
use indicatif::ProgressBar;
use kernelmark_engine::parent::{Observer, Pairing, Results, Side, Supervisor, Tuner};
use kernelmark_manifest::identity;
use kernelmark_model::text::printable;
use kernelmark_model::{Run, Status};
use kernelmark_report::Folder;
use kernelmark_report::compare::{Comparison, DEFAULT_THRESHOLD};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A GPU's times are steady enough for this.
const GPU_THRESHOLD: f64 = 0.01;

#[derive(clap::Args)]
pub(crate) struct Ab {
    /// A variable for A, such as the one that chooses its driver. Repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    a_env: Vec<(OsString, OsString)>,
    /// A's --kernel-dir
    #[arg(long, value_name = "DIR")]
    a_kernel_dir: Option<PathBuf>,
    /// A's own version of a manifest. Repeatable
    #[arg(long, value_name = "FILE.toml")]
    a_kernel: Vec<PathBuf>,
    /// Further --build-options for A
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    a_build_options: Vec<String>,
    /// A's --device
    #[arg(long, value_name = "X")]
    a_device: Option<String>,
    /// A further --param for A
    #[arg(long, value_name = "NAME=VALUE", value_parser = parameter)]
    a_param: Vec<(String, usize)>,
    /// The same for B
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    b_env: Vec<(OsString, OsString)>,
    /// The same for B
    #[arg(long, value_name = "DIR")]
    b_kernel_dir: Option<PathBuf>,
    /// The same for B
    #[arg(long, value_name = "FILE.toml")]
    b_kernel: Vec<PathBuf>,
    /// The same for B
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    b_build_options: Vec<String>,
    /// The same for B
    #[arg(long, value_name = "X")]
    b_device: Option<String>,
    /// The same for B
    #[arg(long, value_name = "NAME=VALUE", value_parser = parameter)]
    b_param: Vec<(String, usize)>,
    /// The time after which a row is left open
    #[arg(long, value_name = "SECONDS", default_value = "15", value_parser = seconds)]
    time_limit: Duration,
    #[command(flatten)]
    gate: Gate,
    /// What both sides run, as for `kernelmark run`
    #[arg(last = true, value_name = "ARGUMENTS OF RUN")]
    run: Vec<OsString>,
}

fn variable(text: &str) -> Result<(OsString, OsString), &'static str> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}

/// What one side has of its own.
struct Own<'a> {
    name: &'a str,
    variables: &'a [(OsString, OsString)],
    kernels: Kernels,
    device: Option<&'a str>,
    params: &'a [(String, usize)],
}

/// Draws on standard error, and only if that is a terminal.
struct Progress(ProgressBar);

impl Observer for Progress {
    fn begin(&self, subject: &str) {
        self.0.set_prefix(printable(subject));
    }

    fn active(&self, activity: &str) {
        self.0.set_message(printable(&format!("{} {activity}", self.0.prefix())));
    }

    fn note(&self, text: &str) {
        self.0.suspend(|| note!("{text}"));
    }
}

impl Own<'_> {
    /// The benchmarks with its kernels, its supervisor, and its run before any case.
    fn open(&self, request: &Request, shipped: &[Entry]) -> Result<(Vec<Entry>, Supervisor, Run)> {
        let (options, files) = (&request.options, files_of(shipped));
        let mut settings = self.kernels.apply(options.settings(&files)?, &files)?;
        settings.folders_mut().for_each(|root| root.push(self.name.to_lowercase()));
        settings.params.extend(self.params.iter().cloned());
        let (entries, mut supervisor) = (request.entries(shipped, &settings)?, Supervisor::new(self.variables.into()));
        let devices =
            supervisor.devices().and_then(|all| device::select(&all, self.device.or(options.device.as_deref())));
        let devices = devices.map_err(|why| Error::Input(format!("side {}: {why}", self.name)))?;
        let [device] = <[DeviceInfo; 1]>::try_from(devices)
            .map_err(|_| Error::Input("each side has one device; name it".into()))?;
        let mut run = new_run(&options.output, settings, vec![device], self.variables);
        run.label = format!("{} {}", run.label, self.name).trim().into();
        Ok((entries, supervisor, run))
    }
}

impl Ab {
    pub fn run(self, shipped: &[Entry]) -> u8 {
        self.gate.judge([Path::new(""); 2], || self.comparison(shipped))
    }

    fn sides(&self, request: &Request) -> [Own<'_>; 2] {
        let kernels = |kernel: &Vec<PathBuf>, kernel_dir: &Option<PathBuf>, options: &[String]| Kernels {
            kernel: kernel.clone(),
            kernel_dir: kernel_dir.clone(),
            build_options: [&request.options.kernels.build_options, options].concat(),
        };
        let a = kernels(&self.a_kernel, &self.a_kernel_dir, &self.a_build_options);
        let b = kernels(&self.b_kernel, &self.b_kernel_dir, &self.b_build_options);
        [
            Own {
                name: "A",
                variables: &self.a_env,
                kernels: a,
                device: self.a_device.as_deref(),
                params: &self.a_param,
            },
            Own {
                name: "B",
                variables: &self.b_env,
                kernels: b,
                device: self.b_device.as_deref(),
                params: &self.b_param,
            },
        ]
    }

    fn comparison(&self, shipped: &[Entry]) -> Result<Comparison> {
        let mut request = run_request(shipped, &self.run)?;
        if request.options.has_own_method() || request.options.output.format != Format::default() {
            return Err(Error::Input(
                "ab times in turns of its own; leave out --tune, --rounds, --launches, --sustained, --objective and --cold-builds, and give --format before --".into(),
            ));
        }
        let [a, b] = self.sides(&request).map(|own| own.open(&request, shipped));
        let [(a_entries, a_supervisor, a_run), (b_entries, b_supervisor, b_run)] = [a?, b?];
        if request.options.variant.is_empty() {
            let own = a_run.settings.manifests.iter().filter(|manifest| self.a_kernel.contains(&manifest.path));
            request.options.variant = own.map(|own| identity(own).map(|[_, name]| name)).collect::<Result<_>>()?;
        }
        let (options, to) = (&request.options, &request.options.output.to);
        if !a_entries.iter().map(Entry::variant_names).eq(b_entries.iter().map(Entry::variant_names)) {
            return Err(Error::Input(
                "rows are matched by name; give each side's manifest the same `name` and `benchmark`".into(),
            ));
        }
        let tasks = tasks::tasks(&a_entries, &request.arguments, options, &a_run.devices)?;
        let styles = || files_of(shipped).toml(STYLES);
        let claim = |out: &PathBuf| {
            ["a", "b"].iter().map(|side| Folder::claim(&out.join(side), to.overwrite, styles()?)).collect()
        };
        let mut folders: Vec<_> = to.out.as_ref().map_or(Ok(Vec::new()), claim)?;

        let create = |(folder, run): (&Folder, &Run)| Results::create(run.clone(), folder.path(), to.overwrite);
        let mut files = folders.iter().zip([&a_run, &b_run]).map(create).collect::<Result<Vec<_>>>()?;
        let save = |runs: [&Run; 2]| {
            files.iter_mut().zip(runs).try_for_each(|(file, run)| {
                file.run.records.extend_from_slice(&run.records[file.run.records.len()..]);
                file.update().map(drop)
            })
        };

        // Tuned parameters would hide other defaults.
        let texts = |run: &Run| Vec::from_iter(run.settings.manifests.iter().map(|manifest| manifest.text.clone()));
        let tuner = if texts(&a_run) == texts(&b_run) { options.tuner() } else { Tuner::Off };
        let is_on_cpu = [&a_run, &b_run].iter().any(|run| run.devices[0].is_cpu());
        let threshold = self.gate.threshold.unwrap_or(if is_on_cpu { DEFAULT_THRESHOLD } else { GPU_THRESHOLD });
        let sides = [
            Side { supervisor: a_supervisor, entries: &a_entries, run: a_run },
            Side { supervisor: b_supervisor, entries: &b_entries, run: b_run },
        ];
        let progress = Progress(ProgressBar::new_spinner());
        let mut pairing = Pairing { sides, observer: &progress, tuner, threshold, limit: self.time_limit };
        let outcomes = pairing.run(&tasks, save).inspect(|_| progress.0.finish_and_clear())?;
        let runs = pairing.sides.map(|side| Run { unfinished: false, ..side.run });
        for file in &mut files {
            file.run.unfinished = false;
            file.save()?;
        }
        folders.iter_mut().zip(&runs).try_for_each(|(folder, run)| folder.save_run(run, None).map(drop))?;
        if let Some(skipped) =
            runs[0].records.first().filter(|_| runs[0].records.iter().all(|record| record.status == Status::Skipped))
        {
            return Err(Error::Input(format!("A has no result to compare with: {}", printable(&skipped.reason))));
        }
        Ok(Comparison::paired(runs.each_ref(), &outcomes, threshold))
    }
}
