//! One description of a convolution, and one reference, for both convolution benchmarks.

mod case;
mod layer;

pub use case::{Activation, Args, Case};
pub use layer::Layer;

use crate::product::product;
use kernelmark_harness::check::{Reference, Verdict};
use kernelmark_harness::{Array, Outputs, Work, random};

/// The tensors of one case, and the right answer.
pub struct Convolution {
    /// What is computed.
    pub case: Case,
    /// NCHW.
    pub input: Vec<f32>,
    /// KCRS.
    pub weights: Vec<f32>,
    /// One value for each filter; empty without a bias.
    pub bias: Vec<f32>,
    reference: Reference,
}

impl Convolution {
    /// With seeded, random tensors.
    pub fn random(case: Case, seed: u64) -> Self {
        let [input, weights, _] = case.layer.shapes().map(|shape| shape.iter().product());
        let (input, weights) = (random::uniform(seed, "input", input), random::uniform(seed, "weights", weights));
        let bias = random::uniform(seed, "bias", if case.bias { case.layer.filters } else { 0 });
        let (values, magnitudes) = sums(&case.layer, &input, &weights, &bias);
        let reference = Reference::random_sums::<f32>(&case.layer.shapes()[2], values, magnitudes, case.layer.terms());
        let reference = match case.activation {
            Activation::None => reference,
            Activation::Relu => reference.map(|value| value.max(0.0)),
            Activation::LeakyRelu => reference.map(|value| value.max(0.1 * value)),
        };
        Self { case, input, weights, bias, reference }
    }

    /// With a user's tensors, which need not have zero mean, and no bias or activation.
    pub fn of_data(layer: Layer, input: Vec<f32>, weights: Vec<f32>) -> Self {
        let (values, magnitudes) = sums(&layer, &input, &weights, &[]);
        let reference = Reference::any_sums::<f32>(&layer.shapes()[2], values, magnitudes, |_| layer.terms());
        Self {
            case: Case { layer, bias: false, activation: Activation::None },
            input,
            weights,
            bias: Vec::new(),
            reference,
        }
    }

    /// The elements of the output.
    pub fn output_len(&self) -> usize {
        self.case.layer.shapes()[2].iter().product()
    }

    /// The direct algorithm's work, whichever algorithm runs.
    pub fn work(&self) -> Work {
        let floats = self.input.len() + self.weights.len() + self.bias.len() + self.output_len();
        Work { flops: 2.0 * self.output_len() as f64 * self.case.layer.terms() as f64, bytes: 4.0 * floats as f64 }
    }

    /// Checks an NCHW output.
    pub fn check(&self, outputs: &Outputs) -> Verdict {
        self.reference.check(outputs.get::<f32>(0))
    }

    /// The inputs, for `--save-arrays`.
    pub fn inputs(&self) -> Vec<(&'static str, Array)> {
        let [input, weights, _] = self.case.layer.shapes();
        let mut arrays = vec![
            ("input", Array::f32(&input, self.input.clone())),
            ("weights", Array::f32(&weights, self.weights.clone())),
        ];
        arrays.extend(self.case.bias.then(|| ("bias", Array::f32(&[self.bias.len()], self.bias.clone()))));
        arrays
    }

    /// The output, for `--save-arrays`.
    pub fn output(&self, outputs: &Outputs) -> Array {
        Array::f32(&self.case.layer.shapes()[2], outputs.get(0).to_vec())
    }
}

/// Each output before the activation, and the sum of its terms' magnitudes, in f64 and NCHW.
fn sums(layer: &Layer, input: &[f32], weights: &[f32], bias: &[f32]) -> (Vec<f64>, Vec<f64>) {
    let [[batch, channels, height, width], [filters, depth, rows, cols], [_, _, down, across]] = layer.shapes();
    let (terms, pixels, per_group) = (layer.terms(), down * across, filters / layer.groups);
    // Small divisions are the cost here, so the taps are listed once.
    let taps: Vec<_> = (0..terms).map(|term| [term / (rows * cols), term / cols % rows, term % cols]).collect();
    let (mut values, mut magnitudes) = (vec![0.0; batch * filters * pixels], vec![0.0; batch * filters * pixels]);
    for group in 0..layer.groups {
        let sample = |term: usize, column: usize| {
            let ([channel, r, s], image, pixel) = (taps[term], column / pixels, column % pixels);
            let y = (pixel / across * layer.stride[0] + r * layer.dilation[0]).wrapping_sub(layer.pad[0]);
            let x = (pixel % across * layer.stride[1] + s * layer.dilation[1]).wrapping_sub(layer.pad[1]);
            let plane = image * channels + group * depth + channel;
            if y < height && x < width { input[(plane * height + y) * width + x] } else { 0.0 }
        };
        let weight = |filter: usize, term: usize| weights[(group * per_group + filter) * terms + term];
        let part = product([per_group, batch * pixels, terms], weight, sample);
        for (index, planes) in part.values.chunks(pixels).zip(part.magnitudes.chunks(pixels)).enumerate() {
            let (filter, image) = (group * per_group + index / batch, index % batch);
            let (start, bias) = ((image * filters + filter) * pixels, bias.get(filter).copied().map_or(0.0, f64::from));
            for pixel in 0..pixels {
                values[start + pixel] = planes.0[pixel] + bias;
                magnitudes[start + pixel] = planes.1[pixel] + bias.abs();
            }
        }
    }
    (values, magnitudes)
}

#[cfg(test)]
mod tests {
    use super::sums;

    #[test]
    fn the_reference_correlates_and_does_not_flip() {
        let layer = "c=1,h=2,w=3,k=1,r=1,s=2,pad=0x1".parse().unwrap();
        let (values, magnitudes) = sums(&layer, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], &[10.0, -1.0], &[0.5]);
        assert_eq!(values, [-0.5, 8.5, 17.5, 30.5, -3.5, 35.5, 44.5, 60.5]);
        assert_eq!(magnitudes[1], 12.5);
    }

    #[test]
    fn groups_strides_and_dilation_pick_the_right_inputs() {
        let layer = "n=2,c=2,h=1,w=5,k=2,r=1,s=2,stride=2,dilation=2,groups=2".parse().unwrap();
        let input: Vec<_> = (0..20).map(|value| value as f32).collect();
        assert_eq!(sums(&layer, &input, &[1.0, 0.0, 0.0, 1.0], &[]).0, [0.0, 2.0, 7.0, 9.0, 10.0, 12.0, 17.0, 19.0]);
    }
}
