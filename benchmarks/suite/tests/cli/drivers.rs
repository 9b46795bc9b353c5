//! Drivers and libraries that are not what they say, played by the mocks.

use crate::Sandbox;
use kernelmark_harness::record::{Cause, Doubt, Record, Status, Timer};
use std::process::Command;

/// Links a mock to the real OpenCL loader.
pub(crate) const LOADER: &str = "-Clink-args=-Wl,--no-as-needed -l:libOpenCL.so.1";

/// Builds a file of `tests/mocks` in the sandbox, and returns the library's path.
pub(crate) fn mock(sandbox: &Sandbox, name: &str, options: &[&str]) -> String {
    let (source, library) = (format!("{}/tests/mocks/{name}.rs", env!("CARGO_MANIFEST_DIR")), sandbox.path("mock.so"));
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", &source, "-o"]).arg(&library).args(options);
    assert!(rustc.status().unwrap().success());
    library.display().to_string()
}

fn lying() -> Sandbox {
    let sandbox = Sandbox::new();
    let loader = mock(&sandbox, "lying_loader", &[LOADER]);
    sandbox.with("OPENCL_DYLIB_PATH", loader)
}

fn is_timed_by_the_host(record: &Record) -> bool {
    let timing = record.timing.as_ref().unwrap();
    assert_eq!(timing.clock_fault.is_some(), record.warnings.iter().any(|warning| warning.doubt == Doubt::HostClock));
    timing.timer == Timer::HostClock
}

#[test]
fn a_false_event_clock_gives_way_to_the_hosts_for_rows_and_peaks() {
    let mut sandbox = lying();
    for lie in ["slow", "constant", "fast"] {
        sandbox = sandbox.with("LIE", lie);
        let (finished, records) = sandbox.run("sgemm --size 16 --trans TN --quick --variant packed");
        assert!(finished.code == 0 && is_timed_by_the_host(&records[0]), "{lie}: {}", finished.stderr);
        assert!(finished.stdout.contains("by the host's clock") && records[0].share_of_roof().unwrap() < 1.0);
        let (run, stages) = (sandbox.stored("out"), &records[0].timing.as_ref().unwrap().stages);
        // No core does a thousand operations in a nanosecond, and no launch takes under fifty of those.
        assert!(run.peaks[0].f32_gflops < 1e3 * run.devices[0].compute_units as f64);
        assert!(stages.len() > 1 && stages.iter().all(|stage| stage.ms > 5e-5));
    }
}

#[test]
#[ignore = "needs CLBlast"]
fn clblast_is_timed_by_the_host_where_markers_miss_it() {
    let (_, records) = lying().with("LIE", "markers").run("direct-conv --quick --variant clblast");
    assert!(is_timed_by_the_host(&records[0]), "{:?}", records[0]);
}

#[test]
fn an_impossible_rate_is_a_failure_with_no_time() {
    let (finished, records) = lying().with("LIE", "later").run("spmv-csr stencil27:10 --quick --variant baseline");
    assert_eq!(records[0].cause, Some(Cause::ImpossibleRate), "{:?}", records[0]);
    assert_eq!((finished.code, records[0].status, records[0].median_ms()), (1, Status::Error, None));
}

#[test]
fn only_a_first_launch_has_time_to_compile() {
    let status = |lie: &str| {
        let (_, records) = lying().with("LIE", lie).run("spmv-csr dense:2 --check --variant baseline --launch-limit 3");
        records[0].status
    };
    assert_eq!(["stall0", "stall1"].map(status), [Status::Ok, Status::Timeout]);
}

/// The output of the launch before is right, and a batch of 64 always ends on the same one of the four.
#[test]
fn a_launch_in_four_that_does_nothing_is_caught_whichever_it_is() {
    let mut sandbox = lying();
    for (lie, status) in
        [("none", Status::Ok)].into_iter().chain(["drop0", "drop1", "drop2", "drop3"].map(|lie| (lie, Status::Wrong)))
    {
        sandbox = sandbox.with("LIE", lie);
        assert_eq!(sandbox.run("spmv-csr stencil5:9 --check --variant baseline").1[0].status, status, "{lie}");
    }
}

#[test]
fn buffers_can_follow_shared_virtual_memory_in_the_same_kernel() {
    let chain = "--chain c=2,h=5,w=4,k=3,r=3,s=3,pad=1/k=2,r=2,s=2";
    let (_, records) = lying().with("LIE", "svm").run(&format!("direct-conv {chain} --check --variant svm,resident"));
    assert_eq!(Vec::from_iter(records.iter().map(|record| record.status)), [Status::Ok; 2], "{records:?}");
}

#[test]
fn a_serial_blas_does_not_claim_more_threads() {
    let sandbox = Sandbox::new();
    let library = mock(&sandbox, "serial_blas", &[]);
    let (_, records) = sandbox.with("KERNELMARK_OPENBLAS", library).run("sgemm --size 1 --check --variant openblas");
    assert_eq!((records[0].status, records[0].detail.as_str()), (Status::Ok, "OpenBLAS 0.0.0, 1 thread"));
}
