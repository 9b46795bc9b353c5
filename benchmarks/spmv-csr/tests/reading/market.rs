//! Matrix Market files as they are really written.

use crate::{BANNER, entries, read_as};
use kernelmark_sparse::files;
use kernelmark_sparse::matrix::Matrix;
use matrix_market_rs::{MtxData, SymInfo};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

fn read(text: impl AsRef<[u8]>) -> Result<Matrix, String> {
    read_as("a.mtx", text.as_ref())
}

#[test]
fn duplicates_are_summed_and_zeros_kept() {
    let matrix = read(format!("{BANNER}3 2 4\n3 2 1\n1 1 0\n3 1 5\n3 2 2")).unwrap();
    assert_eq!(entries(&matrix), [([0, 0], 0.0), ([2, 0], 5.0), ([2, 1], 3.0)]);
}

#[test]
fn each_symmetry_mirrors_complex_values_in_its_own_way() {
    let complex = |format, symmetry, body| read(format!("%%MatrixMarket matrix {format} complex {symmetry}\n{body}"));
    for (symmetry, image) in [("symmetric", [3.0, 4.0]), ("skew-symmetric", [-3.0, -4.0]), ("hermitian", [3.0, -4.0])] {
        assert_eq!(complex("coordinate", symmetry, "2 2 1\n2 1 3 4\n").unwrap().values(), [image, [3.0, 4.0]].concat());
    }
    let array = complex("array", "hermitian", "2 2\n1 0\n2 3\n4 0").unwrap();
    assert_eq!(array.values(), [1.0, 0.0, 2.0, -3.0, 2.0, 3.0, 4.0, 0.0]);
    for (body, cause) in [
        ("2 2 1\n1 1 3 4\n", "line 3: the diagonal of a hermitian matrix must be real"),
        ("2 2 1\n2 1 3\n", "line 3: imaginary part missing"),
        ("2 2 2\n2 1 3 4\n1 2 3 -4\n", "line 4: both (2,1) and (1,2)"),
    ] {
        assert!(complex("coordinate", "hermitian", body).unwrap_err().contains(cause), "{cause}");
    }
}

/// Several megabytes, which are read as several blocks.
#[test]
fn long_files_keep_their_order_and_line_numbers() {
    const SIDE: usize = 600;
    let lines = |line: &dyn Fn(usize) -> String| (0..SIDE * SIDE).map(line).collect::<String>();
    let array = format!("%%MatrixMarket matrix array real general\n{SIDE} {SIDE}\n") + &lines(&|at| format!("{at}\n"));
    let matrix = read(array).unwrap();
    assert!(entries(&matrix).iter().all(|([row, col], value)| *value == (col * SIDE + row) as f64));

    for end in ["\n", "\r\n", "\r"] {
        let shuffled = |at: usize| at * 7919 % (SIDE * SIDE);
        let body =
            lines(&|at| format!("{} {} {}{end}", shuffled(at) % SIDE + 1, shuffled(at) / SIDE + 1, shuffled(at)));
        let text = format!("{BANNER}{SIDE} {SIDE} {}\n{body}", SIDE * SIDE);
        assert!(read(&text).unwrap() == matrix);
        assert!(read(text + "1 1 x\n").unwrap_err().contains("line 360003: `x` is not a number"));
    }
    assert!(read(format!("{BANNER}1 1 1\n{}", "1".repeat(4 << 20))).unwrap_err().contains("line 3: longer than"));
}

#[test]
fn arrays_go_down_the_columns_of_their_triangle() {
    let values = |symmetry, body| {
        read(format!("%%MatrixMarket matrix array real {symmetry}\n2 2\n{body}")).unwrap().values().to_vec()
    };
    assert_eq!(values("general", "1\n2\n3\n4"), [1.0, 3.0, 2.0, 4.0]);
    assert_eq!(values("symmetric", "1\n2\n3"), [1.0, 2.0, 2.0, 3.0]);
    assert_eq!(values("skew-symmetric", "2"), [-2.0, 2.0]);
}

#[test]
fn old_programs_spell_numbers_and_ends_in_their_own_ways() {
    let matrix = read(format!("{BANNER}1.0 3e0 3\n1 1 0.5-100\n1 2 -1.0D+100\n1 3 2d0\n\x1a")).unwrap();
    assert_eq!(matrix.values(), [0.5e-100, -1e100, 2.0]);
}

#[test]
fn a_comment_may_be_in_any_encoding() {
    assert_eq!(read([BANNER.as_bytes(), b"% M\xfcller\n1 1 1\n1 1 2\n"].concat()).unwrap().values(), [2.0]);
}

#[test]
fn a_refusal_names_the_line_and_the_cause() {
    for (body, cause) in [
        ("2 2 1\n1 3 1", "line 3: column 3 exceeds 2"),
        ("2 2 1\n\n0 1 1", "line 4: index 0"),
        ("2 2 1\n1.5 1 1", "line 3: the row `1.5` is not a whole number"),
        ("2 2 1\n1 1 1,5", "write decimals with a point"),
        ("2 2 1\n1 1 nan", "not a finite number"),
        ("2 2 1\n1 1 1 0", "one word too many"),
        ("2 2 1\n1 1 1\n2 2 1", "1 entries declared, 2 found"),
        ("2 2 2000000000\n1 1 1", "line 2: 2000000000 entries declared, and the file is too short"),
        ("2 2 3\n1 1 1", "line 2: 3 entries declared, 1 found"),
        ("2 2 1\n1 1 1\n\n2 2 1\n", "2 found by the end, at line 5"),
        ("% note\n% more\n", "line 3: the file ends before the size line"),
        ("0 2 0\n", "line 2: a matrix of 0 x 2 has nothing to multiply"),
        ("99999999999 2 1\n1 1 1", "line 2: 99999999999 is over the limit"),
    ] {
        let error = read(format!("{BANNER}{body}")).unwrap_err();
        assert!(error.contains(".mtx: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn an_entry_is_traced_to_its_line() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (rest, line) in
        [("coordinate real symmetric\n2 2 2\n1 1 1\n\n2 1 5\n", 5), ("array real general\n2 2\n1\n2\n%\n5\n4", 6)]
    {
        std::fs::write(&file, format!("%%MatrixMarket matrix {rest}")).unwrap();
        let error = files::refusal(file.path(), [0, 1], "why".into()).to_string();
        assert!(error.ends_with(&format!(": line {line}: why")), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn spelling_changes_nothing(
        entries in prop::collection::vec((0..5_usize, 0..7_usize, -99..99), 0..30),
        gap in "[ \t]{1,3}",
        end in "[ \t]?(\n|\r\n|\r)(\r?\n|% note\n)?",
        exponent in "[eEdD]\\+?0?0",
    ) {
        let mut text = format!("\u{feff}{}5{gap}7{gap}{}", BANNER.to_uppercase().replace('\n', &end), entries.len());
        let mut dense = [[0.0; 7]; 5];
        for &(row, col, value) in &entries {
            text += &format!("{end}{gap}{}{gap}{}{gap}{value:+}.{exponent}", row + 1, col + 1);
            dense[row][col] += f64::from(value);
        }
        let x = [1.0, 1e2, 1e4, 1e6, 1e8, 1e10, 1e12];
        let expected = dense.map(|row| row.iter().zip(x).map(|(a, x)| a * x).sum::<f64>());
        prop_assert_eq!(read(text).unwrap().multiply(&x).0, expected);
    }

    #[test]
    fn matrix_market_rs_agrees_on_tidy_files(
        side in 1..700_usize,
        symmetric: bool,
        listed in prop::collection::vec((0..700_usize, 0..30_usize, prop::num::f64::NORMAL), 0..200),
    ) {
        let symmetry = if symmetric { "symmetric" } else { "general" };
        let mut text = format!("%%MatrixMarket matrix coordinate real {symmetry}\n{side} {side} {}\n", listed.len());
        for (row, col, value) in listed {
            let (row, col) = (row % side + 1, col % side + 1);
            let (row, col) = if symmetric { (row.max(col), row.min(col)) } else { (row, col) };
            text += &format!("{row} {col} {:e}\n", value / 256.0);
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let MtxData::Sparse(_, positions, values, symmetry) = MtxData::<f64>::from_file(&file).unwrap() else {
            panic!("a coordinate file is sparse");
        };
        let mut expected = BTreeMap::new();
        for ([row, col], value) in positions.into_iter().zip(values) {
            *expected.entry([row, col]).or_insert(0.0) += value;
            if symmetry == SymInfo::Symmetric && row != col {
                *expected.entry([col, row]).or_insert(0.0) += value;
            }
        }
        prop_assert_eq!(entries(&files::read(file.path()).unwrap()), Vec::from_iter(expected));
    }
}

/// Each row of a folder's `expected.csv`, with what reading its file gives.
fn corpus(folder: &str) -> Vec<(HashMap<String, String>, Result<Matrix, String>)> {
    let folder = PathBuf::from(std::env::var_os("KERNELMARK_CORPUS").unwrap()).join("matrices").join(folder);
    let mut table = csv::Reader::from_path(folder.join("expected.csv")).unwrap();
    let with_matrix = |row: HashMap<String, String>| {
        let matrix = files::read(&folder.join(&row["file"])).map_err(|error| error.to_string());
        (row, matrix)
    };
    table.deserialize().map(Result::unwrap).map(with_matrix).collect()
}

#[test]
#[ignore = "needs KERNELMARK_CORPUS"]
fn corpus_files_give_scipys_answers_or_a_refusal() {
    let files: Vec<_> = ["real", "cases"].into_iter().flat_map(corpus).collect();
    assert!(files.len() > 50);
    for (row, matrix) in files {
        let (file, number) = (&row["file"], |column: &str| row[column].parse::<f64>().unwrap());
        if row.get("verdict").is_some_and(|verdict| verdict == "refuse") {
            let (error, line) =
                (matrix.unwrap_err(), row["cause"].split_once(':').filter(|(line, _)| line.starts_with("line")));
            assert!(error.contains(file) && line.is_none_or(|(line, _)| error.contains(line)), "{error}");
            continue;
        }
        let matrix = matrix.unwrap();
        let (pattern, parts) = (matrix.pattern(), matrix.parts());
        let sizes = [pattern.rows(), pattern.cols, pattern.entries()];
        assert_eq!(sizes.map(|size| size as f64), ["rows", "cols", "nnz"].map(number), "{file}");
        let x = (0..pattern.cols).flat_map(|j| [1.0 + (j % 7) as f64 / 8.0, 0.0].into_iter().take(parts));
        let (y, magnitudes) = matrix.multiply(&x.collect::<Vec<_>>());
        let agrees = |figure: f64, column: &str| {
            assert!((figure - number(column)).abs() <= 1e-13 * magnitudes.iter().sum::<f64>(), "{file} {column}");
        };
        agrees(y.iter().map(|y| y * y).sum::<f64>().sqrt(), "l2_y");
        for (part, suffix) in ["", "_im"].into_iter().enumerate() {
            let y: Vec<_> = y.chunks(parts).map(|number| number.get(part).copied().unwrap_or(0.0)).collect();
            for (figure, column) in [(y.iter().sum(), "sum_y"), (y[0], "y_first"), (y[y.len() - 1], "y_last")] {
                agrees(figure, &format!("{column}{suffix}"));
            }
        }
    }
}
