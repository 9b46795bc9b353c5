//! Split-K: when a layer has too few outputs to fill the device, work-groups share out each sum's terms as well.

use super::{Activation, Conv};
use kernelmark_bench::{Grid, Result, Setup};

impl Conv<'_> {
    /// As many of the `wanted` slices as the workspace allows.
    pub fn most_slices(&self, wanted: usize) -> usize {
        wanted.min(self.workspace / self.layer.output_len()).max(1)
    }

    /// Cuts the `steps` of each sum into at most `wanted` slices, as far as the workspace allows. `launch` is given a
    /// conv whose output has room for each slice's sums, the number of slices and the steps in each; those are then
    /// added up.
    pub fn in_slices(
        &self,
        setup: &mut Setup,
        steps: usize,
        wanted: usize,
        launch: impl FnOnce(&mut Setup, &Conv, usize, usize) -> Result<()>,
    ) -> Result<()> {
        let len = self.layer.output_len();
        let each = steps.div_ceil(self.most_slices(wanted));
        let slices = steps.div_ceil(each);
        if slices == 1 {
            return launch(setup, self, 1, steps);
        }
        let output = setup.scratch(slices * len)?;
        let sliced = Conv { output, bias: &[], activation: Activation::None, slices, ..self.clone() };
        launch(setup, &sliced, slices, each)?;

        let width = if len.is_multiple_of(4) && len > 1 << 17 { 4 } else { 1 };
        let program = setup.program("conv/sum-slices.cl", &self.defines().with("SLICES", slices).with("OWN", width))?;
        let (grid, bias) = (Grid::covering([len / width], [setup.group_size(256)]), setup.input(self.bias)?);
        setup.launch(&program, "sum_slices", grid, &[&sliced.output, &bias, &self.output])
    }
}
