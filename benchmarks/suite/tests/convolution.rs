//! Both convolution benchmarks on the same layers.

use direct_conv::DirectConv;
use im2col_gemm::Im2colGemm;
use kernelmark_harness::InProcess;
use kernelmark_harness::record::{Kind, Record, Status};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

const TENSOR: [&str; 3] = ["tensor", "tensor-f16", "tensor-warp"];

fn both() -> [InProcess; 2] {
    [InProcess::new::<DirectConv>().unwrap(), InProcess::new::<Im2colGemm>().unwrap()]
}

/// Checks some variants on the case of a line.
type Check = fn(&str);

/// No portable variant may be wrong, and neither `auto` nor `baseline` may skip.
fn portable_pass(line: &str) {
    for harness in both() {
        let variants: Vec<_> = harness
            .variants()
            .into_iter()
            .filter(|name| !TENSOR.contains(name) && !["clblast", "cudnn", "onednn"].contains(name))
            .collect();
        let passed = harness.passing(line, &variants);
        assert!(passed.contains(&"auto".into()) && passed.contains(&"baseline".into()), "{line}: {passed:?}");
    }
}

fn tensor_passes(line: &str) {
    let [_, gemm] = both();
    for (variant, params) in TENSOR.into_iter().map(|variant| (variant, "")).chain([("tensor-f16", "presplit=1")]) {
        passes_with(&gemm, variant, line, &[params]);
    }
}

/// It has no leaky ReLU, so it gets the plain one.
fn cudnn_passes(line: &str) {
    // cuDNN captures a stream for some plans, and CUDA then refuses to let another thread wait for the card.
    static CUDA: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = CUDA.lock();
    for harness in both() {
        passes_with(&harness, "cudnn", &line.replace("leaky-relu", "relu"), &[""]);
    }
}

fn onednn_passes(line: &str) {
    for harness in both() {
        assert!(passes_with(&harness, "onednn", line, &[""])[0].detail.starts_with("oneDNN 3."));
    }
}

/// Makes four tests of each function: of the portable variants, of those for tensor cores, of cuDNN and of oneDNN.
macro_rules! for_every_variant {
    ($($layers:ident),* $(,)?) => {$(
        mod $layers {
            #[test]
            fn portable() {
                super::$layers(super::portable_pass);
            }

            #[test]
            #[ignore = "needs a Hopper GPU"]
            fn hopper_kernel() {
                super::$layers(super::tensor_passes);
            }

            #[test]
            #[ignore = "needs an NVIDIA GPU and cuDNN"]
            fn cudnn_peer() {
                super::$layers(super::cudnn_passes);
            }

            #[test]
            #[ignore = "needs oneDNN, and a CPU as the default device"]
            fn onednn_peer() {
                super::$layers(super::onednn_passes);
            }
        }
    )*};
}

for_every_variant!(
    even_and_oblong_filters,
    a_grid_that_needs_rounding_up,
    padding_larger_than_the_filter,
    uneven_padding_and_relu6,
    one_channel_in_each_group,
    any_layer,
);

/// Runs a variant with each list of `NAME=VALUE`. It must pass them all.
fn passes_with(harness: &InProcess, variant: &str, line: &str, lists: &[&str]) -> Vec<Record> {
    let pair = |text: &str| text.split_once('=').map(|(name, value)| (name.into(), value.parse().unwrap()));
    let params: Vec<_> = lists.iter().map(|list| list.split(' ').filter_map(pair).collect()).collect();
    let records = harness.run_each(line, &[variant], &params).unwrap();
    for record in &records {
        assert_eq!(record.status, Status::Ok, "{variant} on {line}, {:?}: {}", record.params, record.reason);
    }
    records
}

fn even_and_oblong_filters(check: Check) {
    check("--layer c=2,h=9,w=11,k=3,r=4,s=4,pad=1");
    check("--layer c=1,h=12,w=40,k=5,r=5,s=20,stride=2");
    check("--layer c=3,h=5,w=7,k=2,r=1,s=3 --bias --activation relu");
}

fn a_grid_that_needs_rounding_up(check: Check) {
    check("--layer c=32,h=112,w=112,k=3,r=3,s=3,pad=1");
}

fn padding_larger_than_the_filter(check: Check) {
    check("--layer n=2,c=70,h=7,w=7,k=67,r=1,s=1,stride=2,pad=3");
}

fn uneven_padding_and_relu6(check: Check) {
    check("--layer n=2,c=20,h=8,w=12,k=9,r=3,s=3,stride=2,pad=same --bias --activation relu6");
    check("--layer c=32,h=4,w=8,k=5,r=1,s=1,pad=0:2x0:4");
}

/// At the corners, one tap in 25 lies in the image, which is too few for f16 to prove itself on.
#[test]
#[ignore = "needs a Hopper GPU"]
fn hopper_f16_gives_way_on_windows_that_are_mostly_padding() {
    tensor_passes("--layer c=2,h=40,w=40,k=70,r=5,s=5,pad=4");
}

#[test]
fn a_layer_with_few_filters_is_folded() {
    let [_, gemm] = both();
    let wide = passes_with(
        &gemm,
        "implicit",
        "--layer n=2,c=8,h=9,w=13,k=3,r=5,s=7,pad=same --bias --activation relu6",
        &[""],
    );
    let line = "--layer c=6,h=9,w=20,k=4,r=2,s=3,stride=2x3,pad=1x4:0,dilation=1x2,groups=2";
    for record in wide.into_iter().chain(passes_with(&gemm, "implicit", line, &["fold=1 slices=2"])) {
        assert!(record.sources.contains_key("conv/unfold.cl"));
    }
}

#[test]
fn patches_too_large_for_local_memory_go_by_bands() {
    let line = "--layer n=2,c=3,h=45,w=64,k=20,r=16,s=16,stride=16,pad=3x0 --bias";
    passes_with(&both()[0], "register-tile", line, &["strip=4 strips=32"]);
}

#[test]
fn a_huge_stride_and_a_single_filter() {
    let [direct, gemm] = both();
    passes_with(&gemm, "implicit", "--layer n=2,c=4,h=2,w=2,k=2,r=1,s=1,stride=641x6700417", &[""]);
    passes_with(&direct, "register-tile", "--layer c=3,h=8,w=8,k=1,r=3,s=3", &[""]);
}

/// On a CPU, the rows and columns between its taps would not fit in a window.
#[test]
fn a_huge_dilation() {
    let line = "--layer c=2,h=640,w=650,k=4,r=3,s=3,pad=1,dilation=310x301";
    let [direct, _] = both();
    for variant in if direct.device().is_cpu() { &["simd", "blocked"][..] } else { &["auto"] } {
        passes_with(&direct, variant, line, &[""]);
    }
}

#[test]
fn the_layers_of_a_chain_share_a_workspace_and_keep_within_it() {
    let ([_, gemm], layer) = (both(), "k=4,r=3,s=3,pad=1");
    let line = format!("--chain c=4,h=5,w=5,{layer}{}", format!("/{layer}").repeat(5));
    assert_eq!(passes_with(&gemm, "baseline", &line, &[""])[0].costs.workspace_bytes, 4 * 25 * (5 * 4 + 36));
    passes_with(&gemm, "auto", &format!("{line} --workspace 7400"), &[""]);
}

const DEPTHWISE: &str = "--layer n=2,c=6,h=10,w=9,k=30,r=3,s=3,pad=1,groups=6 --bias";

fn one_channel_in_each_group(check: Check) {
    check(DEPTHWISE);
}

#[test]
fn depthwise() {
    let [direct, gemm] = both();
    for (harness, variant) in [(&direct, "depthwise"), (&direct, "float4"), (&gemm, "winograd")] {
        passes_with(harness, variant, DEPTHWISE, &[""]);
    }
    passes_with(
        &direct,
        "depthwise",
        "--layer n=3,c=2,h=19,w=24,k=2,r=5,s=3,pad=2x1,groups=2",
        &["", "columns=2 rows=7"],
    );
    passes_with(&direct, "depthwise", "--layer c=1,h=9,w=18,k=2,r=2,s=3,stride=2,pad=1,dilation=3x2", &[""]);
}

/// Each is for a CPU with some width of vectors, and has several passes and blocks whose last is cut short.
#[test]
fn kernels_for_cpus_with_vectors_of_every_width() {
    let [direct, gemm] = both();
    if !direct.device().is_cpu() {
        return;
    }
    let widths =
        ["lanes=4", "lanes=8", "lanes=16"].map(|lanes| format!("{lanes} pass_terms=128 window_kib=8 block_k=64"));
    let (widths, fused) = (widths.each_ref().map(String::as_str), "--bias --activation leaky-relu");
    let deep = format!("--layer n=2,c=37,h=9,w=41,k=21,r=3,s=3,stride=1x2,pad=2:1x1:3,dilation=2x1 {fused}");
    passes_with(&direct, "simd", &deep, &widths);
    passes_with(&direct, "blocked", &deep, &widths);
    passes_with(&gemm, "packed", &deep, &widths);
    let one_pixel_over = ["rows=8 vectors=1 block_k=64 in_place=0", "rows=8 vectors=1 block_k=64 in_place=1"];
    passes_with(&gemm, "packed", &format!("--layer c=70,h=7,w=7,k=13,r=1,s=1 {fused}"), &one_pixel_over);
    passes_with(&direct, "pointwise", &format!("--layer n=2,c=140,h=5,w=15,k=26,r=1,s=1,groups=2 {fused}"), &widths);
    passes_with(
        &direct,
        "channels",
        &format!("--layer n=2,c=19,h=5,w=17,k=19,r=3,s=5,pad=2,groups=19 {fused}"),
        &widths,
    );
}

fn passes_in_slices(harness: &InProcess, variant: &str) {
    let line = "--layer n=3,c=128,h=7,w=7,k=72,r=3,s=3,pad=1,groups=2 --bias --activation relu";
    let record = passes_with(harness, variant, line, &["slices=5"]).remove(0);
    assert!(record.costs.workspace_bytes >= 4 * 4 * 3 * 72 * 49, "{variant} did not split");
}

#[test]
fn sums_cut_into_slices() {
    let [direct, gemm] = both();
    passes_in_slices(&direct, "register-tile");
    passes_in_slices(&gemm, "implicit");
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn hopper_sums_cut_into_slices() {
    TENSOR.iter().for_each(|variant| passes_in_slices(&both()[1], variant));
}

fn passes_with_tiles(variant: &str, tiles: &[&str]) {
    let [_, gemm] = both();
    for layer in ["n=70,c=96,h=6,w=10,k=130,r=1,s=1", "n=9,c=12,h=21,w=23,k=130,r=3,s=2,pad=1x0"] {
        passes_with(&gemm, variant, &format!("--layer {layer} --bias"), tiles);
    }
}

#[test]
fn implicit_tiles_of_every_kind() {
    let tiles =
        ["tile_m=128 tile_n=256 item_m=16 item_n=8 tile_k=8", "tile_m=128 tile_n=32 item_m=4 item_n=4 tile_k=8"];
    passes_with_tiles("implicit", &tiles);
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn hopper_tiles_of_every_kind() {
    let tiles =
        ["tile_n=48 persistent=0 slices=1", "tile_n=128 persistent=1 slices=2", "tile_n=16 persistent=1 slices=1"];
    passes_with_tiles("tensor", &tiles);
    passes_with_tiles("tensor-f16", &["tile_n=64 chunks=3 presplit=0", "tile_n=80 stream=1 slices=1 presplit=1"]);
    passes_with_tiles("tensor-warp", &["warp_m=64 warp_n=8", "warp_m=32 warp_n=56 sharers=4"]);
}

#[test]
fn a_small_workspace_is_used_in_chunks_and_never_exceeded() {
    let [direct, gemm] = both();
    let line = "--layer n=6,c=4,h=41,w=43,k=4,r=3,s=3,pad=1,groups=2 --bias --workspace 720KiB";
    for variant in ["baseline", "warp-tile", "winograd"] {
        for record in passes_with(&gemm, variant, line, &[""]) {
            assert!(record.detail.ends_with(" chunks"), "{variant}");
            assert!((1..=720 << 10).contains(&record.costs.workspace_bytes), "{variant}");
        }
    }
    let line = line.replace("720KiB", "0");
    assert!(gemm.run(&line, &["baseline"]).unwrap()[0].reason.contains("needs a workspace of"));
    for harness in [direct, gemm] {
        assert_eq!(passes_with(&harness, "auto", &line, &[""])[0].costs.workspace_bytes, 0);
    }
}

#[test]
fn only_winograd_has_the_looser_bound() {
    let records = both()[1].run("--layer c=32,h=112,w=112,k=3,r=3,s=3,pad=1", &["winograd", "auto"]).unwrap();
    assert_eq!([records[0].status, records[1].status], [Status::Ok; 2]);
    assert_eq!([records[0].looser_bound, records[1].looser_bound], [true, false]);
}

#[test]
fn a_chain_stays_on_the_device_or_visits_the_host() {
    let line =
        "--chain n=2,c=3,h=12,w=13,k=8,r=3,s=3,pad=1/k=8,r=3,s=3,stride=2,groups=8 --bias --activation leaky-relu";
    for mut harness in both() {
        harness.settings.budget_ms = Some(1.0);
        for (variant, stage) in [("auto", None), ("transfers", Some("transfers")), ("svm", Some("mapping"))] {
            let record = harness.run(line, &[variant]).unwrap().remove(0);
            if record.reason == "needs shared virtual memory" {
                continue;
            }
            let stages = record.timing.unwrap_or_else(|| panic!("{variant}: {}", record.reason)).stages;
            let visit =
                stages.iter().map(|stage| stage.name.as_str()).find(|name| ["transfers", "mapping"].contains(name));
            assert_eq!(
                (visit, record.kind == Kind::OpenclPtx),
                (stage, stages.iter().any(|stage| stage.name.starts_with("tensor")))
            );
        }
    }
}

#[test]
#[ignore = "needs CLBlast"]
fn clblast_convolves_alike() {
    let line = "--layer n=2,c=5,h=17,w=13,k=6,r=2,s=3,stride=2x1,pad=3x0,dilation=1x2";
    assert_eq!(both()[0].passing(line, &["clblast"]), ["clblast"]);
}

#[test]
#[ignore = "takes minutes on a CPU"]
fn huge_im2col_matrix_of_more_than_2_to_the_31_elements() {
    let variants = ["warp-tile", "auto"];
    assert_eq!(both()[1].passing("--layer c=128,h=1366,w=1366,k=2,r=3,s=3,pad=1", &variants), variants);
}

fn any_layer(check: Check) {
    let config = ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(4, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Default::default()
    };
    let layers = ([1..4_usize, 1..4, 1..12, 1..20], [9..30_usize, 9..30, 1..5, 1..5], [1..4_usize, 1..4, 0..4, 1..3]);
    let outcome = TestRunner::new(config).run(&layers, |(counts, [h, w, r, s], [down, across, pad, dilation])| {
        let [n, groups, channels, filters] = counts;
        let (c, k) = (channels * groups, filters * groups);
        let steps = format!("stride={down}x{across},pad={pad}x1,dilation={dilation},groups={groups}");
        check(&format!("--layer n={n},c={c},h={h},w={w},k={k},r={r},s={s},{steps} --bias --activation leaky-relu"));
        Ok(())
    });
    outcome.unwrap();
}
