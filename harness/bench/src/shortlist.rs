//! The candidates of `auto`, from `shortlists/BENCHMARK.toml`.

use crate::{DeviceInfo, Entry, Result};
use kernelmark_model::{AUTO, Kind, Values};
use serde::Deserialize;

/// A variant, or one with parameters other than its defaults.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Candidate {
    /// The variant's name.
    pub variant: String,
    /// Its parameters, as `--param` names them.
    #[serde(default)]
    pub params: Values,
    /// It is tried only on cases of at most this much work, where it is slow on larger ones.
    pub up_to_gflop: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Shortlists {
    cpu: Option<Vec<Candidate>>,
    /// For every other kind of device.
    gpu: Option<Vec<Candidate>>,
}

/// The candidates on a device, the likeliest first. Without a list, they are all of the benchmark's own variants.
pub fn load(entry: &Entry, device: &DeviceInfo) -> Result<Vec<Candidate>> {
    let Shortlists { cpu, gpu } = entry.files.toml(&format!("shortlists/{}.toml", entry.name))?;
    let own = entry
        .variants
        .iter()
        .filter(|variant| variant.kind != Kind::Peer && variant.name != AUTO && variant.guest.is_none());
    let all = || own.map(|variant| Candidate { variant: variant.name.clone(), ..Candidate::default() }).collect();
    let candidates = if device.is_cpu() { cpu } else { gpu }.unwrap_or_else(all);
    candidates.iter().try_for_each(|candidate| entry.kind(&candidate.variant).map(drop))?;
    Ok(candidates)
}
