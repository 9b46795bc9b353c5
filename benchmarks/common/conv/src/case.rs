//! The arguments that both convolution benchmarks take, and the cases that they name.

use super::spelling::{self, Layers};
use super::{Layer, families};
use bytesize::ByteSize;
use clap::ValueEnum;
use kernelmark_bench::Footprint;
use kernelmark_bench::record::Part;

/// The layers, and what is fused into them.
#[derive(clap::Args)]
#[group(id = "layers")]
pub struct Args {
    /// Such as n=1,c=3,h=224,w=224,k=64,r=7,s=7,stride=2,pad=3; also dilation and groups; 2x1 gives height and width
    /// apart; pad may be `same`, or BEFORE:AFTER. With network=NAME and count=N, the network's time is reported too. Repeatable
    #[arg(long, value_name = "FIELDS", value_parser = spelling::single)]
    layer: Vec<Layers>,
    /// Layers that feed one another, such as c=3,h=64,w=64,k=16,r=3,s=3/k=32,r=1,s=1. Repeatable
    #[arg(long, value_name = "FIELDS/FIELDS...", value_parser = spelling::chain)]
    chain: Vec<Layers>,
    /// Layers of the kinds that networks have, drawn at random from this seed
    #[arg(long, value_name = "SEED")]
    families: Option<u64>,
    /// Add a bias to each output channel
    #[arg(long)]
    bias: bool,
    /// The function applied to each output
    #[arg(long, value_enum, default_value_t)]
    activation: Activation,
    /// The images in a batch, in place of each layer's n
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1 << 30))]
    batch: Option<u32>,
    /// The most device memory that a layer may use beyond its tensors, such as 64MiB
    #[arg(long, value_name = "SIZE")]
    workspace: Option<ByteSize>,
}

impl Args {
    /// A case for each `--layer` and `--chain`, and those of `--families`.
    pub fn cases(&self) -> Vec<Case> {
        let batched = |layer: &Layer| Layer { batch: self.batch.map_or(layer.batch, |batch| batch as usize), ..*layer };
        let case = |named: &Layers| Case {
            layers: named.layers.iter().map(batched).collect(),
            bias: self.bias,
            activation: self.activation,
            workspace: self.workspace.map(|size| size.0),
            irrelevant: &[],
            part: named.part.clone(),
        };
        let drawn = Vec::from_iter(self.families.into_iter().flat_map(families::draw).map(Layers::from));
        self.layer.iter().chain(&self.chain).chain(&drawn).map(case).collect()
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
    /// min(max(x, 0), 6)
    Relu6 = 3,
}

impl Activation {
    pub(super) fn apply(self, value: f64) -> f64 {
        match self {
            Self::None => value,
            Self::Relu => value.max(0.0),
            Self::LeakyRelu => value.max(0.1 * value),
            Self::Relu6 => value.clamp(0.0, 6.0),
        }
    }
}

/// One layer or a chain of them, with the bias and activation of each.
#[derive(Clone, Default)]
pub struct Case {
    /// At least one.
    pub layers: Vec<Layer>,
    /// Whether they have a bias.
    pub bias: bool,
    /// Their activation.
    pub activation: Activation,
    /// The bytes of `--workspace`.
    pub workspace: Option<u64>,
    /// The benchmark's own variants that are for another sort of case.
    pub irrelevant: &'static [&'static str],
    part: Option<Part>,
}

impl Case {
    /// A layer with nothing fused into it.
    pub fn plain(layer: Layer) -> Self {
        Self { layers: vec![layer], ..Self::default() }
    }

    /// Whether it has several layers.
    pub fn is_chain(&self) -> bool {
        self.layers.len() > 1
    }

    fn activation_name(&self) -> Option<String> {
        let value = self.activation.to_possible_value().filter(|_| self.activation != Activation::None);
        value.map(|value| value.get_name().to_owned())
    }
}

impl kernelmark_bench::Case for Case {
    fn name(&self) -> String {
        let workspace = self.workspace.map(|bytes| format!("workspace={}", ByteSize(bytes)).replace(' ', ""));
        let words =
            [Some(spelling::spell(&self.layers)), self.bias.then(|| "bias".into()), self.activation_name(), workspace];
        words.into_iter().flatten().collect::<Vec<_>>().join(",")
    }

    fn arguments(&self) -> Vec<String> {
        let flag = if self.is_chain() { "chain" } else { "layer" };
        let part = self.part.as_ref().map(|Part { of, count, .. }| format!(",network={of},count={count}"));
        let words = [
            Some(format!("--{flag}={}{}", spelling::spell(&self.layers), part.unwrap_or_default())),
            self.bias.then(|| "--bias".into()),
            self.activation_name().map(|name| format!("--activation={name}")),
            self.workspace.map(|bytes| format!("--workspace={bytes}")),
        ];
        words.into_iter().flatten().collect()
    }

    fn footprint(&self) -> Footprint {
        let bytes = |shape: [usize; 4]| 4.0 * shape.iter().map(|size| *size as f64).product::<f64>();
        let each = |tensor: usize| self.layers.iter().map(move |layer| bytes(layer.shapes()[tensor]));
        let (input, weights, output) = (each(0).take(1), each(1).sum::<f64>(), each(2).fold(0.0, f64::max));
        // The reference has two doubles for each output, twice over while it is rearranged. A chain's has its
        // tolerances to carry as well.
        let host = input.clone().sum::<f64>() + 3.0 * weights + if self.is_chain() { 14.0 } else { 9.0 } * output;
        Footprint { buffers: input.chain(each(1)).chain(each(2)).collect(), host }
    }

    fn part(&self) -> Option<Part> {
        self.part.clone()
    }

    fn irrelevant_variants(&self) -> Vec<&'static str> {
        let others: &[_] = if self.is_chain() { &["cudnn", "clblast"] } else { &["resident", "transfers", "svm"] };
        [others, self.irrelevant].concat()
    }
}
