//! A sparse matrix in compressed sparse row form, and the reference product.

use num_complex::Complex64;
use rayon::prelude::*;
use sprs::CsMatI;
use std::ops::Range;

/// The most rows, columns or entries. Kernels count them in 32 bits.
pub const LIMIT: usize = (1 << 31) - 1;

/// A matrix stored by rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Matrix {
    /// Integer and pattern files give this too.
    Real(CsMatI<f64, u32>),
    /// Its vectors are complex as well.
    Complex(CsMatI<Complex64, u32>),
}

/// Where a matrix's entries are. Within a row, columns ascend and none repeats.
#[derive(Clone, Copy, Debug)]
pub struct Pattern<'a> {
    /// The number of columns.
    pub cols: usize,
    /// Where each row begins in `columns`, and where the last one ends.
    pub starts: &'a [u32],
    /// The column of each entry.
    pub columns: &'a [u32],
}

impl Pattern<'_> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of entries.
    pub fn entries(&self) -> usize {
        self.columns.len()
    }

    /// The indices of a row's entries.
    pub fn row(&self, row: usize) -> Range<usize> {
        self.span(row..row + 1)
    }

    /// The indices of several rows' entries.
    pub fn span(&self, rows: Range<usize>) -> Range<usize> {
        self.starts[rows.start] as usize..self.starts[rows.end] as usize
    }

    /// The length of the longest row.
    pub fn longest(&self) -> usize {
        self.starts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0) as usize
    }
}

impl Matrix {
    /// From the arrays of a [`Pattern`], and values of one part (real) or two (complex).
    pub fn new<const PARTS: usize>(
        cols: usize,
        starts: Vec<u32>,
        columns: Vec<u32>,
        values: Vec<[f64; PARTS]>,
    ) -> Self {
        let shape = (starts.len() - 1, cols);
        match PARTS {
            1 => Self::Real(CsMatI::new(shape, starts, columns, values.into_flattened())),
            _ => Self::Complex(CsMatI::new(shape, starts, columns, bytemuck::cast_vec(values.into_flattened()))),
        }
    }

    /// Where its entries are.
    pub fn pattern(&self) -> Pattern<'_> {
        fn of<N>(matrix: &CsMatI<N, u32>) -> Pattern<'_> {
            Pattern { cols: matrix.cols(), starts: matrix.indptr().into_raw_storage(), columns: matrix.indices() }
        }
        match self {
            Self::Real(matrix) => of(matrix),
            Self::Complex(matrix) => of(matrix),
        }
    }

    /// The real numbers that make one value: 1, or 2 for a real and an imaginary part. Vectors are laid out likewise.
    pub fn parts(&self) -> usize {
        if matches!(self, Self::Real(_)) { 1 } else { 2 }
    }

    /// The parts of each entry's value.
    pub fn values(&self) -> &[f64] {
        match self {
            Self::Real(matrix) => matrix.data(),
            Self::Complex(matrix) => bytemuck::cast_slice(matrix.data()),
        }
    }

    /// The same, to be changed.
    pub fn values_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Real(matrix) => matrix.data_mut(),
            Self::Complex(matrix) => bytemuck::cast_slice_mut(matrix.data_mut()),
        }
    }

    /// For each part of each element of A x: the sum, and the sum of its terms' magnitudes.
    pub fn multiply(&self, x: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (pattern, values, parts) = (self.pattern(), self.values(), self.parts());
        let element = |index: usize| {
            let pairs = pattern.row(index / parts).map(|entry| (entry, pattern.columns[entry] as usize));
            match (parts, index % parts) {
                (1, _) => dot(pairs.map(|(a, b)| (values[a], x[b]))),
                (_, 0) => dot(pairs.flat_map(|(a, b)| [(values[2 * a], x[2 * b]), (-values[2 * a + 1], x[2 * b + 1])])),
                _ => dot(pairs.flat_map(|(a, b)| [(values[2 * a], x[2 * b + 1]), (values[2 * a + 1], x[2 * b])])),
            }
        };
        (0..pattern.rows() * parts).into_par_iter().map(element).unzip()
    }
}

/// The sum of products as if computed in twice the precision, and the sum of their magnitudes. A plain f64 loop would
/// be no more exact than the f64 kernels that this checks.
fn dot(factors: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    let (mut sum, mut lost, mut magnitude) = (0.0, 0.0, 0.0);
    factors.for_each(|(a, b)| {
        let (product, before) = (a * b, sum);
        sum += product;
        let added = sum - before;
        lost += a.mul_add(b, -product) + ((before - (sum - added)) + (product - added));
        magnitude += product.abs();
    });
    (sum + lost, magnitude)
}

/// Cuts a slice into pieces of the given lengths, for threads to fill.
pub fn pieces<T>(mut whole: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.map(|length| whole.split_off_mut(..length).expect("the pieces fit")).collect()
}

#[cfg(test)]
mod tests {
    use super::Matrix;

    #[test]
    fn the_reference_survives_cancellation() {
        let matrix = Matrix::new(3, vec![0, 3], vec![0, 1, 2], vec![[1e20], [1.0], [-1e20]]);
        assert_eq!(matrix.multiply(&[1.0; 3]), (vec![1.0], vec![2e20]));
    }

    #[test]
    fn complex_values_multiply_as_such() {
        let matrix = Matrix::new(1, vec![0, 1], vec![0], vec![[1.0, 2.0]]);
        assert_eq!(matrix.multiply(&[3.0, 4.0]), (vec![-5.0, 10.0], vec![11.0, 10.0]));
    }
}
