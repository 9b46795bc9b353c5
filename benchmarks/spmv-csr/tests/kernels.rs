//! Every kernel on awkward matrices, real and complex, in both precisions.

use kernelmark_harness::InProcess;
use kernelmark_harness::record::Status;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use spmv_csr::Spmv;
use std::path::{Path, PathBuf};

/// A device on which parameters are fixed, so that few programs are built.
fn harness(params: &[(&str, usize)]) -> InProcess {
    let mut harness = InProcess::new::<Spmv>().unwrap();
    let fixed = [
        ("team", 2),
        ("pack", 2),
        ("slice", 32),
        ("unroll", 2),
        ("spmv-csr/adaptive.items", 4),
        ("spmv-csr/segments.items", 4),
        ("spmv-csr/tiles.items", 2),
    ];
    harness.settings.params = fixed.iter().chain(params).map(|(name, value)| (name.to_string(), *value)).collect();
    harness
}

/// Checks some variants on a matrix in a precision.
type Check = fn(&InProcess, &str, &str);

/// None of them may be wrong or skip.
fn all_pass(harness: &InProcess, variants: &[&str], matrix: &str, precision: &str) {
    for record in harness.run(&format!("'{matrix}' --precision {precision}"), variants).unwrap() {
        assert_eq!(record.status, Status::Ok, "{} on {matrix} in {precision}: {}", record.variant, record.reason);
    }
}

/// Of the variants for the default device, only two may skip: `sliced-ell` where rows are too uneven, and `panels` where
/// they are short.
fn portable_pass(harness: &InProcess, matrix: &str, precision: &str) {
    let mut variants = harness.variants();
    variants.retain(|name| {
        !["sliced-ell", "panels", "sliced-keep", "cusparse", "cusparse-best", "mkl"].contains(name)
            && (!name.starts_with("simd") || harness.device().is_cpu())
    });
    all_pass(harness, &variants, matrix, precision);
    harness.passing(&format!("'{matrix}' --precision {precision}"), &["sliced-ell", "panels"]);
}

fn cusparse_passes(harness: &InProcess, matrix: &str, precision: &str) {
    all_pass(harness, &["cusparse", "cusparse-best"], matrix, precision);
}

fn mkl_passes(harness: &InProcess, matrix: &str, precision: &str) {
    all_pass(harness, &["mkl"], matrix, precision);
}

/// Makes three tests of each function: of the portable variants, of cuSPARSE and of MKL.
macro_rules! for_every_variant {
    ($($matrices:ident),*) => {$(
        mod $matrices {
            #[test]
            fn portable() {
                super::$matrices(super::portable_pass);
            }

            #[test]
            #[ignore = "needs an NVIDIA GPU and cuSPARSE"]
            fn cusparse_peer() {
                super::$matrices(super::cusparse_passes);
            }

            #[test]
            #[ignore = "needs MKL, and a CPU as the default device"]
            fn mkl_peer() {
                super::$matrices(super::mkl_passes);
            }
        }
    )*};
}

for_every_variant!(generated_matrices, empty_rows_and_cancellation, complex_matrices);

fn write(folder: &Path, field: &str, body: &str) -> String {
    let path = folder.join("matrix.mtx");
    std::fs::write(&path, format!("%%MatrixMarket matrix coordinate {field} general\n{body}")).unwrap();
    path.display().to_string()
}

/// In `sliced-ell`, the rows of the second are sorted by length, and the columns of the third need more than 16 bits.
const EVEN: [&str; 3] = ["stencil5:37", "fem:7x3", "wide:900x4000000x2"];

fn generated_matrices(check: Check) {
    let harness = harness(&[]);
    for precision in ["f32", "f64"] {
        for matrix in EVEN.into_iter().chain(["power-law:3001x9", "hubs:50001x3", "wide:3x400000x9000", "dense:1"]) {
            check(&harness, matrix, precision);
        }
    }
}

/// Their sides are no multiples of most blocks. A candidate that is wrong is named in the row.
#[test]
#[ignore = "needs an NVIDIA GPU and cuSPARSE"]
fn cusparse_is_right_in_its_other_formats() {
    let mut harness = harness(&[]);
    for (matrix, iterations) in [("dense:1001", None), ("fem:21x3", None), ("stencil7:101", Some(1))] {
        harness.settings.iterations = iterations;
        let record = harness.run(matrix, &["cusparse-best"]).unwrap().remove(0);
        assert!(record.status == Status::Ok && !record.detail.contains("wrong"), "{}{}", record.detail, record.reason);
    }
}

#[test]
fn even_rows_are_sliced() {
    for harness in [0, 1].map(|even| harness(&[("even", even)])) {
        for (matrix, precision) in EVEN.iter().flat_map(|matrix| [(matrix, "f32"), (matrix, "f64")]) {
            all_pass(&harness, &["sliced-ell"], matrix, precision);
        }
    }
}

/// Each size of load has its own instruction.
#[test]
#[ignore = "needs an NVIDIA Hopper GPU"]
fn hopper_keeps_part_of_a_matrix() {
    for (pack, precision) in [(1, "f32"), (1, "f64"), (2, "f64"), (4, "f32")] {
        let harness = harness(&[("pack", pack), ("kept", 4)]);
        EVEN.iter().for_each(|matrix| all_pass(&harness, &["sliced-keep"], matrix, precision));
    }
}

#[test]
fn derived_parameters() {
    let harness = InProcess::new::<Spmv>().unwrap();
    for matrix in ["banded:40001x5 --precision f32", "dense:130"] {
        let variants = ["vector", "adaptive", "segments", "sliced-ell", "tiles"];
        assert_eq!(harness.passing(matrix, &variants), variants);
    }
}

#[test]
fn a_group_may_be_narrower_than_a_slice() {
    assert_eq!(harness(&[("group", 16), ("team", 1)]).passing("stencil5:37", &["sliced-ell"]), ["sliced-ell"]);
}

/// cuSPARSE and MKL skip this one, so it is not among those for every variant.
#[test]
fn no_entries() {
    let folder = tempfile::tempdir().unwrap();
    portable_pass(&harness(&[]), &write(folder.path(), "real", "2 3 0"), "f32");
}

fn empty_rows_and_cancellation(check: Check) {
    let (harness, folder) = (harness(&[]), tempfile::tempdir().unwrap());
    for body in ["70000 2 2\n1 2 4\n69000 1 -1", "1 90 3\n1 1 1e20\n1 45 1\n1 90 -1e20"] {
        check(&harness, &write(folder.path(), "real", body), "f32");
    }
}

fn complex_matrices(check: Check) {
    let (harness, folder) = (harness(&[]), tempfile::tempdir().unwrap());
    let entry = |at: i32| format!("{} {} {} {}\n", (at / 9).min(700) + 1, at * 31 % 9001 + 1, at % 13 - 6, at % 7 - 3);
    let matrix =
        write(folder.path(), "complex", &format!("701 9001 15000\n{}", String::from_iter((0..15000).map(entry))));
    for precision in ["f32", "f64"] {
        check(&harness, &matrix, precision);
    }
}

fn seeded() -> TestRunner {
    let rng_seed = RngSeed::Fixed(1);
    TestRunner::new(ProptestConfig { cases: 48, rng_seed, failure_persistence: None, ..Default::default() })
}

/// Groups are small here, so that rows begin and end at every place in a block, a path and a tile.
#[test]
fn rows_of_any_lengths() {
    let (harness, other) =
        (harness(&[("group", 16), ("parts", 3)]), harness(&[("group", 16), ("sorted", 1), ("wait", 1), ("parts", 2)]));
    let (may_wait, folder) =
        (other.device().is_cpu() || other.device().nvidia_capability.is_some(), tempfile::tempdir().unwrap());
    let length = prop_oneof![4 => Just(0), 4 => 0..9_usize, 2 => 60..68_usize, 1 => 100..1500_usize];
    let outcome = seeded().run(&prop::collection::vec(length, 1..90), |lengths| {
        let mut body = format!("{} 300000 {}\n", lengths.len(), lengths.iter().sum::<usize>());
        for (row, length) in (1..).zip(lengths) {
            body.extend((0..length).map(|at| format!("{row} {} {}\n", at * (row + 100) + row, 1 + (at + row) % 5)));
        }
        let (matrix, variants) =
            (write(folder.path(), "integer", &body), ["adaptive", "merge-path", "segments", "tiles"]);
        prop_assert_eq!(harness.passing(&matrix, &variants), variants);
        prop_assert!(!may_wait || other.passing(&matrix, &variants[2..]) == variants[2..]);
        Ok(())
    });
    outcome.unwrap();
}

/// The rows have the same lengths and ends, so all slices have one hash, and only some have the same offsets.
#[test]
fn slices_that_look_alike() {
    let (harness, folder) = (harness(&[("slice", 8), ("pack", 1), ("even", 0)]), tempfile::tempdir().unwrap());
    let middle = prop_oneof![12 => Just(2), 1 => 1..9_usize];
    let outcome = seeded().run(&(prop::collection::vec(middle, 8..200), 1..4_usize), |(middles, run)| {
        let mut body = format!("{} 999 {}\n", middles.len(), 3 * run * middles.len());
        for (row, middle) in (1..).zip(middles) {
            let columns = [0, middle, 9].into_iter().flat_map(|at| (row + at) * run..(row + at + 1) * run);
            body.extend(columns.map(|col| format!("{row} {col} {}\n", 1 + col % 5)));
        }
        prop_assert_eq!(harness.passing(&write(folder.path(), "integer", &body), &["sliced-ell"]), ["sliced-ell"]);
        Ok(())
    });
    outcome.unwrap();
}

/// Rows are long, empty or all in a few columns, so that panels are uneven and their edges fall in full columns.
#[test]
fn panels_of_any_rows() {
    let (folder, mut harness) = (tempfile::tempdir().unwrap(), harness(&[("group", 16)]));
    let may_wait = harness.device().is_cpu() || harness.device().nvidia_capability.is_some();
    let row = prop_oneof![1 => Just((0, 1)), 4 => (100..700_usize, prop_oneof![Just(1), 1..400_usize])];
    for wait in 0..=usize::from(may_wait) {
        harness.settings.params.insert("wait".into(), wait);
        let outcome = seeded().run(&prop::collection::vec(row.clone(), 0..30), |mut rows| {
            rows.push((64 * rows.len() + 64, 3));
            let mut body = format!("{} 300000 {}\n", rows.len(), rows.iter().map(|row| row.0).sum::<usize>());
            for (row, (length, gap)) in (1..).zip(rows) {
                body.extend((0..length).map(|at| format!("{row} {} {}\n", at * gap + 1, 1 + (at + row) % 5)));
            }
            prop_assert_eq!(harness.passing(&write(folder.path(), "integer", &body), &["panels"]), ["panels"]);
            Ok(())
        });
        outcome.unwrap();
    }
}

/// Complex numbers take two words of the mail, and doubles wide ones.
#[test]
fn complex_rows_wait_for_their_carries() {
    let (harness, folder) = (harness(&[("group", 16), ("wait", 1)]), tempfile::tempdir().unwrap());
    let body = String::from_iter((0..9000).map(|at| format!("{} {} {} {}\n", at % 3 + 1, at + 1, at % 13 - 6, at % 7)));
    let matrix = write(folder.path(), "complex", &format!("3 9000 9000\n{body}"));
    let (variants, device) = (["segments", "panels"], harness.device());
    let waiting = if device.is_cpu() || device.nvidia_capability.is_some() { &variants[..] } else { &[] };
    for precision in ["f32", "f64"] {
        assert_eq!(harness.passing(&format!("'{matrix}' --precision {precision}"), &variants), waiting);
    }
}

/// All entries of a full column want the same step of a tile, which must then be split.
#[test]
fn full_columns() {
    let (harness, folder) = (harness(&[("group", 16)]), tempfile::tempdir().unwrap());
    let body = String::from_iter((1..=900).map(|row| format!("{row} 1 {row}\n{row} {} 3\n{row} 99999 -1\n", 99 * row)));
    all_pass(&harness, &["tiles"], &write(folder.path(), "integer", &format!("900 99999 2700\n{body}")), "f32");
}

/// Stretches of rows that share some diagonals, with holes. The diagonals reach both edges of the matrix, and lie side by
/// side or on either side of the span of 16 bits.
#[test]
fn simd_ell_takes_diagonals_of_any_kind() {
    const COLS: i32 = 140_000;
    let folder = tempfile::tempdir().unwrap();
    let harnesses = [0, 1].map(|gather| harness(&[("window", 64), ("gather", gather)]));
    let place = prop_oneof![-40..20, 65_500..65_560, COLS - 250..COLS];
    let band =
        (place, prop_oneof![6 => 1..4, 2 => 8..40, 1 => 130..1400]).prop_map(|(first, width)| first..first + width);
    let stretch = (1..40, prop::collection::vec(band, 0..4), prop_oneof![Just(0), 0..70]);
    let kind = (any::<bool>(), prop::sample::select(&["f32", "f64"][..]), 0..2_usize);
    let outcome = seeded().run(&(prop::collection::vec(stretch, 1..7), kind), |(stretches, kind)| {
        let (complex, precision, gather) = kind;
        let rows = stretches.iter().flat_map(|(rows, bands, holes)| (0..*rows).map(move |_| (bands, *holes)));
        let (mut lines, mut count) = (Vec::new(), 0);
        for (row, (bands, holes)) in (1..).zip(rows) {
            let columns = bands.iter().cloned().flatten().map(|diagonal| row + diagonal);
            let columns = columns.filter(|col| (1..=COLS).contains(col) && (row * 37 + col * 61) % 101 >= holes);
            let value = |col: i32| format!("{}{}", 1 + (row + col) % 7, if complex { " 3" } else { "" });
            lines.extend(columns.map(|col| format!("{row} {col} {}\n", value(col))));
            count = row;
        }
        let body = format!("{count} {COLS} {}\n{}", lines.len(), lines.concat());
        let matrix = write(folder.path(), if complex { "complex" } else { "real" }, &body);
        let harness = &harnesses[gather];
        let passing = harness.passing(&format!("'{matrix}' --precision {precision}"), &["simd-ell"]);
        prop_assert_eq!(passing.len(), usize::from(harness.device().is_cpu()));
        Ok(())
    });
    outcome.unwrap();
}

/// An f32 takes 4 bytes, and its column none in a run, 2 as an offset and otherwise 4. Padding is to stay small.
#[test]
fn simd_ell_stores_columns_as_tightly_as_they_allow() {
    let harness = harness(&[]);
    let kinds = [("stencil27:20", 4.8), ("dense:300", 4.6), ("power-law:30001x9", 7.5), ("wide:900x4000000x9", 8.5)];
    for (matrix, most) in kinds.into_iter().filter(|_| harness.device().is_cpu()) {
        let detail = harness.run(&format!("{matrix} --precision f32"), &["simd-ell"]).unwrap().remove(0).detail;
        assert!(detail.split(' ').next().unwrap().parse::<f64>().unwrap() <= most, "{matrix}: {detail}");
    }
}

#[test]
fn values_too_large_for_f32_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let line = format!("'{}' --precision f32", write(folder.path(), "real", "2 1 1\n2 1 1e60"));
    let error = harness(&[]).run(&line, &["auto"]).unwrap_err();
    assert!(error.to_string().contains("line 3: row 2 overflows a float"));
}

#[test]
#[ignore = "needs KERNELMARK_CORPUS"]
fn corpus_matrices() {
    let folder = PathBuf::from(std::env::var_os("KERNELMARK_CORPUS").unwrap()).join("matrices/real");
    let (harness, mut table) = (harness(&[]), csv::Reader::from_path(folder.join("expected.csv")).unwrap());
    let files: Vec<_> = table.records().map(|row| folder.join(&row.unwrap()[0]).display().to_string()).collect();
    assert!(files.len() > 10);
    for (file, precision) in files.iter().flat_map(|file| [(file, "f32"), (file, "f64")]) {
        portable_pass(&harness, file, precision);
    }
}
