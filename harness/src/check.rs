//! What a check means: every element against an f64 reference, by a stated bound.

use crate::device::{Element, POISON};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::any::Any;
use std::rc::Rc;

/// The outcome of a check.
pub type Verdict = Result<Accuracy, Mismatch>;

/// How close a passing output is to the reference, over the elements whose reference is finite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    /// The largest absolute difference.
    pub max_error: f64,
    /// The 2-norm of the differences over that of the reference.
    pub norm_error: f64,
}

/// Why an output is wrong.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Mismatch(pub String);

/// What a launch produced: one array for each output that the variant declared, in that order.
#[derive(Clone, Default)]
pub struct Outputs {
    arrays: Vec<Rc<dyn Any>>,
    pub(crate) transformed: bool,
}

impl Outputs {
    /// Adds the next output.
    pub fn with<T: Element>(mut self, values: Vec<T>) -> Self {
        self.arrays.push(Rc::new(values));
        self
    }

    /// Output number `index`; empty, which no check accepts, if the variant declared no such output of this type.
    pub fn get<T: Element>(&self, index: usize) -> &[T] {
        self.arrays.get(index).and_then(|values| values.downcast_ref::<Vec<T>>()).map_or(&[], Vec::as_slice)
    }

    /// Whether the variant said that it works through a transform: see [`crate::Setup::claim_transform_bound`].
    pub fn are_transformed(&self) -> bool {
        self.transformed
    }
}

/// A floating-point type that kernels compute in.
pub trait Real: Element + Into<f64> {
    /// The unit roundoff, u.
    const ROUNDOFF: f64;
    /// The smallest normal number. Devices may flush anything below it to zero.
    const TINY: f64;
    /// The nearest value.
    fn round_from(value: f64) -> Self;
}

impl Real for f32 {
    const ROUNDOFF: f64 = f32::EPSILON as f64 / 2.0;
    const TINY: f64 = f32::MIN_POSITIVE as f64;
    fn round_from(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const ROUNDOFF: f64 = f64::EPSILON / 2.0;
    const TINY: f64 = f64::MIN_POSITIVE;
    fn round_from(value: f64) -> Self {
        value
    }
}

/// The right answer, and how far from it an output may be. The default accepts none.
#[derive(Clone, Debug, Default)]
pub struct Reference {
    shape: Vec<usize>,
    values: Vec<f64>,
    tolerances: Vec<f64>,
    /// The 2-norm of the finite values, before any [`Reference::map`].
    norm: f64,
    /// The largest relative error in the 2-norm.
    norm_bound: f64,
}

impl Reference {
    /// Row-major `values`, each with its own absolute tolerance.
    ///
    /// # Panics
    /// If the three lengths disagree.
    pub fn within(shape: &[usize], values: Vec<f64>, tolerances: Vec<f64>) -> Self {
        assert_eq!([values.len(), tolerances.len()], [shape.iter().product::<usize>(); 2]);
        let norm = values.par_iter().filter(|value| value.is_finite()).map(|value| value * value).sum::<f64>().sqrt();
        Self { shape: shape.to_vec(), values, tolerances, norm, norm_bound: f64::INFINITY }
    }

    /// Sums of `terms` products of generated inputs with zero mean; `magnitudes` are the sums of |a b|.
    ///
    /// Each element must be within 32 u sum|a b|, so cancellation passes, plus a floor for underflow.
    /// From 64 elements on that have any terms, the error's 2-norm
    /// must be within 2 u sqrt(terms + 16) of the reference's, which is what rejects inputs rounded to TF32.
    pub fn random_sums<T: Real>(shape: &[usize], values: Vec<f64>, mut magnitudes: Vec<f64>, terms: usize) -> Self {
        let sums = magnitudes.iter().filter(|magnitude| **magnitude != 0.0).take(64).count();
        magnitudes.par_iter_mut().for_each(|magnitude| *magnitude = 32.0 * T::ROUNDOFF * *magnitude + T::TINY);
        let mut reference = Self::within(shape, values, magnitudes);
        if sums == 64 {
            reference.norm_bound = 2.0 * T::ROUNDOFF * (terms as f64 + 16.0).sqrt();
        }
        reference
    }

    /// Sums of products of any data: element `i` must be within (terms(i) + 2) u sum|a b|, plus a floor for underflow.
    pub fn any_sums<T: Real>(
        shape: &[usize],
        values: Vec<f64>,
        mut magnitudes: Vec<f64>,
        terms: impl Fn(usize) -> usize + Sync,
    ) -> Self {
        magnitudes.par_iter_mut().enumerate().for_each(|(index, magnitude)| {
            *magnitude = (terms(index) + 2) as f64 * (T::ROUNDOFF * *magnitude + T::TINY);
        });
        Self::within(shape, values, magnitudes)
    }

    /// How far each element may be from its value.
    pub fn tolerances(&self) -> &[f64] {
        &self.tolerances
    }

    /// Applies a function that never widens a difference, such as ReLU. The bounds stay those of its argument.
    pub fn map(mut self, function: impl Fn(f64) -> f64 + Sync) -> Self {
        self.values.par_iter_mut().for_each(|value| *value = function(*value));
        self
    }

    /// Checks every element of `actual`. Where the reference is not finite, the output must not be either.
    pub fn check<T: Real>(&self, actual: &[T]) -> Verdict {
        self.check_within(actual, |index| self.tolerances[index], self.norm_bound)
    }

    /// The check for Winograd's and Fourier transforms, which spread the error of each sum over its neighbours.
    ///
    /// `largest` is the largest sum|a b| of any element. Each must be within 256 u of that, and, if the reference has a
    /// bound on the 2-norm, that is 1024 u: a quarter of what inputs rounded to TF32 give.
    pub fn check_transformed<T: Real>(&self, actual: &[T], largest: f64) -> Verdict {
        let norm_bound = if self.norm_bound.is_finite() { 1024.0 * T::ROUNDOFF } else { f64::INFINITY };
        self.check_within(actual, |_| 256.0 * T::ROUNDOFF * largest + T::TINY, norm_bound)
    }

    fn check_within<T: Real>(&self, actual: &[T], tolerance: impl Fn(usize) -> f64 + Sync, bound: f64) -> Verdict {
        let describe = |index: usize| self.describe(index, actual, tolerance(index));
        if actual.len() != self.values.len() {
            return Err(Mismatch(format!("{} elements, expected {}", actual.len(), self.values.len())));
        }
        let error = |index: usize| (actual[index].into() - self.values[index]).abs();
        let passes = |&index: &usize| match self.values[index].is_finite() {
            true => error(index) <= tolerance(index),
            false => !actual[index].into().is_finite() && !is_poison(&actual[index]),
        };
        let indices = || (0..actual.len()).into_par_iter().with_min_len(1 << 14);
        let bad = indices().filter(|index| !passes(index)).count();
        if let Some(first) = (bad > 0).then(|| (0..actual.len()).find(|index| !passes(index))).flatten() {
            let total = actual.len();
            return Err(Mismatch(format!("{}; {bad} of {total} elements are wrong", describe(first))));
        }
        let errors = || indices().filter(|&index| self.values[index].is_finite()).map(|index| (index, error(index)));
        let (worst, max_error) = errors().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let norm = errors().map(|(_, error)| error * error).sum::<f64>().sqrt();
        let norm_error = Some(norm / self.norm).filter(|ratio| ratio.is_finite()).unwrap_or(0.0);
        if norm_error > bound {
            let worst = describe(worst);
            return Err(Mismatch(format!("the relative error is {norm_error:.2e}, above {bound:.2e}; worst {worst}")));
        }
        Ok(Accuracy { max_error, norm_error })
    }

    fn describe<T: Real>(&self, index: usize, actual: &[T], tolerance: f64) -> String {
        let stride = |axis: usize| self.shape[axis + 1..].iter().product::<usize>();
        let position: Vec<_> = (0..self.shape.len()).map(|axis| index / stride(axis) % self.shape[axis]).collect();
        let actual = match is_poison(&actual[index]) {
            true => "the poison value (never written)".to_owned(),
            false => format!("{:.9e}", actual[index].into()),
        };
        let expected = self.values[index];
        format!("at index {index} {position:?}: expected {expected:.9e} within {tolerance:.1e}, actual {actual}")
    }
}

fn is_poison<T: Element>(value: &T) -> bool {
    bytemuck::bytes_of(value).iter().all(|&byte| byte == POISON)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::uniform;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// 64 dot products: the reference, and an f32 result whose inputs went through `round`.
    fn dots(terms: usize, seed: u64, round: fn(f32) -> f32) -> (Reference, Vec<f32>) {
        let (a, b) = (uniform(seed, "a", 64 * terms), uniform(seed, "b", 64 * terms));
        let pairs = |row: usize| a[row * terms..][..terms].iter().zip(&b[row * terms..]);
        let products = |row| pairs(row).map(|(a, b)| f64::from(*a) * f64::from(*b));
        let values = (0..64).map(|row| products(row).sum()).collect();
        let magnitudes = (0..64).map(|row| products(row).map(f64::abs).sum()).collect();
        let actual = (0..64).map(|row| pairs(row).map(|(a, b)| round(*a) * round(*b)).sum()).collect();
        (Reference::random_sums::<f32>(&[8, 8], values, magnitudes, terms), actual)
    }

    fn tf32(value: f32) -> f32 {
        f32::from_bits((value.to_bits() + 0x1000) & !0x1fff)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn f32_passes_and_tf32_fails(terms in 1..5000_usize, seed: u64) {
            let (reference, actual) = dots(terms, seed, |value| value);
            prop_assert!(reference.check(&actual).is_ok());
            let (reference, actual) = dots(terms, seed, tf32);
            prop_assert!(reference.check(&actual).is_err());
            prop_assert!(reference.check_transformed(&actual, terms as f64).is_err());
        }
    }

    #[test]
    fn long_tf32_sums_are_caught_by_the_norm() {
        let (reference, actual) = dots(500_000, 1, tf32);
        assert!(reference.check(&actual).unwrap_err().0.contains("relative error"));
    }

    #[test]
    fn a_failure_names_the_first_bad_element() {
        let reference = Reference::within(&[2, 2], vec![1.0, 2.0, 3.0, 4.0], vec![0.1; 4]);
        assert_eq!(
            reference.check(&[1.0, 2.0, 3.5, f32::NAN]).unwrap_err().0,
            "at index 2 [1, 0]: expected 3.000000000e0 within 1.0e-1, actual 3.500000000e0; 2 of 4 elements are wrong"
        );
        assert!(reference.check::<f32>(&[]).is_err());
    }

    #[test]
    fn the_bound_for_transforms_is_looser_but_sees_a_dropped_term() {
        let (reference, mut actual) = dots(1000, 1, |value| value);
        actual[7] += 1e-3;
        assert!(reference.check(&actual).is_err() && reference.check_transformed(&actual, 270.0).is_ok());
        actual[7] += 0.01;
        assert!(reference.check_transformed(&actual, 270.0).unwrap_err().0.contains("index 7"));
    }

    #[test]
    fn cancellation_passes() {
        let reference = Reference::any_sums::<f32>(&[1], vec![1.0], vec![2e8], |_| 3);
        assert_eq!(reference.check(&[1e8_f32 + 1.0 - 1e8]).unwrap().max_error, 1.0);
    }

    #[test]
    fn non_finite_references_need_written_non_finite_outputs() {
        let reference = Reference::within(&[1], vec![f64::INFINITY], vec![f64::INFINITY]);
        assert!(reference.check(&[f32::NAN]).is_ok());
        assert!(reference.check(&[f32::MAX]).is_err());
        assert!(reference.check(&[f32::from_bits(u32::MAX)]).unwrap_err().0.contains("never written"));
    }
}
