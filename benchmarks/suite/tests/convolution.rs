//! Both convolution benchmarks on the same layers.

use direct_conv::DirectConv;
use im2col_gemm::Im2colGemm;
use kernelmark_harness::InProcess;
use kernelmark_harness::record::{Kind, Record, Status};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn both() -> [InProcess; 2] {
    [InProcess::new::<DirectConv>().unwrap(), InProcess::new::<Im2colGemm>().unwrap()]
}

/// No variant may be wrong, and neither `auto` nor `baseline` may skip. Returns those that passed.
fn all_pass(line: &str) -> Vec<String> {
    let passing = |harness: InProcess| {
        let variants: Vec<_> =
            harness.variants().into_iter().filter(|name| !["clblast", "cudnn"].contains(name)).collect();
        let passed = harness.passing(line, &variants);
        // cuDNN captures a stream for some plans, and CUDA then refuses to let another thread wait for the card.
        static CUDA: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _alone = CUDA.lock();
        harness.passing(line, &["cudnn"]);
        assert!(passed.contains(&"auto".into()) && passed.contains(&"baseline".into()), "{line}: {passed:?}");
        passed
    };
    both().into_iter().flat_map(passing).collect()
}

/// Runs a variant with each list of `NAME=VALUE`. It must pass them all, unless it is for another device.
fn passes_with(harness: &InProcess, variant: &str, line: &str, lists: &[&str]) -> Vec<Record> {
    let pair = |text: &str| text.split_once('=').map(|(name, value)| (name.into(), value.parse().unwrap()));
    let params: Vec<_> = lists.iter().map(|list| list.split(' ').filter_map(pair).collect()).collect();
    let mut records = harness.run_each(line, &[variant], &params).unwrap();
    records.retain(|record| !record.reason.contains("Hopper") && record.reason != "is for CPUs");
    for record in &records {
        assert_eq!(record.status, Status::Ok, "{variant} on {line}, {:?}: {}", record.params, record.reason);
    }
    records
}

#[test]
fn even_and_oblong_filters() {
    all_pass("--layer c=2,h=9,w=11,k=3,r=4,s=4,pad=1");
    all_pass("--layer c=1,h=12,w=40,k=5,r=5,s=20,stride=2");
    all_pass("--layer c=3,h=5,w=7,k=2,r=1,s=3 --bias --activation relu");
}

#[test]
fn a_grid_that_needs_rounding_up() {
    assert!(all_pass("--layer c=32,h=112,w=112,k=3,r=3,s=3,pad=1").contains(&"winograd".into()));
}

#[test]
fn padding_larger_than_the_filter() {
    all_pass("--layer n=2,c=70,h=7,w=7,k=67,r=1,s=1,stride=2,pad=3");
}

#[test]
fn a_huge_stride_and_a_single_filter() {
    let [direct, gemm] = both();
    passes_with(&gemm, "implicit", "--layer n=2,c=4,h=2,w=2,k=2,r=1,s=1,stride=641x6700417", &[""]);
    passes_with(&direct, "register-tile", "--layer c=3,h=8,w=8,k=1,r=3,s=3", &[""]);
}

#[test]
fn the_layers_of_a_chain_share_a_workspace_and_keep_within_it() {
    let ([_, gemm], layer) = (both(), "k=4,r=3,s=3,pad=1");
    let line = format!("--chain c=4,h=5,w=5,{layer}{}", format!("/{layer}").repeat(5));
    assert_eq!(passes_with(&gemm, "baseline", &line, &[""])[0].costs.workspace_bytes, 4 * 25 * (5 * 4 + 36));
    passes_with(&gemm, "auto", &format!("{line} --workspace 7400"), &[""]);
}

#[test]
fn depthwise() {
    let passed = all_pass("--layer n=2,c=6,h=10,w=9,k=30,r=3,s=3,pad=1,groups=6 --bias");
    assert!(["depthwise", "float4", "winograd"].iter().all(|name| passed.contains(&name.to_string())), "{passed:?}");
    let [direct, _] = both();
    passes_with(
        &direct,
        "depthwise",
        "--layer n=3,c=2,h=19,w=24,k=2,r=5,s=3,pad=2x1,groups=2",
        &["", "columns=2 rows=7"],
    );
    passes_with(&direct, "depthwise", "--layer c=1,h=9,w=18,k=2,r=2,s=3,stride=2,pad=1,dilation=3x2", &[""]);
}

#[test]
fn sums_cut_into_slices() {
    let [direct, gemm] = both();
    let line = "--layer n=3,c=128,h=7,w=7,k=72,r=3,s=3,pad=1,groups=2 --bias --activation relu";
    for (harness, variant) in [(&direct, "register-tile"), (&gemm, "implicit"), (&gemm, "tensor")] {
        for record in passes_with(harness, variant, line, &["slices=5"]) {
            assert!(record.costs.workspace_bytes >= 4 * 4 * 3 * 72 * 49, "{variant} did not split");
        }
    }
}

#[test]
fn implicit_tiles_of_every_kind() {
    let [_, gemm] = both();
    let implicit =
        ["tile_m=128 tile_n=256 item_m=16 item_n=8 tile_k=8", "tile_m=128 tile_n=32 item_m=4 item_n=4 tile_k=8"];
    let tensor =
        ["tile_n=48 persistent=0 slices=1", "tile_n=128 persistent=1 slices=2", "tile_n=16 persistent=1 slices=1"];
    for layer in ["n=70,c=96,h=6,w=10,k=130,r=1,s=1", "n=9,c=12,h=21,w=23,k=130,r=3,s=2,pad=1x0"] {
        let line = format!("--layer {layer} --bias");
        passes_with(&gemm, "implicit", &line, &implicit);
        passes_with(&gemm, "tensor", &line, &tensor);
    }
}

#[test]
fn a_small_workspace_is_used_in_chunks_and_never_exceeded() {
    let [direct, gemm] = both();
    let line = "--layer n=5,c=4,h=41,w=43,k=4,r=3,s=3,pad=1,groups=2 --bias --workspace 720KiB";
    for variant in ["baseline", "warp-tile", "packed", "winograd"] {
        for record in passes_with(&gemm, variant, line, &[""]) {
            assert!(
                record.detail.ends_with(" chunks") || variant == "winograd" && !gemm.device().is_cpu(),
                "{variant}"
            );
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
    assert_eq!([records[0].transform_bound, records[1].transform_bound], [true, false]);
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
                (stage, stages.iter().any(|stage| stage.name == "tensor"))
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

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(4, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, ..Default::default()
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
