//! Formats are made on the device, and a fault in that is a wrong result like any other.

use kernelmark_harness::record::{Record, Status};
use kernelmark_harness::{Entry, InProcess};
use spmv_csr::Spmv;

/// Slices have their own widths on any device.
fn harness() -> InProcess {
    let mut harness = InProcess::new::<Spmv>().unwrap();
    harness.settings.params.insert("even".into(), 0);
    harness
}

/// The record of a variant on a stencil, with one place of a kernel file changed.
fn with_edit(variant: &str, file: &str, old: &str, new: &str) -> Record {
    let (mut harness, path) = (harness(), format!("spmv-csr/prepare/{file}.cl"));
    let shipped = &Entry::of::<Spmv>().files.kernels[&path];
    assert_eq!(shipped.matches(old).count(), 1, "{old}");
    harness.settings.edits = Some([(path, shipped.replace(old, new))].into());
    harness.run("stencil5:40 --precision f32", &[variant]).unwrap().remove(0)
}

#[test]
fn faults_of_a_preparation_are_caught() {
    let (last, scan) = ("counts[count] = total,", "scan");
    let header = "(uint4)(first / run, first_offset, positions, own.lowest)";
    for (file, old, new, cause) in [
        ("sliced-ell", "values[row.x + at] : 0", "values[row.x + at] : 1", "expected"),
        (scan, last, "counts[count + 1] = total,", "the preparation wrote just past the end of a workspace"),
        ("sliced-ell", header, &format!("{header}, ((global uint *)values)[slice] = 0"), "changed an input"),
        // No launch reads what is added here, and it depends on what the buffer held.
        (
            "sliced-ell",
            header,
            "(uint4)(first / run, first_offset, positions, own.lowest) + (uint4)(0, (headers[slice].y & 1) << 31, 0, 0)",
            "when it was repeated",
        ),
    ] {
        let record = with_edit("sliced-ell", file, old, new);
        assert!(record.status == Status::Wrong && record.reason.contains(cause), "{new}: {}", record.reason);
    }
}

#[test]
fn empty_rows_are_filled_only_once_whatever_a_kernel_says() {
    let record = with_edit("segments", "survey", "empty += !length", "empty += 1");
    assert_eq!(record.status, Status::Ok, "{}", record.reason);
}

#[test]
fn the_look_at_a_matrix_is_charged_and_timed_kernel_by_kernel() {
    let mut harness = harness();
    harness.settings.budget_ms = Some(1.0);
    let records = harness.run("stencil5:40 --precision f32", &["baseline", "vector", "segments"]).unwrap();
    let has_looked = |record: &Record| record.preparation.iter().any(|stage| stage.name == "survey_rows");
    assert_eq!(Vec::from_iter(records.iter().map(has_looked)), [false, true, true]);
    assert_eq!(Vec::from_iter(records.iter().map(|record| record.costs.prepare_ms > 0.0)), [false, true, true]);
}

/// A stencil's slices share their offsets, and a block of three has one.
#[test]
fn columns_take_little_room_in_regular_matrices() {
    let harness = harness();
    for (matrix, most) in [("banded:20000x31", 0.56), ("fem:12x3", 0.7)] {
        let record = harness.run(&format!("{matrix} --precision f32"), &["sliced-ell"]).unwrap().remove(0);
        let share = record.held_bytes.unwrap() as f64 / record.work.bytes;
        assert!(record.status == Status::Ok && share < most, "{matrix}: {share} {}", record.reason);
    }
}

/// Blocks with the end of a hub and the next rows have columns at both ends of x. Random columns are everywhere.
#[test]
fn keys_are_short_where_four_windows_cover_a_block() {
    for (matrix, shares) in [("hubs:150000x4", 0.8..0.92), ("random:150000x7", 0.98..1.2)] {
        let record = harness().run(&format!("{matrix} --precision f32"), &["segments"]).unwrap().remove(0);
        let share = record.held_bytes.unwrap() as f64 / record.work.bytes;
        assert!(record.status == Status::Ok && shares.contains(&share), "{matrix}: {share} {}", record.reason);
    }
}
