//! What is to be run: one benchmark on one device.

use crate::job::{Job, Row};
use bytesize::ByteSize;
use kernelmark_bench::entry::CaseSpec;
use kernelmark_bench::{Entry, Footprint};
use kernelmark_device::HostMemory;
use kernelmark_model::{DeviceInfo, Record, Settings};
use std::path::PathBuf;

/// One benchmark on one device.
pub struct Task<'a> {
    /// The benchmark.
    pub entry: &'a Entry,
    /// The device.
    pub device: DeviceInfo,
    /// Each case with its rows.
    pub cases: Vec<(CaseSpec, Vec<Row>)>,
    /// Where its arrays go below the folders of `--save-arrays` and `--export`, which several tasks may share.
    pub subfolder: PathBuf,
}

impl<'a> Task<'a> {
    /// One with no folder of its own.
    pub fn new(entry: &'a Entry, device: &DeviceInfo, cases: Vec<(CaseSpec, Vec<Row>)>) -> Self {
        Self { entry, device: device.clone(), cases, subfolder: PathBuf::new() }
    }

    /// A job for one of its cases, with no rows yet.
    pub(crate) fn job(&self, case: &CaseSpec, settings: &Settings) -> Job {
        let template = Record {
            benchmark: self.entry.name.clone(),
            device: self.device.name.clone(),
            device_index: self.device.index,
            case: case.name.clone(),
            arguments: case.arguments.clone(),
            part: case.part.clone(),
            iterations: settings.iterations,
            ..Record::default()
        };
        let mut settings = settings.clone();
        settings.folders_mut().for_each(|root| root.extend(&self.subfolder));
        Job { template, settings, ..Job::default() }
    }
}

/// Why a case cannot fit in the device's or the host's memory, if it cannot.
pub fn shortfall(footprint: &Footprint, device: &DeviceInfo) -> Option<String> {
    let (largest, total) = (footprint.buffers.iter().copied().fold(0.0, f64::max), footprint.buffers.iter().sum());
    let (on_host, host) = (footprint.host + if device.shares_host_memory { total } else { 0.0 }, HostMemory::limit());
    let limits = [
        (largest, device.max_buffer, format!("in one buffer, and the device allows {}", ByteSize(device.max_buffer))),
        (total, device.global_memory, format!("of device memory, and there are {}", ByteSize(device.global_memory))),
        (on_host, host.bytes, format!("of host memory, and {host}")),
    ];
    let (needed, _, what) = limits.into_iter().find(|(needed, limit, _)| *needed > *limit as f64)?;
    let at_least = if needed >= u64::MAX as f64 { "over " } else { "" };
    Some(format!("too large: needs {at_least}{} {what}", ByteSize(needed as u64)))
}
