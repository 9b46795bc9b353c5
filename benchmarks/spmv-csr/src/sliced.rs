//! The sliced ELL format of `kernels/spmv-csr/sliced-ell.cl`.

use crate::csr::Csr;
use kernelmark_harness::check::Real;

pub(crate) struct SlicedEll<T> {
    /// Where each slice begins in `values`, and where the last one ends.
    pub starts: Vec<u32>,
    /// The same in `columns`, if those are pairs of distances from the row.
    pub pair_starts: Option<Vec<u32>>,
    pub columns: Vec<u32>,
    pub values: Vec<T>,
}

/// The length of the longest row in each slice.
pub(crate) fn widths(csr: &Csr, slice: usize) -> Vec<usize> {
    let longest = |first: usize| (first..csr.rows().min(first + slice)).map(|row| csr.row(row).len()).max();
    (0..csr.rows()).step_by(slice).filter_map(longest).collect()
}

impl<T: Real> SlicedEll<T> {
    pub fn new(csr: &Csr, slice: usize) -> Self {
        let widths = widths(csr, slice);
        let starts_of = |words: fn(usize) -> usize| {
            let ends = widths.iter().scan(0, |end, width| {
                *end += (words(*width) * slice) as u32;
                Some(*end)
            });
            [0].into_iter().chain(ends).collect::<Vec<_>>()
        };
        // Padding points at the diagonal, or as near to it as there is a column.
        let padding = |row: usize| row.min(csr.cols - 1) as u32;
        let distance = |row: usize, col: u32| i16::try_from(i64::from(col) - row as i64).ok();
        let is_near =
            |row| csr.columns[csr.row(row)].iter().chain([&padding(row)]).all(|col| distance(row, *col).is_some());
        let (starts, pair_starts) =
            (starts_of(|width| width), (0..csr.rows()).all(is_near).then(|| starts_of(|width| width.div_ceil(2))));

        let mut values = vec![T::round_from(0.0); starts[widths.len()] as usize];
        let mut columns = vec![0; pair_starts.as_ref().unwrap_or(&starts)[widths.len()] as usize];
        for row in 0..csr.rows() {
            let (index, lane, mut entries) = (row / slice, row % slice, csr.row(row));
            for position in 0..widths[index] {
                let (col, value) =
                    entries.next().map_or((padding(row), 0.0), |entry| (csr.columns[entry], csr.values[entry]));
                let at = starts[index] as usize + position * slice + lane;
                values[at] = T::round_from(value);
                match (&pair_starts, distance(row, col)) {
                    (Some(pairs), Some(distance)) => {
                        let at = pairs[index] as usize + position / 2 * slice + lane;
                        columns[at] |= u32::from(distance as u16) << (16 * (position % 2));
                    }
                    _ => columns[at] = col,
                }
            }
        }
        Self { starts, pair_starts, columns, values }
    }
}
