//! `--iterations`, from the choice of `auto` to the reports.

use crate::{STORE, Sandbox, delay};
use std::collections::HashMap;

const CASE: &str = "spmv-csr stencil5:30 --quick --variant baseline,sliced-ell,auto";

#[test]
fn totals_are_shown_stored_plotted_and_repeated() {
    let sandbox = Sandbox::new();
    let (finished, records) = sandbox.run(&format!("{CASE} --iterations 70"));
    for text in ["winner by preparation + 70 launches: ", "winners by launches: ", "\n       70  "] {
        assert!(finished.stdout.contains(text), "{}", finished.stdout);
    }
    let table = sandbox.read("out/results.csv");
    let rows = csv::Reader::from_reader(table.as_bytes()).into_deserialize::<HashMap<String, String>>();
    for row in rows.map(Result::unwrap) {
        let [total, prepare, count, median] =
            ["total_ms", "prepare_ms", "iterations", "median_ms"].map(|name| row[name].parse::<f64>().unwrap());
        assert!(count == 70.0 && ((prepare + count * median) / total - 1.0).abs() < 1e-9, "{row:?}");
    }
    assert!(
        sandbox.read(&format!("out/spmv-csr-device{}-iterations.svg", records[0].device_index)).contains("launches")
    );
    assert!(sandbox.read("out/summary.md").contains("winners and ratios are by preparation + 70 launches"));

    assert_eq!(sandbox.kernelmark("rerun out --out again").code, 0);
    assert!(sandbox.stored("again").records.iter().all(|record| record.iterations == Some(70)));
    assert!(sandbox.kernelmark("compare out again").stdout.contains(", by preparation + 70 launches: "));
    assert_eq!(sandbox.kernelmark(&format!("run {CASE} --iterations 0")).code, 2);
}

#[test]
fn choices_and_tunings_are_kept_for_their_own_number() {
    let sandbox = Sandbox::new();
    let flags = ["--iterations 7", "--iterations 7", "--iterations 8", ""];
    let searched = flags.map(|flag| sandbox.run(&format!("{CASE} {flag}")).1[2].search.is_some());
    assert_eq!(searched, [true, false, true, true]);
    let tuned = |flags: &str| sandbox.run(&format!("sgemm --size 16 --quick --variant baseline {flags}")).1[0].tuned;
    assert!(tuned("--iterations 7 --tune --tune-budget 0.001"));
    assert_eq!(flags.map(tuned), [true, true, false, false]);
}

#[test]
fn the_tuner_ranks_by_the_total() {
    // With 3 items, and so 48 steps, a launch is slow. With any other number, the preparation is far slower still.
    let sandbox = Sandbox::new();
    let (cut, walk) = ("const uint index = get_global_id(0);", "Number products[ITEMS];");
    sandbox.plant("spmv-csr/prepare/cut.cl", cut, &format!("{cut} {}", delay("(step == 48 || index ? 0 : 50000000)")));
    sandbox.plant("spmv-csr/merge-path.cl", walk, &format!("{walk} {}", delay("(ITEMS > 3 || group ? 0 : 40000)")));
    let tuned = |flags: &str| {
        let case = "spmv-csr stencil5:4 --quick --variant merge-path --param group=16 --kernel-dir kernels";
        sandbox.run(&format!("{case} --tune --tune-budget 600 {flags}")).1[0].params["spmv-csr/merge-path.items"]
    };
    assert_eq!([tuned("--iterations 1") == 3, tuned("") == 3], [true, false]);
}

#[test]
fn the_command_that_reproduces_a_failure_has_it() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", STORE, "");
    let (finished, _) = sandbox.run("sgemm --size 8 --check --variant naive --kernel-dir kernels --iterations 7");
    assert!(finished.stderr.lines().any(|line| line.contains("reproduce: ") && line.contains(" --iterations 7 ")));
}
