//! A kernel that crashes, hangs or crawls costs one row.

use crate::{STORE, Sandbox, delay};
use kernelmark_harness::record::{Run, Status};
use std::process::Stdio;

const ARGUMENTS: &str = "sgemm --variant naive,coalesced --quick --kernel-dir kernels";

fn statuses(statement: &str, arguments: &str) -> (i32, Vec<Status>, String) {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", STORE, &format!("{STORE} {statement}"));
    let (finished, records) = sandbox.run(&format!("{ARGUMENTS} {arguments}"));
    (finished.code, records.iter().map(|record| record.status).collect(), records[0].reason.clone())
}

#[test]
fn a_crash() {
    let (code, statuses, reason) = statuses("if (m == 8) c[1L << 44] = 0;", "--size 8 --size 9");
    assert_eq!((code, statuses), (1, vec![Status::Error, Status::Ok, Status::Ok, Status::Ok]));
    assert!(reason.contains("crashed"), "{reason}");
}

#[test]
fn a_hang_on_one_shape() {
    let (code, statuses, _) =
        statuses("for (volatile int stuck = m == 300; stuck;) {}", "--size 300x256x256 --launch-limit 5");
    assert_eq!((code, statuses), (1, vec![Status::Timeout, Status::Ok]));
}

#[test]
fn a_variant_that_is_merely_slow() {
    // A fraction of a second on the default case, which the rate is taken from, and hours on these.
    let crawl = format!("for (uint term = 0; term < k; term++) {}", delay("k / 128"));
    let (code, statuses, reason) = statuses(&crawl, "--size 1x1x30000000 --size 1x1x30000001 --launch-limit 5");
    assert_eq!((code, statuses), (0, [Status::Skipped, Status::Ok].repeat(2)));
    assert!(reason.starts_with("too slow"));
}

#[test]
fn a_kernels_printing_stays_out_of_the_results() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", STORE, &format!("{STORE} printf(\"hello\");"));
    let (finished, _) = sandbox.run(&format!("{ARGUMENTS} --size 1 --check --format csv"));
    assert!(finished.code == 0 && finished.stderr.contains("hello") && !finished.stdout.contains("hello"));
}

#[test]
fn a_killed_run_keeps_its_finished_cases_and_leaves_no_worker() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", STORE, &format!("{STORE} for (volatile int stuck = m == 9; stuck;) {{}}"));
    let mut command =
        sandbox.command(&format!("run {ARGUMENTS} --device cpu --size 8 --size 9 --out out --launch-limit 900"));
    let mut parent = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let saved = || Run::read(&sandbox.path("out/results.json")).map_or(0, |run| run.records.len());
    while saved() == 0 && parent.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    std::thread::sleep(std::time::Duration::from_millis(500));
    parent.kill().unwrap();
    // The worker shares the parent's standard error, so this returns only when it has gone too.
    parent.wait_with_output().unwrap();
    assert_eq!(saved(), 2);
}
