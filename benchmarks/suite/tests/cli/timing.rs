//! What a time covers. These plant differences of a hundred times, so they do not depend on the machine's speed.

use crate::{Sandbox, delay};
use kernelmark_harness::record::Status;

#[test]
fn a_time_covers_every_kernel_of_a_launch() {
    for (arguments, file, before, stages) in [
        ("sgemm --size 32 --trans TT", "sgemm/baseline.cl", "local float tile[", ["transpose", "baseline"]),
        (
            "im2col-gemm --layer c=2,h=32,w=32,k=2,r=1,s=1",
            "im2col-gemm/im2col.cl",
            "const uint image",
            ["im2col", "baseline"],
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.plant(file, before, &format!("{} {before}", delay("100000")));
        let (_, records) = sandbox.run(&format!("{arguments} --quick --variant baseline --kernel-dir kernels"));
        let timing = records[0].timing.as_ref().unwrap();
        assert_eq!(timing.stages.iter().map(|stage| &stage.name).collect::<Vec<_>>(), stages);
        assert!(timing.median_ms > timing.stages[0].ms / 10.0, "{timing:?}");
    }
}

#[test]
fn building_is_outside_the_samples() {
    let sandbox = Sandbox::new().with("POCL_KERNEL_CACHE", 0);
    let (_, records) = sandbox.run("sgemm --size 128 --quick --variant packed");
    assert!(records[0].median_ms().unwrap() < records[0].costs.build_ms);
}

/// If C were not restored between launches, the last one would start from the wrong values and fail its check.
#[test]
fn what_a_launch_overwrites_is_restored_warm_or_cold() {
    for cache in ["warm", "cold"] {
        let (_, records) =
            Sandbox::new().run(&format!("sgemm --size 16 --beta 2 --quick --variant auto --cache {cache}"));
        assert_eq!(records[0].status, Status::Ok);
        assert!(records[0].timing.as_ref().unwrap().samples_ms.len() > 1);
    }
}
