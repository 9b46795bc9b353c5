//! A convolution's tensors on the device, and handing each layer to a variant's launcher.

use super::{Activation, Convolution, Filters, Layer};
use bytesize::ByteSize;
use kernelmark_harness::device::Program;
use kernelmark_harness::{Buffer, Defines, DeviceInfo, Grid, Result, Setup, require};

/// Adds the commands of one way to compute a layer.
pub type Launcher = fn(&mut Setup, &Stage) -> Result<()>;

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
pub struct Stage<'a> {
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
    pub(super) activation: Activation,
    pub(super) slices: usize,
}

impl Stage<'_> {
    /// The macros of `kernels/conv/layer.cl`.
    pub fn defines(&self) -> Defines {
        let fused = Defines::new().flag("BIAS", !self.bias.is_empty()).with("ACTIVATION", self.activation as u8);
        self.layer.defines().and(fused).with("SLICES", self.slices)
    }

    /// The same layer with another input, such as a rearranged copy.
    pub fn reading(&self, input: Buffer<f32>) -> Self {
        Self { input, ..self.clone() }
    }

    /// A workspace of `len` floats, or a skip if that is more than the layer may have.
    pub fn scratch(&self, setup: &mut Setup, len: usize) -> Result<Buffer<f32>> {
        require!(len <= self.workspace, "needs a workspace of {}", ByteSize(len.saturating_mul(4) as u64));
        setup.scratch(len)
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
        let workspace = (self.workspace(setup.device()) / 4) as usize;
        let mut input = setup.input(&self.input)?;
        for (index, Filters { layer, weights, bias }) in self.filters.iter().enumerate() {
            let (is_last, len) = (index == self.filters.len() - 1, layer.output_len());
            let output = if is_last { setup.output(len)? } else { setup.scratch(len)? };
            let (layer, activation, before) = (*layer, self.case.activation, setup.workspace_bytes());
            let stage = Stage { layer, weights, bias, input, output, workspace, activation, slices: 1 };
            setup.borrowing_scratch(|setup| launcher(setup, &stage))?;
            let (used, limit) = (setup.workspace_bytes() - before, self.case.workspace.unwrap_or(u64::MAX));
            require!(used <= limit, "needs a workspace of {}", ByteSize(used));
            if !is_last && between != Between::Nothing {
                setup.visit_host(&stage.output);
            }
            input = stage.output;
        }
        Ok(())
    }

    /// The bytes of workspace to keep within: those of `--workspace`, and no more than fit beside the tensors.
    pub fn workspace(&self, device: &DeviceInfo) -> u64 {
        let tensors: f64 = kernelmark_harness::Case::footprint(&self.case).buffers.iter().sum();
        let fitting = (device.global_memory.saturating_sub(tensors as u64) / 4).min(device.max_buffer / 16 * 15);
        self.case.workspace.map_or(fitting, |bytes| bytes.min(fitting))
    }
}
