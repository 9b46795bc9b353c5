//! Measuring what a device can do at best.

mod arithmetic;
mod memory;

use kernelmark_device::{Argument, Defines, Device, Grid, Kernel, Outputs, Plan, Program, Runner};
use kernelmark_model::stats::quantile;
use kernelmark_model::{Error, Peaks, Result, note};
use std::rc::Rc;

pub(crate) fn measure(device: &Rc<Device>) -> Result<Peaks> {
    let probe = Probe::new(device)?;
    let mut peaks = Peaks { device_index: device.info.index, ..Peaks::default() };
    peaks.f32_gflops = probe.multiply_adds::<f32>("f32_chains", probe.floats)?;
    peaks.f64_gflops = device.info.f64.then(|| probe.multiply_adds::<f64>("f64_chains", probe.doubles)).transpose()?;
    (peaks.read_gbps, peaks.copy_gbps) = probe.bandwidths()?;
    [peaks.upload_gbps, peaks.download_gbps] = probe.transfers()?;
    [peaks.launch_us, peaks.batched_launch_us] = [probe.launch_us(1)?, probe.launch_us(64)?];
    // These rest on undocumented behaviour of the driver. If that changes, the other peaks still hold.
    let tensor = |f16| probe.tensor_products(f16).inspect_err(|why| note!("warning: no tensor peak: {why}")).ok();
    [peaks.tf32_gflops, peaks.f16_gflops] = [false, true].map(|f16| device.info.is_hopper().then(|| tensor(f16))?);
    Ok(peaks)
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
        let program = device.own_program("peaks.cl", include_str!("peaks.cl"), &defines);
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

/// A kernel, its grid and its arguments.
type Launch<'a> = (&'a str, Grid, &'a [&'a dyn Argument]);

/// The least time of that many launches on the plan's buffers, if the last of them `is_right`.
fn fastest_ms(
    probe: &Probe,
    mut plan: Plan,
    (name, grid, arguments): Launch,
    launches: usize,
    is_right: impl Fn(&Outputs) -> bool,
) -> Result<f64> {
    probe.program.build(probe.device, 0.0)?;
    plan.add_kernel(Kernel::new(probe.device, &probe.program, name, grid, arguments)?);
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
