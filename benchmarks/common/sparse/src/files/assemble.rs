//! From entries in any order to a matrix. Duplicates are summed, in the order given, and explicit zeros are kept.
//!
//! Entries go to their rows by way of buckets of neighbouring rows, so that the writes stay within the cache however
//! large the matrix is and however the file is ordered.

use super::{Fault, Size};
use crate::matrix::{Matrix, pieces};
use rayon::prelude::*;

const BUCKETS: usize = 256;

/// Set in the column of an entry that the file only implies. Columns have 31 bits.
pub(super) const MIRRORED: u32 = 1 << 31;

/// Indices count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Entry<const PARTS: usize> {
    pub row: u32,
    pub col: u32,
    pub value: [f64; PARTS],
}

/// The base-2 logarithm of the rows in a bucket.
fn bucket_shift(whole: Size) -> u32 {
    whole.rows.div_ceil(BUCKETS).next_power_of_two().ilog2()
}

/// The entries of one part of a file, by bucket.
pub(super) struct Batch<const PARTS: usize> {
    entries: Vec<Entry<PARTS>>,
    ends: Vec<u32>,
}

impl<const PARTS: usize> Batch<PARTS> {
    pub fn new(whole: Size, listed: &[Entry<PARTS>]) -> Self {
        let shift = bucket_shift(whole);
        let bucket = |entry: &Entry<PARTS>| (entry.row >> shift) as usize;
        let mut ends = vec![0; BUCKETS];
        listed.iter().for_each(|entry| ends[bucket(entry)] += 1);
        lengths_to_starts(&mut ends);
        let mut entries = listed.to_vec();
        for entry in listed {
            let end = &mut ends[bucket(entry)];
            entries[*end as usize] = *entry;
            *end += 1;
        }
        Self { entries, ends }
    }

    fn bucket(&self, bucket: usize) -> &[Entry<PARTS>] {
        &self.entries[bucket.checked_sub(1).map_or(0, |before| self.ends[before]) as usize..self.ends[bucket] as usize]
    }
}

/// A bucket's share of the matrix's arrays.
struct Rows<'a, const PARTS: usize> {
    first: usize,
    /// Where each row ends in this bucket.
    ends: &'a mut [u32],
    columns: &'a mut [u32],
    values: &'a mut [[f64; PARTS]],
}

pub(super) fn matrix<const PARTS: usize>(whole: Size, batches: Vec<Batch<PARTS>>) -> Result<Matrix, Fault> {
    let height = 1 << bucket_shift(whole);
    let size = |bucket| batches.iter().map(|batch| batch.bucket(bucket).len()).sum();
    let sizes: Vec<usize> = (0..whole.rows.div_ceil(height)).map(size).collect();
    let total = sizes.iter().sum();
    let (mut starts, mut columns, mut values) = (vec![0; whole.rows + 1], vec![0; total], vec![[0.0; PARTS]; total]);

    let shares =
        pieces(&mut columns, sizes.iter().copied()).into_iter().zip(pieces(&mut values, sizes.iter().copied()));
    let mut buckets: Vec<_> = (starts[1..].chunks_mut(height).zip(shares).enumerate())
        .map(|(bucket, (ends, (columns, values)))| Rows { first: bucket * height, ends, columns, values })
        .collect();
    buckets.par_iter_mut().enumerate().for_each(|(bucket, rows)| {
        rows.fill(batches.iter().flat_map(|batch| batch.bucket(bucket)));
    });
    drop(batches);
    let kept: Vec<_> = buckets.into_par_iter().map(Rows::tidy).collect();

    let (mut from, mut to) = (0, 0);
    for ((ends, size), kept) in starts[1..].chunks_mut(height).zip(sizes).zip(kept) {
        let kept = kept?;
        if from != to {
            columns.copy_within(from..from + kept, to);
            values.copy_within(from..from + kept, to);
        }
        ends.iter_mut().for_each(|end| *end += to as u32);
        (from, to) = (from + size, to + kept);
    }
    columns.truncate(to);
    values.truncate(to);
    Ok(Matrix::new(whole.cols, starts, columns, values))
}

impl<const PARTS: usize> Rows<'_, PARTS> {
    fn fill<'e>(&mut self, entries: impl Iterator<Item = &'e Entry<PARTS>> + Clone) {
        entries.clone().for_each(|entry| self.ends[entry.row as usize - self.first] += 1);
        lengths_to_starts(self.ends);
        entries.for_each(|entry| {
            let end = &mut self.ends[entry.row as usize - self.first];
            (self.columns[*end as usize], self.values[*end as usize]) = (entry.col, entry.value);
            *end += 1;
        });
    }

    /// Sorts each row and sums its duplicates, closing the gaps, and returns the entries that are left.
    fn tidy(self) -> Result<usize, Fault> {
        let Self { first, ends, columns, values } = self;
        let (mut start, mut kept, mut unsorted) = (0, 0, Vec::new());
        for (row, end) in (first..).zip(ends) {
            let (entries, row_start) = (start..*end as usize, kept);
            if !columns[entries.clone()].is_sorted_by_key(|col| col & !MIRRORED) {
                unsorted.extend(entries.clone().map(|entry| (columns[entry], entry as u32, values[entry])));
                unsorted.sort_unstable_by_key(|&(col, entry, _)| u64::from(col & !MIRRORED) << 32 | u64::from(entry));
                for (entry, (col, _, value)) in entries.clone().zip(unsorted.drain(..)) {
                    (columns[entry], values[entry]) = (col, value);
                }
            }
            let mut before = 0;
            for entry in entries {
                let (marked, value) = (columns[entry], values[entry]);
                let col = marked & !MIRRORED;
                if kept == row_start || columns[kept - 1] != col {
                    (columns[kept], values[kept]) = (col, value);
                    kept += 1;
                } else if marked == before {
                    values[kept - 1].iter_mut().zip(value).for_each(|(sum, part)| *sum += part);
                } else {
                    // Either triangle may be the listed one, but this could mean their sum or just one of them.
                    return Err(Fault::BothTriangles(row as u32, col));
                }
                before = marked;
            }
            (start, *end) = (*end as usize, kept as u32);
        }
        Ok(kept)
    }
}

fn lengths_to_starts(lengths: &mut [u32]) {
    lengths.iter_mut().fold(0, |start, length| start + std::mem::replace(length, start));
}
