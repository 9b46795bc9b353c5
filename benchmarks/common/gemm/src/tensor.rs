//! The kernels for Hopper's tensor cores.

use super::{Gemm, split};
use kernelmark_bench::{Arithmetic, Error, Result, Setup, require};
use serde::Deserialize;
use std::collections::HashMap;

const TILE_M: usize = 128;
/// The depth of a step in TF32, and the columns that a work-group of `split_b` takes.
const STEP: usize = 32;
/// The rows or columns that a work-group of `survey` takes, and the longest that it can add up.
const SURVEY_LINES: usize = 16;
const SURVEY_DEPTH: usize = 1 << 24;

/// Three TF32 products for each f32 one.
pub fn tensor(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    launch(setup, gemm, false)
}

/// Three f16 products, at twice the rate, where a survey of the operands proves that as accurate; otherwise TF32.
pub fn tensor_f16(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    require!(gemm.shape.a.cols <= SURVEY_DEPTH, "is for K up to {SURVEY_DEPTH}");
    launch(setup, gemm, true)
}

fn launch(setup: &mut Setup, gemm: &Gemm, try_f16: bool) -> Result<()> {
    let costs = TensorCosts::of(setup, "sgemm")?;
    setup.computes_with(if try_f16 { Arithmetic::SplitF16 } else { Arithmetic::SplitTf32 });
    let gemm = gemm.transposed_if(gemm.shape.c.cols > gemm.shape.c.rows);
    let ([m, n, k], units) = (gemm.shape.sizes(), setup.device().compute_units);
    let (tile_n, slices) = costs.cheapest([m, n, k], 1, units, !try_f16);
    let params = setup.params("sgemm/tensor", &[("tile_n", tile_n), ("persistent", usize::from(tile_n > 64))])?;
    let (across, steps) = (n.div_ceil(params["tile_n"]), k.div_ceil(STEP));
    let (padded_n, tiles) = (across * params["tile_n"], m.div_ceil(TILE_M) * across);
    let groups = if params["persistent"] == 1 { tiles.min(units) } else { tiles };

    let halves = setup.scratch::<u32>(2 * padded_n * steps * STEP)?;
    let (scales, needs_tf32) = (
        setup.scratch::<f32>(if try_f16 { m.next_multiple_of(TILE_M) + padded_n } else { 0 })?,
        setup.scratch::<u32>(1)?,
    );
    let multiply = |setup: &mut Setup, sliced: &Gemm| {
        let program = sliced.program(setup, "tensor", params.defines().flag("TRY_F16", try_f16))?;
        if try_f16 {
            setup.zero(&needs_tf32);
            let grid = ([m.div_ceil(SURVEY_LINES) + n.div_ceil(SURVEY_LINES), 1], [512, 1]);
            gemm.launch(setup, &program, "survey", grid, &[&scales, &needs_tf32])?;
        }
        let blocks = padded_n.div_ceil(STEP) * steps.div_ceil(if try_f16 { 2 } else { 1 });
        gemm.launch(setup, &program, "split_b", ([blocks, 1], [256, 1]), &[&halves, &scales, &needs_tf32])?;
        sliced.launch(setup, &program, "tensor", ([groups, 1], [256, 1]), &[&halves, &scales, &needs_tf32])
    };
    if try_f16 { multiply(setup, &gemm) } else { split::in_slices(setup, &gemm, slices, multiply) }
}

/// A model of a tensor kernel's time. `data/devices/h200.toml` describes the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TensorCosts {
    widths: Vec<usize>,
    slices: Vec<usize>,
    step_ns: [f64; 2],
    tile_ns: [f64; 2],
    summing_ns: f64,
    sums_per_ns: f64,
}

impl TensorCosts {
    /// Those of a benchmark's kernel, or a skip on a device that it does not run on.
    pub fn of(setup: &Setup, benchmark: &str) -> Result<Self> {
        require!(setup.device().is_hopper(), "needs an NVIDIA Hopper GPU (compute capability 9.0)");
        let mut all: HashMap<String, Self> = setup.fitted_to("h200")?;
        all.remove(benchmark).ok_or_else(|| Error::Input(format!("devices/h200.toml has no {benchmark}")))
    }

    /// The tile width and number of slices with the least time, for that many products of these sizes.
    pub fn cheapest(&self, [m, n, k]: [usize; 3], products: usize, units: usize, may_split: bool) -> (usize, usize) {
        let time = |&(tile_n, slices): &(usize, usize)| {
            let waves = (products * m.div_ceil(TILE_M) * n.div_ceil(tile_n) * slices).div_ceil(units);
            let [step, tile] = [self.step_ns, self.tile_ns].map(|[fixed, each]| fixed + each * tile_n as f64);
            let summing = self.summing_ns + (slices * products * m * n) as f64 / self.sums_per_ns;
            waves as f64 * (k.div_ceil(STEP * slices) as f64 * step + tile) + if slices > 1 { summing } else { 0.0 }
        };
        let tilings = self.widths.iter().flat_map(|tile_n| self.slices.iter().map(|slices| (*tile_n, *slices)));
        tilings
            .filter(|(_, slices)| may_split || *slices == 1)
            .min_by(|a, b| time(a).total_cmp(&time(b)))
            .unwrap_or((128, 1))
    }
}
