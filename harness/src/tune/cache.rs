//! The tuner's winners on disk, one file for each device, benchmark, case and variant.

use crate::assets::{cache_folder, fingerprint};
use crate::params::Values;
use crate::report::write_atomically;
use crate::{DeviceInfo, Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Parameters, and what they were found with.
#[derive(Serialize, Deserialize)]
pub(super) struct Winner {
    pub driver: String,
    /// The fingerprint of each kernel source.
    pub sources: BTreeMap<String, String>,
    pub params: Values,
}

/// The place of one winner.
pub(super) struct Slot(pub PathBuf);

impl Slot {
    /// None if there is no cache folder.
    pub fn of(device: &DeviceInfo, benchmark: &str, conditions: &str, variant: &str) -> Option<Self> {
        let root = cache_folder()?;
        let key = fingerprint(&format!("{} {} {} {conditions}", device.platform, device.name, device.compute_units));
        Some(Self(root.join("tuned").join(format!("{benchmark}-{variant}-{key}.json"))))
    }

    pub fn load(&self) -> Result<Option<Winner>> {
        match std::fs::read(&self.0) {
            Ok(bytes) => {
                serde_json::from_slice(&bytes).map_err(|error| Error::Input(format!("it is damaged ({error})")))
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::Input(format!("it cannot be read ({error})"))),
        }
    }

    pub fn store(&self, winner: &Winner) -> Result<()> {
        self.0.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(Error::at(&self.0))?;
        write_atomically(&self.0, |file| Ok(serde_json::to_writer_pretty(file, winner)?))
    }
}
