//! `pathfinder` on the default device.

use kernelmark_harness::record::text::folder_name;
use kernelmark_harness::record::{Status, Values};
use kernelmark_harness::{Array, Entry, InProcess, npy};
use pathfinder::Pathfinder;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use std::path::Path;
use std::process::Command;

const VARIANTS: [&str; 5] = ["baseline", "preload", "stream", "relay", "simd"];

fn harness() -> InProcess {
    InProcess::new::<Pathfinder>().unwrap()
}

/// With tiles so small that little grids have many, and with few programs to build.
fn with_small_tiles() -> InProcess {
    let mut harness = harness();
    let each = |table| {
        [("group", 32), ("depth", 16), ("block", 4)].map(|(name, value)| (format!("pathfinder/{table}.{name}"), value))
    };
    harness.settings.params = Values::from_iter(["stream", "relay"].into_iter().flat_map(each));
    harness.settings.params.insert("width".into(), 512);
    harness
}

/// Saves weights, and gives the line that names them.
fn saved(folder: &Path, weights: Array) -> String {
    weights.save(folder, "case", "weights").unwrap();
    format!("--weights {}", folder.join("case/weights.npy").display())
}

#[test]
fn every_variant_is_right_at_awkward_sizes() {
    let harness = with_small_tiles();
    let config =
        ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let shapes = (prop_oneof![1..6, 1..150], prop_oneof![1..20, 1..1500]);
    let outcome = TestRunner::new(config).run(&shapes, |(rows, columns)| {
        let passed = harness.passing(&format!("--size {rows}x{columns}"), &VARIANTS);
        prop_assert_eq!(&passed[..3], &VARIANTS[..3]);
        prop_assert_eq!(passed.contains(&"simd".into()), harness.device().is_cpu());
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn the_defaults_are_right_on_thin_and_deep_grids() {
    let harness = harness();
    for size in ["1x1", "50001x1", "2x30000"] {
        assert!(harness.passing(&format!("--size {size}"), &VARIANTS).len() >= 3);
    }
    let passed = harness.passing("--size 700x9000", &VARIANTS);
    assert_eq!(passed.contains(&"relay".into()), harness.device().runs_groups_together());
}

#[test]
fn a_device_with_groups_of_one_work_item_fails_nothing() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pathfinder"));
    let folder = tempfile::tempdir().unwrap();
    command.env("POCL_MAX_WORK_GROUP_SIZE", "1").env("KERNELMARK_CACHE", folder.path());
    let output = command.args(["--size=3x4", "--check", "--out"]).arg(folder.path().join("out")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn planted_faults_are_caught_after_a_thousand_rows() {
    let (left_halo, right_halo) =
        ("(item == 0 ? 99 : 0) + from[column]", "(item == GROUP - 1 ? 99 : 0) + from[column]");
    for (variant, old, new) in [
        ("baseline", "from[column]", left_halo),
        ("baseline", "from[column]", right_halo),
        ("baseline", "column > 0 ? item - 1", "column > 1 ? item - 1"),
        ("baseline", "row++) {", "row += row == 490 ? 2 : 1) {"),
        ("stream", "from[column]", "(get_local_id(0) == 0 ? 99 : 0) + from[column]"),
        ("stream", "offset - inner + 1", "offset - inner + 1 + BLOCK"),
        ("stream", "item == 0 || column == 0", "item == 0"),
        ("stream", "TAIL == 1 && is_last ? x : y", "y"),
        ("simd", "above[width] = above[width - 1]", "above[width] = above[0]"),
        ("simd", "above[-1] = above[0]", "above[-1] = above[width - 1]"),
        ("simd", "max(first - halo, 0)", "max(first - halo + 1, 0)"),
    ] {
        let (mut harness, file) = (with_small_tiles(), format!("pathfinder/{variant}.cl"));
        if variant == "simd" && !harness.device().is_cpu() {
            continue;
        }
        let shipped = &Entry::of::<Pathfinder>().files.kernels[&file];
        assert_eq!(shipped.matches(old).count(), 1, "{old}");
        harness.settings.edits = Some([(file, shipped.replace(old, new))].into());
        let record = harness.run("--size 1000x1301", &[variant]).unwrap().remove(0);
        assert_eq!(record.status, Status::Wrong, "{variant} with {new}: {}", record.reason);
    }
}

#[test]
fn files_of_any_whole_numbers_give_the_costs_worked_out_by_hand() {
    let (mut harness, folder) = (with_small_tiles(), tempfile::tempdir().unwrap());
    harness.settings.save_arrays = Some(folder.path().into());
    harness.folder = Some(folder.path().into());
    // A wall as high as this is fine, since no cheapest path crosses two.
    let (wall, shape) = (2_000_000_000, [3, 4]);
    let weights = vec![1, wall, -5, 7, wall, wall, 2, wall, 3, 1, wall, -4];
    let doubles = Vec::from_iter(weights.iter().map(|weight| *weight as f64));
    for array in [Array::new::<i64>(&shape, weights), Array::new(&shape, doubles)] {
        let line = saved(folder.path(), array);
        assert!(harness.passing(&line, &VARIANTS).len() >= 3);
        let costs = npy::read::<i64>(&folder.path().join(folder_name(&line)).join("stream.out.npy")).unwrap();
        assert_eq!(Vec::from_iter(costs), [wall - 2, -2, wall - 3, -7]);
    }
    assert!(folder.path().join("path.png").exists());
}

#[test]
fn bad_weights_are_refused_with_their_cause() {
    let (harness, folder) = (harness(), tempfile::tempdir().unwrap());
    for (array, cause) in [
        (Array::new(&[2, 2], vec![1.0, 2.0, 2.5, 4.0]), "[1, 0] is 2.5, not a whole number"),
        (Array::new(&[1, 2], vec![1.0, f32::NAN]), "[0, 1] is NaN"),
        (Array::new(&[1, 1], vec![1_u32 << 31]), "fits i32"),
        (Array::new(&[3, 1], vec![1 << 30; 3]), "path to [1, 0] reaches a limit of i32"),
        (Array::new(&[3, 1], vec![-1_000_000_000; 3]), "path to [2, 0] reaches a limit of i32"),
        (Array::vector(&[1, 2, 3]), "two dimensions, rows and columns, but the shape is [3]"),
        (Array::new::<u8>(&[0, 4], vec![]), "the shape is [0, 4]"),
    ] {
        let error = harness.run(&saved(folder.path(), array), &["baseline"]).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("weights.npy"), "{error}");
    }
}
