//! Made-up results for the tests of every crate.

use crate::{
    Counter, DeviceInfo, DeviceKind, FORMAT, Peaks, Power, Record, Run, Status, Sustained, Timer, Timing, Work,
};

/// A portable variant that took these times.
pub fn sampled(case: &str, variant: &str, samples_ms: Vec<f64>) -> Record {
    Record {
        benchmark: "bench".into(),
        case: case.into(),
        arguments: vec![case.into()],
        variant: variant.into(),
        work: Work { flops: 1e9, bytes: 1e6 },
        status: Status::Ok,
        timing: Some(Timing::of(Timer::OpenclEvents, 1, samples_ms, Vec::new())),
        ..Record::default()
    }
}

pub fn timed(case: &str, variant: &str, ms: f64) -> Record {
    sampled(case, variant, vec![ms; 20])
}

/// A thousand launches without a gap.
pub fn sustained(ms: f64, watts: f64) -> Sustained {
    let power = Some(Power { watts, counter: Counter::Nvml });
    Sustained { ms, launches: 1000, seconds: ms, clock: None, power, unmetered: String::new() }
}

/// A run of these records on one GPU.
pub fn run_of(records: Vec<Record>) -> Run {
    let device = DeviceInfo { name: "card".into(), kind: DeviceKind::Gpu, ..Default::default() };
    Run { format: FORMAT, devices: vec![device], records, ..Run::default() }
}

pub fn peaks() -> Peaks {
    Peaks {
        f32_gflops: 60e3,
        f64_gflops: Some(30e3),
        tf32_gflops: Some(450e3),
        copy_gbps: 3800.0,
        read_gbps: vec![(1 << 30, 4000.0), (1 << 26, 4100.0), (1 << 25, 8000.0), (1 << 20, 9000.0)],
        ..Peaks::default()
    }
}
