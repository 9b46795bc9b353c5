//! What a check means: every element against a reference, exactly or by a stated bound.

use kernelmark_device::{Element, POISON};
pub use kernelmark_model::{Accuracy, Mismatch};
use rayon::prelude::*;
use std::fmt::Display;

/// The elements that one thread checks at a time.
const CHUNK: usize = 1 << 14;

/// The outcome of a check.
pub type Verdict = Result<Accuracy, Mismatch>;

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

/// The check of one output buffer as data, for a program that has none of this code.
pub enum Expected {
    /// Floats, in the buffer's order.
    Near(Reference),
    /// These bytes.
    Exactly(Vec<u8>),
}

impl Expected {
    /// Of integers.
    pub fn exactly<T: Element>(values: &[T]) -> Self {
        Self::Exactly(bytemuck::cast_slice(values).to_vec())
    }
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

    /// The right answer.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The most that the squares of all errors may add up to.
    pub fn most_squared_error(&self) -> f64 {
        Some((self.norm * self.norm_bound).powi(2)).filter(|most| *most > 0.0).unwrap_or(f64::INFINITY)
    }

    /// The same for a buffer of `len` elements that has each at its `place`. The others must be left as poison, which
    /// a negative tolerance says.
    pub fn scattered(&self, len: usize, place: impl Fn(usize) -> usize) -> Self {
        let (mut values, mut tolerances) = (vec![f64::NAN; len], vec![-1.0; len]);
        for index in 0..self.values.len() {
            (values[place(index)], tolerances[place(index)]) = (self.values[index], self.tolerances[index]);
        }
        Self { shape: vec![len], values, tolerances, ..*self }
    }

    /// The one that checks as [`Reference::check_loosely`] does.
    pub fn loosened(&self, tolerance: f64, norm_bound: f64) -> Self {
        let norm_bound = if self.norm_bound.is_finite() { norm_bound } else { f64::INFINITY };
        Self { tolerances: vec![tolerance; self.values.len()], norm_bound, ..self.clone() }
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

    /// The same by a looser bound: one `tolerance` for all elements, and `norm_bound` in place of any on the 2-norm.
    pub fn check_loosely<T: Real>(&self, actual: &[T], tolerance: f64, norm_bound: f64) -> Verdict {
        self.check_within(actual, |_| tolerance, if self.norm_bound.is_finite() { norm_bound } else { f64::INFINITY })
    }

    fn check_within<T: Real>(&self, actual: &[T], tolerance: impl Fn(usize) -> f64 + Sync, bound: f64) -> Verdict {
        let describe = |index: usize| self.describe(index, actual, tolerance(index));
        require_length(actual.len(), self.values.len())?;
        let error = |index: usize| (actual[index].into() - self.values[index]).abs();
        let passes = |index: usize| match self.values[index].is_finite() {
            true => error(index) <= tolerance(index),
            false => !actual[index].into().is_finite() && !is_poison(&actual[index]),
        };
        // The wrong elements, the largest error and the sum of the errors' squares.
        let join =
            |a: (usize, f64, f64), b: (usize, f64, f64)| (a.0 + b.0, if b.1 > a.1 { b.1 } else { a.1 }, a.2 + b.2);
        let of_element = |index: usize| {
            let error = if self.values[index].is_finite() { error(index) } else { 0.0 };
            (usize::from(!passes(index)), error, error * error)
        };
        let of_chunk =
            |start: usize| (start..actual.len().min(start + CHUNK)).map(of_element).fold(Default::default(), join);
        let (bad, max_error, squares) =
            (0..actual.len()).into_par_iter().step_by(CHUNK).map(of_chunk).reduce(Default::default, join);
        if let Some(first) = (bad > 0).then(|| (0..actual.len()).find(|index| !passes(*index))).flatten() {
            return Err(Mismatch(format!("{}; {bad} of {} elements are wrong", describe(first), actual.len())));
        }
        let norm_error = Some(squares.sqrt() / self.norm).filter(|ratio| ratio.is_finite()).unwrap_or(0.0);
        if norm_error > bound {
            let worst = describe((0..actual.len()).find(|index| error(*index) == max_error).unwrap_or(0));
            return Err(Mismatch(format!("the relative error is {norm_error:.2e}, above {bound:.2e}; worst {worst}")));
        }
        Ok(Accuracy { max_error, norm_error })
    }

    fn describe<T: Real>(&self, index: usize, actual: &[T], tolerance: f64) -> String {
        let actual = match is_poison(&actual[index]) {
            true => "the poison value (never written)".to_owned(),
            false => format!("{:.9e}", actual[index].into()),
        };
        format!(
            "{}: expected {:.9e} within {tolerance:.1e}, actual {actual}",
            place(index, &self.shape),
            self.values[index]
        )
    }
}

/// The check of integers and bytes: row-major `actual` must be `expected`, which has that shape.
pub fn exactly<T: Element + PartialEq + Display>(shape: &[usize], expected: &[T], actual: &[T]) -> Verdict {
    require_length(actual.len(), expected.len())?;
    let mut wrong = expected.iter().zip(actual).enumerate().filter(|(_, (expected, actual))| expected != actual);
    let Some((first, (wanted, found))) = wrong.next() else { return Ok(Accuracy::default()) };
    let (place, poison) = (place(first, shape), if is_poison(found) { ", which is also the poison value" } else { "" });
    let (bad, total) = (1 + wrong.count(), actual.len());
    Err(Mismatch(format!("{place}: expected {wanted}, actual {found}{poison}; {bad} of {total} elements are wrong")))
}

fn require_length(actual: usize, expected: usize) -> Result<(), Mismatch> {
    if actual == expected { Ok(()) } else { Err(Mismatch(format!("{actual} elements, expected {expected}"))) }
}

fn place(index: usize, shape: &[usize]) -> String {
    let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>();
    let position: Vec<_> = (0..shape.len()).map(|axis| index / stride(axis) % shape[axis]).collect();
    format!("at index {index} {position:?}")
}

/// Whether it is what an element holds before it is written.
pub fn is_poison<T: Element>(value: &T) -> bool {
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
            prop_assert!(reference.check_loosely(&actual, 1e9, 1024.0 * f32::ROUNDOFF).is_err());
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
    fn a_looser_bound_still_sees_a_dropped_term() {
        let (reference, mut actual) = dots(1000, 1, |value| value);
        actual[7] += 1e-3;
        assert!(reference.check(&actual).is_err() && reference.check_loosely(&actual, 4e-3, 6e-5).is_ok());
        actual[7] += 0.01;
        assert!(reference.check_loosely(&actual, 4e-3, 6e-5).unwrap_err().0.contains("index 7"));
    }

    #[test]
    fn integers_must_be_equal() {
        assert!(exactly(&[3], &[0_u8, 255, 7], &[0, 255, 7]).is_ok() && exactly::<u8>(&[1], &[0], &[]).is_err());
        assert_eq!(
            exactly(&[2, 2], &[1_i64 << 60; 4], &[1 << 60, 1 << 60, (1 << 60) + 1, 0]).unwrap_err().0,
            "at index 2 [1, 0]: expected 1152921504606846976, actual 1152921504606846977; 2 of 4 elements are wrong"
        );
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
