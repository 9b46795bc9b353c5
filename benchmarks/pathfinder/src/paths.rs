//! Cheapest paths on the host: the reference, a grid that hides no fault, and a picture.

use kernelmark_harness::Result;
use kernelmark_rodinia::picture::{Palette, Picture};
use rayon::prelude::*;
use std::ops::Range;

/// The columns from which a path can come.
fn around(column: usize, columns: usize) -> Range<usize> {
    column.saturating_sub(1)..columns.min(column + 2)
}

/// Gives `visit` the costs of each row in turn, and returns the last. Sums stop at the limits of i32.
fn descend<'a>(rows: impl Iterator<Item = &'a [i32]>, columns: usize, mut visit: impl FnMut(&[i32])) -> Vec<i32> {
    let (mut costs, mut above) = (vec![0; columns], vec![i32::MAX; columns + 2]);
    for weights in rows {
        above[1..=columns].copy_from_slice(&costs);
        for ((cost, weight), three) in costs.iter_mut().zip(weights).zip(above.windows(3)) {
            *cost = weight.saturating_add(three[0].min(three[1]).min(three[2]));
        }
        visit(&costs);
    }
    costs
}

/// The costs of the last row, or the row and column of the first cost that reaches a limit of i32.
pub fn last_costs(weights: &[i32], columns: usize) -> Result<Vec<i32>, [usize; 2]> {
    let (mut row, mut overflow) = (0, None);
    let is_at_limit = |cost: &i32| *cost == i32::MIN || *cost == i32::MAX;
    let costs = descend(weights.chunks(columns), columns, |costs| {
        // A fold is vectorised, and a search is not.
        if overflow.is_none() && costs.iter().fold(false, |any, cost| any | is_at_limit(cost)) {
            overflow = costs.iter().position(is_at_limit).map(|column| [row, column]);
        }
        row += 1;
    });
    overflow.map_or(Ok(costs), Err)
}

/// Weights on which a wrong cost is carried to the last row.
///
/// Among random weights, few cells are on a cheapest path, and hardly any path crosses a whole halo. These weights give
/// every row the same ridges of costs, with a little noise. Each cell's path then runs diagonally up from a valley, so
/// every halo is used to its full depth, and no better path hides an error on a slope. A border lies in a small dip
/// just behind a ridge: paths start there, yet almost any cost that is wrongly read beyond it is lower.
pub fn ridges([rows, columns]: [usize; 2]) -> Vec<i32> {
    /// The columns from a valley to a ridge: more than any halo has.
    const SLOPE: usize = 2003;
    let height = |column: usize| (column.min(columns - 1 - column).abs_diff(2) % (2 * SLOPE)).abs_diff(SLOPE);
    let heights = Vec::from_iter((0..columns).map(|column| 1000 + 32 * height(column) as i32));
    let cost = |row: usize, column: usize| {
        let mixed = ((row * columns + column) as u32).wrapping_mul(0x9e37_79b1);
        heights[column] + ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 28) as i32
    };
    let mut weights = vec![0; rows * columns];
    weights.par_chunks_mut(columns).enumerate().for_each(|(row, weights)| {
        let mut above = vec![if row == 0 { 0 } else { i32::MAX }; columns + 2];
        if row > 0 {
            above[1..=columns].iter_mut().enumerate().for_each(|(column, above)| *above = cost(row - 1, column));
        }
        for (column, (weight, three)) in weights.iter_mut().zip(above.windows(3)).enumerate() {
            *weight = cost(row, column) - three[0].min(three[1]).min(three[2]);
        }
    });
    weights
}

/// The cheapest path of all, in the columns that it could have crossed. The colour is a cell's cost above its row's
/// least.
pub fn picture(weights: &[i32], [rows, columns]: [usize; 2], last_costs: &[i32]) -> Result<Vec<u8>> {
    let end = (0..columns).min_by_key(|column| last_costs[*column]).unwrap_or(0);
    let window = end.saturating_sub(rows)..columns.min(end + rows);
    let (width, mut excess) = (window.len(), Vec::with_capacity(rows * window.len()));
    descend(weights.chunks(columns).map(|row| &row[window.clone()]), width, |costs| {
        let least = costs.iter().copied().fold(i32::MAX, i32::min);
        excess.extend(costs.iter().map(|cost| cost.abs_diff(least)));
    });
    let path = (0..rows).rev().scan(end - window.start, |column, row| {
        *column = around(*column, width).min_by_key(|column| excess[row * width + column])?;
        Some([row, *column])
    });
    Picture::of([rows, width], Palette::Levels, |row, column| excess[row * width + column].into()).marked(path).png()
}
