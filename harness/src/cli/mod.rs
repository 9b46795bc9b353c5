//! The command line of one benchmark, and of the suite.

mod options;
pub(crate) mod sets;
mod subcommand;
mod tasks;

pub use subcommand::Subcommand;

use crate::process::{self, Supervisor, WORKER_FLAG};
use crate::record::{FORMAT, Run};
use crate::report::{self, Folder, Reporter};
use crate::schedule::Scheduler;
use crate::{Benchmark, Entry, Error, Result, device, params};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use options::Options;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::ExitCode;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// A wrong answer or a failed case.
const FAILED: u8 = 1;
/// Usage, input or no device.
const COULD_NOT_RUN: u8 = 2;

/// The whole program of benchmark `B`.
pub fn main<B: Benchmark>() -> ExitCode {
    program(&[Entry::of::<B>()], |entries| {
        let matches = benchmark_command(&entries[0])
            .version(VERSION)
            .subcommands(subcommands(entries).map(|own| &own.command))
            .args_conflicts_with_subcommands(true)
            .disable_help_subcommand(true)
            .get_matches();
        if let Some(outcome) = run_subcommand(entries, &matches) {
            return outcome;
        }
        run(&[&entries[0]], tasks::own_arguments(&entries[0], &matches)?, &matches, false)
    })
}

/// The whole `kernelmark` program.
pub fn suite_main(entries: &[Entry]) -> ExitCode {
    program(entries, |entries| {
        let run_command = Options::augment_args(Command::new("run"))
            .about("Run one benchmark, or all of them")
            .subcommand_value_name("BENCHMARK")
            .subcommand_help_heading("Benchmarks")
            .disable_help_subcommand(true)
            .args_conflicts_with_subcommands(true)
            .override_usage(
                "kernelmark run [OPTIONS]\n       kernelmark run BENCHMARK [OPTIONS] [THE BENCHMARK'S OWN ARGUMENTS]",
            )
            .subcommands(entries.iter().map(benchmark_command))
            .subcommands(families(entries).iter().map(|family| family_command(family)));
        let words = benchmark_first(&run_command, std::env::args_os().collect());
        let matches = Command::new("kernelmark")
            .about("An OpenCL benchmark suite in which every time is backed by a check")
            .version(VERSION)
            .arg_required_else_help(true)
            .subcommands([run_command, Command::new("devices").about("List the OpenCL devices and their limits")])
            .subcommands(subcommands(entries).map(|own| &own.command))
            .get_matches_from(words);
        if let Some(outcome) = run_subcommand(entries, &matches) {
            return outcome;
        }
        let Some(matches) = matches.subcommand_matches("run") else {
            let devices = Supervisor::default().devices()?;
            report::print(&report::device_table(&devices, device::select(&devices, None)?[0].index))?;
            return Ok(0);
        };
        match matches.subcommand() {
            Some((name, matches)) => {
                let named: Vec<_> = entries.iter().filter(|entry| [entry.name, entry.sets].contains(&name)).collect();
                run(&named, tasks::own_arguments(named[0], matches)?, matches, true)
            }
            None => run(&entries.iter().collect::<Vec<_>>(), Vec::new(), matches, true),
        }
    })
}

fn subcommands(entries: &[Entry]) -> impl Iterator<Item = &Subcommand> {
    entries.iter().flat_map(|entry| &entry.subcommands)
}

/// None if the arguments name no benchmark's own command.
fn run_subcommand(entries: &[Entry], matches: &ArgMatches) -> Option<Result<u8>> {
    let (name, matches) = matches.subcommand()?;
    subcommands(entries).find(|own| own.command.get_name() == name).map(|own| (own.run)(matches).map(|()| 0))
}

/// Moves the benchmark's name to just after `run`, so that flags on both sides of it are parsed together.
fn benchmark_first(run: &Command, mut words: Vec<OsString>) -> Vec<OsString> {
    let flags = run.get_arguments().filter(|flag| flag.get_action().takes_values());
    let take_values: Vec<_> =
        flags.filter_map(|flag| Some(OsString::from(format!("--{}", flag.get_long()?)))).collect();
    let is_name = |at: &usize| run.find_subcommand(&words[*at]).is_some() && !take_values.contains(&words[at - 1]);
    if let Some(at) = (2..words.len()).find(is_name).filter(|_| words[1] == "run") {
        words[2..=at].rotate_right(1);
    }
    words
}

fn program(entries: &[Entry], parent: impl FnOnce(&[Entry]) -> Result<u8>) -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == WORKER_FLAG) {
        process::serve(entries);
    }
    ExitCode::from(parent(entries).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        COULD_NOT_RUN
    }))
}

fn benchmark_command(entry: &Entry) -> Command {
    let variants: Vec<_> = entry.variants.iter().map(|(name, _)| *name).collect();
    let lists = format!("Variants: {}\nSets: {}", variants.join(", "), sets::names(entry).join(", "));
    Options::augment_args((entry.add_arguments)(Command::new(entry.name)))
        .about(entry.about)
        .long_about(None)
        .after_help(lists)
}

/// The benchmarks that share their problem sets, and so can be run together under the name of those.
fn families(entries: &[Entry]) -> Vec<Vec<&Entry>> {
    let mut families = BTreeMap::<_, Vec<_>>::new();
    entries.iter().for_each(|entry| families.entry(entry.sets).or_default().push(entry));
    families.into_values().filter(|family| family.len() > 1).collect()
}

/// It takes the arguments that all of the family take.
fn family_command(family: &[&Entry]) -> Command {
    let parsers: Vec<_> = family.iter().map(|entry| entry.parser()).collect();
    let is_common = |own: &&Arg| parsers.iter().all(|other| other.get_arguments().any(|a| a.get_id() == own.get_id()));
    let names: Vec<_> = family.iter().map(|entry| entry.name).collect();
    Options::augment_args(Command::new(family[0].sets).args(parsers[0].get_arguments().filter(is_common)))
        .about(format!("{} on the same cases, in one plot", names.join(" and ")))
        .long_about(None)
        .after_help(format!("Sets: {}", sets::names(family[0]).join(", ")))
}

fn run(entries: &[&Entry], arguments: Vec<String>, matches: &ArgMatches, in_suite: bool) -> Result<u8> {
    let options = Options::from_arg_matches(matches).map_err(|error| Error::Input(error.to_string()))?;
    let settings = options.settings();
    tasks::check_settings(entries[0], &settings)?;
    let mut supervisor = Supervisor::default();
    let present = supervisor.devices()?;
    let devices = device::select(&present, options.device.as_deref())?;
    let tasks = tasks::tasks(entries, &arguments, &options, &devices)?;
    if options.device.is_none() && present.iter().all(|device| device.is_cpu()) {
        eprintln!("note: no GPU was found, so this runs on the CPU");
    }

    let run = Run {
        format: FORMAT,
        version: VERSION.into(),
        started: format!("{:.0}", jiff::Timestamp::now()),
        command: std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect(),
        system: format!("{} {}", sysinfo::System::long_os_version().unwrap_or_default(), std::env::consts::ARCH),
        settings: settings.clone(),
        devices,
        records: Vec::new(),
    };
    let label = if let [entry] = entries { entry.name } else { "suite" };
    let folder = Folder::claim(options.out.as_deref(), options.overwrite, label, &run)?;
    let reporter =
        Reporter::new(run, folder, options.format, tasks.iter().map(|task| task.cases.len()).sum(), in_suite);
    let mut scheduler = Scheduler { supervisor, reporter, tuner: options.tuner(), settings };
    let mut refused = false;
    for task in &tasks {
        refused |= scheduler.run(task)?;
    }
    let run = scheduler.reporter.finish()?;

    let keys = || run.records.iter().flat_map(|record| record.params.keys());
    for name in run.settings.params.keys().filter(|name| !keys().any(|key| params::names(name, key))) {
        eprintln!("warning: no variant that ran has a parameter `{name}`");
    }
    let failed = run.records.iter().any(|record| record.status.is_failure());
    Ok(if refused {
        COULD_NOT_RUN
    } else if failed {
        FAILED
    } else {
        0
    })
}
