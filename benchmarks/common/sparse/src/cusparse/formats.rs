//! cuSPARSE's formats, converted from CSR on the host.

use crate::matrix::{LIMIT, Pattern, pieces};
use bytemuck::Pod;
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

/// The most numbers that sliced ELL and BSR may store for each entry. Beyond these, they are far slower than CSR.
const MOST_PADDING: f64 = 4.0;
const MOST_FILL: f64 = 1.75;
/// The column of padding in sliced ELL: -1.
const NO_COLUMN: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Csr,
    /// Slices of rows, each padded to its longest and stored by position.
    Sliced {
        height: usize,
    },
    /// CSR of dense square blocks, which reach past the last row and column where they must.
    Blocks {
        side: usize,
        by_column: bool,
    },
}

/// A matrix in any of them.
pub(super) struct Arrays<'a, T: Clone> {
    /// Where each row, slice or row of blocks begins in `columns`, and where the last one ends.
    pub starts: Cow<'a, [u32]>,
    pub columns: Cow<'a, [u32]>,
    pub values: Cow<'a, [T]>,
}

impl Format {
    /// What the lengths of x and y are rounded up to.
    pub fn side(self) -> usize {
        if let Self::Blocks { side, .. } = self { side } else { 1 }
    }

    /// The matrix in this format, unless that is far larger or too large for 32-bit indices. A value is `parts` of `values`.
    pub fn convert<'a, T: Pod + Send + Sync>(
        self,
        pattern: Pattern<'a>,
        values: &'a [T],
        parts: usize,
    ) -> Option<Arrays<'a, T>> {
        match self {
            Self::Csr => {
                Some(Arrays { starts: pattern.starts.into(), columns: pattern.columns.into(), values: values.into() })
            }
            Self::Sliced { height } => sliced(pattern, values, parts, height),
            Self::Blocks { side, by_column } => blocks(pattern, values, parts, side, by_column),
        }
    }
}

impl std::fmt::Display for Format {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Csr => write!(out, "CSR"),
            Self::Sliced { height } => write!(out, "slices of {height}"),
            Self::Blocks { side, by_column } => {
                write!(out, "{side} x {side} blocks by {}", if *by_column { "column" } else { "row" })
            }
        }
    }
}

/// The rows, `height` at a time.
fn bands(pattern: Pattern, height: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    let rows = pattern.rows();
    (0..rows.div_ceil(height)).into_par_iter().map(move |band| band * height..rows.min((band + 1) * height))
}

fn fits(numbers: usize, pattern: Pattern, most: f64) -> bool {
    numbers <= LIMIT && numbers as f64 <= most * pattern.entries() as f64
}

fn starts(lengths: impl Iterator<Item = usize>) -> Cow<'static, [u32]> {
    let ends = lengths.scan(0, |end, length| {
        *end += length as u32;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

fn sliced<T: Pod + Send + Sync>(
    pattern: Pattern,
    values: &[T],
    parts: usize,
    height: usize,
) -> Option<Arrays<'static, T>> {
    let size = |rows: Range<usize>| height * rows.map(|row| pattern.row(row).len()).max().unwrap_or(0);
    let sizes: Vec<usize> = bands(pattern, height).map(size).collect();
    let total = Some(sizes.iter().sum()).filter(|total| fits(*total, pattern, MOST_PADDING))?;
    let (mut columns, mut stored) = (vec![0; total], bytemuck::zeroed_vec(total * parts));
    let slices = (
        bands(pattern, height),
        pieces(&mut columns, sizes.iter().copied()),
        pieces(&mut stored, sizes.iter().map(|size| size * parts)),
    );
    slices.into_par_iter().for_each(|(rows, columns, stored)| {
        columns.fill(NO_COLUMN);
        for (lane, row) in rows.enumerate() {
            for (at, entry) in (lane..).step_by(height).zip(pattern.row(row)) {
                columns[at] = pattern.columns[entry];
                (0..parts).for_each(|part| stored[at * parts + part] = values[entry * parts + part]);
            }
        }
    });
    Some(Arrays { starts: starts(sizes.into_iter()), columns: columns.into(), values: stored.into() })
}

fn blocks<T: Pod + Send + Sync>(
    pattern: Pattern,
    values: &[T],
    parts: usize,
    side: usize,
    by_column: bool,
) -> Option<Arrays<'static, T>> {
    let occupied = |rows| {
        let mut list: Vec<u32> = pattern.columns[pattern.span(rows)].iter().map(|col| col / side as u32).collect();
        list.dedup();
        list.sort();
        list.dedup();
        list.shrink_to_fit();
        list
    };
    let lists: Vec<Vec<u32>> = bands(pattern, side).map(occupied).collect();
    let (lengths, area) = (|| lists.iter().map(Vec::len), side * side);
    let total = Some(area * lengths().sum::<usize>()).filter(|total| fits(*total, pattern, MOST_FILL))?;
    let mut stored = bytemuck::zeroed_vec(total * parts);
    let bands = (bands(pattern, side), &lists, pieces(&mut stored, lengths().map(|length| length * area * parts)));
    bands.into_par_iter().for_each(|(rows, list, stored)| {
        for (down, row) in rows.enumerate() {
            let mut block = 0;
            for entry in pattern.row(row) {
                let col = pattern.columns[entry] as usize;
                while (list[block] as usize + 1) * side <= col {
                    block += 1;
                }
                let across = col - list[block] as usize * side;
                let at = block * area + if by_column { across * side + down } else { down * side + across };
                (0..parts).for_each(|part| stored[at * parts + part] = values[entry * parts + part]);
            }
        }
    });
    Some(Arrays { starts: starts(lengths()), columns: lists.concat().into(), values: stored.into() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// The row, column and parts of each value that is not zero, in CSR's order, as cuSPARSE's manual defines the format.
    fn entries(format: Format, arrays: &Arrays<u32>, parts: usize) -> Vec<(usize, usize, Vec<u32>)> {
        let area = format.side().pow(2);
        assert_eq!(arrays.values.len(), arrays.columns.len() * area * parts);
        assert_eq!(arrays.starts.last(), Some(&(arrays.columns.len() as u32)));
        let mut entries = Vec::new();
        for (at, value) in arrays.values.chunks(parts).enumerate() {
            let band = arrays.starts.partition_point(|start| *start as usize <= at / area) - 1;
            let (col, is_padding) = (arrays.columns[at / area] as usize, value.iter().all(|part| *part == 0));
            let (row, col) = match format {
                Format::Csr => (band, col),
                Format::Sliced { height } => {
                    assert_eq!(is_padding, col == NO_COLUMN as usize);
                    (band * height + (at - arrays.starts[band] as usize) % height, col)
                }
                Format::Blocks { side, by_column: false } => (band * side + at % area / side, col * side + at % side),
                Format::Blocks { side, by_column: true } => (band * side + at % side, col * side + at % area / side),
            };
            entries.extend((!is_padding).then(|| (row, col, value.to_vec())));
        }
        entries.sort();
        entries
    }

    fn any_format() -> impl Strategy<Value = Format> {
        let blocks = (2..=8_usize, any::<bool>()).prop_map(|(side, by_column)| Format::Blocks { side, by_column });
        prop_oneof![(1..=32_usize).prop_map(|height| Format::Sliced { height }), blocks]
    }

    proptest! {
        /// The matrices are dense enough for every format, but for a stripe of empty rows and one of empty columns.
        #[test]
        fn a_conversion_keeps_every_entry(
            format in any_format(),
            parts in 1..=2_usize,
            rows in prop::collection::vec(prop::collection::vec(prop::bool::weighted(0.95), 67), 70..90),
            gap in 0..60_usize,
        ) {
            let has = |row: usize, col: usize| rows[row][col] && row / 8 != gap / 8 && col.abs_diff(gap + row / 8) > 4;
            let lists = Vec::from_iter((0..rows.len()).map(|row| Vec::from_iter((0..67).filter(|col| has(row, *col as usize)))));
            let (starts, columns) = (starts(lists.iter().map(Vec::len)), lists.concat());
            let values = Vec::from_iter(1..=(parts * columns.len()) as u32);
            let pattern = Pattern { cols: 67, starts: &starts, columns: &columns };
            let [before, after] = [Format::Csr, format].map(|format| {
                entries(format, &format.convert(pattern, &values, parts).unwrap(), parts)
            });
            prop_assert_eq!(before.len(), columns.len());
            prop_assert_eq!(before, after);
        }
    }

    #[test]
    fn formats_that_would_be_mostly_padding_are_left_out() {
        let pattern = Pattern { cols: 9, starts: &[0, 3], columns: &[0, 4, 8] };
        let converts = |format: Format| format.convert(pattern, &[1.0; 3], 1).is_some();
        assert_eq!([4, 5].map(|height| converts(Format::Sliced { height })), [true, false]);
        assert!(!converts(Format::Blocks { side: 2, by_column: false }));
    }
}
