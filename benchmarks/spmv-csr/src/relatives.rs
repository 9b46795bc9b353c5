//! Matrices made from a case's own: one whose sums are exact, and smaller ones to predict its time from.

use kernelmark_harness::random;
use kernelmark_sparse::matrix::Matrix;
use rand::Rng;
use rayon::prelude::*;

/// A row counts as long if this many of its entries would be kept.
const LONG_ROW: f64 = 32.0;

/// Whether some term of A x is so small that leaving it out might stay within its element's tolerance.
pub(crate) fn could_hide_a_term(matrix: &Matrix, x: &[f64], tolerances: &[f64]) -> bool {
    let (pattern, values, parts) = (matrix.pattern(), matrix.values(), matrix.parts());
    let size = |all: &[f64], index: usize| all[index * parts..][..parts].iter().fold(0.0, |most, v| v.abs().max(most));
    (0..pattern.rows()).into_par_iter().any(|row| {
        let is_hidden = |entry: usize| {
            let (value, factor) = (size(values, entry), size(x, pattern.columns[entry] as usize));
            value > 0.0 && value * factor <= 2.0 * size(tolerances, row)
        };
        pattern.row(row).any(is_hidden)
    })
}

/// The same pattern and an x, in whole numbers other than zero. Their signs are random, so even in a row of 2^31 entries
/// every partial sum stays below 2^24, where f32 adds exactly and in any order.
pub(crate) fn in_whole_numbers(matrix: &Matrix) -> (Matrix, Vec<f64>) {
    let draw = |name, len, most: i32| {
        random::values(0, name, len, |rng| f64::from(rng.random_range(1..=most) * if rng.random() { 1 } else { -1 }))
    };
    let (mut twin, x) = (matrix.clone(), draw("x", matrix.pattern().cols * matrix.parts(), 7));
    twin.values_mut().copy_from_slice(&draw("values", matrix.values().len(), 11));
    (twin, x)
}

/// About that share of the entries: a part of every long row, since one of those can set the time, and of the other rows
/// one in so many.
pub(crate) fn thinned(matrix: &Matrix, share: f64) -> Matrix {
    let (pattern, parts, step) = (matrix.pattern(), matrix.parts(), share.recip() as usize);
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for (row, mut entries) in (0..pattern.rows()).map(|row| (row, pattern.row(row))) {
        match entries.len() as f64 * share {
            kept if kept >= LONG_ROW => entries.end = entries.start + kept as usize,
            _ if row % step == 0 => {}
            _ => continue,
        }
        values.extend_from_slice(&matrix.values()[parts * entries.start..parts * entries.end]);
        columns.extend_from_slice(&pattern.columns[entries]);
        starts.push(columns.len() as u32);
    }
    match parts {
        1 => Matrix::new::<1>(pattern.cols, starts, columns, bytemuck::cast_vec(values)),
        _ => Matrix::new::<2>(pattern.cols, starts, columns, values.as_chunks().0.to_vec()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generated as generate;

    #[test]
    fn thinning_keeps_a_share_of_the_longest_row_and_of_the_whole() {
        let matrix = generate("hubs:90000x4");
        let (thin, whole) = (thinned(&matrix, 0.125), matrix.pattern());
        assert_eq!(thin.pattern().longest(), whole.longest() / 8);
        assert!((7.0..9.0).contains(&(whole.entries() as f64 / thin.pattern().entries() as f64)));
    }

    #[test]
    fn only_a_term_within_the_tolerance_can_hide() {
        let matrix = Matrix::new(3, vec![0, 3], vec![0, 1, 2], vec![[1.0], [0.0], [1e-3]]);
        assert_eq!([1e-4, 1e-3].map(|tolerance| could_hide_a_term(&matrix, &[1.0; 3], &[tolerance])), [false, true]);
    }
}
