//! IMGVF: the field that pulls a snake towards a cell's edge.

mod batch;
pub(crate) mod kernels;
mod maps;
pub mod reference;
pub(crate) mod rest;

pub(crate) use batch::Batch;
pub(crate) use maps::{Maps, Origin};

use kernelmark_harness::check::Real;
use kernelmark_harness::check::{Mismatch, Reference, Verdict};
use rayon::prelude::*;
use reference::Solution;

/// The rows and columns of Rodinia's window.
pub(crate) const WINDOW: [usize; 2] = [41, 81];

#[allow(clippy::approx_constant, reason = "Rodinia's value is part of what is reproduced")]
pub(crate) const RODINIA_PI: f64 = 3.14159;

/// The largest error of a pixel. Correct f32 code stays near 1e-6; a sweep too few or a race gives 2e-5 or more.
const TOLERANCE: f64 = 1e-5;

/// The operations counted for one pixel of one sweep: a subtraction, a product and an addition for each of eight
/// neighbours, six for the update and two for the stop test. The step function is not counted.
const FLOPS_PER_UPDATE: f64 = 32.0;

/// How a window is swept, and when it stops.
#[derive(Clone, Copy, PartialEq)]
pub struct Rule {
    /// vx and vy.
    pub flow: [f32; 2],
    /// e.
    pub step_width: f64,
    /// The most sweeps.
    pub limit: usize,
    /// A window stops when the mean change of a sweep is at most this.
    pub cutoff: f64,
}

impl Default for Rule {
    /// Rodinia's.
    fn default() -> Self {
        Self { flow: [1.0; 2], step_width: 1e-10, limit: 500, cutoff: 1e-5 }
    }
}

pub(crate) fn flops(solution: &Solution) -> f64 {
    FLOPS_PER_UPDATE * (solution.image.len() * solution.sweeps) as f64
}

/// Each window must stop at an allowed count, and match the reference at the count that it reports.
pub(crate) fn check<T: Real>(solutions: &[&Solution], shape: &[usize], fields: &[T], sweeps: &[u32]) -> Verdict {
    if sweeps.len() != solutions.len() {
        return Err(Mismatch(format!("{} sweep counts, expected {}", sweeps.len(), solutions.len())));
    }
    let field = |(window, (solution, sweeps)): (usize, (&&Solution, &u32))| {
        let wrong = || Mismatch(format!("at window {window}: expected {} sweeps, actual {sweeps}", solution.sweeps));
        solution.field_after(*sweeps as usize).map(|field| Vec::from_iter(field.iter().copied())).ok_or_else(wrong)
    };
    let expected: Vec<_> = solutions.par_iter().zip(sweeps).enumerate().map(field).collect();
    let expected = expected.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
    let tolerances = vec![TOLERANCE; expected.len()];
    Reference::within(shape, expected, tolerances).check(fields)
}
