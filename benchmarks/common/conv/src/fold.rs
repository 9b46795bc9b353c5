//! Folding, for layers with too few filters to fill a tile: each column of a filter becomes a filter of its own, so an input is
//! read once for all of a row's taps. A second kernel shifts their outputs and adds them up, as in kn2row.

use super::{Activation, Conv, Launcher, Layer};
use kernelmark_bench::{Grid, Result, Setup, require};

impl Conv<'_> {
    /// Has `launch` compute the layer, folded if the parameter `fold` says so.
    pub fn perhaps_folded(&self, setup: &mut Setup, launch: Launcher) -> Result<()> {
        let (layer, [rows, taps]) = (self.layer, self.layer.taps);
        let len = [layer.filters, taps, layer.out_size()[0], layer.size[1]]
            .into_iter()
            .fold(layer.batch, usize::saturating_mul);
        let (filters, terms) = (layer.group_filters(), layer.group_channels() * rows);
        let pays = filters <= 8 && taps >= 3 && layer.stride[1] == 1 && terms >= 8 * filters && len <= self.workspace;
        if setup.params("im2col-gemm/fold", &[("fold", usize::from(pays))])?["fold"] == 0 {
            return launch(setup, self);
        }
        require!(layer.filters * taps <= super::layer::LIMIT, "has too many taps to fold");
        let down_only = |[down, _]: [usize; 2], across| [down, across];
        let layer = Layer {
            filters: layer.filters * taps,
            taps: [rows, 1],
            stride: down_only(layer.stride, 1),
            pad: down_only(layer.pad, 0),
            pad_end: down_only(layer.pad_end, 0),
            ..layer
        };
        let column = |filter: usize| {
            self.weights[filter / taps * terms * taps + filter % taps..].iter().step_by(taps).take(terms)
        };
        let weights = setup.prepare(|| Vec::from_iter((0..layer.filters).flat_map(column).copied()));
        let (output, workspace) = (self.scratch(setup, len)?, self.workspace - len);
        let folded = Conv {
            layer,
            weights: &weights,
            bias: &[],
            activation: Activation::None,
            output,
            workspace,
            ..self.clone()
        };
        launch(setup, &folded)?;

        let (program, bias) = (setup.program("conv/unfold.cl", &self.defines())?, setup.input(self.bias)?);
        let grid = Grid::covering([self.layer.output_len()], [setup.group_size(256)]);
        setup.launch(&program, "unfold", grid, &[&folded.output, &bias, &self.output])
    }
}
