//! The cheap check of a field, for the frames of a video that are too many to solve in f64.

use super::reference::{Solution, sweep};
use super::{Rule, TOLERANCE};
use kernelmark_harness::check::Mismatch;
use ndarray::Array2;

/// How much a sweep may move a field that has stopped, over the cutoff: in the mean, and at any one pixel.
const MEAN_MOVE: f64 = 1.05;
const LARGEST_MOVE: f64 = 20.0;
/// What the rounding of f32 adds to a move.
const ROUNDING: f64 = 1e-7;

/// Whether a field is within 0..1, and one sweep in f64 barely moves it.
fn is_at_rest(image: &Array2<f64>, field: &Array2<f64>, rule: &Rule) -> bool {
    let moves = (sweep(field, image, rule) - field).mapv_into(f64::abs);
    field.iter().all(|value| (-TOLERANCE..=1.0 + TOLERANCE).contains(value))
        && moves.sum() <= (MEAN_MOVE * rule.cutoff + ROUNDING) * moves.len() as f64
        && moves.iter().all(|moved| *moved <= LARGEST_MOVE * (rule.cutoff + ROUNDING))
}

/// Checks the field of a normalised `image`. One that is not at rest may have met the limit on sweeps, so it is solved
/// in full before it is called wrong.
pub(crate) fn check(image: &Array2<f64>, field: &Array2<f64>, sweeps: usize, rule: Rule) -> Result<(), Mismatch> {
    if (1..=rule.limit).contains(&sweeps) && is_at_rest(image, field, &rule) {
        return Ok(());
    }
    let (solution, values) = (Solution::of_normalised(image.clone(), rule), Vec::from_iter(field.iter().copied()));
    super::check(&[&solution], field.shape(), &values, &[sweeps as u32]).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::imgvf::maps::generate;
    use crate::imgvf::reference::{normalise, solve};

    #[test]
    fn a_right_field_is_at_rest_and_a_spoiled_one_is_wrong() {
        let (rule, mut before) = (Rule::default(), None);
        for cell in 0..4 {
            let image = normalise(&generate(1, cell, [31, 35]));
            let (field, sweeps) = solve(&image, &rule, |_, _| {});
            let field = field.mapv(|value| f64::from(value as f32));
            assert!(is_at_rest(&image, &field, &rule));
            let with = |value| Array2::from_shape_fn(field.dim(), |at| if at == (9, cell) { value } else { field[at] });
            let early = solve(&image, &Rule { limit: sweeps * 3 / 4, ..rule }, |_, _| {}).0;
            let spoiled = [with(f64::NAN), with(field[(9, cell)] + 0.003), &field * 0.999, early, image.clone()];
            for wrong in spoiled.into_iter().chain(before.replace(field.clone())) {
                assert!(check(&image, &wrong, sweeps, rule).is_err());
            }
            assert!(check(&image, &field, 0, rule).is_err());
        }
    }

    #[test]
    fn a_field_that_met_the_limit_is_right_though_it_moves() {
        let (rule, image) = (Rule { limit: 3, ..Rule::default() }, normalise(&generate(1, 0, [31, 35])));
        let (field, sweeps) = solve(&image, &rule, |_, _| {});
        assert!(!is_at_rest(&image, &field, &rule) && check(&image, &field, sweeps, rule).is_ok());
    }
}
