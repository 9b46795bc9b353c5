//! `kernelmark reproduce`: a run whose cases are those of published claims.

use crate::invocation::{Invocation, Measurement};
use crate::options::Output;
use crate::{Entry, Error, Result, files_of, note, published};
use clap::{Arg, ArgMatches};
use kernelmark_engine::parent::Tuner;
use kernelmark_model::Settings;
use kernelmark_model::text::distinct;
use kernelmark_report::claims;

#[derive(clap::Args)]
pub(crate) struct Reproduce {
    /// Only these sources; a name that is not one lists them
    #[arg(value_name = "SOURCE")]
    sources: Vec<String>,
    /// An index, part of a name, gpu, cpu or all [default: the strongest GPU, else a CPU]
    #[arg(long, value_name = "X")]
    device: Option<String>,
    /// Few samples, and small cases, which are not comparable, in place of large ones
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    output: Output,
}

/// The flags for the files that publications need.
pub(crate) fn input_flags(entries: &[Entry]) -> Result<Vec<Arg>> {
    let files = files_of(entries);
    let mut inputs: Vec<_> =
        published::load(&files)?.into_iter().filter_map(|(_, publication)| publication.input).collect();
    inputs.sort_by(|a, b| a.flag.cmp(&b.flag));
    inputs.dedup_by(|a, b| a.flag == b.flag);
    Ok(inputs
        .into_iter()
        .map(|input| Arg::new(&input.flag).long(input.flag).value_name("FILE").help(input.help))
        .collect())
}

impl Reproduce {
    /// `matches` has the values of those flags.
    pub fn run(self, entries: &[Entry], matches: &ArgMatches) -> Result<u8> {
        let files = files_of(entries);
        let all = published::load(&files)?;
        let names = distinct(all.iter().map(|(name, _)| *name));
        if let Some(unknown) = self.sources.iter().find(|source| !names.contains(&source.as_str())) {
            return Err(Error::Input(format!("there is no source `{unknown}`; there are {}", names.join(", "))));
        }
        let is_wanted = |name: &str| self.sources.is_empty() || self.sources.iter().any(|source| source == name);
        let publications: Vec<_> = all.into_iter().filter(|(name, _)| is_wanted(name)).map(|(_, own)| own).collect();
        let params = publications.iter().flat_map(|publication| publication.params.clone()).collect();
        let flags = publications.iter().flat_map(|publication| &publication.input).map(|input| &input.flag);
        let inputs = flags.filter_map(|flag| Some((flag.clone(), matches.get_one::<String>(flag)?.clone()))).collect();
        let request = published::Request { entries, publications, quick: self.quick, inputs };
        request.check_inputs()?;
        Invocation::open(&self.output, |invocation| {
            let devices = invocation.select(self.device.as_deref())?;
            note!("The rule: {}", claims::rule());
            let tasks = devices.iter().flat_map(|device| request.tasks(device)).collect();
            let (settings, tuner) = (Settings { params, ..Settings::usual(self.quick) }, Tuner::Off);
            let measurement = Measurement {
                subject: "reproduce",
                in_suite: true,
                export: false,
                files,
                settings,
                tuner,
                devices,
                tasks,
            };
            invocation.run(measurement, |run| {
                run.published = run.devices.iter().flat_map(|device| request.studies(device, &run.records)).collect();
            })
        })
    }
}
