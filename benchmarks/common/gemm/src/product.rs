//! The f64 reference for anything that is a matrix product. It shares no code with the kernels or their launchers.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayViewMut2, Axis};
use rayon::prelude::*;

/// Operands are converted to f64 in blocks of this side, so that no copy of either is ever whole.
const BLOCK: usize = 384;

/// A product of m x n, row-major.
pub struct Product {
    /// The sums of a b.
    pub values: Vec<f64>,
    /// The sums of |a b|, which error bounds scale with.
    pub magnitudes: Vec<f64>,
}

impl Product {
    fn of(values: Array2<f64>, magnitudes: Array2<f64>) -> Self {
        Self { values: values.into_raw_vec_and_offset().0, magnitudes: magnitudes.into_raw_vec_and_offset().0 }
    }
}

/// The product of `a(row, i)` and `b(i, column)`, for sizes `[m, n, k]`.
pub fn product(
    [m, n, k]: [usize; 3],
    a: impl Fn(usize, usize) -> f32 + Sync,
    b: impl Fn(usize, usize) -> f32 + Sync,
) -> Product {
    let (mut values, mut magnitudes) = (Array2::<f64>::zeros((m, n)), Array2::<f64>::zeros((m, n)));
    // With few columns, thinner blocks keep every thread busy.
    let height = if n > BLOCK { BLOCK } else { m.div_ceil(rayon::current_num_threads()).clamp(1, BLOCK) };
    let mut rows: Vec<_> =
        values.axis_chunks_iter_mut(Axis(0), height).zip(magnitudes.axis_chunks_iter_mut(Axis(0), height)).collect();
    rows.par_iter_mut().enumerate().for_each(|(down, (values, magnitudes))| {
        let blocks: Vec<_> =
            values.axis_chunks_iter_mut(Axis(1), BLOCK).zip(magnitudes.axis_chunks_iter_mut(Axis(1), BLOCK)).collect();
        blocks.into_par_iter().enumerate().for_each(|(across, (mut values, mut magnitudes))| {
            let (a, b) = (|y, i| a(down * height + y, i), |i, x| b(i, across * BLOCK + x));
            add_block([values.view_mut(), magnitudes.view_mut()], k, a, b);
        });
    });
    Product::of(values, magnitudes)
}

/// The same on this thread alone, for a product of a few hundred rows and columns.
pub fn small_product(
    [m, n, k]: [usize; 3],
    a: impl Fn(usize, usize) -> f32,
    b: impl Fn(usize, usize) -> f32,
) -> Product {
    let (mut values, mut magnitudes) = (Array2::zeros((m, n)), Array2::zeros((m, n)));
    add_block([values.view_mut(), magnitudes.view_mut()], k, a, b);
    Product::of(values, magnitudes)
}

fn add_block(
    [mut values, mut magnitudes]: [ArrayViewMut2<f64>; 2],
    k: usize,
    a: impl Fn(usize, usize) -> f32,
    b: impl Fn(usize, usize) -> f32,
) {
    let (rows, columns) = values.dim();
    for k0 in (0..k).step_by(BLOCK) {
        let depth = BLOCK.min(k - k0);
        let left = Array2::from_shape_fn((rows, depth), |(y, i)| f64::from(a(y, k0 + i)));
        let right = Array2::from_shape_fn((depth, columns), |(i, x)| f64::from(b(k0 + i, x)));
        general_mat_mul(1.0, &left, &right, 1.0, &mut values);
        general_mat_mul(1.0, &left.mapv_into(f64::abs), &right.mapv_into(f64::abs), 1.0, &mut magnitudes);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn blocks_agree_with_three_plain_loops() {
        let (a, b) = (|y, i| ((y * 7 + i * 3) % 11) as f32 - 5.0, |i, x| ((i * 5 + x) % 13) as f32 - 6.0);
        for [m, n, k] in [[1, 1, 1], [5, 3, 800], [390, 400, 2]] {
            let product = super::product([m, n, k], a, b);
            for index in 0..m * n {
                let terms = || (0..k).map(|i| f64::from(a(index / n, i) * b(i, index % n)));
                assert_eq!(product.values[index], terms().sum::<f64>());
                assert_eq!(product.magnitudes[index], terms().map(f64::abs).sum::<f64>());
            }
        }
    }
}
