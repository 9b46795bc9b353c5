//! Parts of a convolution's work: a smaller case to predict its time from, and what a kernel need not do.

use super::{Convolution, Filters, Layer};
use kernelmark_bench::{Work, random};

impl Convolution {
    /// The same layers on fewer images and then on smaller ones, without a reference, and their share of the work.
    pub fn smaller(&self, share: f64) -> Option<(Self, f64)> {
        let mut case = self.case.clone();
        for axis in 0..3 {
            let wanted = share * flops(&self.case.layers) / flops(&case.layers);
            case.layers = cut(&case.layers, axis, wanted.min(1.0)).unwrap_or(case.layers);
        }
        let share = Some(flops(&case.layers) / flops(&self.case.layers)).filter(|share| *share <= 0.5)?;
        let input = random::uniform(0, "input", case.layers[0].shapes()[0].iter().product());
        let filters = (0..case.layers.len()).map(|index| Filters::random(&case, index, 0)).collect();
        Some((Self { case, input, filters, reference: Default::default(), largest: 0.0 }, share))
    }

    /// Products with padding, and reading the operands, much of which strides and padding can leave unused.
    pub fn avoidable_work(&self) -> Work {
        let needed = |layer: &Layer| flops(&[*layer]) * inside(layer, 0) * inside(layer, 1);
        let (Work { flops, bytes }, layers) = (self.work(), &self.case.layers);
        Work {
            flops: flops - layers.iter().map(needed).sum::<f64>(),
            bytes: bytes - 4.0 * self.last().output_len() as f64,
        }
    }
}

pub(super) fn flops(layers: &[Layer]) -> f64 {
    layers.iter().map(|layer| 2.0 * layer.output_len() as f64 * layer.terms() as f64).sum()
}

/// The share of the taps along an axis that lie in the input, over all outputs.
fn inside(layer: &Layer, axis: usize) -> f64 {
    let (outputs, taps, pad) = (layer.out_size()[axis], layer.taps[axis], layer.pad[axis]);
    let outputs_with_tap_before = |end: usize, tap: usize| {
        end.saturating_sub(tap * layer.dilation[axis]).div_ceil(layer.stride[axis]).min(outputs)
    };
    let count = |tap| outputs_with_tap_before(pad + layer.size[axis], tap) - outputs_with_tap_before(pad, tap);
    (0..taps).map(count).sum::<usize>() as f64 / (outputs * taps) as f64
}

/// A chain with that share of its images, rows or columns, if its filters still fit.
fn cut(layers: &[Layer], axis: usize, share: f64) -> Option<Vec<Layer>> {
    let scaled = |size: usize| (size as f64 * share).ceil() as usize;
    let Layer { mut batch, mut size, .. } = layers[0];
    match axis.checked_sub(1) {
        None => batch = scaled(batch),
        Some(axis) => size[axis] = scaled(size[axis]).max(layers[0].reach(axis, 1)).min(size[axis]),
    }
    let next = |layer: &Layer| Layer { batch, size, ..*layer }.checked().ok().inspect(|layer| size = layer.out_size());
    layers.iter().map(next).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Case, spelling};

    fn problem(text: &str) -> Convolution {
        let mut case = Case::default();
        case.layers = spelling::chain(text).unwrap().layers;
        Convolution::random(case, 1)
    }

    #[test]
    fn images_go_first_and_then_rows_and_columns() {
        let chain = problem("n=4,c=2,h=64,w=64,k=2,r=3,s=3,pad=1/k=2,r=2,s=2,stride=2");
        let sizes = |share| chain.smaller(share).map(|(small, _)| (small.last().batch, small.last().size));
        assert_eq!([0.25, 1.0 / 64.0].map(sizes), [Some((1, [64, 64])), Some((1, [4, 64]))]);
        assert!(sizes(1e-9).is_some_and(|(_, size)| size == [3, 3]));
        assert!(problem("c=9,h=3,w=3,k=9,r=3,s=3/k=1,r=1,s=1").smaller(0.1).is_none());
    }

    #[test]
    fn taps_in_the_padding_are_avoidable() {
        let layer = problem("c=1,h=1,w=5,k=1,r=3,s=3,pad=1,stride=1x2/k=1,r=1,s=1").case.layers[0];
        assert_eq!([inside(&layer, 0), inside(&layer, 1)], [1.0 / 3.0, 7.0 / 9.0]);
    }
}
