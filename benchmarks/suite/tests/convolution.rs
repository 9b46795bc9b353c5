//! Both convolution benchmarks on the same layers.

use direct_conv::DirectConv;
use im2col_gemm::Im2colGemm;
use kernelmark_harness::InProcess;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// No variant may be wrong, and neither `auto` nor `baseline` may skip.
fn all_pass(line: &str) {
    for harness in [InProcess::new::<DirectConv>().unwrap(), InProcess::new::<Im2colGemm>().unwrap()] {
        let passed = harness.passing(line, &harness.variants());
        assert!(passed.contains(&"auto".into()) && passed.contains(&"baseline".into()), "{line}: {passed:?}");
    }
}

#[test]
fn even_and_oblong_filters() {
    all_pass("--layer c=2,h=9,w=11,k=3,r=4,s=4,pad=1");
    all_pass("--layer c=1,h=12,w=40,k=5,r=5,s=20,stride=2");
    all_pass("--layer c=3,h=5,w=7,k=2,r=1,s=3 --bias --activation relu");
}

#[test]
fn a_grid_that_needs_rounding_up() {
    all_pass("--layer c=32,h=112,w=112,k=3,r=3,s=3,pad=1");
}

#[test]
fn padding_larger_than_the_filter() {
    all_pass("--layer n=2,c=70,h=7,w=7,k=67,r=1,s=1,stride=2,pad=3");
}

#[test]
fn depthwise() {
    all_pass("--layer n=2,c=6,h=10,w=9,k=6,r=3,s=3,pad=1,groups=6 --bias");
}

#[test]
#[ignore = "needs a buffer of 9 GB"]
fn huge_im2col_matrix_of_more_than_2_to_the_31_elements() {
    let harness = InProcess::new::<Im2colGemm>().unwrap();
    assert_eq!(harness.passing("--layer c=128,h=1366,w=1366,k=2,r=3,s=3,pad=1", &["auto"]), ["auto"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, ..Default::default()
    })]

    #[test]
    fn any_layer(
        [n, groups, channels, filters] in [1..4_usize, 1..4, 1..12, 1..20],
        [h, w, r, s] in [9..30_usize, 9..30, 1..5, 1..5],
        [down, across, pad, dilation] in [1..4_usize, 1..4, 0..4, 1..3],
    ) {
        let (c, k) = (channels * groups, filters * groups);
        let steps = format!("stride={down}x{across},pad={pad}x1,dilation={dilation},groups={groups}");
        all_pass(&format!("--layer n={n},c={c},h={h},w={w},k={k},r={r},s={s},{steps} --bias --activation leaky-relu"));
    }
}
