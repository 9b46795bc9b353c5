//! IMGVF in f64 on the host, as Rodinia's OpenMP program defines it. It shares no code with the kernels.

use super::{RODINIA_PI, Rule};
use ndarray::Array2;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Mutex;

/// Below this cutoff, the rounding of f32 decides when a window stops.
const RESOLVED_CUTOFF: f64 = 1e-6;

const MU: f64 = 0.5;
const LAMBDA: f64 = 8.0 * MU + 1.0;

/// The offsets of a pixel's neighbours, as (down, across).
pub const NEIGHBOURS: [(isize, isize); 8] = [(-1, 0), (1, 0), (0, -1), (0, 1), (-1, 1), (1, 1), (-1, -1), (1, -1)];

/// An edge map scaled to 0..1.
pub fn normalise(edges: &Array2<f64>) -> Array2<f64> {
    let (low, high) = edges.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(*value), high.max(*value)));
    let scale = 1.0 / (high - low + f64::EPSILON);
    Array2::from_shape_fn(edges.dim(), |index| (edges[index] - low) * scale)
}

/// Sweeps a normalised `image` until it stops, and returns the field and the count. `after_sweep` is given the field
/// before that sweep and the mean change.
pub fn solve(image: &Array2<f64>, rule: &Rule, mut after_sweep: impl FnMut(Array2<f64>, f64)) -> (Array2<f64>, usize) {
    let (mut field, mut sweeps) = (image.clone(), 0);
    loop {
        let next = sweep(&field, image, rule);
        let change = next.iter().zip(&field).map(|(new, old)| (new - old).abs()).sum::<f64>() / image.len() as f64;
        after_sweep(std::mem::replace(&mut field, next), change);
        sweeps += 1;
        if change <= rule.cutoff || sweeps == rule.limit {
            return (field, sweeps);
        }
    }
}

/// Where a window stopped, and its field at the counts where f32 may stop instead.
pub struct Solution {
    /// The normalised edge map.
    pub image: Array2<f64>,
    /// The sweeps until the stop test was met.
    pub sweeps: usize,
    /// Within one of that or, for a cutoff that f32 cannot resolve, any from where it could.
    pub allowed: RangeInclusive<usize>,
    rule: Rule,
    fields: Mutex<HashMap<usize, Array2<f64>>>,
}

impl Solution {
    /// Solves an edge map.
    pub fn new(edges: &Array2<f64>, rule: Rule) -> Self {
        Self::of_normalised(normalise(edges), rule)
    }

    pub(crate) fn of_normalised(image: Array2<f64>, rule: Rule) -> Self {
        let (mut before, mut unresolved) = (None, 0);
        let (field, sweeps) = solve(&image, &rule, |old, change| {
            before = Some(old);
            unresolved += usize::from(change <= RESOLVED_CUTOFF || unresolved > 0);
        });
        let (first, last) = if rule.cutoff < RESOLVED_CUTOFF {
            (sweeps - unresolved.max(1), rule.limit)
        } else {
            (sweeps - 1, rule.limit.min(sweeps + 1))
        };
        let fields = before.map(|before| (sweeps - 1, before)).into_iter().chain([(sweeps, field)]).collect();
        Self { image, sweeps, allowed: first.max(1)..=last, rule, fields: Mutex::new(fields) }
    }

    /// The field after that many sweeps, if that is an allowed count.
    pub fn field_after(&self, sweeps: usize) -> Option<Array2<f64>> {
        let mut fields = self.fields.lock().ok().filter(|_| self.allowed.contains(&sweeps))?;
        let nearest = fields.iter().filter(|(count, _)| **count <= sweeps).max_by_key(|(count, _)| **count);
        let (done, field) = nearest.map_or((0, &self.image), |(count, field)| (*count, field));
        let field = (done..sweeps).fold(field.clone(), |field, _| sweep(&field, &self.image, &self.rule));
        Some(fields.entry(sweeps).or_insert(field).clone())
    }
}

pub(super) fn sweep(field: &Array2<f64>, image: &Array2<f64>, rule: &Rule) -> Array2<f64> {
    let ((rows, cols), [vx, vy]) = (field.dim(), rule.flow.map(f64::from));
    let steepness = NEIGHBOURS.map(|(down, across)| (across as f64 * vx + down as f64 * vy) / rule.step_width);
    Array2::from_shape_fn((rows, cols), |(i, j)| {
        let (own, edge, mut inflow) = (field[(i, j)], image[(i, j)], 0.0);
        let near_rows = [i.saturating_sub(1), i, (i + 1).min(rows - 1)];
        let near_cols = [j.saturating_sub(1), j, (j + 1).min(cols - 1)];
        for ((down, across), steepness) in NEIGHBOURS.iter().zip(&steepness) {
            let difference = field[(near_rows[(down + 1) as usize], near_cols[(across + 1) as usize])] - own;
            inflow += (0.5 + (steepness * difference).atan() * (1.0 / RODINIA_PI)) * difference;
        }
        let diffused = own + MU / LAMBDA * inflow;
        diffused - edge * (diffused - edge) * (1.0 / LAMBDA)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_map_stops_after_one_sweep() {
        let solution = Solution::new(&Array2::from_elem((3, 4), 7.0), Rule::default());
        assert_eq!((solution.sweeps, solution.field_after(1)), (1, Some(Array2::zeros((3, 4)))));
        assert_eq!([0, 2, 3].map(|sweeps| solution.field_after(sweeps).is_some()), [false, true, false]);
    }

    #[test]
    fn below_what_f32_resolves_any_later_count_is_allowed() {
        let edges = Array2::from_shape_fn((5, 6), |(i, j)| (i * j % 4) as f64);
        let [coarse, fine] = [1e-6, 1e-9].map(|cutoff| Solution::new(&edges, Rule { cutoff, ..Rule::default() }));
        assert!(fine.sweeps > coarse.sweeps + 5 && fine.allowed == (coarse.sweeps - 1..=500));
        assert_eq!(fine.field_after(coarse.sweeps), coarse.field_after(coarse.sweeps));
    }
}
