//! Every kernel against BLAS's semantics. The fixed shapes are those on which other libraries have been reported
//! wrong. With integer inputs the check demands the exact result.

use kernelmark_harness::{Benchmark, Case, InProcess};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sgemm::Sgemm;

const TRANSPOSES: [&str; 4] = ["NN", "NT", "TN", "TT"];
const PORTABLE: [&str; 10] = [
    "naive",
    "coalesced",
    "baseline",
    "local-tile",
    "register-1d",
    "register-2d",
    "vector",
    "warp-tile",
    "split-k",
    "skinny",
];
/// Each of these runs on one kind of device.
const SPECIAL: [&str; 4] = ["packed", "tensor", "tensor-f16", "cublas"];

fn harness() -> InProcess {
    InProcess::new::<Sgemm>().unwrap()
}

/// No variant may be wrong, and no portable one may skip.
fn all_pass(harness: &InProcess, line: &str) {
    assert_eq!(harness.passing(line, &PORTABLE), PORTABLE, "{line}");
    let passed = harness.passing(line, &[&SPECIAL[..], &["auto"]].concat());
    assert!(passed.contains(&"auto".into()), "{line}");
}

#[test]
fn sizes_that_are_not_multiples_of_a_tile() {
    let harness = harness();
    for size in ["1x1x1", "4x5x4", "17x17x33", "127x129x65", "130x293x237", "3x1000x2048", "16x500x64", "10x500x64"] {
        all_pass(&harness, &format!("--size {size} --inputs integers"));
    }
}

#[test]
fn mixed_transposes() {
    let harness = harness();
    for trans in TRANSPOSES {
        for (m, n, k) in
            [1, 5, 16].into_iter().flat_map(|m| [7, 11, 15].into_iter().flat_map(move |n| [(m, n, 1), (m, n, 9)]))
        {
            all_pass(&harness, &format!("--size {m}x{n}x{k} --trans {trans} --inputs integers"));
        }
    }
}

/// With beta zero, C starts as the poison value, which is a NaN.
#[test]
fn c_is_not_read_when_beta_is_zero() {
    let harness = harness();
    for trans in TRANSPOSES {
        for size in ["32x32x16", "33x31x17"] {
            all_pass(&harness, &format!("--size {size} --trans {trans} --inputs integers"));
        }
    }
}

#[test]
fn slices_of_k_add_up_with_and_without_beta() {
    let mut harness = harness();
    harness.settings.params.insert("slices".into(), 3);
    for line in ["--size 33x31x170", "--size 31x33x170 --trans TN --alpha 2 --beta -3"] {
        let line = format!("{line} --inputs integers");
        for record in harness.run(&line, &["split-k", "skinny"]).unwrap() {
            assert!(record.accuracy.is_some() && record.sources.contains_key("sgemm/sum-slices.cl"), "{record:?}");
        }
        harness.passing(&line, &["tensor"]);
    }
}

/// Gaps hold NaN, which must reach no result and stay in C.
#[test]
fn offsets_and_leading_dimensions() {
    all_pass(&harness(), "--size 64x239x64 --lda 67 --ldb 240 --ldc 240 --offsets 1,2,3 --inputs integers");
}

#[test]
fn a_and_b_are_not_read_when_alpha_is_zero() {
    all_pass(&harness(), "--size 33x31x17 --alpha 0 --beta 2 --inputs special");
}

#[test]
fn wide_ranges_and_special_values() {
    let harness = harness();
    for inputs in ["uniform", "wide", "special"] {
        all_pass(&harness, &format!("--size 131x293x1237 --inputs {inputs}"));
    }
}

#[test]
fn oblong_tiles_on_oblong_problems() {
    let mut harness = harness();
    let tiled = ["register-1d", "register-2d", "vector", "warp-tile"];
    for (tile_m, tile_n) in [(32, 128), (128, 64)] {
        harness.settings.params =
            [("tile_m", tile_m), ("tile_n", tile_n), ("item_m", 8)].map(|(name, value)| (name.into(), value)).into();
        for size in ["500x1000x750", "1000x500x750"] {
            assert_eq!(harness.passing(&format!("--size {size} --inputs integers"), &tiled), tiled);
        }
    }
}

#[test]
fn tiles_that_divide_the_problem() {
    all_pass(&harness(), "--size 256x384x64 --inputs integers");
}

/// With so few terms, every row and column has a scale of its own in f16. There are more tiles than multiprocessors,
/// so a work-group goes from one to the next. These variants are skipped on any other device than a Hopper.
#[test]
fn tensor_cores_across_tiles_and_scales() {
    let harness = harness();
    let expected = if harness.device().nvidia_capability == Some(90) { 2 } else { 0 };
    for line in
        ["2052x2180x2", "2052x2180x4 --trans TT --beta 2", "2181x2051x131 --trans NT", "2180x2052x68 --trans TN"]
    {
        assert_eq!(harness.passing(&format!("--size {line}"), &["tensor", "tensor-f16"]).len(), expected);
    }
}

#[test]
fn work_is_counted_past_32_bits() {
    let command = <<Sgemm as Benchmark>::Args as clap::Args>::augment_args(clap::Command::new("sgemm"));
    let matches = command.get_matches_from(["sgemm", "--size", "2048", "--size", "50000x50000x1"]);
    let cases = Sgemm::cases(clap::FromArgMatches::from_arg_matches(&matches).unwrap()).unwrap();
    assert_eq!(Sgemm::generate(cases[0], 1).unwrap().work().flops, 17_179_869_184.0);
    assert_eq!(cases[1].footprint().buffers[2], 1e10);
}

#[test]
fn results_that_underflow_pass_and_those_that_could_overflow_are_refused() {
    let harness = harness();
    assert_eq!(harness.passing("--size 33x33x1 --inputs wide --alpha 1e-20", &["naive"]), ["naive"]);
    let error = harness.run("--size 256 --inputs wide --alpha 1e12", &["naive"]).unwrap_err();
    assert!(error.to_string().contains("could overflow f32"));
}

#[test]
#[ignore = "needs buffers of 9 GB and 80 GB of host memory"]
fn huge_matrices_of_more_than_2_to_the_31_elements() {
    for size in ["46400x46404x8", "2200000x20x1000 --trans TN"] {
        assert_eq!(harness().passing(&format!("--size {size}"), &["split-k", "auto"]), ["split-k", "auto"]);
    }
}

fn peer_takes_every_layout(peer: &str) {
    let harness = harness();
    for line in ["--trans NT --beta 0.5", "--layout col --trans TN --lda 70 --ldc 99 --offsets 1,2,3 --alpha -2"] {
        assert_eq!(harness.passing(&format!("--size 45x67x39 {line}"), &[peer]), [peer]);
    }
}

#[test]
#[ignore = "needs CLBlast"]
fn clblast_takes_every_layout() {
    peer_takes_every_layout("clblast");
}

#[test]
#[ignore = "needs OpenBLAS"]
fn openblas_takes_every_layout() {
    if harness().device().is_cpu() {
        peer_takes_every_layout("openblas");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, ..Default::default()
    })]

    #[test]
    fn any_shape_and_layout(
        [m, n, k] in [1..200_usize, 1..200, 1..400],
        trans in prop::sample::select(&TRANSPOSES[..]),
        layout in prop::sample::select(&["row", "col"][..]),
        [lda, ldb, ldc] in [400..404_usize, 400..404, 400..404],
        (alpha, beta) in (-2.0..2.0_f32, -2.0..2.0_f32),
    ) {
        let strides = format!("--lda {lda} --ldb {ldb} --ldc {ldc}");
        let rest = format!("--trans {trans} --layout {layout} --alpha {alpha} --beta {beta}");
        all_pass(&harness(), &format!("--size {m}x{n}x{k} {strides} {rest}"));
    }
}
