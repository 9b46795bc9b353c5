//! From parsed arguments to what runs on each device. Everything that can be refused early is refused here.

use crate::names::distinct;
use crate::options::Options;
use crate::{DeviceInfo, Entry, Error, Result, note, sets};
use clap::ArgMatches;
use clap::parser::ValueSource;
use kernelmark_bench::entry::{CaseSpec, VariantSpec};
use kernelmark_engine::Row;
use kernelmark_engine::parent::{Task, shortfall};
use kernelmark_model::Settings;
use std::collections::{BTreeSet, HashMap};

/// The benchmark's own arguments that were on the command line, spelled out again so that they can follow a set's line.
pub(crate) fn own_arguments(entry: &Entry, matches: &ArgMatches) -> Result<Vec<String>> {
    let (mut flags, mut positionals) = (Vec::new(), vec!["--".to_owned()]);
    let mut parser = entry.parser();
    parser.build();
    for argument in parser.get_arguments() {
        let id = argument.get_id().as_str();
        if matches.try_contains_id(id).is_err() || matches.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        for value in matches.get_raw(id).into_iter().flatten() {
            let value = value.to_str().ok_or_else(|| Error::Input(format!("{} is not UTF-8", value.display())))?;
            match argument.get_long() {
                Some(long) if argument.get_action().takes_values() => flags.push(format!("--{long}={value}")),
                Some(long) => flags.push(format!("--{long}")),
                None => positionals.push(value.to_owned()),
            }
        }
    }
    flags.extend(Some(positionals).filter(|words| words.len() > 1).into_iter().flatten());
    Ok(flags)
}

/// A task for each device and benchmark. Of several benchmarks, those without a wanted set or variant are left out.
pub(crate) fn tasks<'a>(
    entries: &'a [Entry],
    arguments: &[String],
    options: &Options,
    devices: &[DeviceInfo],
) -> Result<Vec<Task<'a>>> {
    for variant in options.variant.iter().filter(|name| entries.iter().all(|entry| entry.kind(name).is_err())) {
        entries[0].kind(variant)?;
    }
    let one_family = entries.iter().all(|entry| entry.sets == entries[0].sets);
    let has_set = |entry: &Entry, set: &str| one_family || sets::names(entry).contains(&set);
    if let Some(set) = options.set.iter().find(|set| entries.iter().all(|entry| !has_set(entry, set))) {
        return Err(Error::Input(format!("no benchmark has a set `{set}`; for a file, name its benchmark too")));
    }
    let mut tasks = Vec::new();
    for entry in entries {
        let named = devices.iter().map(|device| entry.cases_on(device, arguments).map(sets::count_repeats));
        let named = named.collect::<Result<Vec<_>>>()?;
        for (index, case) in named[0].iter().enumerate().filter(|(_, case)| !case.is_one_of_many) {
            let reason = |(device, cases): (_, &Vec<CaseSpec>)| shortfall(&cases.get(index)?.footprint, device);
            let reasons: Option<Vec<_>> = devices.iter().zip(&named).map(reason).collect();
            if let Some(reasons) = reasons {
                return Err(Error::Input(format!("{} is {}", case.name, reasons[0])));
            }
        }
        for (device, named) in devices.iter().zip(named) {
            let wanted = options.set.iter().map(String::as_str).filter(|set| has_set(entry, set));
            let default =
                (named.is_empty() && options.set.is_empty()).then(|| sets::default_name(device, options.quick));
            let (mut cases, variants) = (named, variants(entry, &options.variant, default));
            for set in wanted.chain(default) {
                cases.extend(sets::load(entry, device, set, arguments)?);
            }
            if !cases.is_empty() && !variants.is_empty() {
                explain_defaults(entry, device, &cases, arguments);
                let levels = [(devices.len(), format!("device{}", device.index)), (entries.len(), entry.name.clone())];
                let subfolder = levels.into_iter().filter(|(count, _)| *count > 1).map(|(_, name)| name).collect();
                let with_rows = |case: CaseSpec| {
                    let is_relevant =
                        |name: &&&str| !options.variant.is_empty() || !case.irrelevant_variants.contains(name);
                    let rows = variants.iter().filter(is_relevant).map(|name| Row::named(name)).collect();
                    (case, rows)
                };
                let cases = with_totals(distinct(cases)).into_iter().map(with_rows).collect();
                tasks.push(Task { subfolder, ..Task::new(entry, device, cases) });
            }
        }
    }
    if tasks.is_empty() {
        return Err(Error::Input("no benchmark has both that set and that variant".into()));
    }
    tasks.sort_by_key(|task| task.device.index);
    Ok(tasks)
}

/// Says so if some cases have an argument for the device's sake alone.
fn explain_defaults(entry: &Entry, device: &DeviceInfo, cases: &[CaseSpec], arguments: &[String]) {
    let Some((words, why)) = entry.defaults_for(device) else { return };
    let is_among = |arguments: &[String]| arguments.iter().any(|argument| words.contains(&argument.as_str()));
    if !is_among(arguments) && cases.iter().any(|case| is_among(&case.arguments)) {
        note!("note: {} {why}, so {} runs with {}", device.name, entry.name, words.join(" "));
    }
}

/// Those of the `wanted` variants that the benchmark has or, with none wanted, all that belong in this run. A user's own
/// are wanted unless only some of them are named.
fn variants<'a>(entry: &'a Entry, wanted: &[String], default_set: Option<&str>) -> Vec<&'a str> {
    let names = |admits: &dyn Fn(&VariantSpec) -> bool| -> Vec<_> {
        entry.variants.iter().filter(|variant| admits(variant)).map(|variant| variant.name.as_str()).collect()
    };
    if !wanted.is_empty() {
        let names_no_guest = wanted.iter().all(|name| entry.guest(name).is_none());
        return names(&|variant| wanted.contains(&variant.name) || names_no_guest && variant.guest.is_some());
    }
    let is_left_out = |variant: &VariantSpec| variant.left_out_of.iter().any(|set| Some(set.as_str()) == default_set);
    let left_out = names(&is_left_out);
    if !left_out.is_empty() {
        let (benchmark, names) = (&entry.name, left_out.join(", "));
        note!("note: to stay short, this run of {benchmark} leaves out {names}; name a case or a set to have all");
    }
    names(&|variant| !is_left_out(variant))
}

fn with_totals(mut cases: Vec<CaseSpec>) -> Vec<CaseSpec> {
    let mut totals = HashMap::new();
    for part in cases.iter().filter_map(|case| case.part.as_ref()) {
        *totals.entry(part.of.clone()).or_default() += u64::from(part.count);
    }
    cases.iter_mut().filter_map(|case| case.part.as_mut()).for_each(|part| part.total = totals[&part.of]);
    cases
}

/// Refuses a `--param` that no kernel could take.
pub(crate) fn check_settings(entries: &[Entry], settings: &Settings) -> Result<()> {
    let catalogues = entries.iter().map(Entry::catalogue).collect::<Result<Vec<_>>>()?;
    for (name, value) in &settings.params {
        match Vec::from_iter(BTreeSet::from_iter(catalogues.iter().flat_map(|catalogue| catalogue.choices(name)))) {
            choices if choices.is_empty() => return Err(Error::Input(format!("no variant has a parameter `{name}`"))),
            choices if !choices.contains(value) => {
                return Err(Error::Input(format!("{name} cannot be {value}; its choices are {choices:?}")));
            }
            _ => {}
        }
    }
    Ok(())
}
