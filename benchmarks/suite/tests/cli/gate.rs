//! What a CI needs around `compare`.

use crate::{STORE, Sandbox};
use kernelmark_harness::record::{Cause, Run, Timer, Timing};
use serde_json::Value;

const SMALL: &str = "sgemm --size 8 --variant naive";

/// With a copy of the stored suite in which the first row is wrong, and that row's names.
fn with_a_failure() -> (Sandbox, String) {
    let sandbox = Sandbox::without_opencl();
    let fail = |run: &mut Run| run.records[0] = run.records[0].clone().ended(Cause::Mismatch, "a <b> & \"c\"\u{1}");
    sandbox.store_changed("suite", "broken", fail);
    let record = sandbox.stored("suite").records.remove(0);
    (sandbox, format!("{} '{}' {}", record.benchmark, record.case, record.variant))
}

#[test]
fn json_and_junit_say_what_failed() {
    let (sandbox, _) = with_a_failure();
    let [json, junit] =
        ["json", "junit"].map(|format| sandbox.kernelmark(&format!("compare suite broken --format {format}")));
    let document: Value = serde_json::from_str(&json.stdout).unwrap();
    assert_eq!(
        [&document["outcome"], &document["rows"][0]["verdict"], &document["rows"][1]["verdict"]],
        ["failed", "newly wrong", "same"]
    );
    let xml = roxmltree::Document::parse(&junit.stdout).unwrap();
    let named = |name| Vec::from_iter(xml.descendants().filter(|node| node.has_tag_name(name)));
    assert_eq!((json.code, junit.code, named("testcase").len()), (1, 1, document["rows"].as_array().unwrap().len()));
    assert_eq!(named("testsuite")[0].attribute("failures"), Some("1"));
    assert!(named("failure")[0].attribute("message").unwrap().contains("a <b> & \"c\""));
}

#[test]
fn a_known_failure_passes_until_it_is_fixed_and_excuses_no_other() {
    let (sandbox, row) = with_a_failure();
    let compare = |known: &str, after: &str| {
        sandbox.write("known", known);
        let finished = sandbox.kernelmark(&format!("compare suite {after} --known-failures known"));
        (finished.code, finished.stdout + &finished.stderr)
    };
    let listed = format!("\u{feff}# old\r\n{row} *  # a bug\r\n");
    for (known, after, code, said) in [
        (&*listed, "broken", 0, "1 known failure"),
        (&listed, "suite", 0, "is fixed; remove its line"),
        ("* * other", "broken", 1, "known:1: the known failure `* * other` matches no result"),
        ("\nsgemm", "broken", 2, "known:2: write BENCHMARK CASE VARIANT"),
    ] {
        let (status, text) = compare(known, after);
        assert!(status == code && text.contains(said), "{text}");
    }
    assert_eq!(
        ["broken", "absent"].map(|after| sandbox.kernelmark(&format!("compare suite {after} --bisect")).code),
        [1, 125]
    );
}

#[test]
fn many_runs_of_a_device_make_a_history() {
    let sandbox = Sandbox::without_opencl();
    for (folder, day) in [("a", 3), ("b", 1), ("c", 2)] {
        sandbox.store_changed("suite", &format!("nights/{folder}"), |run| {
            (run.started, run.label) = (format!("2026-05-0{day}T01:00:00Z"), format!("<{day}>"))
        });
    }
    assert_eq!(sandbox.kernelmark("report nights --out all").code, 0);
    let (plot, files) = (sandbox.read("all/sgemm-device0-history.svg"), sandbox.list("all"));
    assert!(["2026-05-01", "2026-05-03", "&lt;2&gt;"].iter().all(|text| plot.contains(text)));
    assert_eq!(files.iter().filter(|file| file.starts_with("sgemm") && file.ends_with("ladder.svg")).count(), 1);
}

#[test]
fn a_run_has_its_label_its_driver_and_only_the_variables_that_steer() {
    let sandbox = Sandbox::new().with("POCL_MARK", "on").with("MY_PASSWORD", "hunter2");
    sandbox.kernelmark(&format!("run {SMALL} --check --device cpu --label 'mesa/25 rc'"));
    let folder = format!("reports/runs/{}", sandbox.list("reports/runs")[0]);
    let (run, csv) = (sandbox.stored(&folder), sandbox.read(&format!("{folder}/results.csv")));
    assert!(
        folder.ends_with("-sgemm-mesa_25_rc") && csv.contains(&format!(",mesa/25 rc,{},", run.devices[0].driver)),
        "{csv}"
    );
    assert!(
        run.environment.unwrap()["POCL_MARK"] == "on"
            && !sandbox.read(&format!("{folder}/results.json")).contains("hunter2")
    );
    assert!(sandbox.read(&format!("{folder}/summary.md")).contains("mesa/25 rc"));
}

#[test]
fn builds_are_gated_when_both_runs_timed_them() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&format!("{SMALL} --check --cold-builds")).1[0].cold_build.is_some());
    for (folder, ms) in [("before", 100.0), ("after", 200.0)] {
        sandbox.store_changed("out", folder, |run| {
            run.records[0].cold_build = Some(Timing::of(Timer::HostClock, 1, vec![ms], Vec::new()))
        });
    }
    let finished = sandbox.kernelmark("compare before after");
    assert!(finished.code == 1 && finished.stdout.contains("naive (build)"), "{}", finished.stdout);
}

#[test]
fn launches_are_exactly_as_many_as_asked_for_and_each_is_checked() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", STORE, &format!("if (row + col == 0) printf(\"launched\\n\"); {STORE}"));
    let (finished, records) = sandbox.run("sgemm --size 600x600x2 --variant naive --kernel-dir kernels --launches 3");
    assert_eq!(
        (finished.stderr.matches("launched").count(), records[0].timing.as_ref().unwrap().samples_ms.len()),
        (3, 3)
    );
    assert!(sandbox.stored("out").peaks.is_empty());
    sandbox.plant("sgemm/naive.cl", STORE, "store(g, row, col, -sum);");
    assert_eq!(sandbox.run(&format!("{SMALL} --kernel-dir kernels --launches 1")).0.code, 1);
    sandbox.plant(
        "sgemm/naive.cl",
        "store(g, row, col, -sum);",
        &format!("if (isnan(*c_address(g, row, col))) {STORE}"),
    );
    assert!(sandbox.run(&format!("{SMALL} --kernel-dir kernels --launches 2")).1[0].reason.contains("found zeros"));
}

#[test]
fn a_repeat_takes_the_only_device_though_it_was_renamed() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{SMALL} --check"));
    sandbox
        .store_changed("out", "old", |run| (run.devices[0].name, run.records[0].device) = ("old".into(), "old".into()));
    let is_alone = !sandbox.kernelmark("devices").stdout.contains("\n1: ");
    assert_eq!(sandbox.kernelmark("rerun old --out new").code, if is_alone { 0 } else { 2 });
}
