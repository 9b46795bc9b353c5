//! A user's kernels and build options, and repeating a run.

use crate::{STORE, Sandbox};
use kernelmark_harness::record::{Record, Status};

#[test]
fn exporting_again_keeps_edits_unless_told_otherwise() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", STORE, "mine");
    let refused = sandbox.kernelmark("kernels export kernels");
    assert!(
        refused.code == 2
            && refused.stderr.contains("naive.cl is edited")
            && sandbox.read("kernels/sgemm/naive.cl").contains("mine")
    );
    assert_eq!(sandbox.kernelmark("kernels export kernels --overwrite").code, 0);
    assert!(sandbox.read("kernels/sgemm/naive.cl").contains(STORE) && !sandbox.path("kernels/Cargo.toml").exists());
}

#[test]
fn a_kernel_saved_on_windows_is_not_modified() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", "//", "\u{feff}//");
    sandbox.write("kernels/sgemm/naive.cl", &sandbox.read("kernels/sgemm/naive.cl").replace('\n', "\r\n"));
    let (finished, records) = sandbox.run("sgemm --size 8 --check --variant naive --kernel-dir kernels");
    assert!(records[0].status == Status::Ok && !records[0].modified && finished.stderr.contains("is as shipped"));
}

#[test]
fn build_options_reach_the_compiler_and_the_results() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", STORE, &format!("\n#ifdef __FAST_RELAXED_MATH__\nsum += OFFSET;\n#endif\n{STORE}"));
    let run = |offset| {
        sandbox.run(&format!("sgemm --size 8 --check --variant naive --kernel-dir kernels --build-options '-cl-fast-relaxed-math -DOFFSET={offset}'"))
    };
    let (finished, records) = run(1);
    assert!(
        records[0].status == Status::Wrong
            && finished.stderr.contains("--build-options '-cl-fast-relaxed-math -DOFFSET=1'")
    );
    assert!(run(0).0.stdout.contains("modified kernel, -cl-fast-relaxed-math -DOFFSET=0"));
    assert!(sandbox.read("out/results.csv").contains(",'-cl-fast-relaxed-math -DOFFSET=0,"));
}

#[test]
fn a_rerun_needs_only_the_stored_results() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/baseline.cl", "float sum = 0.0f;", "\n#include \"mine.cl\"\nfloat sum = MINE;");
    sandbox.write("kernels/mine.cl", "#define MINE GIVEN\n");
    let flags =
        "--seed 9 --quick --cache cold --kernel-dir kernels --build-options -DGIVEN=0 --tune --tune-budget 0.001";
    sandbox.run(&format!(
        "sgemm --size 8 --size 9x3x5 --beta 2 --variant naive,baseline --param group=16 --save-arrays arrays {flags}"
    ));
    assert_eq!(sandbox.shell("rm -r kernels cache arrays").code, 0);

    let finished = sandbox.kernelmark("rerun out --out again");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
    let [first, again] = ["out", "again"].map(|folder| sandbox.stored(folder));
    let essence = |r: &Record| {
        format!(
            "{:?}",
            (
                &r.arguments,
                &r.variant,
                r.status,
                &r.params,
                r.tuned,
                r.modified,
                &r.sources,
                r.accuracy.map(|a| a.max_error)
            )
        )
    };
    assert_eq!(Vec::from_iter(again.records.iter().map(essence)), Vec::from_iter(first.records.iter().map(essence)));
    assert!(again.records[1].tuned && again.records[1].modified && again.settings.cache == first.settings.cache);
    assert!(!sandbox.path("arrays").exists() && finished.stderr.contains("this runs the stored kernels"));
}

#[test]
fn a_rerun_names_what_it_lacks() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n");
    sandbox.run("spmv-csr a.mtx --check --variant auto");
    sandbox.store_changed("out", "elsewhere", |run| run.devices[0].name = "Abacus".into());
    let among_two = sandbox.shell("POCL_DEVICES='pthread pthread' $KERNELMARK rerun elsewhere");
    assert!(among_two.stderr.contains("on Abacus, which is not here"));
    assert_eq!(sandbox.kernelmark("rerun elsewhere --device cpu").code, 0);
    assert!(sandbox.kernelmark("rerun out --out out").stderr.contains("--overwrite"));
    let finished = sandbox.shell("rm a.mtx; $KERNELMARK rerun out");
    assert!(finished.code == 2 && finished.stderr.contains("a.mtx is neither a file"), "{}", finished.stderr);
}
