//! `lud` on the default device: every variant on awkward sizes and hard matrices, the check on planted faults, and files.

use kernelmark_harness::check::Expected;
use kernelmark_harness::record::{Record, Status, Values};
use kernelmark_harness::{Array, Entry, InProcess, Outputs, random};
use lud::Lud;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use std::convert::identity;
use std::path::PathBuf;
use tempfile::TempDir;

fn harness() -> InProcess {
    InProcess::new::<Lud>().unwrap()
}

/// Our variants that the default device must run.
fn own(harness: &InProcess) -> Vec<&'static str> {
    let (is_cpu, is_hopper) = (harness.device().is_cpu(), harness.device().is_hopper());
    let special = [is_cpu.then_some("packed"), is_hopper.then_some("tensor")];
    ["baseline", "bands", "blocked"].into_iter().chain(special.into_iter().flatten()).collect()
}

/// None of them may be wrong or skip.
fn all_pass(harness: &InProcess, variants: &[&str], line: &str) {
    for record in harness.run(line, variants).unwrap() {
        assert_eq!(record.status, Status::Ok, "{} on {line}: {}", record.variant, record.reason);
    }
}

/// A folder of matrices. Each function gives the line that names its file.
struct Files(TempDir);

impl Files {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn line(path: PathBuf) -> String {
        format!("'--matrix={}'", path.display())
    }

    fn text(&self, text: &str) -> String {
        let path = self.0.path().join("a.dat");
        std::fs::write(&path, text).unwrap();
        Self::line(path)
    }

    fn npy(&self, array: Array) -> String {
        array.save(self.0.path(), "case", "a").unwrap();
        Self::line(self.0.path().join("case/a.npy"))
    }

    fn matrix(&self, n: usize, element: impl Fn(usize, usize) -> f32) -> String {
        self.npy(Array::f32(&[n, n], (0..n * n).map(|at| element(at / n, at % n)).collect()))
    }
}

fn awkward_sizes(variants: &[&str]) {
    let harness = harness();
    for n in [1, 2, 16, 17, 64, 129, 257] {
        all_pass(&harness, variants, &format!("--size {n}"));
    }
    let config = ProptestConfig {
        cases: 8,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Default::default()
    };
    let run = |(n, inputs)| {
        all_pass(&harness, variants, &format!("--size {n} --inputs {inputs}"));
        Ok(())
    };
    TestRunner::new(config).run(&(1..600, prop::sample::select(&["random", "rodinia"][..])), run).unwrap();
}

fn hard_matrices(variants: &[&str]) {
    let (harness, files, n) = (harness(), Files::new(), 150);
    let numbers = random::uniform(1, "a", n * n);
    let any = |row: usize, column: usize| numbers[row * n + column];
    let benign = |row, column| any(row, column) + if row == column { 20.0 } else { 0.0 };
    let scale = |index: usize| 10_f32.powi(index as i32 % 13 - 6);
    // As Rodinia's files, a product of triangles with positive entries, which is very ill-conditioned.
    let triangles = |row: usize, column: usize| {
        let entry = |row, column| if row == column { 1.0 } else { any(row, column).abs() };
        (0..=row.min(column)).map(|k| entry(row, k) * entry(k, column)).sum()
    };
    let matrices: [&dyn Fn(usize, usize) -> f32; 6] = [
        &triangles,
        &any,
        &|row, column| benign(row, column) * 1e30,
        &|row, column| benign(row, column) * 1e-25,
        &|row, column| benign(row, column) * scale(row) * scale(5 * column),
        &|row, column| if row.abs_diff(column) < 3 { benign(row, column) } else { 0.0 },
    ];
    for element in matrices {
        all_pass(&harness, variants, &files.matrix(n, element));
    }
}

#[test]
fn every_variant_takes_awkward_sizes() {
    awkward_sizes(&own(&harness()));
}

#[test]
fn every_variant_takes_hard_matrices() {
    hard_matrices(&own(&harness()));
}

#[test]
#[ignore = "needs MKL, and a CPU as the default device"]
fn mkl_takes_awkward_sizes_and_hard_matrices() {
    awkward_sizes(&["mkl"]);
    hard_matrices(&["mkl"]);
}

#[test]
#[ignore = "needs cuSOLVER, and an NVIDIA GPU as the default device"]
fn cusolver_takes_awkward_sizes_and_hard_matrices() {
    awkward_sizes(&["cusolver"]);
    hard_matrices(&["cusolver"]);
}

#[test]
fn packed_takes_other_vectors_and_blocks() {
    let harness = harness();
    let params = [[8, 2, 8, 128], [4, 1, 1, 64]].map(|values| {
        Values::from_iter(["lanes", "vectors", "panels_n", "block_k"].map(String::from).into_iter().zip(values))
    });
    let wanted = if harness.device().is_cpu() { Status::Ok } else { Status::Skipped };
    for record in harness.run_each("--size 331", &["packed"], &params).unwrap() {
        assert_eq!(record.status, wanted, "{:?}: {}", record.params, record.reason);
    }
}

/// The record of `baseline` with one place of its kernels changed.
fn with_edit(line: &str, old: &str, new: &str) -> Record {
    let (mut harness, path) = (harness(), "lud/baseline.cl".to_owned());
    let shipped = &Entry::of::<Lud>().files.kernels[&path];
    assert_eq!(shipped.matches(old).count(), 1, "{old}");
    harness.settings.edits = Some([(path, shipped.replace(old, new))].into());
    harness.run(line, &["baseline"]).unwrap().remove(0)
}

#[test]
fn faults_planted_in_a_kernel_are_caught() {
    // One program has them all, and the size chooses.
    let faults = "
        #define TF32(value) as_float(as_uint(value) + 0x1000 & ~0x1fff)
        sum += n == 400 ? TF32(l[y][i]) * TF32(u[i][x])
            : n == 401 && k + i == 333 && row == 399 && column == 390 ? 0.0f
            : n == 402 && k == 160 && row / TILE == 20 && column / TILE == 24 ? 0.0f
            : n == 403 ? l[x][i] * u[i][y]
            : l[y][i] * u[i][x];";
    let run = |line: &str| with_edit(line, "sum += l[y][i] * u[i][x];", faults);
    for (n, cause) in [(400, "A has"), (401, "at [399, 390]"), (402, "at [320, 384]"), (403, "at [16, 17]")] {
        let record = run(&format!("--size {n}"));
        assert!(record.status == Status::Wrong && record.reason.contains(cause), "{n}: {}", record.reason);
    }
    for n in 400..403 {
        assert_eq!(run(&format!("--size {n} --inputs rodinia")).status, Status::Wrong, "{n}");
    }
    assert_eq!(run("--size 404").status, Status::Ok);
}

/// What the check says of these factors of the matrix in a text.
fn verdict(text: &str, factors: &[f32]) -> Result<(), String> {
    let files = Files::new();
    let line = files.text(text).trim_matches('\'').to_owned();
    let problem = Entry::of::<Lud>().generate(&[line], 1).unwrap();
    problem.check(&Outputs::default().with(factors.to_vec())).map(drop).map_err(|why| why.0)
}

#[test]
fn only_the_right_factors_pass() {
    let (a, right) = ("3  2 4 6  1 5 7  3 9 18", [2.0, 4.0, 6.0, 0.5, 3.0, 4.0, 1.5, 1.0, 5.0]);
    assert_eq!(verdict(a, &right), Ok(()));
    assert!(verdict(a, &[]).is_err());
    let poison = f32::from_bits(u32::MAX);
    for at in 0..9 {
        let near = right[at] * 1.0001;
        for (value, cause) in
            [(near, "A has"), (1e30, "A has"), (f32::INFINITY, "inf"), (f32::NAN, "NaN"), (poison, "poison")]
        {
            let mut factors = right;
            factors[at] = value;
            let why = verdict(a, &factors).unwrap_err();
            assert!(why.starts_with(&format!("at [{}, {}]", at / 3, at % 3)) && why.contains(cause), "{why}");
        }
    }
    // Huge factors that cancel in the last element, where |L| |U| is huge too.
    assert!(verdict("2  1 1  1 2", &[1.0, 1e15, 1e15, -1e30]).unwrap_err().starts_with("at [0, 1]"));
    let lost = verdict("2  1 1  1 1.000001", &[1.0, 1.0, 1.0, 0.0]).unwrap_err();
    assert!(lost.contains("pivot 1 is zero by rounding"), "{lost}");
}

#[test]
fn the_exported_check_takes_f32_and_rejects_tf32() {
    let tf32: fn(f32) -> f32 = |value| f32::from_bits((value.to_bits() + 0x1000) & !0x1fff);
    for (n, round, passes) in [9, 300].into_iter().flat_map(|n| [(n, identity as _, true), (n, tf32, false)]) {
        let problem = Entry::of::<Lud>().generate(&[format!("--size={n}")], 1).unwrap();
        let mut lu = random::uniform(1, "a", n * n);
        lu.iter_mut().step_by(n + 1).for_each(|value| *value += 2.0 + (n as f32).sqrt());
        for (k, row) in (0..n).flat_map(|k| (k + 1..n).map(move |row| (k, row))) {
            lu[row * n + k] /= lu[k * n + k];
            for column in k + 1..n {
                lu[row * n + column] -= round(lu[row * n + k]) * round(lu[k * n + column]);
            }
        }
        let [Expected::Near(reference)] = &problem.expected(&Outputs::default())[..] else { panic!("no reference") };
        assert_eq!(reference.check(&lu).is_ok(), passes, "{n}");
        assert_eq!(problem.check(&Outputs::default().with(lu)).is_ok(), passes, "{n}");
    }
}

fn refusal(line: &str) -> String {
    harness().run(line, &["baseline"]).expect_err(line).to_string()
}

#[test]
fn a_matrix_that_needs_pivoting_is_refused_with_the_pivot() {
    let files = Files::new();
    for (text, cause) in [
        ("1 0", "pivot 0 is zero:"),
        ("2  0 1  1 0", "pivot 0 is zero:"),
        ("3  1 2 3  2 4 7  1 1 1", "pivot 1 is zero:"),
        ("3  1 2 3  4 5 6  7 8 9", "pivot 2 is zero:"),
        ("3  1e-9 1 1  1 2 3  1 5 4", "pivot 2 is zero within the rounding of f32"),
        ("1 1e-40", "pivot 0 is zero within"),
        ("2  1e-30 1  1e30 1", "at pivot 0 (1.0e-30) the factors could overflow"),
    ] {
        let why = refusal(&files.text(text));
        assert!(why.contains(cause), "{text}: {why}");
    }
    let numbers = random::uniform(1, "a", 2500);
    let element = |row: usize, column: usize| numbers[row * 50 + column] + if row == column { 9.0 } else { 0.0 };
    let why = refusal(&files.matrix(50, |row, column| element(if row == 37 { 5 } else { row }, column)));
    assert!(why.contains("pivot 37 is zero"), "{why}");
}

#[test]
fn text_and_npy_files_give_the_same_matrix() {
    let (files, right) = (Files::new(), [2.0, 4.0, 0.5, -7.0]);
    for text in ["2\n2 4\n1 -5\n", "\u{feff}# by hand\r\n2\r\n\r\n2.0\t4e0 \r\n+1 -5.000", "2 2 4 1 -5"] {
        assert_eq!(verdict(text, &right), Ok(()), "{text}");
    }
    let line = files.npy(Array::new(&[2, 2], vec![2.0_f64, 4.0, 1.0, -5.0]));
    let problem = Entry::of::<Lud>().generate(&[line.trim_matches('\'').into()], 1).unwrap();
    assert!(problem.check(&Outputs::default().with(right.to_vec())).is_ok());
}

#[test]
fn matrix_market_files_are_read_by_their_own_rules() {
    for (rest, factors) in [
        ("array real general\n2 2\n2\n1\n4\n-5", [2.0, 4.0, 0.5, -7.0]),
        // As Rodinia's text, these five numbers would be another matrix.
        ("array real symmetric\n2 2\n4\n2\n3", [4.0, 2.0, 0.5, 2.0]),
        ("coordinate integer general\n2 2 3\n2 2 5\n2 1 1\n1 1 2", [2.0, 0.0, 0.5, 5.0]),
    ] {
        assert_eq!(verdict(&format!("%%MatrixMarket matrix {rest}\n"), &factors), Ok(()), "{rest}");
    }
    for (rest, cause) in [
        ("coordinate real general\n2 3 1\n1 1 1", "expected a square matrix, found shape [2, 3]"),
        ("coordinate complex general\n1 1 1\n1 1 1 1", "the matrix is complex"),
        ("coordinate real general\n2 2 2\n1 1 1\n2 2 1e300", "line 4: 1e300 is no finite f32"),
    ] {
        let why = refusal(&Files::new().text(&format!("%%MatrixMarket matrix {rest}\n")));
        assert!(why.contains(cause), "{rest}: {why}");
    }
}

#[test]
fn damaged_files_are_refused_with_their_place() {
    let files = Files::new();
    for (text, cause) in [
        ("", "line 1: expected the size"),
        ("0", "line 1: expected the size"),
        ("2.5 1\n1 2", "line 1: expected the size"),
        ("2\n1 2\n3", "line 3: expected element [1, 1] of 2 x 2, but the file ends"),
        ("3\n4 1 0\n1 4\n0 1 4 5", "line 3: expected 3 numbers on this line"),
        ("2\n1 x\n3 4", "line 2: expected element [0, 1] of 2 x 2, found `x`"),
        ("2\n1 2\nnan 4", "line 3: expected element [1, 0]"),
        ("2\n1 2\n3 1e39", "line 3: expected element [1, 1]"),
        ("2\n1 2\n3 4\n5", "line 4: found `5` after the last element"),
    ] {
        let why = refusal(&files.text(text));
        assert!(why.contains(cause), "{text}: {why}");
    }
    for (array, cause) in [
        (Array::f32(&[2, 3], vec![1.0; 6]), "expected a square matrix, found shape [2, 3]"),
        (Array::f32(&[4], vec![1.0; 4]), "expected a square matrix"),
        (Array::new(&[2, 2], vec![1.0, 2.0, 1e300, 4.0]), "element [1, 0] is no finite f32"),
    ] {
        let why = refusal(&files.npy(array));
        assert!(why.contains(cause), "{why}");
    }
}
