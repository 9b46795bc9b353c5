//! `kernelmark reproduce`: a run whose cases are those of published claims.

use super::options::Output;
use super::session::{Program, Session};
use crate::measure::Settings;
use crate::report::{self, view::distinct};
use crate::tune::Tuner;
use crate::{Entry, Error, Result, note, published};

#[derive(clap::Args)]
pub(super) struct Reproduce {
    /// Only these sources; a name that is not one lists them
    #[arg(value_name = "SOURCE")]
    sources: Vec<String>,
    /// An index, part of a name, gpu, cpu or all [default: the strongest GPU, else a CPU]
    #[arg(long, value_name = "X")]
    device: Option<String>,
    /// Rodinia's testfile.avi, or its first frames
    #[arg(long, value_name = "FILE")]
    video: Option<String>,
    /// Few samples, and small cases, which are not comparable, in place of large ones
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    output: Output,
}

impl Reproduce {
    pub fn run(self, entries: &[Entry]) -> Result<u8> {
        let mut publications = published::load(&entries[0])?;
        let names = distinct(publications.iter().map(|publication| publication.name));
        if let Some(unknown) = self.sources.iter().find(|source| !names.contains(&source.as_str())) {
            return Err(Error::Input(format!("there is no source `{unknown}`; there are {}", names.join(", "))));
        }
        publications
            .retain(|publication| self.sources.is_empty() || self.sources.iter().any(|name| name == publication.name));
        let params = publications.iter().flat_map(|publication| publication.params.clone()).collect();
        let request = published::Request { entries, publications, quick: self.quick, video: self.video };
        request.check_video()?;
        Session::open(&self.output, |mut session| {
            let devices = session.select(self.device.as_deref())?;
            note!("The rule: {}", report::rule());
            let tasks = devices.iter().flat_map(|device| request.tasks(device)).collect();
            let (assets, settings) = (entries[0].assets, Settings { params, ..Settings::usual(self.quick) });
            let program = Program {
                label: "reproduce",
                in_suite: true,
                export: false,
                assets,
                settings,
                tuner: Tuner::Off,
                devices,
                tasks,
            };
            session.run(program, |run| {
                run.published = run.devices.iter().flat_map(|device| request.studies(device, &run.records)).collect();
            })
        })
    }
}
