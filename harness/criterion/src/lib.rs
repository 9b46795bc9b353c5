//! Runs a kernelmark benchmark under criterion: the default cases and every variant, each sample checked, with
//! the device's event times in place of criterion's own clock.

use criterion::{Criterion, SamplingMode, Throughput};
use kernelmark_harness::record::{Record, Status};
use kernelmark_harness::{Benchmark, InProcess, Result, note};
use std::process::ExitCode;
use std::time::Duration;

/// The whole `benches/variants.rs` of benchmark `B`.
pub fn main<B: Benchmark>() -> ExitCode {
    match run::<B>() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            note!("error: {error}");
            ExitCode::from(2)
        }
    }
}

/// Returns whether every variant passed or was skipped.
fn run<B: Benchmark>() -> Result<bool> {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    let harness = InProcess::new::<B>()?;
    note!("{} on {}", B::NAME, harness.device().name);
    let mut passed = true;
    for case in harness.default_cases()? {
        let mut group = criterion.benchmark_group(format!("{}/{}", B::NAME, case.name));
        group.sampling_mode(SamplingMode::Flat);
        let measure = |record: &Record, time: &mut dyn FnMut(u64) -> Result<Duration>| {
            group.throughput(Throughput::Elements(record.amount() as u64));
            group.bench_function(&record.variant, |bencher| {
                // Criterion has no way to abandon one benchmark.
                bencher.iter_custom(|launches| time(launches).unwrap_or_else(|error| panic!("{error}")));
            });
        };
        for record in harness.sample_with(&case, measure)?.iter().filter(|record| record.status != Status::Ok) {
            note!("{} {}: {:?}: {}", case.name, record.variant, record.status, record.reason);
            passed &= !record.status.is_failure();
        }
        group.finish();
    }
    criterion.final_summary();
    Ok(passed)
}
