//! Reasons to doubt a time, each with its cause and cure.

use super::Timing;
use crate::record::Kind;
use crate::{DeviceInfo, Work};

/// Below this, the host's own overhead is too large a share for the two clocks to be compared.
const COMPARABLE_MS: f64 = 20.0;

/// What is suspicious about `timing`, given the host's median time for the same launches.
pub(crate) fn doubts(timing: &Timing, wall_ms: f64, work: Work, kind: Kind, device: &DeviceInfo) -> Vec<String> {
    let mut doubts = Vec::new();
    let ms = timing.median_ms;
    if ms.max(wall_ms) * timing.batch as f64 > COMPARABLE_MS
        && ms.max(wall_ms) > 1.0
        && !(0.5..1.1).contains(&(ms / wall_ms))
    {
        doubts.push(format!(
            "events give {ms:.3} ms and the host's clock {wall_ms:.3} ms: the machine is busy or the driver's \
             profiling is wrong; run again on an idle machine"
        ));
    }
    // Operations per cycle and compute unit, with room for boost clocks: no current device reaches these.
    let per_cycle = match (device.is_cpu(), kind) {
        (true, _) => 192.0,
        (false, Kind::OpenclPtx) => 4096.0,
        (false, _) => 1024.0,
    };
    let (gflops, ceiling) =
        (work.flops / ms / 1e6, per_cycle * device.compute_units as f64 * f64::from(device.clock_mhz) / 1e3);
    if ceiling > 0.0 && gflops > ceiling {
        doubts.push(format!(
            "{gflops:.0} GFLOP/s is above the {ceiling:.0} that this device could reach at most: the timer missed \
             part of the work; do not use this time"
        ));
    }
    doubts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::Timer;

    /// The doubts about 1024^3 on two cores at 3 GHz.
    fn about(median_ms: f64, wall_ms: f64) -> Vec<String> {
        let (samples_ms, stages) = Default::default();
        let timing =
            Timing { timer: Timer::OpenclEvents, median_ms, min_ms: 0.0, spread: None, batch: 1, samples_ms, stages };
        let device = DeviceInfo { compute_units: 2, clock_mhz: 3000, ..Default::default() };
        doubts(&timing, wall_ms, Work { flops: 2.147e9, bytes: 0.0 }, Kind::Opencl, &device)
    }

    #[test]
    fn timing_only_the_last_kernel_is_flagged_twice() {
        let doubts = about(1.355, 134.0);
        assert!(doubts[0].contains("host's clock") && doubts[1].contains("above the 1152"), "{doubts:?}");
    }

    #[test]
    fn an_honest_time_raises_nothing() {
        assert_eq!(about(133.0, 134.0), [""; 0]);
    }
}
