//! `auto` with real kernels and its cache. What it should choose is planted as a difference of a hundred times.

use crate::{Sandbox, delay};
use kernelmark_harness::record::Status;

const CASE: &str = "spmv-csr stencil5:30 --quick --variant auto --kernel-dir kernels";

/// Puts a statement at the start of the kernel of an SpMV variant.
fn plant(sandbox: &Sandbox, variant: &str, statement: &str) {
    let file = format!("spmv-csr/{variant}.cl");
    sandbox.plant(&file, "//", "//");
    let source = sandbox.read(&format!("kernels/{file}"));
    let head = source[source.rfind("void").unwrap()..].split_inclusive("{\n").next().unwrap();
    sandbox.plant(&file, head, &format!("{head}{statement}\n"));
}

#[test]
fn a_choice_is_measured_kept_for_later_runs_and_repeated() {
    let sandbox = Sandbox::new();
    plant(&sandbox, "simd", &delay("1000000"));
    let (finished, records) = sandbox.run(&format!("{CASE} --verbose"));
    let (search, chosen) = (records[0].search.as_ref().unwrap(), records[0].chosen.clone());
    assert!(search.candidates_ms.last().unwrap().0 == "simd" && finished.stdout.contains("  search"), "{search:?}");
    assert_eq!(sandbox.kernelmark("rerun out --out again").code, 0);
    for record in
        [sandbox.stored("again").records, sandbox.run(CASE).1, sandbox.run(&format!("{CASE} --check")).1].concat()
    {
        assert!(record.chosen == chosen && record.search.is_none(), "{record:?}");
    }
    assert!(sandbox.run(&format!("{CASE} --untuned")).1[0].search.is_some());
    plant(&sandbox, "simd", "// Another source.");
    assert!(sandbox.run(CASE).1[0].search.is_some());
}

#[test]
fn candidates_that_are_wrong_or_do_not_build_are_shown_in_every_run() {
    let sandbox = Sandbox::new();
    plant(&sandbox, "simd", "return;");
    plant(&sandbox, "baseline", "nonsense;");
    for _ in 0..2 {
        let (finished, records) = sandbox.run(CASE);
        let rows: Vec<_> = records.iter().map(|record| (record.variant.as_str(), record.status)).collect();
        assert_eq!(rows, [("baseline", Status::Error), ("simd", Status::Wrong), ("auto", Status::Ok)]);
        assert!(finished.code == 1 && records[2].timing.is_some() && finished.stderr.contains("--variant simd"));
    }
}

#[test]
fn a_choice_that_has_its_own_row_is_measured_once() {
    // Without that parameter, `auto` might choose a candidate that has no row.
    let (_, records) = Sandbox::new().run("spmv-csr stencil5:30 --quick --param gather=0");
    let named = |name: &str| records.iter().find(|record| record.variant == name).unwrap();
    assert_eq!(named("auto").median_ms().unwrap(), named(named("auto").concrete_variant()).median_ms().unwrap());
}
