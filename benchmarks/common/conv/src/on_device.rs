//! A convolution's tensors on the device, and handing each layer to a variant's launcher.

use super::{Activation, Convolution, Filters, Layer};
use bytesize::ByteSize;
use kernelmark_bench::device::Program;
use kernelmark_bench::{Buffer, Defines, DeviceInfo, Grid, Result, Setup, require};

/// Adds the commands of one way to compute a layer.
pub type Launcher = fn(&mut Setup, &Conv) -> Result<()>;

/// What happens to the activations between the layers of a chain.
#[derive(Clone, Copy, PartialEq)]
pub enum Between {
    /// They stay on the device.
    Nothing,
    /// They are copied to the host and back.
    Transfers,
    /// They are in shared virtual memory, which the host maps and unmaps.
    Mapping,
}

/// One layer, with everything on the device but its weights, which each kernel wants in an order of its own.
#[derive(Clone)]
pub struct Conv<'a> {
    /// Its shape.
    pub layer: Layer,
    /// KCRS.
    pub weights: &'a [f32],
    /// One value for each filter; empty without a bias.
    pub bias: &'a [f32],
    /// NCHW.
    pub input: Buffer<f32>,
    /// NCHW.
    pub output: Buffer<f32>,
    /// The floats of workspace to keep within.
    pub workspace: usize,
    /// The bytes of `--workspace`, which must not be passed.
    pub(super) limit: u64,
    pub(super) activation: Activation,
    pub(super) slices: usize,
}

impl Conv<'_> {
    /// The macros of `kernels/conv/layer.cl`.
    pub fn defines(&self) -> Defines {
        let fused = Defines::new().flag("BIAS", !self.bias.is_empty()).with("ACTIVATION", self.activation as u8);
        self.layer.defines().and(fused).with("SLICES", self.slices)
    }

    /// Has the first of `launchers` that can, within `--workspace`, add the layer's commands.
    pub fn run_first(&self, setup: &mut Setup, launchers: &[Launcher]) -> Result<()> {
        setup.first_that_runs(launchers, |setup, launcher| {
            let before = setup.workspace_bytes();
            setup.borrowing_scratch(|setup| launcher(setup, self))?;
            let used = setup.workspace_bytes() - before;
            require!(used <= self.limit, "needs a workspace of {}", ByteSize(used));
            Ok(())
        })
    }

    /// The same memory as that of another layer.
    pub fn with_layer(&self, layer: Layer) -> Self {
        Self { layer, ..self.clone() }
    }

    /// The same layer with other weights.
    pub fn weighted<'a>(&'a self, weights: &'a [f32]) -> Conv<'a> {
        Conv { weights, ..self.clone() }
    }

    /// A workspace of `len` floats, or a skip if that is more than the layer may have.
    pub fn scratch(&self, setup: &mut Setup, len: usize) -> Result<Buffer<f32>> {
        self.require_workspace(len).and_then(|()| setup.scratch(len))
    }

    /// That skip alone.
    pub fn require_workspace(&self, len: usize) -> Result<()> {
        require!(len <= self.workspace, "needs a workspace of {}", ByteSize(len.saturating_mul(4) as u64));
        Ok(())
    }

    /// Launches a kernel that takes the input, the weights, the bias and the output.
    pub fn launch(
        &self,
        setup: &mut Setup,
        program: &Program,
        kernel: &str,
        grid: Grid,
        weights: &[f32],
    ) -> Result<()> {
        let (weights, bias) = (setup.input(weights)?, setup.input(self.bias)?);
        setup.launch(program, kernel, grid, &[&self.input, &weights, &bias, &self.output])
    }

    /// The weights as `[group][blocks][terms][width]`, a block being `width` filters, padded with zeros. Terms go by
    /// `run` channels at a time: `[channel / run][y][x][channel % run]`.
    pub fn packed(&self, [blocks, terms, width]: [usize; 3], run: usize) -> Vec<f32> {
        let (layer, taps) = (&self.layer, self.layer.taps[0] * self.layer.taps[1]);
        let mut packed = vec![0.0; layer.groups * blocks * terms * width];
        for (filter, weights) in self.weights.chunks(layer.terms()).enumerate() {
            let (group, filter) = (filter / layer.group_filters(), filter % layer.group_filters());
            let start = (group * blocks + filter / width) * terms * width + filter % width;
            for (channel, weights) in weights.chunks(taps).enumerate() {
                let first = start + (channel / run * taps * run + channel % run) * width;
                packed[first..].iter_mut().step_by(run * width).zip(weights).for_each(|(slot, weight)| *slot = *weight);
            }
        }
        packed
    }
}

impl Convolution {
    /// Has `launcher` add each layer's commands.
    pub fn launch(&self, setup: &mut Setup, launcher: Launcher) -> Result<()> {
        self.launch_with(setup, Between::Nothing, launcher)
    }

    /// The same for a chain, with something between its layers.
    pub fn launch_chain(&self, setup: &mut Setup, between: Between, launcher: Launcher) -> Result<()> {
        require!(self.case.is_chain(), "is for chains");
        self.launch_with(setup, between, launcher)
    }

    fn launch_with(&self, setup: &mut Setup, between: Between, launcher: Launcher) -> Result<()> {
        if between == Between::Mapping {
            setup.share_memory()?;
        }
        let (workspace, limit) =
            ((self.workspace(setup.device()) / 4) as usize, self.case.workspace.unwrap_or(u64::MAX));
        // Made before any layer's workspace, an activation cannot take one that the next layer could use again.
        let (mut input, last) = (setup.input(&self.input)?, self.filters.len() - 1);
        let mut outputs = self.case.layers[..last]
            .iter()
            .map(|layer| setup.scratch(layer.output_len()))
            .collect::<Result<Vec<_>>>()?;
        outputs.push(setup.output(self.last().output_len())?);
        for (index, (Filters { layer, weights, bias, .. }, output)) in self.filters.iter().zip(outputs).enumerate() {
            let (layer, activation) = (*layer, self.case.activation);
            let conv = Conv { layer, weights, bias, input, output, workspace, limit, activation, slices: 1 };
            conv.run_first(setup, &[launcher])?;
            if index < last && between != Between::Nothing {
                setup.visit_host(&conv.output);
            }
            input = conv.output;
        }
        Ok(())
    }

    /// The bytes of workspace to keep within: those of `--workspace`, and no more than fit beside the tensors.
    pub fn workspace(&self, device: &DeviceInfo) -> u64 {
        let tensors: f64 = kernelmark_bench::Case::footprint(&self.case).buffers.iter().sum();
        let fitting = (device.global_memory.saturating_sub(tensors as u64) / 4).min(device.max_buffer / 16 * 15);
        self.case.workspace.map_or(fitting, |bytes| bytes.min(fitting))
    }
}
