//! Every kernel against BLAS's semantics. The fixed shapes are those on which other libraries have been reported
//! wrong. With integer inputs the check demands the exact result.

use kernelmark_harness::record::{Status, Values};
use kernelmark_harness::{Benchmark, Case, InProcess};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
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
const TENSOR: [&str; 3] = ["tensor", "tensor-f16", "tensor-warp"];

fn harness() -> InProcess {
    InProcess::new::<Sgemm>().unwrap()
}

/// None of them may be wrong or skip.
fn all_pass(harness: &InProcess, variants: &[&str], line: &str) {
    for record in harness.run(line, variants).unwrap() {
        assert_eq!(record.status, Status::Ok, "{} on {line}, {:?}: {}", record.variant, record.params, record.reason);
    }
}

/// The portable variants that are for the default device.
fn portable() -> Vec<&'static str> {
    PORTABLE.into_iter().chain(harness().device().is_cpu().then_some("packed")).chain(["auto"]).collect()
}

/// Makes three tests of each function: of the portable variants, of those for tensor cores, and of cuBLAS.
macro_rules! for_every_variant {
    ($($cases:ident),* $(,)?) => {$(
        mod $cases {
            #[test]
            fn portable() {
                super::$cases(&super::portable());
            }

            #[test]
            #[ignore = "needs a Hopper GPU"]
            fn hopper_kernels() {
                super::$cases(&super::TENSOR);
            }

            #[test]
            #[ignore = "needs an NVIDIA GPU and cuBLAS"]
            fn cublas_peer() {
                super::$cases(&["cublas"]);
            }
        }
    )*};
}

for_every_variant!(
    sizes_that_are_not_multiples_of_a_tile,
    mixed_transposes,
    c_is_not_read_when_beta_is_zero,
    offsets_and_leading_dimensions,
    a_and_b_are_not_read_when_alpha_is_zero,
    wide_ranges_and_special_values,
    tiles_that_divide_the_problem,
    any_shape_and_layout,
);

fn sizes_that_are_not_multiples_of_a_tile(variants: &[&str]) {
    let harness = harness();
    for size in ["1x1x1", "4x5x4", "17x17x33", "127x129x65", "130x293x237", "3x1000x2048", "16x500x64", "10x500x64"] {
        all_pass(&harness, variants, &format!("--size {size} --inputs integers"));
    }
}

fn mixed_transposes(variants: &[&str]) {
    let harness = harness();
    for trans in TRANSPOSES {
        for (m, n, k) in
            [1, 5, 16].into_iter().flat_map(|m| [7, 11, 15].into_iter().flat_map(move |n| [(m, n, 1), (m, n, 9)]))
        {
            all_pass(&harness, variants, &format!("--size {m}x{n}x{k} --trans {trans} --inputs integers"));
        }
    }
}

/// With beta zero, C starts as the poison value, which is a NaN.
fn c_is_not_read_when_beta_is_zero(variants: &[&str]) {
    let harness = harness();
    for trans in TRANSPOSES {
        for size in ["32x32x16", "33x31x17"] {
            all_pass(&harness, variants, &format!("--size {size} --trans {trans} --inputs integers"));
        }
    }
}

fn slices_of_k_add_up_with_and_without_beta(variants: &[&str]) {
    let mut harness = harness();
    harness.settings.params.insert("slices".into(), 3);
    for line in ["--size 33x31x170", "--size 31x33x170 --trans TN --alpha 2 --beta -3"] {
        let line = format!("{line} --inputs integers");
        for record in harness.run(&line, variants).unwrap() {
            assert!(record.accuracy.is_some() && record.sources.contains_key("sgemm/sum-slices.cl"), "{record:?}");
        }
    }
}

#[test]
fn slices_of_k_add_up() {
    slices_of_k_add_up_with_and_without_beta(&["split-k", "skinny"]);
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn hopper_slices_of_k_add_up() {
    slices_of_k_add_up_with_and_without_beta(&TENSOR);
}

/// Gaps hold NaN, which must reach no result and stay in C.
fn offsets_and_leading_dimensions(variants: &[&str]) {
    all_pass(&harness(), variants, "--size 64x239x64 --lda 67 --ldb 240 --ldc 240 --offsets 1,2,3 --inputs integers");
}

fn a_and_b_are_not_read_when_alpha_is_zero(variants: &[&str]) {
    all_pass(&harness(), variants, "--size 33x31x17 --alpha 0 --beta 2 --inputs special");
}

fn wide_ranges_and_special_values(variants: &[&str]) {
    let harness = harness();
    for inputs in ["uniform", "relu", "wide", "special"] {
        all_pass(&harness, variants, &format!("--size 131x293x1237 --inputs {inputs}"));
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

/// The second product needs B transposed and A packed. Both have several passes.
#[test]
fn packed_with_vectors_of_every_width_and_b_in_place_or_not() {
    let mut harness = harness();
    let widths = if harness.device().is_cpu() { &[(4, 1), (8, 0), (16, 1)][..] } else { &[] };
    for &(lanes, in_place) in widths {
        for (trans, in_place) in [("NN", in_place), ("TT", 0)] {
            let params = [("lanes", lanes), ("in_place", in_place), ("block_k", 64)];
            harness.settings.params = params.map(|(name, value)| (name.into(), value)).into();
            all_pass(
                &harness,
                &["packed"],
                &format!("--size 29x83x150 --trans {trans} --alpha 2 --beta -3 --inputs integers"),
            );
        }
    }
}

fn tiles_that_divide_the_problem(variants: &[&str]) {
    all_pass(&harness(), variants, "--size 256x384x64 --inputs integers");
}

/// With so few terms, every row and column has a scale of its own in f16. There are more tiles than multiprocessors,
/// so a work-group goes from one to the next.
#[test]
#[ignore = "needs a Hopper GPU"]
fn hopper_tensor_cores_across_tiles_and_scales() {
    let harness = harness();
    for line in
        ["2052x2180x2", "2052x2180x4 --trans TT --beta 2", "2181x2051x131 --trans NT", "2180x2052x68 --trans TN"]
    {
        all_pass(&harness, &TENSOR, &format!("--size {line}"));
    }
}

/// Runs a variant with each list of `NAME=VALUE`, on an aligned case and on an odd one with a beta.
fn passes_with(variant: &str, lists: &[&str]) {
    let pair = |text: &str| text.split_once('=').map(|(name, value)| (name.into(), value.parse().unwrap()));
    let params: Vec<_> = lists.iter().map(|list| list.split(' ').filter_map(pair).collect()).collect();
    for line in ["--size 420x332x712 --trans TN --inputs relu", "--size 419x333x709 --trans NT --beta -2"] {
        for record in harness().run_each(line, &[variant], &params).unwrap() {
            assert_eq!(record.status, Status::Ok, "{variant} on {line}, {:?}: {}", record.params, record.reason);
        }
    }
}

#[test]
fn a_work_group_shares_out_k() {
    passes_with("split-k", &["sharers=4 slices=1", "sharers=2 slices=3 tile_m=64 tile_n=128"]);
}

#[test]
fn tiles_move_back_from_the_edges() {
    for line in ["--size 151x140x128 --trans NT --beta 2", "--size 149x132x128 --trans TN"] {
        let record = harness().run(&format!("{line} --inputs integers"), &["split-k"]).unwrap().remove(0);
        assert!(record.status == Status::Ok && record.sources.contains_key("sgemm/split-k.cl"), "{record:?}");
    }
}

#[test]
fn skinny_fits_its_rows_to_a_small_work_group() {
    let records = harness().run_each("--size 2000x3x40", &["skinny"], &[[("group".into(), 16)].into()]).unwrap();
    assert_eq!(records[0].status, Status::Ok, "{}", records[0].reason);
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn hopper_tiles_of_every_kind() {
    let shared = ["stream=1 slices=1 tile_n=80 chunks=2", "stream=2 slices=1 tile_n=48 chunks=1"];
    passes_with("tensor", &shared);
    passes_with("tensor-f16", &[shared[0], shared[1], "presplit=1 slices=3", "presplit=0 tile_n=64 chunks=4"]);
    passes_with("tensor-warp", &["warp_m=48 warp_n=40", "warp_m=64 sharers=8 depth=32", "tile_m=32 tile_n=128"]);
}

/// In such short sums, the values that f16 would lose are often all there is.
#[test]
#[ignore = "needs a Hopper GPU"]
fn hopper_f16_gives_way_where_its_range_is_too_small() {
    all_pass(&harness(), &["tensor-f16"], "--size 300x200x5 --inputs wide");
}

#[test]
fn ranks_give_other_tilings_and_keep_what_is_set() {
    let params: [Values; 2] = [0, 1].map(|rank| [("rank".into(), rank), ("tile_m".into(), 32)].into());
    let records = harness().run_each("--size 90x70x300 --inputs integers", &["split-k"], &params).unwrap();
    let tilings = Vec::from_iter(records.iter().map(|record| {
        assert_eq!((record.status, record.params["sgemm/warp-tile.tile_m"]), (Status::Ok, 32));
        ["sgemm/warp-tile.tile_n", "sgemm/split.slices"].map(|name| record.params[name])
    }));
    assert_ne!(tilings[0], tilings[1]);
    // As when a row of `auto` is repeated.
    let fixed = [params[1].clone().into_iter().chain(records[1].params.clone()).collect()];
    let again = harness().run_each("--size 90x70x300 --inputs integers", &["split-k"], &fixed).unwrap();
    assert_eq!((again[0].status, &again[0].params), (Status::Ok, &records[1].params));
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
#[ignore = "needs OpenBLAS, and a CPU as the default device"]
fn openblas_takes_every_layout() {
    peer_takes_every_layout("openblas");
}

#[test]
#[ignore = "needs MKL, and a CPU as the default device"]
fn mkl_takes_every_layout() {
    peer_takes_every_layout("mkl");
}

fn any_shape_and_layout(variants: &[&str]) {
    let config = ProptestConfig {
        cases: 5,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Default::default()
    };
    let cases = (
        [1..200_usize, 1..200, 1..400],
        prop::sample::select(&TRANSPOSES[..]),
        prop::sample::select(&["row", "col"][..]),
        [400..404_usize, 400..404, 400..404],
        (-2.0..2.0_f32, -2.0..2.0_f32),
    );
    let outcome = TestRunner::new(config).run(&cases, |([m, n, k], trans, layout, [lda, ldb, ldc], (alpha, beta))| {
        let strides = format!("--lda {lda} --ldb {ldb} --ldc {ldc}");
        let rest = format!("--trans {trans} --layout {layout} --alpha {alpha} --beta {beta}");
        all_pass(&harness(), variants, &format!("--size {m}x{n}x{k} {strides} {rest}"));
        Ok(())
    });
    outcome.unwrap();
}

/// `scripts/test` asks these which of the ignored tests the default device can run.
mod default_device {
    use super::harness;

    #[test]
    #[ignore = "needs a CPU as the default device"]
    fn is_a_cpu() {
        assert!(harness().device().is_cpu());
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn is_an_nvidia_gpu() {
        assert!(harness().device().nvidia_capability.is_some());
    }

    #[test]
    #[ignore = "needs a Hopper GPU"]
    fn is_a_hopper() {
        assert!(harness().device().is_hopper());
    }
}
