//! A layer's sums in f64. It shares no code with the kernels or their launchers.

use super::Layer;
use kernelmark_gemm::product::{Product, product};
use rayon::prelude::*;

/// With fewer filters to a group, gathering the inputs for a matrix product costs more than it saves.
const PRODUCT_FILTERS: usize = 8;

/// Each output before the activation, and the sum of its terms' magnitudes, in NCHW. `bias` may be empty.
pub(super) fn sums(layer: &Layer, input: &[f32], weights: &[f32], bias: &[f32]) -> Product {
    let (len, pixels) = (layer.output_len(), layer.pixels() / layer.batch);
    let mut sums = Product { values: vec![0.0; len], magnitudes: vec![0.0; len] };
    match layer.group_filters() < PRODUCT_FILTERS {
        true => by_rows(layer, input, weights, &mut sums),
        false => by_products(layer, input, weights, &mut sums),
    }
    let planes = sums.values.chunks_mut(pixels).zip(sums.magnitudes.chunks_mut(pixels));
    for ((values, magnitudes), bias) in planes.zip(bias.iter().cycle()) {
        values.iter_mut().for_each(|value| *value += f64::from(*bias));
        magnitudes.iter_mut().for_each(|magnitude| *magnitude += f64::from(bias.abs()));
    }
    sums
}

/// The channel, row and column of each of a filter's terms.
fn taps(layer: &Layer) -> Vec<[usize; 3]> {
    let [rows, cols] = layer.taps;
    (0..layer.terms()).map(|term| [term / (rows * cols), term / cols % rows, term % cols]).collect()
}

fn by_rows(layer: &Layer, input: &[f32], weights: &[f32], sums: &mut Product) {
    let ([height, width], [down, across], taps) = (layer.size, layer.out_size(), taps(layer));
    let rows = sums.values.par_chunks_mut(across).zip(sums.magnitudes.par_chunks_mut(across));
    rows.enumerate().for_each(|(row, (values, magnitudes))| {
        let (image, filter) = (row / down / layer.filters, row / down % layer.filters);
        let first_plane = image * layer.channels + filter / layer.group_filters() * layer.group_channels();
        for ([channel, r, s], weight) in taps.iter().zip(&weights[filter * taps.len()..]) {
            let y = (row % down * layer.stride[0] + r * layer.dilation[0]).wrapping_sub(layer.pad[0]);
            if y >= height {
                continue;
            }
            let line = &input[((first_plane + channel) * height + y) * width..][..width];
            let in_padding = layer.pad[1].saturating_sub(s * layer.dilation[1]).div_ceil(layer.stride[1]);
            let x = in_padding * layer.stride[1] + s * layer.dilation[1] - layer.pad[1];
            let outputs = values.iter_mut().zip(&mut *magnitudes).skip(in_padding);
            for ((value, magnitude), sample) in outputs.zip(line.iter().skip(x).step_by(layer.stride[1])) {
                let term = f64::from(*weight) * f64::from(*sample);
                *value += term;
                *magnitude += term.abs();
            }
        }
    });
}

fn by_products(layer: &Layer, input: &[f32], weights: &[f32], sums: &mut Product) {
    let ([height, width], [down, across], taps) = (layer.size, layer.out_size(), taps(layer));
    let (pixels, filters) = (down * across, layer.group_filters());
    for group in 0..layer.groups {
        let sample = |term: usize, column: usize| {
            let ([channel, r, s], image, pixel) = (taps[term], column / pixels, column % pixels);
            let y = (pixel / across * layer.stride[0] + r * layer.dilation[0]).wrapping_sub(layer.pad[0]);
            let x = (pixel % across * layer.stride[1] + s * layer.dilation[1]).wrapping_sub(layer.pad[1]);
            let plane = image * layer.channels + group * layer.group_channels() + channel;
            if y < height && x < width { input[(plane * height + y) * width + x] } else { 0.0 }
        };
        let weight = |filter: usize, term: usize| weights[(group * filters + filter) * taps.len() + term];
        let part = product([filters, layer.pixels(), taps.len()], weight, sample);
        for (from, to) in [(part.values, &mut sums.values), (part.magnitudes, &mut sums.magnitudes)] {
            to.par_chunks_mut(layer.filters * pixels).enumerate().for_each(|(image, planes)| {
                for (filter, plane) in planes.chunks_mut(pixels).skip(group * filters).take(filters).enumerate() {
                    plane.copy_from_slice(&from[(filter * layer.batch + image) * pixels..][..pixels]);
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_bench::random::uniform;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn the_reference_correlates_and_does_not_flip() {
        let layer = "c=1,h=2,w=3,k=1,r=1,s=2,pad=0x1".parse().unwrap();
        let Product { values, magnitudes } = sums(&layer, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], &[10.0, -1.0], &[0.5]);
        assert_eq!(values, [-0.5, 8.5, 17.5, 30.5, -3.5, 35.5, 44.5, 60.5]);
        assert_eq!(magnitudes[1], 12.5);
    }

    #[test]
    fn groups_strides_and_dilation_pick_the_right_inputs() {
        let layer = "n=2,c=2,h=1,w=5,k=2,r=1,s=2,stride=2,dilation=2,groups=2".parse().unwrap();
        let input: Vec<_> = (0..20).map(|value| value as f32).collect();
        assert_eq!(
            sums(&layer, &input, &[1.0, 0.0, 0.0, 1.0], &[]).values,
            [0.0, 2.0, 7.0, 9.0, 10.0, 12.0, 17.0, 19.0]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn both_ways_agree(
            [batch, groups, channels, filters] in [1..3_usize, 1..3, 1..4, 1..4],
            [size, taps] in [[7..12_usize, 7..12], [1..4, 1..4]],
            [stride, pad, pad_end, dilation] in [[1..5_usize, 1..5], [0..9, 0..9], [0..9, 0..9], [1..4, 1..4]],
        ) {
            let (channels, filters) = (channels * groups, filters * groups);
            let layer = Layer { batch, channels, size, filters, taps, stride, pad, pad_end, dilation, groups };
            let [input, weights, zeros] = layer.shapes().map(|shape| uniform(1, "any", shape.iter().product()));
            let [one, other] = [by_rows, by_products].map(|way| {
                let mut sums = Product { values: vec![0.0; zeros.len()], magnitudes: vec![0.0; zeros.len()] };
                way(&layer, &input, &weights, &mut sums);
                [sums.values, sums.magnitudes].concat()
            });
            prop_assert!(one.iter().zip(other).all(|(one, other)| (one - other).abs() < 1e-12));
        }
    }
}
