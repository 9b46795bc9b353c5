//! What `--device` means.

use super::{DeviceInfo, DeviceKind};
use crate::{Error, Result};

/// The devices that `wanted` names: an index, part of a name, `gpu`, `cpu` or `all`. Where several match, and by
/// default, it is the strongest: platform 0 is often a CPU.
pub(crate) fn select(devices: &[DeviceInfo], wanted: Option<&str>) -> Result<Vec<DeviceInfo>> {
    let wanted = wanted.unwrap_or_default().trim().to_lowercase();
    if wanted == "all" {
        return Ok(devices.to_vec());
    }
    // Indices have one or two digits, so that a number such as 4090 is part of a name.
    let index = wanted.parse::<usize>().ok().filter(|_| wanted.len() <= 2);
    let matches = |device: &&DeviceInfo| match (wanted.as_str(), index) {
        (_, Some(index)) => device.index == index,
        ("gpu", _) => device.kind == DeviceKind::Gpu,
        ("cpu", _) => device.kind == DeviceKind::Cpu,
        (part, _) => [&device.name, &device.platform].iter().any(|name| name.to_lowercase().contains(part)),
    };
    // Vendors count compute units differently, so having memory of its own ranks a GPU before its size does.
    let strength = |d: &&DeviceInfo| (d.kind, !d.shares_host_memory, d.compute_units * d.clock_mhz.max(1) as usize);
    let strongest = devices.iter().rev().filter(matches).max_by_key(strength);
    strongest.map(|device| vec![device.clone()]).ok_or_else(|| {
        let names: String = devices.iter().map(|device| format!("\n    {}: {}", device.index, device.name)).collect();
        Error::Input(format!("no device matches `{wanted}`; this machine has{names}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(wanted: Option<&str>) -> Result<Vec<usize>> {
        let devices = [
            ("EPYC 7763", DeviceKind::Cpu, 128, true),
            ("Iris Xe", DeviceKind::Gpu, 96, true),
            ("RTX 4060", DeviceKind::Gpu, 24, false),
            ("RTX 4060", DeviceKind::Gpu, 24, false),
        ];
        let describe = |(index, (name, kind, compute_units, shares_host_memory)): (usize, (&str, _, _, _))| {
            DeviceInfo { index, name: name.into(), kind, compute_units, shares_host_memory, ..Default::default() }
        };
        let devices: Vec<_> = devices.into_iter().enumerate().map(describe).collect();
        Ok(select(&devices, wanted)?.iter().map(|device| device.index).collect())
    }

    #[test]
    fn every_spelling_finds_its_device() {
        assert_eq!(chosen(None).unwrap(), [2]);
        for (wanted, index) in [("gpu", 2), ("CPU", 0), ("3", 3), ("iris", 1), ("4060", 2)] {
            assert_eq!(chosen(Some(wanted)).unwrap(), [index], "{wanted}");
        }
        assert_eq!(chosen(Some("all")).unwrap(), [0, 1, 2, 3]);
    }

    #[test]
    fn no_match_lists_the_devices() {
        assert!(chosen(Some("7")).unwrap_err().to_string().contains("1: Iris Xe"));
    }
}
