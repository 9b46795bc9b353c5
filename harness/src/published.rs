//! The cases that test published claims.

use crate::{DeviceInfo, Entry, Files, Result, sets};
use kernelmark_bench::entry::{self, CaseSpec};
use kernelmark_engine::Row;
use kernelmark_engine::parent::Task;
use kernelmark_model::{DeviceKind, Record, Study};
use kernelmark_report::claims::{Measured, Problem, Publication};
use std::collections::HashMap;

/// What the user asked of `kernelmark reproduce`.
pub(crate) struct Request<'a> {
    pub entries: &'a [Entry],
    pub publications: Vec<Publication>,
    pub quick: bool,
    /// The files that were given, by their flags.
    pub inputs: HashMap<String, String>,
}

/// Every publication, with the stem of its file.
pub(crate) fn load(files: &Files) -> Result<Vec<(&str, Publication)>> {
    let mut all = Vec::new();
    for (name, path) in files.data_in("published", ".toml") {
        let tables: HashMap<String, Vec<Publication>> = files.toml(path)?;
        all.extend(tables.into_values().flatten().map(|publication| (name, publication)));
    }
    Ok(all)
}

/// A figure's place in a run.
struct Place<'a> {
    entry: &'a Entry,
    case: CaseSpec,
    variant: String,
    /// Whether the case is a smaller one than was published.
    is_smaller: bool,
}

impl<'a> Request<'a> {
    /// Where `ours` is measured, or why it is not.
    fn place(
        &self,
        publication: &Publication,
        problem: &Problem,
        ours: &str,
        device: &DeviceInfo,
    ) -> Result<Place<'a>, String> {
        let (benchmark, variant) = ours.split_once('/').ok_or("no variant here is that kernel")?;
        if publication.needs_nvidia && device.nvidia_capability.is_none() {
            return Err("it needs NVIDIA's library, and so an NVIDIA GPU".into());
        }
        // What a GPU does in a second can take a CPU minutes.
        let is_too_slow = device.is_cpu() && publication.class == Some(DeviceKind::Gpu);
        let small = problem.small.as_ref().filter(|_| self.quick || is_too_slow);
        if self.quick && publication.needs_nvidia {
            return Err("--quick leaves it out".into());
        }
        let advised = |why: String| publication.advice.clone().unwrap_or(why);
        let words = self.words(publication, small.unwrap_or(&problem.case)).map_err(|error| error.to_string())?;
        let words = words.ok_or_else(|| advised("its input was not given".into()))?;
        let entry = entry::named(self.entries, benchmark).map_err(|error| error.to_string())?;
        let case = entry.cases(&words).map_err(|error| advised(error.to_string()))?.pop().ok_or("it names no case")?;
        Ok(Place { entry, case, variant: variant.into(), is_smaller: small.is_some() })
    }

    fn places(&self, device: &DeviceInfo) -> Vec<Place<'a>> {
        let problems = self
            .publications
            .iter()
            .flat_map(|publication| publication.problems.iter().map(move |problem| (publication, problem)));
        let figures = problems.flat_map(|(publication, problem)| {
            problem.figures.iter().map(move |(_, ours, _)| (publication, problem, ours))
        });
        figures.filter_map(|(publication, problem, ours)| self.place(publication, problem, ours, device).ok()).collect()
    }

    /// A case's arguments, with the file that was given for it; none if it needs one and has none.
    fn words(&self, publication: &Publication, case: &str) -> Result<Option<Vec<String>>> {
        let word = |word: String| match &publication.input {
            Some(input) if input.flag.to_uppercase() == word => self.inputs.get(&input.flag).cloned(),
            _ => Some(word),
        };
        Ok(sets::words(case)?.into_iter().map(word).collect())
    }

    /// Refuses a file that cannot be read, which would otherwise pass for one that was not given.
    pub fn check_inputs(&self) -> Result<()> {
        for publication in self.publications.iter().filter(|publication| publication.input.is_some()) {
            for problem in &publication.problems {
                let Some(words) = self.words(publication, &problem.case)? else { continue };
                for (benchmark, _) in problem.figures.iter().filter_map(|(_, ours, _)| ours.split_once('/')) {
                    entry::named(self.entries, benchmark)?.cases(&words)?;
                }
            }
        }
        Ok(())
    }

    /// A task for each benchmark that has something to measure. A case that several claims share runs once.
    pub fn tasks(&self, device: &DeviceInfo) -> Vec<Task<'a>> {
        let places = self.places(device);
        let task = |entry: &'a Entry| {
            let own = || places.iter().filter(|place| place.entry.name == entry.name);
            let mut cases = Vec::<(CaseSpec, _)>::new();
            for Place { case, .. } in own() {
                let is_wanted =
                    |name: &&str| own().any(|other| other.case.arguments == case.arguments && other.variant == *name);
                if cases.iter().all(|(other, _)| other.arguments != case.arguments) {
                    cases.push((
                        case.clone(),
                        entry.variant_names().into_iter().filter(is_wanted).map(Row::named).collect(),
                    ));
                }
            }
            (!cases.is_empty()).then(|| Task::new(entry, device, cases))
        };
        self.entries.iter().filter_map(task).collect()
    }

    /// Every publication, judged by the records of one device.
    pub fn studies(&self, device: &DeviceInfo, records: &[Record]) -> Vec<Study> {
        let study = |publication: &Publication| {
            publication.study(device, |problem, ours| {
                let Place { entry, case, variant, is_smaller } = self.place(publication, problem, ours, device)?;
                let wanted = (device.index, &entry.name, &case.arguments, &variant);
                let record =
                    records.iter().find(|r| (r.device_index, &r.benchmark, &r.arguments, &r.variant) == wanted);
                Ok(Measured { record: record.ok_or("it was not run")?, is_smaller })
            })
        };
        self.publications.iter().map(study).collect()
    }
}
