//! Generated temperatures and powers.

use crate::chip::{Chip, cell_area};
use kernelmark_harness::random;
use rand::Rng;

/// The units along each side of the generated chip.
const UNITS: usize = 12;
/// The watts on a square metre of the busiest unit. The mean is a quarter of that, which the air takes at 330 degrees.
const DENSITY: f64 = 2e8;

/// A chip of square units, a few of them hot. Every cell differs from its neighbours, in temperature and in power.
pub fn floorplan(n: usize, seed: u64) -> [Vec<f32>; 2] {
    let loads = random::values(seed, "units", UNITS * UNITS, |rng| rng.random::<f64>().powi(3));
    let mut power = random::values(seed, "power", n * n, |rng| rng.random_range(0.5..1.5_f32));
    for (at, power) in power.iter_mut().enumerate() {
        *power *= (DENSITY * cell_area(n) * loads[at / n * UNITS / n * UNITS + at % n * UNITS / n]) as f32;
    }
    [random::values(seed, "temperature", n * n, |rng| rng.random_range(320.0..340.0)), power]
}

/// A chip whose constants are powers of two, and which loses nothing to the air.
pub const EXACT_CHIP: Chip = Chip { gain: 1.0, across: 0.125, upward: 0.0, ambient: 0.0 };

/// Random whole temperatures, and the power with which each cell of [`EXACT_CHIP`] gains exactly one degree in every
/// step. Nothing is rounded on the way, so the result counts the steps, and any wrong neighbour upsets it.
pub fn counting(n: usize, seed: u64) -> [Vec<f32>; 2] {
    let cells = random::values(seed, "whole temperature", n * n, |rng| 8.0 * f32::from(rng.random::<i16>() / 8));
    let power = |at: usize| {
        let (y, x) = (at / n, at % n);
        let neighbours = [[y.max(1) - 1, x], [(y + 1).min(n - 1), x], [y, x.max(1) - 1], [y, (x + 1).min(n - 1)]];
        1.0 - EXACT_CHIP.across as f32 * neighbours.map(|[y, x]| cells[y * n + x] - cells[at]).iter().sum::<f32>()
    };
    let power = (0..n * n).map(power).collect();
    [cells, power]
}
