//! The command line of one benchmark, and of the suite.

use crate::console::print;
use crate::invocation::{Invocation, Measurement};
use crate::options::Options;
use crate::tools::Tool;
use crate::{Benchmark, Entry, Error, Result, Subcommand, VERSION, files_of, reproduce, sets, status, tasks};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, Subcommand as _};
use kernelmark_engine::{WORKER_FLAG, serve};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::ExitCode;

const EXAMPLES: &str = "Examples:
  kernelmark run                             every benchmark, on the strongest device
  kernelmark run --device all --quick        a short run on each device
  kernelmark run --rounds 10 --out before    a run to compare with later
  kernelmark rerun before --out after
  kernelmark compare before after
  kernelmark report before after             one page for both
  kernelmark reproduce                       published figures beside this device's";

/// The whole program of benchmark `B`.
pub fn main<B: Benchmark>() -> ExitCode {
    program(&[Entry::of::<B>()], |entries| {
        let matches = benchmark_command(&entries[0], "")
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

/// The whole `kernelmark` program. There must be an entry.
pub fn suite_main(entries: &[Entry]) -> ExitCode {
    program(entries, |entries| {
        let command = suite_command(entries)?;
        let words = benchmark_first(&command, std::env::args_os().collect());
        let all = command.get_matches_from(words);
        if let Some(outcome) = run_subcommand(entries, &all) {
            return outcome;
        }
        let Some(matches) = all.subcommand_matches("run") else {
            let tool = Tool::from_arg_matches(&all).map_err(|error| Error::Input(error.to_string()))?;
            return tool.run(entries, &all, |shell| print_completions(entries, shell));
        };
        match matches.subcommand() {
            Some((name, matches)) => {
                let named: Vec<_> = entries.iter().filter(|entry| entry.answers_to(name)).collect();
                run(&named, tasks::own_arguments(named[0], matches)?, matches, true)
            }
            None => run(&entries.iter().collect::<Vec<_>>(), Vec::new(), matches, true),
        }
    })
}

fn suite_command(entries: &[Entry]) -> Result<Command> {
    let inputs = reproduce::input_flags(entries)?;
    Ok(Tool::augment_subcommands(Command::new("kernelmark").subcommand(run_command(entries)))
        .about("An OpenCL benchmark suite in which every time is backed by a check")
        .long_about(None)
        .after_help(EXAMPLES)
        .version(VERSION)
        .arg_required_else_help(true)
        .mut_subcommand("reproduce", |command| command.args(inputs))
        .subcommands(subcommands(entries).map(|own| &own.command)))
}

fn run_command(entries: &[Entry]) -> Command {
    let examples = entries
        .iter()
        .filter_map(|entry| Some(format!("\n  kernelmark run {} {}", entry.name, entry.examples.first()?)));
    Options::augment_args(Command::new("run"))
        .about("Run one benchmark, or all of them")
        .after_help(format!("Examples:\n  kernelmark run --quick{}", examples.collect::<String>()))
        .subcommand_value_name("BENCHMARK")
        .subcommand_help_heading("Benchmarks")
        .disable_help_subcommand(true)
        .args_conflicts_with_subcommands(true)
        .override_usage(
            "kernelmark run [OPTIONS]\n       kernelmark run BENCHMARK [OPTIONS] [THE BENCHMARK'S OWN ARGUMENTS]",
        )
        .subcommands(entries.iter().map(|entry| benchmark_command(entry, "kernelmark run ")))
        .subcommands(families(entries).iter().map(|family| family_command(family)))
}

fn print_completions(entries: &[Entry], shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut suite_command(entries)?, "kernelmark", &mut script);
    print(&String::from_utf8_lossy(&script))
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
fn benchmark_first(suite: &Command, mut words: Vec<OsString>) -> Vec<OsString> {
    let Some(run) = suite.find_subcommand("run") else { return words };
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
        serve(entries);
    }
    ExitCode::from(status(parent(entries)))
}

/// `lead` is what is typed before the benchmark's name.
fn benchmark_command(entry: &Entry, lead: &str) -> Command {
    let examples = entry
        .examples
        .iter()
        .map(String::as_str)
        .chain(["--quick"])
        .map(|words| format!("\n  {lead}{} {words}", entry.name));
    let [variants, sets] = [entry.variant_names().join(", "), sets::names(entry).join(", ")];
    let lists = format!("Variants: {variants}\nSets: {sets}\n\nExamples:{}", examples.collect::<String>());
    Options::augment_args(entry.command()).about(&entry.about).long_about(None).after_help(lists)
}

/// The benchmarks that share their problem sets, and so can be run together under the name of those.
fn families(entries: &[Entry]) -> Vec<Vec<&Entry>> {
    let mut families = BTreeMap::<_, Vec<_>>::new();
    entries.iter().for_each(|entry| families.entry(&entry.sets).or_default().push(entry));
    families.into_values().filter(|family| family.len() > 1).collect()
}

/// It takes the arguments that all of the family take.
fn family_command(family: &[&Entry]) -> Command {
    let parsers: Vec<_> = family.iter().map(|entry| entry.parser()).collect();
    let is_common = |own: &&Arg| parsers.iter().all(|other| other.get_arguments().any(|a| a.get_id() == own.get_id()));
    let names: Vec<_> = family.iter().map(|entry| entry.name.as_str()).collect();
    Options::augment_args(Command::new(&family[0].sets).args(parsers[0].get_arguments().filter(is_common)))
        .about(format!("{} on the same cases, in one plot", names.join(" and ")))
        .long_about(None)
        .after_help(format!("Sets: {}", sets::names(family[0]).join(", ")))
}

fn run(entries: &[&Entry], arguments: Vec<String>, matches: &ArgMatches, in_suite: bool) -> Result<u8> {
    let options = Options::from_arg_matches(matches).map_err(|error| Error::Input(error.to_string()))?;
    let files = files_of(entries.iter().copied());
    let settings = options.settings(&files)?;
    tasks::check_settings(&files, &settings)?;
    Invocation::open(&options.output, |invocation| {
        let devices = invocation.select(options.device.as_deref())?;
        let tasks = tasks::tasks(entries, &arguments, &options, &devices)?;
        let (label, tuner) = (if let [entry] = entries { &entry.name } else { "suite" }, options.tuner());
        invocation.run(Measurement { label, in_suite, export: true, files, tuner, settings, devices, tasks }, |_| {})
    })
}
