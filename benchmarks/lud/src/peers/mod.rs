//! Other people's LU without pivoting. Both take column-major matrices, which are converted outside the timed call.
#![allow(unsafe_code)]

mod column_major;
mod cusolver;
mod mkl;

pub use cusolver::cusolver;
pub use mkl::mkl;

use kernelmark_harness::Result;

/// The time for trying a library's ways, after a round that warms them up.
const TRIAL_MS: f64 = 50.0;
const MOST_ROUNDS: usize = 8;

/// Which of `count` ways has the shortest call. `time` makes one, and they take turns.
fn fastest(count: usize, mut time: impl FnMut(usize) -> Result<f64>) -> Result<usize> {
    let (mut best, mut spent) = ((f64::INFINITY, 0), 0.0);
    for round in 0..MOST_ROUNDS {
        for way in 0..count {
            let ms = time(way)?;
            spent += if round > 0 { ms } else { 0.0 };
            best = if ms < best.0 { (ms, way) } else { best };
        }
        if spent > TRIAL_MS {
            break;
        }
    }
    Ok(best.1)
}
