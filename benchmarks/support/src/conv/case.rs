//! The arguments that both convolution benchmarks take, and the cases that they name.

use super::Layer;
use clap::ValueEnum;
use kernelmark_harness::{Defines, Footprint};

/// The layers, and what is fused into them.
#[derive(clap::Args)]
#[group(id = "layers")]
pub struct Args {
    /// Such as n=1,c=3,h=224,w=224,k=64,r=7,s=7,stride=2,pad=3; also dilation and groups; 2x1 gives height and width
    /// apart. Repeatable
    #[arg(long, value_name = "FIELDS")]
    layer: Vec<Layer>,
    /// Add a bias to each output channel
    #[arg(long)]
    bias: bool,
    /// The function applied to each output
    #[arg(long, value_enum, default_value_t)]
    activation: Activation,
    /// The images in a batch, in place of each layer's n
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1 << 30))]
    batch: Option<u32>,
}

impl Args {
    /// A case for each `--layer`.
    pub fn cases(&self) -> Vec<Case> {
        let batched = |layer: &Layer| Layer { batch: self.batch.map_or(layer.batch, |batch| batch as usize), ..*layer };
        self.layer
            .iter()
            .map(|layer| Case { layer: batched(layer), bias: self.bias, activation: self.activation })
            .collect()
    }
}

/// The function applied to each output. The numbers are those of `kernels/conv/layer.cl`.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Activation {
    /// x
    #[default]
    None = 0,
    /// max(x, 0)
    Relu = 1,
    /// max(x, 0.1 x)
    LeakyRelu = 2,
}

/// One layer with its bias and activation.
#[derive(Clone, Copy)]
pub struct Case {
    /// Its shape.
    pub layer: Layer,
    /// Whether it has a bias.
    pub bias: bool,
    /// Its activation.
    pub activation: Activation,
}

impl Case {
    /// The macros of `kernels/conv/layer.cl`.
    pub fn defines(&self) -> Defines {
        self.layer.defines().flag("BIAS", self.bias).with("ACTIVATION", self.activation as u8)
    }

    fn activation_name(&self) -> Option<String> {
        let value = self.activation.to_possible_value().filter(|_| self.activation != Activation::None);
        value.map(|value| value.get_name().to_owned())
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        let words = [Some(self.layer.to_string()), self.bias.then(|| "bias".into()), self.activation_name()];
        words.into_iter().flatten().collect::<Vec<_>>().join(",")
    }

    fn arguments(&self) -> Vec<String> {
        let activation = self.activation_name().map(|name| format!("--activation={name}"));
        [Some(format!("--layer={}", self.layer)), self.bias.then(|| "--bias".into()), activation]
            .into_iter()
            .flatten()
            .collect()
    }

    fn footprint(&self) -> Footprint {
        let [input, weights, output] =
            self.layer.shapes().map(|shape| 4.0 * shape.iter().map(|size| *size as f64).product::<f64>());
        // The reference has two doubles for each output, twice over while it is rearranged.
        Footprint { buffers: vec![input, weights, output], host: input + 2.0 * weights + 9.0 * output }
    }
}
