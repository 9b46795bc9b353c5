//! Two sides in turns. Its statistics are tested with a fake worker; these differences are too large to miss.

use crate::{STORE, Sandbox, delay};
use serde_json::Value;

const RUN: &str = "-- sgemm --size 24 --variant naive,baseline --device cpu --quick";

#[test]
fn each_side_has_its_own_kernels_options_parameters_and_variables() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", STORE, &format!("{} {STORE}", delay("SLOW")));
    sandbox.plant("sgemm/baseline.cl", "float sum = 0.0f;", "float sum = TILE == 4;");
    let sides =
        "--b-kernel-dir kernels --b-build-options -DSLOW=3000 --b-param sgemm/baseline.tile=4 --a-env POCL_MARK=1";
    let finished = sandbox.kernelmark(&format!("ab {sides} --format json {RUN} --out both"));
    let document: Value = serde_json::from_str(&finished.stdout).expect(&finished.stderr);
    assert_eq!(
        (finished.code, &document["rows"][0]["verdict"], &document["rows"][1]["verdict"]),
        (1, &"slower".into(), &"newly wrong".into())
    );
    assert!(
        document["differences"]
            .as_array()
            .unwrap()
            .iter()
            .any(|one| one["name"] == "POCL_MARK" && one["b"] == "not set")
    );
    assert!(sandbox.stored("both/b").records[0].timing.as_ref().unwrap().rounds.len() >= 4);
}

#[test]
fn a_side_that_cannot_run_is_named_and_skipped_in_a_bisection() {
    for (flag, code) in [("", 2), ("--bisect", 125)] {
        let finished = Sandbox::new()
            .kernelmark(&format!("ab --b-env OPENCL_DYLIB_PATH=absent.so --b-env OCL_ICD_VENDORS=absent {flag} {RUN}"));
        assert!(finished.code == code && finished.stderr.contains("side B: "), "{}", finished.stderr);
    }
}

#[test]
fn a_mistake_is_skipped_in_a_bisection() {
    for line in ["ab --bisect --b-parm x=1", "ab --bisect -- sgemm --siz 8", "ab --bisect -- sgemm --format json"] {
        assert_eq!(Sandbox::new().kernelmark(line).code, 125, "{line}");
    }
}

#[test]
fn two_manifests_meet_alone_and_a_wrong_one_is_exported() {
    let sandbox = Sandbox::with_starter("sgemm");
    sandbox.kernelmark("kernels new sgemm new");
    sandbox.edit("new/mine.cl", "= sum", "= -sum");
    let ab = "ab --a-kernel mine/mine.toml --b-kernel new/mine.toml -- sgemm --device cpu --size 8";
    let finished = sandbox.kernelmark(&format!("{ab} --out both --export c"));
    assert!(finished.code == 1 && finished.stdout.contains("new/mine.toml"), "{}", finished.stderr);
    assert!(sandbox.stored("both/a").records.len() == 1 && sandbox.path("c/b/8x8x8/mine/main.c").exists());
    let finished = sandbox.kernelmark(&format!("{ab} --layout col"));
    assert!(finished.code == 2 && finished.stderr.contains("col_major"), "{}", finished.stderr);
}
