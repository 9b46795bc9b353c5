//! The check: every element of L U - A, in f64, against |L| |U|.
//!
//! Right factors of an ill-conditioned matrix can be far from each other, but their product is always near A. Large
//! factors cannot buy themselves a wide tolerance: an element's depends only on itself and on those that are computed
//! before it, so the first wrong one meets a tolerance made of right ones.

use crate::matrix::Matrix;
use kernelmark_gemm::product::{Product, small_product};
use kernelmark_harness::check::{Accuracy, Mismatch, Real, Verdict, is_poison};
use rayon::prelude::*;

/// The side of the blocks that threads check. Their sums end where the triangles do.
const BLOCK: usize = 384;

/// How far an element of L U may be from A's, if k products were taken from it.
#[derive(Clone, Copy)]
pub enum Bound {
    /// (2 k + 32) u |L| |U|: the worst case of any order of sums, even if they truncate.
    AnyData,
    /// 32 u |L| |U| + 4 sqrt(k) u |A|: the products largely cancel, and the k roundings of the element itself do too.
    RandomSigns,
}

impl Bound {
    fn tolerance(self, k: f64, magnitude: f64, a: f64) -> f64 {
        f32::ROUNDOFF
            * match self {
                Self::AnyData => (2.0 * k + 32.0) * magnitude,
                Self::RandomSigns => 32.0 * magnitude + 4.0 * k.sqrt() * a.abs(),
            }
    }
}

/// A wrong element. The least is the first that elimination comes to.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Fault {
    step: usize,
    place: [usize; 2],
    product: f64,
    tolerance: f64,
}

/// What was found in some elements.
#[derive(Default)]
struct Tally {
    wrong: usize,
    first: Option<Fault>,
    max_error: f64,
    squared_errors: f64,
    squared_elements: f64,
}

impl Tally {
    fn join(self, other: Self) -> Self {
        Self {
            wrong: self.wrong + other.wrong,
            first: self.first.filter(|own| other.first.is_none_or(|other| *own < other)).or(other.first),
            max_error: self.max_error.max(other.max_error),
            squared_errors: self.squared_errors + other.squared_errors,
            squared_elements: self.squared_elements + other.squared_elements,
        }
    }
}

/// Checks `lu`, which has U on and above the diagonal and L below it.
pub fn check(a: &Matrix, lu: &[f32], bound: Bound) -> Verdict {
    let (n, len, blocks) = (a.n, a.values.len(), a.n.div_ceil(BLOCK));
    if lu.len() != len {
        return Err(Mismatch(format!("{} elements, expected {len}", lu.len())));
    }
    let of_block = |at: usize| check_block(a, lu, bound, [at / blocks * BLOCK, at % blocks * BLOCK]);
    // The longest sums go first, so that the threads end together.
    let tallies = (0..blocks * blocks).rev().par_bridge().map(of_block);
    let Tally { wrong, first, max_error, squared_errors, squared_elements } =
        tallies.reduce(Tally::default, Tally::join);
    let Some(Fault { step, place: place @ [row, column], product, tolerance }) = first else {
        return Ok(Accuracy { max_error, norm_error: (squared_errors / squared_elements).sqrt() });
    };
    let (expected, factor) = (a.values[row * n + column], lu[row * n + column]);
    let why = match factor {
        _ if is_poison(&factor) => "the factor is the poison value".into(),
        _ if !factor.is_finite() => format!("the factor is {factor}"),
        0.0 if row == column && (product - f64::from(expected)).abs() <= tolerance => {
            format!("pivot {step} is zero by rounding: the matrix is nearly singular, or needs pivoting")
        }
        _ => format!("A has {expected:.9e}, to be met within {tolerance:.1e}, and L U has {product:.9e}"),
    };
    Err(Mismatch(format!("at {place:?}: {why}; {wrong} of {len} elements are wrong")))
}

fn check_block(&Matrix { n, ref values }: &Matrix, lu: &[f32], bound: Bound, [top, left]: [usize; 2]) -> Tally {
    // What is not finite is wrong in its own place, and is kept from spoiling the elements before it.
    let factor = |row: usize, column: usize| Some(lu[row * n + column]).filter(|x| x.is_finite()).unwrap_or(0.0);
    let l = |y, k| if k < top + y { factor(top + y, k) } else { f32::from(k == top + y) };
    let u = |k, x| if k <= left + x { factor(k, left + x) } else { 0.0 };
    let [height, width] = [top, left].map(|first| BLOCK.min(n - first));
    let Product { values: products, magnitudes } = small_product([height, width, n.min(top.min(left) + BLOCK)], l, u);
    let of_element = |(at, (product, magnitude)): (usize, (f64, f64))| {
        let place @ [row, column] = [top + at / width, left + at % width];
        let (step, a, own) = (row.min(column), f64::from(values[row * n + column]), lu[row * n + column]);
        // Devices may flush each product, and an element of L, to zero.
        let flushed = step as f64 + 2.0 + if row > column { f64::from(factor(column, column).abs()) } else { 0.0 };
        let tolerance = bound.tolerance(step as f64, magnitude, a) + flushed * f32::TINY;
        let error = (product - a).abs();
        let passes = error <= tolerance && own.is_finite() && (row != column || own != 0.0);
        Tally {
            wrong: usize::from(!passes),
            first: (!passes).then_some(Fault { step, place, product, tolerance }),
            max_error: error,
            squared_errors: error * error,
            squared_elements: a * a,
        }
    };
    products.into_iter().zip(magnitudes).enumerate().map(of_element).fold(Tally::default(), Tally::join)
}
