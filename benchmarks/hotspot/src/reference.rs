//! The simulation in f64, and how far rounding can take one in f32 from it.

use crate::Hotspot;
use kernelmark_harness::check::{Real, Reference};
use rayon::prelude::*;

/// The steps that a band of rows takes on its own.
const DEPTH: usize = 8;
/// The most rows in a band.
const BAND: usize = 128;

/// A step is a weighted mean of old values, plus a source. So it never enlarges an error, and the bound is the sum of
/// what each step can add.
pub fn simulate(problem: &Hotspot) -> Reference {
    let (n, chip) = (problem.n, &problem.chip);
    let source = |power: &f32| chip.gain * f64::from(*power) + chip.loss() * chip.ambient;
    let sources = Vec::from_iter(problem.power.iter().map(source));
    let largest_source = sources.iter().fold(0.0, |largest, source| source.abs().max(largest));
    let mut cells = Vec::from_iter(problem.temperature.iter().map(|cell| f64::from(*cell)));
    let (mut next, mut largest, mut bound) = (cells.clone(), chip.ambient, 0.0);
    let band = n.div_ceil(rayon::current_num_threads()).clamp(2 * DEPTH, BAND);
    for done in (0..problem.steps).step_by(DEPTH) {
        let steps = DEPTH.min(problem.steps - done);
        let sweep =
            |(index, rows): (usize, &mut [f64])| advance_band(problem, [&cells, &sources], steps, index * band, rows);
        let [low, high] = next.par_chunks_mut(band * n).enumerate().map(sweep).reduce(|| NO_RANGE, join);
        std::mem::swap(&mut cells, &mut next);

        // Until the next look, no cell can move further than this out of the range.
        largest = largest.max(low.abs()).max(high.abs());
        let change = largest_source + chip.loss() * (chip.ambient + largest);
        let (size, spread) = (largest + steps as f64 * change, high - low + 2.0 * steps as f64 * change);
        let roundings = (2.0 + 12.0 * chip.share()) * size + 32.0 * chip.share() * spread + 8.0 * change;
        bound += steps as f64 * f32::ROUNDOFF * roundings;
    }
    Reference::within(&[n, n], cells, vec![bound; n * n])
}

const NO_RANGE: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];

fn join(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [if b[0] < a[0] { b[0] } else { a[0] }, if b[1] > a[1] { b[1] } else { a[1] }]
}

/// Fills `band`, whose first row is `top`, with the cells `steps` steps later. Returns the range that they had before.
///
/// Each step follows one row behind the one before it, and keeps its last three rows, so all stays in the cache.
fn advance_band(
    problem: &Hotspot,
    [cells, sources]: [&[f64]; 2],
    steps: usize,
    top: usize,
    band: &mut [f64],
) -> [f64; 2] {
    let (n, share, loss) = (problem.n, problem.chip.share(), problem.chip.loss());
    let (bottom, mut recent) = (top + band.len() / n, vec![0.0; steps * 3 * n]);
    for front in top.saturating_sub(steps)..bottom + steps {
        for step in (1..=steps.min(front)).filter(|step| front - step < n && front + steps >= top + 2 * step) {
            let (y, (earlier, later)) = (front - step, recent.split_at_mut((step - 1) * 3 * n));
            let old =
                |y: usize| if step == 1 { &cells[y * n..][..n] } else { &earlier[((step - 2) * 3 + y % 3) * n..][..n] };
            let new = if step == steps { &mut band[(y - top) * n..] } else { &mut later[y % 3 * n..] };
            let rows = [y.max(1) - 1, y, (y + 1).min(n - 1)].map(old);
            step_row(&mut new[..n], rows, &sources[y * n..][..n], [1.0 - 4.0 * share - loss, share]);
        }
    }
    cells[top * n..bottom * n].iter().fold(NO_RANGE, |range, cell| join(range, [*cell; 2]))
}

fn step_row(new: &mut [f64], [north, row, south]: [&[f64]; 3], sources: &[f64], [keep, share]: [f64; 2]) {
    let last = row.len() - 1;
    let next = |cell: f64, neighbours: f64, source: f64| keep * cell + share * neighbours + source;
    let inner = new[1..].iter_mut().zip(row.windows(3)).zip(north[1..].iter().zip(&south[1..])).zip(&sources[1..]);
    for (((new, row), (north, south)), source) in inner {
        *new = next(row[1], north + south + row[0] + row[2], *source);
    }
    for x in [0, last] {
        new[x] = next(row[x], north[x] + south[x] + row[x.max(1) - 1] + row[(x + 1).min(last)], sources[x]);
    }
}
