//! `kernelmark score`: a run of the cases in `score.toml`, which gives each device one number.

use crate::invocation::{Invocation, Measurement};
use crate::options::Output;
use crate::{COULD_NOT_RUN, DeviceInfo, Entry, Result, files_of, note, sets};
use kernelmark_bench::entry;
use kernelmark_engine::Row;
use kernelmark_engine::parent::{Task, Tuner};
use kernelmark_model::{AUTO, Run, Score, Settings};
use serde::Deserialize;

#[derive(clap::Args)]
pub(crate) struct Scoring {
    /// An index, part of a name, gpu, cpu or all [default: the strongest GPU, else a CPU]
    #[arg(long, value_name = "X")]
    device: Option<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Definition {
    version: u32,
    /// Each a benchmark and its arguments.
    cases: Vec<[String; 2]>,
}

impl Definition {
    fn tasks<'a>(&self, entries: &'a [Entry], device: &DeviceInfo) -> Result<Vec<Task<'a>>> {
        let task = |[benchmark, line]: &[String; 2]| {
            let entry = entry::named(entries, benchmark)?;
            let cases = entry.cases(&sets::words(line)?)?.into_iter().map(|case| (case, vec![Row::named(AUTO)]));
            Ok(Task::new(entry, device, cases.collect()))
        };
        self.cases.iter().map(task).collect()
    }

    fn score(&self, run: &Run, device: &DeviceInfo) -> Option<Score> {
        let autos =
            || run.records.iter().filter(|record| record.device_index == device.index && record.variant == AUTO);
        let record = |[benchmark, _]: &[String; 2]| autos().find(|record| record.benchmark == *benchmark);
        Score::of(self.version, self.cases.iter().map(record))
    }
}

impl Scoring {
    pub fn run(self, entries: &[Entry]) -> Result<u8> {
        let files = files_of(entries);
        let definition: Definition = files.toml("score.toml")?;
        Invocation::open(&self.output, |invocation| {
            let devices = invocation.select(self.device.as_deref())?;
            let tasks = devices.iter().map(|device| definition.tasks(entries, device)).collect::<Result<Vec<_>>>()?;
            let measurement = Measurement {
                subject: "score",
                in_suite: true,
                export: false,
                files,
                settings: Settings::usual(false),
                tuner: Tuner::Off,
                devices,
                tasks: tasks.into_iter().flatten().collect(),
            };
            let mut unscored = Vec::new();
            let status = invocation.run(measurement, |run| {
                for device in &run.devices {
                    match definition.score(run, device) {
                        Some(score) => run.scores.push(score),
                        None => unscored.push(device.name.clone()),
                    }
                }
            })?;
            unscored.iter().for_each(|name| note!("error: {name} has no score, because a case failed or was skipped"));
            Ok(if status == 0 && !unscored.is_empty() { COULD_NOT_RUN } else { status })
        })
    }
}
