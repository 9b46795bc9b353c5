//! What `--device` means.

use super::{DeviceInfo, DeviceKind};
use crate::{Error, Result};

/// The devices that `wanted` names: an index, part of a name, `gpu`, `cpu` or `all`. Where several match, and by
/// default, it is the strongest: platform 0 is often a CPU.
pub fn select(devices: &[DeviceInfo], wanted: Option<&str>) -> Result<Vec<DeviceInfo>> {
    let (all, matching) = matching(devices, wanted)?;
    Ok(if all { matching } else { strongest(&matching).into_iter().cloned().collect() })
}

/// The devices that the ranks on one host share out: those that match and are of the strongest one's sort.
pub fn for_ranks(devices: &[DeviceInfo], wanted: Option<&str>) -> Result<Vec<DeviceInfo>> {
    let (all, mut matching) = matching(devices, wanted)?;
    let sort = |device: &DeviceInfo| (device.kind, device.shares_host_memory, device.platform.clone());
    let best = strongest(&matching).map(sort);
    matching.retain(|device| all || Some(sort(device)) == best);
    Ok(matching)
}

/// Vendors count compute units differently, so having memory of its own ranks a GPU before its size does.
fn strongest(devices: &[DeviceInfo]) -> Option<&DeviceInfo> {
    devices.iter().rev().max_by_key(|d| (d.kind, !d.shares_host_memory, d.compute_units * d.clock_mhz.max(1) as usize))
}

/// Whether `all` was asked for, and the devices that match, of which there is at least one.
fn matching(devices: &[DeviceInfo], wanted: Option<&str>) -> Result<(bool, Vec<DeviceInfo>)> {
    let wanted = wanted.unwrap_or_default().trim().to_lowercase();
    // Indices have one or two digits, so that a number such as 4090 is part of a name.
    let index = wanted.parse::<usize>().ok().filter(|_| wanted.len() <= 2);
    let matches = |device: &&DeviceInfo| match (wanted.as_str(), index) {
        (_, Some(index)) => device.index == index,
        ("all", _) => true,
        ("gpu", _) => device.kind == DeviceKind::Gpu,
        ("cpu", _) => device.kind == DeviceKind::Cpu,
        (part, _) => [&device.name, &device.platform].iter().any(|name| name.to_lowercase().contains(part)),
    };
    let matching: Vec<_> = devices.iter().filter(matches).cloned().collect();
    if matching.is_empty() {
        let names: String = devices.iter().map(|device| format!("\n    {}: {}", device.index, device.name)).collect();
        return Err(Error::Input(format!("no device matches `{wanted}`; this machine has{names}")));
    }
    Ok((wanted == "all", matching))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(wanted: Option<&str>) -> Result<Vec<usize>> {
        Ok(select(&devices(), wanted)?.iter().map(|device| device.index).collect())
    }

    fn devices() -> Vec<DeviceInfo> {
        let devices = [
            ("EPYC 7763", DeviceKind::Cpu, 128, true),
            ("Iris Xe", DeviceKind::Gpu, 96, true),
            ("RTX 4060", DeviceKind::Gpu, 24, false),
            ("RTX 4060", DeviceKind::Gpu, 24, false),
        ];
        let describe = |(index, (name, kind, compute_units, shares_host_memory)): (usize, (&str, _, _, _))| {
            DeviceInfo { index, name: name.into(), kind, compute_units, shares_host_memory, ..Default::default() }
        };
        devices.into_iter().enumerate().map(describe).collect()
    }

    #[test]
    fn ranks_share_out_the_devices_of_the_strongest_sort() {
        for (wanted, indices) in [(None, &[2, 3][..]), (Some("cpu"), &[0]), (Some("all"), &[0, 1, 2, 3])] {
            assert!(for_ranks(&devices(), wanted).unwrap().iter().map(|device| &device.index).eq(indices));
        }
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
