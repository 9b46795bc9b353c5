//! A sparse matrix in compressed sparse row form.

use rayon::prelude::*;
use std::ops::Range;

/// The most rows, columns or entries. Kernels count them in 32 bits.
pub const LIMIT: usize = (1 << 31) - 1;

/// A row, a column and a value.
pub(crate) type Entry = (u32, u32, f64);

/// Within a row, columns ascend and none repeats.
#[derive(Clone, Debug, PartialEq)]
pub struct Csr {
    /// The number of columns.
    pub cols: usize,
    /// Where each row begins in `columns` and `values`, and where the last one ends.
    pub starts: Vec<u32>,
    /// The column of each entry.
    pub columns: Vec<u32>,
    /// The value of each entry.
    pub values: Vec<f64>,
}

impl Csr {
    /// From entries in any order. Duplicates are summed, in the order given, and explicit zeros are kept.
    pub(crate) fn from_entries(rows: usize, cols: usize, mut entries: Vec<Entry>) -> Self {
        entries.par_sort_by_key(|&(row, col, _)| (row, col));
        entries.dedup_by(|next, kept| {
            let same = (next.0, next.1) == (kept.0, kept.1);
            kept.2 += if same { next.2 } else { 0.0 };
            same
        });
        let mut starts = vec![0; rows + 1];
        entries.iter().for_each(|&(row, ..)| starts[row as usize + 1] += 1);
        (0..rows).for_each(|row| starts[row + 1] += starts[row]);
        let (columns, values) = entries.iter().map(|&(_, col, value)| (col, value)).unzip();
        Self { cols, starts, columns, values }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The indices of a row's entries.
    pub fn row(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }

    /// For each row of A x: the sum, as if computed in twice the precision, and the sum of its terms' magnitudes.
    /// A plain f64 loop would be no more exact than the f64 kernels that this checks.
    pub fn multiply(&self, x: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let row_sums = |row| {
            let (mut sum, mut lost, mut magnitude) = (0.0, 0.0, 0.0);
            for entry in self.row(row) {
                let (a, b) = (self.values[entry], x[self.columns[entry] as usize]);
                let (product, before) = (a * b, sum);
                sum += product;
                let added = sum - before;
                lost += a.mul_add(b, -product) + ((before - (sum - added)) + (product - added));
                magnitude += product.abs();
            }
            (sum + lost, magnitude)
        };
        (0..self.rows()).into_par_iter().map(row_sums).unzip()
    }
}

#[cfg(test)]
mod tests {
    use super::Csr;

    #[test]
    fn duplicates_are_summed_and_zeros_kept() {
        let csr = Csr::from_entries(3, 2, vec![(2, 1, 1.0), (0, 0, 0.0), (2, 0, 5.0), (2, 1, 2.0)]);
        assert_eq!(csr, Csr { cols: 2, starts: vec![0, 1, 1, 3], columns: vec![0, 0, 1], values: vec![0.0, 5.0, 3.0] });
    }

    #[test]
    fn the_reference_survives_cancellation() {
        let csr = Csr::from_entries(1, 3, vec![(0, 0, 1e20), (0, 1, 1.0), (0, 2, -1e20)]);
        assert_eq!(csr.multiply(&[1.0; 3]), (vec![1.0], vec![2e20]));
    }
}
