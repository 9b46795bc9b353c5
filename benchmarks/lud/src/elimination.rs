//! Factoring on the host in f64: to find the pivots that f32 cannot use, and as the reference of exported programs.

use crate::matrix::Matrix;
use kernelmark_harness::check::{Real, Reference};
use rayon::prelude::*;

/// The rows that are finished together, and stay in the cache while they are taken from each later row.
const BAND: usize = 16;
/// The largest that a factor, or a sum of products, may be. Its reciprocal is still a normal f32.
const LARGEST: f64 = 1e37;

fn factors(&Matrix { n, ref values }: &Matrix) -> Vec<f64> {
    let mut lu = Vec::from_iter(values.iter().map(|value| f64::from(*value)));
    for first in (0..n).step_by(BAND) {
        let (band, later) = lu[first * n..].split_at_mut(BAND.min(n - first) * n);
        for start in (n..band.len()).step_by(n) {
            let (finished, rest) = band.split_at_mut(start);
            eliminate(&mut rest[..n], finished, first);
        }
        later.par_chunks_mut(n).for_each(|row| eliminate(row, band, first));
    }
    lu
}

/// The factors of [`Matrix::random`], which is so well conditioned that they can be compared one by one. The tolerances
/// are a few times those of the residual, over the pivot for L.
pub fn random_reference(a: &Matrix) -> Reference {
    let (n, lu, pivot) = (a.n, factors(a), 2.0 + (a.n as f64).sqrt());
    let tolerance = |(at, value): (usize, &f64)| {
        f32::ROUNDOFF * (32.0 * if at / n > at % n { 1.0 } else { pivot } + 8.0 * pivot * value.abs())
    };
    let tolerances = lu.iter().enumerate().map(tolerance).collect();
    Reference::within(&[n, n], lu, tolerances)
}

/// Names the first pivot that is zero, is lost to rounding or causes an overflow. Pivots count from 0.
pub fn examine_pivots(a: &Matrix) -> Result<(), String> {
    let (n, lu) = (a.n, factors(a));
    // No element of |L| |U| is above this.
    let mut reach = 0.0;
    for k in 0..n {
        let pivot = lu[k * n + k];
        let terms: f64 = (0..k).map(|i| (lu[k * n + i] * lu[i * n + k]).abs()).sum();
        if pivot.abs() < f32::ROUNDOFF * terms + f32::TINY {
            let size = if pivot == 0.0 { String::new() } else { format!(" within the rounding of f32 ({pivot:.1e})") };
            return Err(format!("pivot {k} is zero{size}: the matrix is singular, or needs pivoting"));
        }
        let most_in_l = (k + 1..n).map(|row| lu[row * n + k].abs()).fold(1.0, f64::max);
        reach += most_in_l * lu[k * n..][k..n].iter().map(|u| u.abs()).fold(0.0, f64::max);
        if most_in_l.max(reach) > LARGEST {
            return Err(format!(
                "at pivot {k} ({pivot:.1e}) the factors could overflow f32: scale or pivot the matrix"
            ));
        }
    }
    Ok(())
}

/// Takes multiples of `finished` rows, which start with number `first`, from a later row.
fn eliminate(row: &mut [f64], finished: &[f64], first: usize) {
    for (k, u) in (first..).zip(finished.chunks(row.len())) {
        let l = row[k] / u[k];
        row[k] = l;
        row[k + 1..].iter_mut().zip(&u[k + 1..]).for_each(|(value, u)| *value -= l * u);
    }
}
