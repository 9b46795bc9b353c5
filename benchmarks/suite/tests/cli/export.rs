//! Rows as C programs, which must pass and fail as the rows do.

use crate::{STORE, Sandbox};
use kernelmark_harness::record::Status;
use kernelmark_harness::record::text::folder_name;

/// Returns whether each row passed, which its program must agree with.
fn agreed(sandbox: &Sandbox, arguments: &str) -> Vec<bool> {
    let (_, records) = sandbox.run(&format!("{arguments} --check --export c"));
    let ran = records.iter().filter(|record| record.status != Status::Skipped).map(|record| {
        let folder = format!("c/{}/{}", folder_name(&record.case).display(), record.variant);
        let built =
            sandbox.shell(&format!("cd '{folder}' && cc -std=c11 -Wall -Wextra -Wpedantic -Werror main.c -lOpenCL"));
        assert_eq!(built.code, 0, "{}", built.stderr);
        let replayed = sandbox.shell(&format!("'{folder}/a.out' {}; exit $?", record.device_index));
        assert_eq!(
            replayed.code == 0,
            record.status == Status::Ok,
            "{arguments}: {} / {}",
            record.reason,
            replayed.stdout
        );
        replayed.code == 0
    });
    ran.collect()
}

#[test]
#[ignore = "needs cc and libOpenCL.so"]
fn cc_builds_right_rows_that_pass() {
    let sandbox = Sandbox::with_starter("own");
    for (arguments, rows) in [
        ("sgemm --size 9x7x30 --ldc 11 --beta 2 --inputs special --variant packed,split-k", 2),
        ("sgemm --size 5x3x20000 --ldc 4 --variant naive", 1),
        ("im2col-gemm --layer c=4,h=9,w=9,k=4,r=3,s=3,pad=1 --variant winograd", 1),
        ("direct-conv --chain c=2,h=5,w=4,k=3,r=3,s=3/k=2,r=1,s=1 --variant transfers", 1),
        ("spmv-csr stencil5:9 --variant image,merge-path", 2),
        ("leukocyte --cells 2 --window 9x15 --variant simd", 1),
        ("leukocyte --synthetic 1 --frames 1 --variant auto", 1),
        ("mine/mine.toml --size 64", 1),
    ] {
        assert_eq!(agreed(&sandbox, arguments), vec![true; rows], "{arguments}");
    }
}

#[test]
#[ignore = "needs cc and libOpenCL.so"]
fn cc_builds_wrong_rows_that_fail() {
    for (size, fault) in [
        ("9", "store(g, row, col, sum * 1.0001f);".to_owned()),
        ("9", format!("if (row + col > 0) {STORE}")),
        ("9", format!("if (row < g.m && col < g.n && isnan(*c_address(g, row, col))) {STORE}")),
        ("9", format!("{STORE} g.c[81] = 0;")),
        ("9", format!("{STORE} g.c[81] = element(g.a, 9, 0);")),
        ("9 --ldc 10", format!("{STORE} g.c[9] = 0;")),
        ("9", format!("{STORE} g.c[1L << 44] = 0;")),
        ("9", "not C".to_owned()),
        ("1x1x2000000", "store(g, row, col, sum - element(g.a, 0, 0) * element(g.b, 0, 0));".to_owned()),
    ] {
        let sandbox = Sandbox::new();
        sandbox.plant("sgemm/naive.cl", STORE, &fault);
        assert_eq!(
            agreed(&sandbox, &format!("sgemm --size {size} --variant naive --kernel-dir kernels")),
            [false],
            "{fault}"
        );
    }
}

#[test]
#[ignore = "needs cc and libOpenCL.so"]
fn cc_builds_a_manifests_row_that_the_driver_does_not() {
    let sandbox = Sandbox::with_starter("sgemm");
    sandbox.edit("mine/mine.cl", "return;", "not C");
    assert_eq!(agreed(&sandbox, "mine/mine.toml --size 9 --variant mine"), [false]);
}
