//! What searches have found, on disk: one file for each device, benchmark, case and variant.

use super::CaseRun;
use kernelmark_bench::cache_folder;
use kernelmark_model::files::write_atomically;
use kernelmark_model::text::fingerprint;
use kernelmark_model::{Error, Result, Settings};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The tuner's parameters or the choice of `auto`, and what that was found with.
#[derive(Serialize, Deserialize)]
pub(super) struct Finding<T> {
    pub driver: String,
    /// The fingerprint of each kernel source.
    pub sources: BTreeMap<String, String>,
    #[serde(alias = "params")]
    pub value: T,
}

/// What stands for all sources of a user's kernel, whose paths may be spelled in any way.
const GUEST: &str = "its kernel";

/// The place of one finding.
pub(super) struct Slot {
    pub path: PathBuf,
    /// The fingerprint of its code, if it is a user's kernel.
    guest: Option<String>,
}

impl Slot {
    pub fn store<T: Serialize>(&self, mut finding: Finding<T>) -> Result<()> {
        if let Some(code) = &self.guest {
            finding.sources = [(GUEST.into(), code.clone())].into();
        }
        self.path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(Error::at(&self.path))?;
        write_atomically(&self.path, |file| Ok(serde_json::to_writer_pretty(file, &finding)?))
    }
}

impl CaseRun<'_> {
    /// None if there is no cache folder.
    pub(super) fn slot(&self, folder: &str, variant: &str, conditions: &str) -> Option<Slot> {
        // A search with fixed parameters, other kernels or other options says nothing about runs without them.
        let (Settings { params, kernel_dir, build_options, .. }, device) = (&self.job.settings, &self.task.device);
        let (arguments, kernels) = (&self.case.arguments, kernel_dir.as_ref().map(|dir| dir.canonicalize().ok()));
        let device = format!("{} {} {}", device.platform, device.name, device.compute_units);
        let guest = self.task.entry.guest(variant);
        let manifest = guest.map_or("", |guest| &guest.fingerprint);
        let iterations = self.job.settings.iterations.map(|count| format!(" for {count}")).unwrap_or_default();
        let key =
            format!("{device} {arguments:?} {params:?} {kernels:?}{build_options}{conditions}{manifest}{iterations}");
        let key = fingerprint(&key);
        let path = cache_folder()?.join(folder).join(format!("{}-{variant}-{key}.json", self.task.entry.name));
        Some(Slot { path, guest: guest.map(|guest| guest.code.clone()) })
    }

    /// What a slot holds, or why that cannot be used.
    pub(super) fn recall<T: DeserializeOwned>(&self, slot: &Slot) -> Result<Option<T>, String> {
        let finding: Finding<T> = match std::fs::read(&slot.path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| format!("it is damaged ({error})"))?,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(format!("it cannot be read ({error})")),
        };
        let source = |file| self.task.entry.files.source(self.job.settings.edits.as_ref(), file).ok();
        let now = |file| slot.guest.clone().or_else(|| Some(fingerprint(&source(file)?)));
        if finding.driver != self.task.device.driver {
            Err(format!("it was found with driver {}", finding.driver))
        } else if let Some((file, _)) = finding.sources.iter().find(|(file, then)| now(file).as_ref() != Some(then)) {
            Err(format!("{file} has changed since it was found"))
        } else {
            Ok(Some(finding.value))
        }
    }
}
