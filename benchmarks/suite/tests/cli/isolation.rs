//! A kernel that crashes, hangs or crawls costs one row, and a run that is stopped keeps what it has.

use crate::{STORE, Sandbox, delay};
use kernelmark_harness::record::Status;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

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
        statuses("for (volatile int stuck = m == 300; stuck;) {}", "--size 300x256x256 --launch-limit 3");
    assert_eq!((code, statuses), (1, vec![Status::Timeout, Status::Ok]));
}

/// Under any prediction, and however large the case.
#[test]
fn a_hang_on_a_large_case_is_no_mere_slowness() {
    let (code, statuses, _) =
        statuses("for (volatile int stuck = k == 3000000; stuck;) {}", "--size 1x1x3000000 --launch-limit 3");
    assert_eq!((code, statuses), (1, vec![Status::Timeout, Status::Ok]));
}

#[test]
fn a_variant_that_is_merely_slow_is_never_launched() {
    // It would take minutes, and crash at the end.
    let crawl = format!("for (uint term = 0; term < k; term++) {} if (k == 30000000) c[1L << 44] = 0;", delay("9000"));
    let (code, statuses, reason) = statuses(&crawl, "--size 1x1x30000000");
    assert_eq!((code, statuses), (0, vec![Status::Skipped, Status::Ok]));
    assert!(reason.starts_with("too slow: a launch would take about"), "{reason}");
}

#[test]
fn a_kernels_printing_stays_out_of_the_results() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", STORE, &format!("{STORE} printf(\"hello\");"));
    let (finished, _) = sandbox.run(&format!("{ARGUMENTS} --size 1 --check --format csv"));
    assert!(finished.code == 0 && finished.stderr.contains("hello") && !finished.stdout.contains("hello"));
}

/// A run that has finished one case and hangs in the next, as the leader of a process group.
fn stuck(sandbox: &Sandbox) -> Child {
    sandbox.plant("sgemm/naive.cl", STORE, &format!("{STORE} for (volatile int stuck = m == 9; stuck;) {{}}"));
    let mut command =
        sandbox.command(&format!("run {ARGUMENTS} --device cpu --size 8 --size 9 --out out --launch-limit 900"));
    let mut parent = command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn().unwrap();
    // A case is shown once it is saved.
    let mut lines = BufReader::new(parent.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("sgemm 8x8x8")));
    std::thread::sleep(std::time::Duration::from_millis(500));
    parent
}

#[test]
fn a_kill_or_ctrl_c_keeps_the_finished_cases_and_leaves_no_worker() {
    for signal in ["kill -KILL -- ", "kill -INT -- -"] {
        let sandbox = Sandbox::new();
        let mut parent = stuck(&sandbox);
        assert_eq!(sandbox.shell(&format!("{signal}{}", parent.id())).code, 0);
        // A job in the background inherits a deafness to Ctrl-C.
        std::thread::sleep(std::time::Duration::from_millis(500));
        parent.kill().unwrap();
        // The worker shares the parent's standard error, so this returns only when it has gone too.
        parent.wait_with_output().unwrap();
        let run = sandbox.stored("out");
        assert!(run.unfinished && run.records.len() == 2 && sandbox.read("out/results.csv").lines().count() == 3);
        let report = sandbox.kernelmark("report out");
        assert!(report.code == 1 && report.stdout.contains("unfinished"));
    }
}

#[test]
fn a_folder_that_is_being_written_cannot_be_taken() {
    let sandbox = Sandbox::new();
    let mut parent = stuck(&sandbox);
    let second = sandbox.kernelmark("run sgemm --size 8 --check --variant naive --out out --overwrite");
    parent.kill().and_then(|()| parent.wait()).unwrap();
    assert!(second.code == 2 && second.stderr.contains("another run is writing"), "{}", second.stderr);
    assert_eq!(sandbox.stored("out").records.len(), 2);
}

#[test]
fn runs_that_start_together_get_folders_of_their_own() {
    let sandbox = Sandbox::new();
    sandbox.shell("for size in 5 6 7; do $KERNELMARK run sgemm --size $size --check --variant naive & done; wait");
    let folders = sandbox.list("reports/runs");
    let mut cases: Vec<_> =
        folders.iter().map(|name| sandbox.stored(&format!("reports/runs/{name}")).records.remove(0).case).collect();
    cases.sort();
    assert_eq!(cases, ["5x5x5", "6x6x6", "7x7x7"]);
}

/// A limit on the size of files fails a write as a full disk does. The variant is one that builds no program.
#[test]
fn a_full_disk_leaves_whole_files() {
    let sandbox = Sandbox::new();
    sandbox.write("cases.txt", &(1..=100).map(|side| format!("dense:{side}\n")).collect::<String>());
    let script =
        "trap '' XFSZ; ulimit -f 40; $KERNELMARK run spmv-csr --set cases.txt --check --variant sprs --out full";
    let finished = sandbox.shell(script);
    assert!(finished.code == 2 && finished.stderr.contains("full/results.json: "), "{}", finished.stderr);
    let run = sandbox.stored("full");
    assert!(run.unfinished && run.records.len() > 1 && run.records.iter().all(|record| record.status == Status::Ok));
    // The case that could not be saved is still shown.
    assert_eq!(
        finished.stdout.lines().filter(|line| line.starts_with(" dense:") && line.ends_with(" 1 ok")).count(),
        run.records.len() + 1
    );
    assert_eq!(sandbox.list("full"), ["report.html", "results.csv", "results.json", "summary.md"]);
}
