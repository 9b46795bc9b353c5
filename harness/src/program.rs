//! The command line of one benchmark, and of the suite.

use crate::console::print;
use crate::invocation::{Invocation, Measurement};
use crate::options::Options;
use crate::request::Request;
use crate::tools::Tool;
use crate::{Benchmark, Entry, Error, Result, Subcommand, VERSION, files_of, reproduce, sets, status, tasks};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, Subcommand as _};
use kernelmark_engine::{WORKER_FLAG, serve};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

const EXAMPLES: &str = "Examples:
  kernelmark run                             every benchmark, on the strongest device
  kernelmark run --device all --quick        a short run on each device
  kernelmark run --rounds 10 --out before    a run to compare with later
  kernelmark rerun before --out after
  kernelmark compare before after
  kernelmark ab --b-kernel-dir new -- sgemm  two sides in turns
  kernelmark kernels new sgemm mine          your own kernel, to start from
  kernelmark report before after             one page for both
  kernelmark score                           one number for this device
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
        run(entries, &Request::new(Some((&entries[0].name, &entries[0])), &matches)?, false)
    })
}

/// The whole `kernelmark` program. There must be an entry.
pub fn suite_main(entries: &[Entry]) -> ExitCode {
    program(entries, |entries| {
        let words = Vec::from_iter(std::env::args_os());
        if words.get(1).is_some_and(|word| word == "run") {
            return run(entries, &run_request(entries, &words[2..])?, true);
        }
        let all = parse(suite_command(entries)?, words);
        if let Some(outcome) = run_subcommand(entries, &all) {
            return outcome;
        }
        let tool = Tool::from_arg_matches(&all).map_err(|error| Error::Input(error.to_string()))?;
        tool.run(entries, &all, |shell| print_completions(entries, shell))
    })
}

/// What the words after `kernelmark run` ask for. The benchmark's name goes first, so that flags on both sides of it are
/// parsed together. A manifest may stand in its place.
pub(crate) fn run_request(shipped: &[Entry], words: &[OsString]) -> Result<Request> {
    let (command, mut words, mut manifest) = (run_command(shipped), words.to_vec(), None);
    let flags = command.get_arguments().filter(|flag| flag.get_action().takes_values());
    let take_values = Vec::from_iter(flags.filter_map(|flag| Some(OsString::from(format!("--{}", flag.get_long()?)))));
    let is_manifest =
        |word: &OsString| Path::new(word).extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
    let is_name = |at: &usize| {
        (command.find_subcommand(&words[*at]).is_some()
            || is_manifest(&words[*at]) && !words[*at].as_encoded_bytes().starts_with(b"-"))
            && at.checked_sub(1).is_none_or(|before| !take_values.contains(&words[before]))
    };
    if let Some(at) = (0..words.len()).find(is_name) {
        words[..=at].rotate_right(1);
        if is_manifest(&words[0]) {
            let own = manifest.insert(kernelmark_manifest::read(words[0].as_ref())?);
            let [benchmark, _] = kernelmark_manifest::identity(own)?;
            words.splice(..0, [benchmark.into(), "--kernel".into()]);
        }
    }
    let entries = kernelmark_manifest::extended(shipped, manifest.as_slice())?;
    let matches = parse(run_command(&entries).bin_name("kernelmark run").no_binary_name(true), words);
    let Some((name, matches)) = matches.subcommand() else { return Request::new(None, &matches) };
    Request::new(entries.iter().find(|entry| entry.answers_to(name)).map(|entry| (name, entry)), matches)
}

/// Ends the program at a mistake, which `git bisect run` must not take for a bad commit.
fn parse(command: Command, words: Vec<OsString>) -> ArgMatches {
    command.try_get_matches_from(words).unwrap_or_else(|error| {
        if error.use_stderr() && std::env::args_os().any(|word| word == "--bisect") {
            drop(error.print());
            std::process::exit(crate::gate::SKIP.into());
        }
        error.exit()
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
            "kernelmark run [OPTIONS]\n       kernelmark run BENCHMARK [OPTIONS] [THE BENCHMARK'S OWN ARGUMENTS]\n       kernelmark run FILE.toml [OPTIONS]",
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

fn program(entries: &[Entry], parent: impl FnOnce(&[Entry]) -> Result<u8>) -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == WORKER_FLAG) {
        serve(entries, kernelmark_manifest::extended);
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

fn run(shipped: &[Entry], request: &Request, in_suite: bool) -> Result<u8> {
    let ((settings, entries), options) = (request.resolve(shipped)?, &request.options);
    Invocation::open(&options.output, |invocation| {
        let devices = invocation.select(options.device.as_deref())?;
        let (tasks, files) = (tasks::tasks(&entries, &request.arguments, options, &devices)?, files_of(&entries));
        let (subject, tuner) = (if let [entry] = &entries[..] { &entry.name } else { "suite" }, options.tuner());
        invocation.run(Measurement { subject, in_suite, export: true, files, tuner, settings, devices, tasks }, |_| {})
    })
}
