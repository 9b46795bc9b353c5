//! What a device can do at best, as measured, and the roof that this puts over each result.

mod arithmetic;
mod memory;
mod roof;

pub use roof::{Arithmetic, Limit, Roof};

use crate::device::{Device, Grid, Kernel, Plan, Program};
use crate::measure::{Runner, quantile};
use crate::{Defines, Error, Outputs, Result, note};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// A device's best rates in the harness's own kernels, each of which is checked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Peaks {
    /// The device's index.
    pub device_index: usize,
    /// Multiply-adds in single precision, counted as two operations.
    pub f32_gflops: f64,
    /// The same in double precision, if it has that.
    pub f64_gflops: Option<f64>,
    /// TF32 products on Hopper's tensor cores.
    pub tf32_gflops: Option<f64>,
    /// f16 products on those.
    pub f16_gflops: Option<f64>,
    /// A copy within its memory, counting the bytes read and those written.
    pub copy_gbps: f64,
    /// Bytes of data, largest first, and the GB/s of reading that much again and again. The first fits in no cache.
    pub read_gbps: Vec<(u64, f64)>,
    /// From ordinary host memory to the device.
    pub upload_gbps: f64,
    /// The other way.
    pub download_gbps: f64,
    /// An empty kernel, alone.
    pub launch_us: f64,
    /// An empty kernel in a batch.
    pub batched_launch_us: f64,
}

impl Peaks {
    pub(crate) fn measure(device: &Rc<Device>) -> Result<Self> {
        let probe = Probe::new(device)?;
        let mut peaks = Self { device_index: device.info.index, ..Self::default() };
        peaks.f32_gflops = probe.multiply_adds::<f32>("f32_chains", probe.floats)?;
        peaks.f64_gflops =
            device.info.f64.then(|| probe.multiply_adds::<f64>("f64_chains", probe.doubles)).transpose()?;
        (peaks.read_gbps, peaks.copy_gbps) = probe.bandwidths()?;
        [peaks.upload_gbps, peaks.download_gbps] = probe.transfers()?;
        [peaks.launch_us, peaks.batched_launch_us] = [probe.launch_us(1)?, probe.launch_us(64)?];
        // These rest on undocumented behaviour of the driver. If that changes, the other peaks still hold.
        let tensor = |f16| probe.tensor_products(f16).inspect_err(|why| note!("warning: no tensor peak: {why}")).ok();
        [peaks.tf32_gflops, peaks.f16_gflops] =
            [false, true].map(|f16| device.info.is_hopper().then(|| tensor(f16))?);
        Ok(peaks)
    }

    /// The rate of reading what fits in no cache.
    pub fn uncached_read_gbps(&self) -> f64 {
        self.read_gbps.first().map_or(0.0, |(_, gbps)| *gbps)
    }

    /// The most that its memory moves, reading or copying.
    pub fn memory_gbps(&self) -> f64 {
        self.copy_gbps.max(self.uncached_read_gbps())
    }

    /// Keeps the better of each figure of two measurements.
    pub(crate) fn raise(&mut self, again: &Self) {
        let higher = |one: Option<f64>, other: Option<f64>| one.into_iter().chain(other).reduce(f64::max);
        self.f32_gflops = self.f32_gflops.max(again.f32_gflops);
        self.f64_gflops = higher(self.f64_gflops, again.f64_gflops);
        self.tf32_gflops = higher(self.tf32_gflops, again.tf32_gflops);
        self.f16_gflops = higher(self.f16_gflops, again.f16_gflops);
        self.copy_gbps = self.copy_gbps.max(again.copy_gbps);
        self.read_gbps.iter_mut().zip(&again.read_gbps).for_each(|(own, other)| own.1 = own.1.max(other.1));
        self.upload_gbps = self.upload_gbps.max(again.upload_gbps);
        self.download_gbps = self.download_gbps.max(again.download_gbps);
        self.launch_us = self.launch_us.min(again.launch_us);
        self.batched_launch_us = self.batched_launch_us.min(again.batched_launch_us);
    }
}

/// `peaks.cl`, built for one device.
struct Probe<'a> {
    device: &'a Rc<Device>,
    program: Program,
    /// The work-items of a group.
    group: usize,
    /// The lanes of the kernels' vector types.
    floats: usize,
    doubles: usize,
    words: usize,
}

impl<'a> Probe<'a> {
    fn new(device: &'a Rc<Device>) -> Result<Self> {
        let info = &device.info;
        let floats = 1 << info.vector_width.clamp(1, 16).ilog2();
        let (doubles, largest_group) = (usize::max(floats / 2, 1), 1 << info.max_group.clamp(1, 256).ilog2());
        let (group, words) = if info.is_cpu() { (1, 16) } else { (largest_group, 4) };
        let vector = |name: &str, lanes: usize| if lanes == 1 { name.to_owned() } else { format!("{name}{lanes}") };
        let defines = Defines::new()
            .with("Floats", vector("float", floats))
            .with("Doubles", vector("double", doubles))
            .with("Words", vector("uint", words))
            .with("GROUP", group)
            .with("CHAINS", arithmetic::CHAINS)
            .with("STEPS", arithmetic::STEPS)
            .flag("HAS_F64", info.f64);
        let program = device.build("peaks.cl", include_str!("peaks.cl"), &defines.options())?;
        Ok(Self { device, program, group, floats, doubles, words })
    }

    fn plan(&self) -> Plan {
        Plan::new(self.device.clone())
    }

    fn launch_us(&self, batch: usize) -> Result<f64> {
        let mut plan = self.plan();
        plan.add_kernel(Kernel::new(self.device, &self.program, "nothing", Grid::groups([1], [1]), &[&0_u32])?);
        let samples_ms = (0..9).map(|_| plan.run(batch)).collect::<Result<Vec<_>>>()?;
        Ok(1e3 * quantile(&samples_ms, 0.5))
    }
}

/// The time of a plan's fastest launch, if the last of them `is_right`.
fn fastest_ms(name: &str, plan: &mut Plan, launches: usize, is_right: impl Fn(&Outputs) -> bool) -> Result<f64> {
    plan.poison()?;
    let fastest = (0..launches).try_fold(f64::INFINITY, |fastest, _| plan.run(1).map(|ms| fastest.min(ms)))?;
    let readback = plan.read_back()?;
    if readback.overrun.is_some() || !is_right(&readback.outputs) {
        return Err(wrong(name));
    }
    if fastest > 0.0 { Ok(fastest) } else { Err(Error::Driver("the device's timer gave a time of zero".into())) }
}

fn wrong(name: &str) -> Error {
    Error::Driver(format!("the device gave a wrong answer in {name}"))
}
