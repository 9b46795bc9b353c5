//! What a peer is given.

use crate::matrix::Pattern;
use kernelmark_bench::check::Reference;
use kernelmark_bench::record::stats::median;

/// A sparse matrix, the vector that it multiplies, and the right answer.
pub struct Product<'a, T> {
    /// Where the entries are.
    pub pattern: Pattern<'a>,
    /// The value of each entry.
    pub values: &'a [T],
    /// A number for each column.
    pub x: &'a [T],
    /// 1, or 2 if each number is a real part followed by an imaginary one.
    pub parts: usize,
    /// What the peer's output must pass.
    pub reference: &'a Reference,
}

impl<T> Product<'_, T> {
    /// The letter for its numbers in the names of BLAS: `s`, `d`, `c` or `z`.
    pub(crate) fn letter(&self) -> char {
        [['s', 'd'], ['c', 'z']][self.parts - 1][size_of::<T>() / 8]
    }
}

/// What a peer minimises: the time of one product or, given a number of them, of those and their preparation.
pub(crate) fn cost(iterations: Option<u64>, prepare_ms: f64, product_ms: f64) -> f64 {
    iterations.map_or(product_ms, |count| prepare_ms + count as f64 * product_ms)
}

/// The median time of a product, warm, in batches like the harness's. `batch` gives the mean of that many.
pub(crate) fn trial_ms<E>(mut batch: impl FnMut(usize) -> Result<f64, E>) -> Result<f64, E> {
    const BATCHES: usize = 7;
    const BATCH_MS: f64 = 2.0;
    batch(1)?;
    let launches = ((BATCH_MS / batch(1)?) as usize).clamp(1, 64);
    let times = (0..BATCHES).map(|_| batch(launches)).collect::<Result<Vec<_>, E>>()?;
    Ok(median(&times))
}
