//! The regression gate, on a stored run and changed copies of it.

use crate::Sandbox;
use kernelmark_harness::record::{Record, Run, Status};

pub fn slow_down(record: &mut Record, factor: f64) {
    if let Some(timing) = &mut record.timing {
        timing.samples_ms.iter_mut().chain([&mut timing.median_ms, &mut timing.min_ms]).for_each(|ms| *ms *= factor);
    }
}

fn auto_of<'a>(run: &'a mut Run, benchmark: &str) -> &'a mut Record {
    run.records.iter_mut().find(|record| record.benchmark == benchmark && record.variant == "auto").unwrap()
}

#[test]
fn a_run_passes_against_itself() {
    let finished = Sandbox::without_opencl().kernelmark("compare suite suite/results.json");
    assert!(finished.code == 0 && finished.stdout.contains("The two environments are the same"), "{}", finished.stdout);
}

#[test]
fn a_slowdown_fails_unless_it_is_within_the_threshold() {
    let sandbox = Sandbox::without_opencl();
    sandbox.store_changed("suite", "slow", |run| {
        slow_down(auto_of(run, "sgemm"), 2.0);
        run.devices[0].driver = "newer".into();
    });
    let finished = sandbox.kernelmark("compare suite slow");
    let row = finished.stdout.lines().find(|line| line.contains(" slower")).unwrap();
    assert!(
        finished.code == 1 && [" sgemm ", " auto ", " 2.00 ", " to "].iter().all(|part| row.contains(part)),
        "{row}"
    );
    assert!(
        finished.stdout.contains("driver newer") && finished.stdout.contains("FAILED at a threshold of 5%: 1 slower")
    );
    let code = |arguments: &str| sandbox.kernelmark(&format!("compare {arguments}")).code;
    assert_eq!(["slow suite", "suite slow --threshold 300%", "suite slow --threshold 90"].map(code), [0, 0, 1]);
    assert!(sandbox.kernelmark("compare suite slow --threshold 0.1").stderr.contains("10% or 0.1%"));
}

#[test]
fn markdown_leads_with_what_is_wrong_or_missing() {
    let sandbox = Sandbox::without_opencl();
    sandbox.store_changed("suite", "worse", |run| {
        let record = auto_of(run, "spmv-csr");
        (record.status, record.timing, record.reason) = (Status::Wrong, None, "a | <b>".into());
        run.records.retain(|record| record.benchmark != "leukocyte");
    });
    let finished = sandbox.kernelmark("compare suite worse --format markdown");
    let (shown, folded) = finished.stdout.split_once("<details>").unwrap();
    assert!(finished.code == 1 && shown.starts_with("### kernelmark: FAILED"));
    assert!(
        shown.contains("| newly wrong | a \\| &lt;b&gt; |")
            && shown.contains("| leukocyte |")
            && shown.contains("| missing |")
    );
    assert!(!shown.contains("| sgemm |") && folded.contains("| sgemm |"));
}

#[test]
fn what_is_unfinished_empty_or_left_over_never_passes() {
    let sandbox = Sandbox::without_opencl();
    let rank = |index, job: &str| Some(kernelmark_harness::record::Rank { index, size: 2, job: job.into() });
    sandbox.store_changed("suite", "stopped", |run| run.unfinished = true);
    sandbox.store_changed("suite", "empty", |run| run.records.clear());
    sandbox.store_changed("suite", "job/rank-0", |run| run.rank = rank(0, "new"));
    sandbox.store_changed("suite", "job/rank-1", |run| run.rank = rank(1, "old"));
    sandbox.store_changed("suite", "both/rank-0", |run| run.rank = rank(0, "new"));
    sandbox.store_changed("suite", "both", |_| {});
    for (folders, code, cause) in [
        ("suite stopped", 1, "B is unfinished"),
        ("suite empty", 1, "missing"),
        ("empty suite", 2, "no result to compare with"),
        ("job job", 2, "2 different jobs"),
        ("suite both", 2, "both a run of its own and those of ranks"),
    ] {
        let finished = sandbox.kernelmark(&format!("compare {folders}"));
        assert!(finished.code == code && (finished.stdout + &finished.stderr).contains(cause), "{folders}");
    }
}

#[test]
fn rounds_are_pooled_and_a_crash_is_met_only_once() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", crate::STORE, "c[1L << 44] = sum;");
    let (finished, records) =
        sandbox.run("sgemm --size 16 --size 17 --quick --rounds 3 --variant naive,auto --kernel-dir kernels");
    assert_eq!(
        (records.len(), finished.stderr.matches("crashed").count(), finished.stdout.matches("sgemm 16x").count()),
        (4, 2, 1)
    );
    let timing = records[3].timing.as_ref().unwrap();
    assert_eq!((timing.rounds.len(), timing.rounds.iter().sum::<usize>()), (3, timing.samples_ms.len()));
}

#[test]
fn what_cannot_be_judged_is_undecided_and_the_advice_settles_it() {
    let sandbox = Sandbox::new();
    sandbox.run("sgemm --size 16 --budget 0.01 --variant naive");
    // A's samples are calm, and B's show a machine that was busy with other things.
    for (folder, ms, other_work) in [("a run", 1.0, 0.0), ("b", 2.0, 0.5)] {
        sandbox.store_changed("out", folder, |run| {
            let timing = run.records[0].timing.as_mut().unwrap();
            (timing.samples_ms, timing.gauge_us, timing.other_work) = (vec![ms; 9], Vec::new(), vec![other_work]);
        });
    }
    let finished = sandbox.kernelmark("compare 'a run/' b/results.json");
    assert!(finished.code == 3 && !finished.stdout.contains("passed"), "{}", finished.stdout);
    assert!(finished.stdout.contains("UNDECIDED") && finished.stdout.contains("busy cores in B"));
    let commands: Vec<_> = finished.stdout.lines().filter_map(|line| line.strip_prefix("    kernelmark ")).collect();
    assert_eq!(commands[2], "compare 'a run-10-rounds' b-10-rounds");
    assert_eq!(sandbox.kernelmark(commands[0]).code, 0);
    assert_eq!(sandbox.stored("a run-10-rounds").records[0].timing.as_ref().unwrap().rounds.len(), 10);
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_slowdowns_never_pass() {
    let gate = std::env::var("KERNELMARK_CORPUS").unwrap() + "/faults/gate";
    let code = |name| Sandbox::new().kernelmark(&format!("compare '{gate}/{name}/before' '{gate}/{name}/after'")).code;
    assert_eq!(["mostly-slow", "ten-times"].map(code), [1; 2]);
    assert!([1, 3].contains(&code("twice")));
}
