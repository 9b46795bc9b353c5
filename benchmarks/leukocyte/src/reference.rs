//! IMGVF in f64 on the host, as Rodinia's OpenMP program defines it. It shares no code with the kernels.

use ndarray::Array2;

/// The width of the soft step.
pub const STEP_WIDTH: f64 = 1e-10;
/// A window stops when the mean change of a sweep is at most this.
pub const CUTOFF: f64 = 1e-5;
/// The most sweeps.
pub const SWEEP_LIMIT: usize = 500;

const MU: f64 = 0.5;
const LAMBDA: f64 = 8.0 * MU + 1.0;
#[allow(clippy::approx_constant, reason = "Rodinia's value is part of what is reproduced")]
const RODINIA_PI: f64 = 3.14159;

/// The offsets of a pixel's neighbours, as (down, across).
pub const NEIGHBOURS: [(isize, isize); 8] = [(-1, 0), (1, 0), (0, -1), (0, 1), (-1, 1), (1, 1), (-1, -1), (1, -1)];

/// An edge map scaled to 0..1.
pub fn normalise(edges: &Array2<f64>) -> Array2<f64> {
    let (low, high) = edges.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(*value), high.max(*value)));
    let scale = 1.0 / (high - low + f64::EPSILON);
    Array2::from_shape_fn(edges.dim(), |index| (edges[index] - low) * scale)
}

/// Where a window stopped, and its field around that point: f32 may stop a sweep earlier or later.
pub struct Solution {
    /// The sweeps until the stop test was met.
    pub sweeps: usize,
    /// The field after `sweeps - 1`, `sweeps` and `sweeps + 1` sweeps.
    fields: [Array2<f64>; 3],
}

impl Solution {
    /// Sweeps a normalised `image` with the flow `[vx, vy]`.
    pub fn new(image: &Array2<f64>, flow: [f64; 2]) -> Self {
        let mut before = image.clone();
        let mut sweeps = 1;
        loop {
            let field = sweep(&before, image, flow);
            let change = field.iter().zip(&before).map(|(new, old)| (new - old).abs()).sum::<f64>();
            if change / image.len() as f64 <= CUTOFF || sweeps == SWEEP_LIMIT {
                let after = sweep(&field, image, flow);
                return Self { sweeps, fields: [before, field, after] };
            }
            (before, sweeps) = (field, sweeps + 1);
        }
    }

    /// The field after that many sweeps, if that is an allowed count.
    pub fn field_after(&self, sweeps: usize) -> Option<&Array2<f64>> {
        self.fields.get((sweeps + 1).checked_sub(self.sweeps)?).filter(|_| (1..=SWEEP_LIMIT).contains(&sweeps))
    }
}

fn sweep(field: &Array2<f64>, image: &Array2<f64>, [vx, vy]: [f64; 2]) -> Array2<f64> {
    let (rows, cols) = field.dim();
    Array2::from_shape_fn((rows, cols), |(i, j)| {
        let inflow = |&(down, across): &(isize, isize)| {
            let neighbour =
                (i.saturating_add_signed(down).min(rows - 1), j.saturating_add_signed(across).min(cols - 1));
            let difference = field[neighbour] - field[(i, j)];
            let along = across as f64 * vx + down as f64 * vy;
            (0.5 + (along * difference / STEP_WIDTH).atan() / RODINIA_PI) * difference
        };
        let diffused = field[(i, j)] + MU / LAMBDA * NEIGHBOURS.iter().map(inflow).sum::<f64>();
        diffused - image[(i, j)] * (diffused - image[(i, j)]) / LAMBDA
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_map_stops_after_one_sweep() {
        let solution = Solution::new(&normalise(&Array2::from_elem((3, 4), 7.0)), [1.0, 1.0]);
        assert_eq!((solution.sweeps, solution.field_after(1)), (1, Some(&Array2::zeros((3, 4)))));
        assert_eq!([0, 2, 3].map(|sweeps| solution.field_after(sweeps).is_some()), [false, true, false]);
    }
}
