//! Runs under what a shell or a batch system imposes.

use crate::Sandbox;
use kernelmark_harness::record::Status;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

#[test]
fn a_case_beyond_ulimit_is_refused_with_that_as_the_cause() {
    let finished = Sandbox::new().shell("ulimit -d 3000000; $KERNELMARK run sgemm --size 12000x12000x1 --device cpu");
    assert!(finished.code == 2 && finished.stderr.contains("`ulimit` allows 2.9 GiB"), "{}", finished.stderr);
}

/// The worker is killed as the system would kill it, once it has begun on a variant that never ends.
#[test]
fn a_worker_that_the_system_kills_is_said_to_be_out_of_memory() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", crate::STORE, "for (volatile int stuck = 1; stuck;) {}");
    let arguments = "--size 1 --check --variant naive --kernel-dir kernels --launch-limit 900 --print-source";
    let mut command = sandbox.command(&format!("run sgemm {arguments} --device cpu --out out"));
    let mut parent = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(parent.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("// options")));
    assert_eq!(sandbox.shell(&format!("pkill -KILL -P {}", parent.id())).code, 0);
    assert_eq!(parent.wait().unwrap().code(), Some(1));
    let record = sandbox.stored("out").records.remove(0);
    assert!(record.reason.contains("ran out of memory"), "{record:?}");
}

#[test]
fn a_standard_error_that_nothing_reads_loses_no_results() {
    for (folder, redirection) in [("full", "2>/dev/full"), ("closed", "2>&-"), ("broken", "2> >(true)")] {
        let sandbox = Sandbox::new();
        let run = format!(
            "$KERNELMARK run leukocyte --synthetic 1 --frames 1 --check --variant auto --print-source --out {folder}"
        );
        assert_eq!(sandbox.shell(&format!("exec {redirection}; sleep 0.2; {run}")).code, 0, "{folder}");
        let stored = sandbox.stored(folder);
        assert!(!stored.unfinished && stored.records[0].status == Status::Ok && !stored.records[0].files.is_empty());
    }
}
