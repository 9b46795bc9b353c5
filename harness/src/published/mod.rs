//! Published claims, from `published/*.toml`, and the cases that test them.

mod rule;

pub(crate) use rule::{ABSOLUTE, RELATIVE};

use crate::cli::sets;
use crate::device::DeviceKind;
use crate::entry::{self, CaseSpec};
use crate::params::Values;
use crate::record::{Record, Study};
use crate::schedule::Task;
use crate::{DeviceInfo, Entry, Error, Result};
use serde::Deserialize;

/// What a case names in place of the user's video.
const VIDEO: &str = "VIDEO";

/// One source's figures for one piece of hardware. `published/README.md` describes the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Publication {
    /// The stem of its file.
    #[serde(skip)]
    pub name: &'static str,
    title: String,
    source: String,
    hardware: String,
    class: Option<DeviceKind>,
    #[serde(default)]
    same: Vec<String>,
    unit: Unit,
    #[serde(default)]
    over: Vec<String>,
    #[serde(default)]
    note: String,
    doubt: Option<String>,
    #[serde(default)]
    needs_nvidia: bool,
    advice: Option<String>,
    #[serde(default)]
    pub params: Values,
    problems: Vec<Problem>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, serde::Serialize)]
enum Unit {
    #[serde(rename = "GFLOP/s")]
    Gflops,
    #[serde(rename = "GB/s")]
    Gbps,
    #[serde(rename = "ms")]
    Ms,
    /// Speeds that mean something only beside each other.
    #[serde(rename = "speedup")]
    Speedup,
    #[serde(rename = "cells")]
    Cells,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Problem {
    case: String,
    small: Option<String>,
    /// The source's name for a kernel, the `BENCHMARK/VARIANT` that stands for it or nothing, and its figure.
    figures: Vec<(String, String, f64)>,
}

/// What the user asked of `kernelmark reproduce`.
pub(crate) struct Request<'a> {
    pub entries: &'a [Entry],
    pub publications: Vec<Publication>,
    pub quick: bool,
    pub video: Option<String>,
}

/// Every publication that is embedded, by the name of its file.
pub(crate) fn load(entry: &Entry) -> Result<Vec<Publication>> {
    #[derive(Deserialize)]
    struct File {
        study: Vec<Publication>,
    }
    let mut all = Vec::new();
    for (name, text) in entry.assets.data_in("published").filter(|(name, _)| *name != "README") {
        let file: File =
            toml::from_str(text).map_err(|error| Error::Input(format!("published/{name}.toml: {error}")))?;
        all.extend(file.study.into_iter().map(|publication| Publication { name, ..publication }));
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
        let mut words = sets::words(small.unwrap_or(&problem.case)).map_err(|error| error.to_string())?;
        let advised = |why: String| publication.advice.clone().unwrap_or(why);
        for word in words.iter_mut().filter(|word| *word == VIDEO) {
            *word = self.video.clone().ok_or_else(|| advised("it needs --video".into()))?;
        }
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

    /// Refuses a video that cannot be read, which would otherwise pass for one that was not given.
    pub fn check_video(&self) -> Result<()> {
        let Some(video) = &self.video else { return Ok(()) };
        for problem in self
            .publications
            .iter()
            .flat_map(|publication| &publication.problems)
            .filter(|problem| problem.case.contains(VIDEO))
        {
            let words: Vec<_> = sets::words(&problem.case)?
                .into_iter()
                .map(|word| if word == VIDEO { video.clone() } else { word })
                .collect();
            for (benchmark, _) in problem.figures.iter().filter_map(|(_, ours, _)| ours.split_once('/')) {
                entry::named(self.entries, benchmark)?.cases(&words)?;
            }
        }
        Ok(())
    }

    /// A task for each benchmark that has something to measure. A case that several claims share runs once.
    pub fn tasks(&self, device: &DeviceInfo) -> Vec<Task<'a>> {
        let places = self.places(device);
        let task = |entry: &'a Entry| {
            let own = || places.iter().filter(|place| place.entry.name == entry.name);
            let mut cases = Vec::<CaseSpec>::new();
            for Place { case, .. } in own() {
                let is_wanted =
                    |name: &str| own().any(|other| other.case.arguments == case.arguments && other.variant == name);
                if cases.iter().all(|other| other.arguments != case.arguments) {
                    cases.push(case.clone().with_only(entry, is_wanted));
                }
            }
            (!cases.is_empty()).then(|| Task::new(entry, device, cases))
        };
        self.entries.iter().filter_map(task).collect()
    }

    /// Every publication, judged by the records of one device.
    pub fn studies(&self, device: &DeviceInfo, records: &[Record]) -> Vec<Study> {
        let study = |publication: &Publication| {
            let claims = publication.problems.iter().flat_map(|problem| {
                let measured = |ours: &str| {
                    let Place { entry, case, variant, is_smaller } = self.place(publication, problem, ours, device)?;
                    let wanted = (device.index, entry.name, &case.arguments, &variant);
                    let record = records
                        .iter()
                        .find(|r| (r.device_index, r.benchmark.as_str(), &r.arguments, &r.variant) == wanted);
                    Ok(rule::Measured { record: record.ok_or("it was not run")?, is_smaller })
                };
                rule::claims(publication, problem, device, &measured)
            });
            let Publication { title, source, hardware, note, .. } = publication;
            let [title, source, hardware, note, device] =
                [title, source, hardware, note, &device.name].map(String::clone);
            Study { title, source, hardware, note, device, claims: claims.collect() }
        };
        self.publications.iter().map(study).collect()
    }
}
