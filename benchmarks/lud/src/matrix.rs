//! The matrices to factor: two generators and three kinds of file.

use kernelmark_harness::{Error, Result, npy, random};
use kernelmark_rodinia::{Numbers, size::MAX_SIDE};
use kernelmark_sparse::files as sparse;
use rayon::prelude::*;
use std::path::Path;

/// A square matrix of finite numbers.
pub struct Matrix {
    /// Its rows, and its columns.
    pub n: usize,
    /// Its elements, row by row.
    pub values: Vec<f32>,
}

impl Matrix {
    /// Uniform numbers, whose eigenvalues lie within sqrt(n / 3) of zero, shifted well clear of it. No pivot is small, yet
    /// the products that are taken from an element add up to its own size. A dominant diagonal would make them so small
    /// that their errors hid in its rounding.
    pub fn random(n: usize, seed: u64) -> Self {
        let mut values = random::uniform(seed, "a", n * n);
        values.iter_mut().step_by(n + 1).for_each(|value| *value += 2.0 + (n as f32).sqrt());
        Self { n, values }
    }

    /// Rodinia's formula.
    pub fn rodinia(n: usize) -> Self {
        let by_distance = Vec::from_iter((0..n).map(|distance| (10.0 * (-0.001 * distance as f64).exp()) as f32));
        Self { n, values: (0..n * n).into_par_iter().map(|at| by_distance[(at / n).abs_diff(at % n)]).collect() }
    }

    /// The matrix in a `.npy` file, in a file that SpMV reads, or in a text of n and then the elements.
    pub fn read(path: &Path) -> Result<Self> {
        if is_npy(path) {
            let (n, values) = (size_in(path)?, Vec::from_iter(npy::read::<f32>(path)?));
            let Some(at) = values.iter().position(|value| !value.is_finite()) else { return Ok(Self { n, values }) };
            return Err(Error::Input(format!("{}: element {:?} is no finite f32", path.display(), [at / n, at % n])));
        }
        if sparse::is_matrix(path) { Self::read_sparse(path) } else { Self::read_text(path) }
    }

    fn read_sparse(path: &Path) -> Result<Self> {
        let (n, matrix) = (size_in(path)?, sparse::read(path)?);
        let (pattern, mut values) = (matrix.pattern(), vec![0.0; n * n]);
        for (row, entry) in (0..n).flat_map(|row| pattern.row(row).map(move |entry| (row, entry))) {
            let (column, value) = (pattern.columns[entry], matrix.values()[entry]);
            if !(value as f32).is_finite() {
                return Err(sparse::refusal(path, [row as u32, column], format!("{value:e} is no finite f32")));
            }
            values[row * n + column as usize] = value as f32;
        }
        Ok(Self { n, values })
    }

    fn read_text(path: &Path) -> Result<Self> {
        let (n, mut file) = open_text(path)?;
        // If the first row is one whole line, a row that is not has lost or gained a number.
        let mut has_lines = n > 1;
        let element = |at: usize| {
            let value = file.real(format_args!("element [{}, {}] of {n} x {n}", at / n, at % n))?;
            let is_misplaced = has_lines && file.is_at_end_of_line() != (at % n == n - 1);
            match is_misplaced && at >= n && !file.is_at_end() {
                true => return Err(file.fault(format!("expected {n} numbers on this line, as in the first row"))),
                false => has_lines &= !is_misplaced,
            }
            Ok(value)
        };
        let values = (0..n * n).map(element).collect::<Result<_>>()?;
        file.finish(format_args!("the last element of {n} x {n}"))?;
        Ok(Self { n, values })
    }
}

/// The n of the matrix in a file.
pub fn size_in(path: &Path) -> Result<usize> {
    let refuse = |why: &str| Err(Error::Input(format!("{}: {why}", path.display())));
    let shape = if is_npy(path) {
        npy::header(path)?.1
    } else if sparse::is_matrix(path) {
        match sparse::read_size(path)? {
            sparse::Size { rows, cols, parts: 1, .. } => vec![rows, cols],
            _ => return refuse("the matrix is complex, and lud factors real ones"),
        }
    } else {
        return Ok(open_text(path)?.0);
    };
    match shape[..] {
        [rows, columns] if rows == columns && rows > 0 => Ok(rows),
        _ => refuse(&format!("expected a square matrix, found shape {shape:?}")),
    }
}

fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy"))
}

fn open_text(path: &Path) -> Result<(usize, Numbers)> {
    let mut file = Numbers::open(path)?;
    Ok((file.take("the size of the matrix, a whole number from 1", |n| (1..=MAX_SIDE).contains(n))?, file))
}
