//! One description of a convolution, and one reference, for both convolution benchmarks.

mod case;
mod families;
mod fold;
mod layer;
mod offer;
mod on_device;
pub mod packed;
pub mod peers;
mod slices;
mod smaller;
mod spelling;
mod sums;

pub use case::{Activation, Args, Case};
pub use layer::Layer;
pub use on_device::{Between, Conv, Launcher};

use kernelmark_bench::check::{Expected, Real, Reference, Verdict};
use kernelmark_bench::{Array, Outputs, Result, Work, random, require};
use kernelmark_gemm::product::Product;
use sums::sums;

/// The tensors of one case, and the right answer.
pub struct Convolution {
    /// What is computed.
    pub case: Case,
    /// NCHW.
    pub input: Vec<f32>,
    /// One for each layer.
    filters: Vec<Filters>,
    reference: Reference,
    /// See [`Filters::largest_sum`].
    largest: f64,
}

/// A layer with its weights.
pub struct Filters {
    /// Its shape.
    pub layer: Layer,
    /// KCRS.
    pub weights: Vec<f32>,
    /// One value for each filter; empty without a bias.
    pub bias: Vec<f32>,
    /// The names of those two, for `--save-arrays`.
    names: [String; 2],
}

impl Filters {
    fn random(case: &Case, index: usize, seed: u64) -> Self {
        let layer = case.layers[index];
        let names =
            ["weights", "bias"].map(|name| if case.is_chain() { format!("{name}{}", index + 1) } else { name.into() });
        let mut weights = random::uniform(seed, &names[0], layer.filters * layer.terms());
        if case.is_chain() {
            // Activations keep their size from layer to layer, where they would otherwise overflow.
            let gain = if case.activation == Activation::None { 3.0 } else { 6.0 };
            weights.iter_mut().for_each(|weight| *weight *= (gain / layer.terms() as f32).sqrt());
        }
        Self {
            layer,
            weights,
            bias: random::uniform(seed, &names[1], if case.bias { layer.filters } else { 0 }),
            names,
        }
    }

    /// What a transform's error scales with: the largest sum|a b| of any output. A transform also multiplies the taps that
    /// lie in the padding, so it is at least that of a whole filter on inputs of half the largest size.
    fn largest_sum(&self, input: &[f32], magnitudes: &[f64]) -> f64 {
        let largest =
            |values: &mut dyn Iterator<Item = f64>| values.filter(|value| value.is_finite()).fold(0.0, f64::max);
        let size = |value: &f32| f64::from(value.abs());
        let filter = largest(&mut self.weights.chunks(self.layer.terms()).map(|filter| filter.iter().map(size).sum()));
        largest(&mut magnitudes.iter().copied()).max(filter * largest(&mut input.iter().map(size)) / 2.0)
    }

    fn sums(&self, input: &[f32]) -> Product {
        sums(&self.layer, input, &self.weights, &self.bias)
    }
}

impl Convolution {
    /// With seeded, random tensors.
    pub fn random(case: Case, seed: u64) -> Self {
        let input = random::uniform(seed, "input", case.layers[0].shapes()[0].iter().product());
        let mut filters: Vec<_> = (0..case.layers.len()).map(|index| Filters::random(&case, index, seed)).collect();
        let [only @ Filters { layer, .. }] = &filters[..] else {
            let reference = chain_reference(&mut filters, case.activation, &input);
            return Self { case, input, filters, reference, largest: 0.0 };
        };
        let Product { values, magnitudes } = only.sums(&input);
        let largest = only.largest_sum(&input, &magnitudes);
        let reference = Reference::random_sums::<f32>(&layer.shapes()[2], values, magnitudes, layer.terms());
        Self { reference: reference.map(|value| case.activation.apply(value)), case, input, filters, largest }
    }

    /// With a user's tensors, which need not have zero mean, and no bias or activation.
    pub fn of_data(layer: Layer, input: Vec<f32>, weights: Vec<f32>) -> Self {
        let filters = Filters { layer, weights, bias: Vec::new(), names: ["weights", "bias"].map(String::from) };
        let Product { values, magnitudes } = filters.sums(&input);
        let largest = filters.largest_sum(&input, &magnitudes);
        let reference = Reference::any_sums::<f32>(&layer.shapes()[2], values, magnitudes, |_| layer.terms());
        Self { case: Case::plain(layer), input, filters: vec![filters], reference, largest }
    }

    /// The one layer, for a variant that does not run chains.
    pub fn single(&self) -> Result<&Filters> {
        require!(!self.case.is_chain(), "is for single layers");
        Ok(&self.filters[0])
    }

    fn last(&self) -> &Layer {
        &self.case.layers[self.case.layers.len() - 1]
    }

    /// The direct algorithm's work, whichever algorithm runs.
    pub fn work(&self) -> Work {
        let flops = smaller::flops(&self.case.layers);
        let weights: usize = self.filters.iter().map(|filters| filters.weights.len() + filters.bias.len()).sum();
        Work { flops, bytes: 4.0 * (self.input.len() + weights + self.last().output_len()) as f64 }
    }

    /// Checks an NCHW output.
    pub fn check(&self, outputs: &Outputs) -> Verdict {
        self.check_values(outputs.get(0), outputs.have_looser_bound())
    }

    /// The tolerance and the bound on the 2-norm for Winograd's and Fourier transforms, which spread the error of each sum
    /// over its neighbours. The second is still a quarter of what inputs rounded to TF32 give.
    fn looser_bounds(&self) -> [f64; 2] {
        [256.0 * f32::ROUNDOFF * self.largest + f32::TINY, 1024.0 * f32::ROUNDOFF]
    }

    pub(crate) fn check_values(&self, output: &[f32], transformed: bool) -> Verdict {
        let [tolerance, norm] = self.looser_bounds();
        if transformed { self.reference.check_loosely(output, tolerance, norm) } else { self.reference.check(output) }
    }

    /// That check as data.
    pub fn expected(&self, outputs: &Outputs) -> Vec<Expected> {
        let [tolerance, norm] = self.looser_bounds();
        let looser = outputs.have_looser_bound().then(|| self.reference.loosened(tolerance, norm));
        vec![Expected::Near(looser.unwrap_or_else(|| self.reference.clone()))]
    }

    /// The inputs, for `--save-arrays`.
    pub fn inputs(&self) -> Vec<(&str, Array)> {
        let mut arrays = vec![("input", Array::f32(&self.case.layers[0].shapes()[0], self.input.clone()))];
        for Filters { layer, weights, bias, names } in &self.filters {
            arrays.push((&names[0], Array::f32(&layer.shapes()[1], weights.clone())));
            arrays.extend(self.case.bias.then(|| (&*names[1], Array::vector(bias))));
        }
        arrays
    }

    /// The output, for `--save-arrays`.
    pub fn output(&self, outputs: &Outputs) -> Array {
        Array::f32(&self.last().shapes()[2], outputs.get(0).to_vec())
    }
}

/// The last layer's output. Each layer may add the error that it is allowed alone, and passes on those of its inputs as
/// it would independent ones: in squares. Adding their sizes instead would soon allow anything.
///
/// A layer with more negative sums than positive ones is negated: after a narrow one, ReLU could leave nothing to check.
fn chain_reference(chain: &mut [Filters], activation: Activation, input: &[f32]) -> Reference {
    let (mut values, mut tolerances) =
        (input.iter().copied().map(f64::from).collect::<Vec<_>>(), vec![0.0; input.len()]);
    for filters in &mut *chain {
        // Counted in u, the squares stay within the range of f32.
        let squares: Vec<_> =
            tolerances.iter().map(|tolerance: &f64| (tolerance / f32::ROUNDOFF).powi(2) as f32).collect();
        let weights: Vec<_> = filters.weights.iter().map(|weight| weight * weight).collect();
        let inherited = sums(&filters.layer, &squares, &weights, &[]).values;
        let mut own = filters.sums(&values.iter().map(|value| *value as f32).collect::<Vec<_>>());
        if own.values.iter().map(|sum| sum.signum() * f64::from(*sum != 0.0)).sum::<f64>() < 0.0 {
            filters.weights.iter_mut().chain(&mut filters.bias).for_each(|value| *value = -*value);
            own.values.iter_mut().for_each(|sum| *sum = -*sum);
        }
        let activated = |((sum, magnitude), inherited): ((f64, f64), f64)| {
            let tolerance = (32.0 * magnitude).hypot(inherited.sqrt()) * f32::ROUNDOFF;
            let [low, value, high] = [sum - tolerance, sum, sum + tolerance].map(|sum| activation.apply(sum));
            (value, (high - value).max(value - low) + f32::TINY)
        };
        (values, tolerances) = own.values.into_iter().zip(own.magnitudes).zip(inherited).map(activated).unzip();
    }
    Reference::within(&chain[chain.len() - 1].layer.shapes()[2], values, tolerances)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_passes_in_f32_and_fails_with_one_layer_in_tf32() {
        let text = format!("c=16,h=8,w=8,k=16,r=3,s=3,pad=1{}", "/k=16,r=3,s=3,pad=1".repeat(15));
        let mut case = Case::default();
        (case.layers, case.activation) = (spelling::chain(&text).unwrap().layers, Activation::Relu);
        let chain = Convolution::random(case, 1);
        let run = |first_mask: u32| {
            let input = chain.input.iter().map(|value| f32::from_bits(value.to_bits() & first_mask)).collect();
            let layer =
                |input: Vec<f32>, f: &Filters| f.sums(&input).values.iter().map(|v| v.max(0.0) as f32).collect();
            chain.check(&Outputs::default().with(chain.filters.iter().fold(input, layer)))
        };
        assert!(run(!0).is_ok() && run(!0x1fff).is_err());
    }

    #[test]
    fn relu_never_leaves_a_chain_without_anything_to_check() {
        let mut case = Case::default();
        case.layers = spelling::chain("c=16,h=6,w=6,k=16,r=3,s=3/k=1,r=1,s=1/k=1,r=1,s=1").unwrap().layers;
        case.activation = Activation::Relu;
        for seed in 0..20 {
            assert!(Convolution::random(case.clone(), seed).check_values(&[0.0; 16], false).is_err());
        }
    }
}
