//! Problem sets: one case a line, spelled as on the command line.

use crate::entry::CaseSpec;
use crate::{DeviceInfo, Entry, Error, Result};
use kernelmark_model::files::read_text;
use std::path::Path;

/// Small, awkward cases. The tuner checks its winners on them.
pub const PROBE: &str = "probe";

/// The set that runs when no case is named.
pub fn default_name(device: &DeviceInfo, quick: bool) -> &'static str {
    match (quick, device.is_cpu()) {
        (true, _) => "quick",
        (_, true) => "default-cpu",
        _ => "default-gpu",
    }
}

/// The named sets of a benchmark.
pub fn names(entry: &Entry) -> Vec<&str> {
    entry.files.data_in(&format!("sets/{}", entry.sets), ".txt").into_iter().map(|(name, _)| name).collect()
}

/// The cases of a named set or of a file. `modifiers`, such as `--batch=32`, are added to every line.
pub fn load(entry: &Entry, device: &DeviceInfo, set: &str, modifiers: &[String]) -> Result<Vec<CaseSpec>> {
    let text = match entry.files.data(&format!("sets/{}/{set}.txt", entry.sets)) {
        Some(text) => text.to_owned(),
        None if Path::new(set).exists() => read_text(Path::new(set))?,
        None => {
            let (benchmark, names) = (&entry.name, names(entry).join(", "));
            return Err(Error::Input(format!("`{set}` is neither a file nor a set of {benchmark}, which has {names}")));
        }
    };
    let mut cases = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let found = words(line).and_then(|words| match words.is_empty() {
            true => Ok(Vec::new()),
            false if entry.cases(&words)?.is_empty() => Err(Error::Input("it names no case".into())),
            false => entry.cases_on(device, &[&words, modifiers].concat()),
        });
        cases.extend(found.map_err(|error| Error::Input(format!("{set}, line {}: {error}", index + 1)))?);
    }
    match cases.is_empty() {
        true => Err(Error::Input(format!("{set} has no cases"))),
        false => Ok(count_repeats(cases)),
    }
}

/// A case runs once however often it is listed, but each listing counts towards its job.
pub fn count_repeats(listed: Vec<CaseSpec>) -> Vec<CaseSpec> {
    let mut cases = Vec::<CaseSpec>::new();
    for case in listed {
        let earlier = case.part.as_ref().and_then(|_| cases.iter_mut().find(|other| other.arguments == case.arguments));
        match earlier.and_then(|earlier| earlier.part.as_mut()).zip(case.part.as_ref()) {
            Some((earlier, again)) => earlier.count = earlier.count.saturating_add(again.count),
            None => cases.push(case),
        }
    }
    cases
}

/// A line split as a shell would, without its `#` comment.
pub fn words(line: &str) -> Result<Vec<String>> {
    shlex::split(line.trim()).ok_or_else(|| Error::Input("a quote is not closed".into()))
}
