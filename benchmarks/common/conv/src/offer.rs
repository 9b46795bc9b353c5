//! A layer as a user's own kernel gets it.

use super::{Convolution, Filters};
use kernelmark_bench::{Offer, Result};

impl Convolution {
    /// Its sizes and tensors, unless it is a chain.
    pub fn offer(&self) -> Result<Offer<'_>> {
        let Filters { layer, weights, bias, .. } = self.single()?;
        let ([[n, c, h, w], [k, _, r, s], [_, _, p, q]], mut offer) = (layer.shapes(), Offer::default());
        for (name, size) in [("c", c), ("h", h), ("w", w), ("k", k), ("r", r), ("s", s), ("p", p), ("q", q)] {
            offer = offer.number(name, size);
        }
        for (name, [down, across], usual) in
            [("stride", layer.stride, 1), ("pad", layer.pad, 0), ("dilation", layer.dilation, 1)]
        {
            offer = offer.option(&format!("{name}_h"), down, usual).option(&format!("{name}_w"), across, usual);
        }
        offer = offer.option("pad_bottom", layer.pad_end[0], layer.pad[0]);
        offer = offer.option("pad_right", layer.pad_end[1], layer.pad[1]);
        offer = offer.option("n", n, 1).option("groups", layer.groups, 1);
        offer = offer.option("activation", self.case.activation as usize, 0);
        offer = offer.number("has_bias", self.case.bias).unusual_if(self.case.bias, &["bias"]);
        let bias = if self.case.bias { bias.clone() } else { vec![0.0; k] };
        offer = offer.input("input", &self.input).input("weights", weights).input("bias", bias);
        Ok(offer.output::<f32>("output", layer.output_len(), None))
    }
}
