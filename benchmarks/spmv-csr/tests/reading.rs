//! Matrix Market files as they are really written.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spmv_csr::csr::Csr;
use spmv_csr::market;
use std::collections::HashMap;
use std::path::PathBuf;

const BANNER: &str = "%%MatrixMarket matrix coordinate real general\n";

fn read(text: impl AsRef<[u8]>) -> Result<Csr, String> {
    let file = tempfile::NamedTempFile::with_suffix(".mtx").unwrap();
    std::fs::write(&file, text).unwrap();
    market::read(file.path()).map_err(|error| error.to_string())
}

#[test]
fn arrays_go_down_the_columns_of_their_triangle() {
    let values =
        |symmetry, body| read(format!("%%MatrixMarket matrix array real {symmetry}\n2 2\n{body}")).unwrap().values;
    assert_eq!(values("general", "1\n2\n3\n4"), [1.0, 3.0, 2.0, 4.0]);
    assert_eq!(values("symmetric", "1\n2\n3"), [1.0, 2.0, 2.0, 3.0]);
    assert_eq!(values("skew-symmetric", "2"), [-2.0, 2.0]);
}

#[test]
fn a_comment_may_be_in_any_encoding() {
    assert_eq!(read([BANNER.as_bytes(), b"% M\xfcller\n1 1 1\n1 1 2\n"].concat()).unwrap().values, [2.0]);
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
        ("2 2 2000000000\n1 1 1", "2000000000 entries declared, 1 found"),
        ("99999999999 2 1\n1 1 1", "line 2: 99999999999 is over the limit"),
    ] {
        let error = read(format!("{BANNER}{body}")).unwrap_err();
        assert!(error.contains(".mtx: ") && error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn spelling_changes_nothing(
        entries in prop::collection::vec((0..5_usize, 0..7_usize, -99..99), 0..30),
        gap in "[ \t]{1,3}",
        end in "[ \t]?\r?\n(\r?\n|% note\n)?",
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
}

/// Each row of a folder's `expected.csv`, with what reading its file gives.
fn corpus(folder: &str) -> Vec<(HashMap<String, String>, Result<Csr, String>)> {
    let folder = PathBuf::from(std::env::var_os("KERNELMARK_CORPUS").unwrap()).join("matrices").join(folder);
    let mut table = csv::Reader::from_path(folder.join("expected.csv")).unwrap();
    let with_matrix = |row: HashMap<String, String>| {
        let matrix = market::read(&folder.join(&row["file"])).map_err(|error| error.to_string());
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
        } else if number("sum_y_im") != 0.0 {
            assert!(matrix.unwrap_err().contains("complex matrices are not supported"));
        } else {
            let matrix = matrix.unwrap();
            assert_eq!(
                [matrix.rows(), matrix.cols, matrix.values.len()].map(|n| n as f64),
                ["rows", "cols", "nnz"].map(number),
                "{file}"
            );
            let (y, magnitudes) =
                matrix.multiply(&(0..matrix.cols).map(|j| 1.0 + (j % 7) as f64 / 8.0).collect::<Vec<_>>());
            let figures = [y.iter().sum(), y.iter().map(|y| y * y).sum::<f64>().sqrt(), y[0], y[y.len() - 1]];
            for (figure, column) in figures.into_iter().zip(["sum_y", "l2_y", "y_first", "y_last"]) {
                assert!((figure - number(column)).abs() <= 1e-13 * magnitudes.iter().sum::<f64>(), "{file} {column}");
            }
        }
    }
}
