//! Faults planted in real kernels, each of which the check must catch.

use crate::{STORE, Sandbox};
use kernelmark_harness::record::Status;

/// Runs sgemm's naive kernel with an edit, and returns why it is wrong.
fn caught(old: &str, new: &str, arguments: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", old, new);
    let (finished, records) =
        sandbox.run(&format!("sgemm --variant naive,coalesced --quick --kernel-dir kernels {arguments}"));
    let (planted, other) = (&records[0], &records[1]);
    assert_eq!((finished.code, planted.status, other.status), (1, Status::Wrong, Status::Ok), "{}", finished.stderr);
    assert!(planted.modified && planted.timing.is_none() && !other.modified);

    let command = finished.stderr.lines().find_map(|line| line.trim().strip_prefix("reproduce: ")).unwrap();
    let up_to_actual = planted.reason.split("actual").next().unwrap();
    let again = sandbox.kernelmark(command.split_once(' ').unwrap().1);
    assert!(again.code == 1 && again.stderr.contains(up_to_actual), "{command}: {}", again.stderr);
    planted.reason.clone()
}

#[test]
fn one_wrong_element() {
    let reason =
        caught(STORE, "store(g, row, col, row == 7 && col == 9 ? sum + 0.001f : sum);", "--size 20x30x64 --seed 5");
    assert!(
        reason.starts_with("at index 219 [7, 9]: expected ")
            && reason.contains("actual")
            && reason.contains("1 of 600")
    );
}

#[test]
fn a_dropped_term_of_a_long_sum() {
    assert!(caught("uint i = 0", "uint i = 1", "--size 16x16x8192").starts_with("at index"));
}

#[test]
fn an_unwritten_row() {
    let reason = caught("row >= g.m", "row >= g.m - 1", "--size 20");
    assert!(reason.contains("[19, 0]: expected") && reason.contains("never written"));
}

#[test]
fn writes_outside_the_output() {
    assert!(caught(STORE, &format!("{STORE} c[m * n] = 0;"), "--size 20").contains("just past the end of an output"));
    // What a stray work-item makes of other guard bands, or of this one, must not look like it.
    for stray in ["a[m * k]", "a[m * k] * b[0]", "c[m * n] * 2"] {
        assert!(
            caught(STORE, &format!("{STORE} c[m * n] = {stray};"), "--size 20").contains("past the end"),
            "{stray}"
        );
    }
    assert!(caught(STORE, &format!("{STORE} c[-1] *= 2;"), "--size 20").contains("4 bytes before the start"));
    assert!(caught(STORE, &format!("{STORE} c[-2] = 0;"), "--size 20").contains("8 bytes before the start"));
    assert!(caught(STORE, &format!("{STORE} c[n] = 0;"), "--size 20 --ldc 21").contains("in a gap of C"));
}

#[test]
fn a_read_past_the_end_of_an_input() {
    assert!(caught("float sum = 0.0f;", "float sum = 0.0f * a[m * k];", "--size 20").contains("actual NaN"));
}

#[test]
fn a_nan() {
    assert!(caught(STORE, "store(g, row, col, row == 3 ? NAN : sum);", "--size 20").contains("actual NaN"));
}

#[test]
fn inputs_rounded_to_tf32() {
    let rounded = "as_float((as_uint(element(g.a, row, i)) + 0x1000) & 0xffffe000)";
    assert!(caught("element(g.a, row, i)", rounded, "--size 16x16x64").starts_with("at index"));
    assert!(caught("element(g.a, row, i)", rounded, "--size 8x8x500000").contains("relative error"));
}

#[test]
fn a_kernel_that_is_right_only_the_first_time() {
    let spoil = "store(g, row, col, isnan(*c) ? sum : 0.0f);";
    assert!(caught(STORE, spoil, "--size 1").starts_with("the first launch was right"));
}

#[test]
fn every_benchmark_has_a_check_that_can_fail() {
    for (arguments, file, old, new) in [
        ("direct-conv", "conv/layer.cl", "y < HEIGHT", "y < HEIGHT - 1"),
        ("im2col-gemm", "im2col-gemm/im2col.cl", "r * TAPS_X + s", "s * TAPS_Y + r"),
        ("spmv-csr", "spmv-csr/baseline.cl", "Number sum", "float sum"),
        ("leukocyte", "leukocyte/baseline.cl", "= sweep;", "= sweep + 1;"),
        ("leukocyte", "leukocyte/baseline.cl", "> cutoff", "> 2 * cutoff"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.plant(file, old, new);
        let (finished, records) =
            sandbox.run(&format!("{arguments} --quick --check --variant baseline --kernel-dir kernels"));
        assert_eq!((finished.code, records[0].status), (1, Status::Wrong), "{arguments}");
    }
}

/// Each term is smaller than what rounding may do to its sum.
#[test]
fn one_term_of_a_very_long_sum_cannot_be_left_out() {
    let sandbox = Sandbox::new();
    let entries: String = (1..=200_000).map(|col| format!("1 {col}\n")).collect();
    sandbox.write("row.mtx", &format!("%%MatrixMarket matrix coordinate pattern general\n1 200000 200000\n{entries}"));
    sandbox.write("wide.mtx", "%%MatrixMarket matrix coordinate real general\n1 2 2\n1 1 1e30\n1 2 1\n");
    let cases = [
        "spmv-csr row.mtx --precision f32 --variant baseline",
        "spmv-csr wide.mtx --variant baseline",
        "sgemm --size 1x1x2000000 --alpha 0.3 --variant naive",
    ];
    let run = |case| sandbox.run(&format!("{case} --check --kernel-dir kernels")).1.remove(0);
    assert_eq!(sandbox.kernelmark("kernels export kernels").code, 0);
    assert_eq!(cases.map(|case| run(case).status), [Status::Ok; 3]);
    sandbox.plant("spmv-csr/baseline.cl", "entry < end", "entry + 1 < end");
    sandbox.plant("sgemm/naive.cl", "uint i = 0", "uint i = 1");
    for record in cases.map(run) {
        assert!(record.status == Status::Wrong && record.reason.starts_with("on a second problem"), "{record:?}");
    }
}

#[test]
fn a_build_failure_shows_the_log_and_a_changed_signature_is_named() {
    for (old, new, message) in [
        (STORE, "stoer(g);", "sgemm/naive.cl:"),
        ("(GEMM_PARAMETERS)", "(GEMM_PARAMETERS, int extra)", "kernel naive takes 16 arguments, not 15"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.plant("sgemm/naive.cl", old, new);
        let (finished, records) = sandbox.run("sgemm --size 8 --check --variant naive,coalesced --kernel-dir kernels");
        assert_eq!((finished.code, records[0].status, records[1].status), (1, Status::Error, Status::Ok));
        assert!(finished.stderr.contains(message), "{}", finished.stderr);
    }
}
