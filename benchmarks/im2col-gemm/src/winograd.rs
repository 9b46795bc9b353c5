//! Winograd's F(4 x 4, 3 x 3): two transforms around a batch of 36 matrix products for each group.

use crate::chunks::in_chunks;
use kernelmark_conv::Conv;
use kernelmark_gemm::{self as gemm, Gemm, Layout, Shape, ladder};
use kernelmark_harness::{Grid, Result, Setup, require};

const POINTS: usize = 36;

pub(crate) fn launch(setup: &mut Setup, conv: &Conv) -> Result<()> {
    let (layer, on_cpu) = (&conv.layer, setup.device().is_cpu());
    let plain = [layer.taps, layer.stride, layer.dilation] == [[3; 2], [1; 2], [1; 2]];
    require!(plain, "is for 3 x 3 filters without stride or dilation");
    setup.claim_looser_bound();
    let (m, k) = (layer.group_filters(), layer.group_channels());
    // Each GEMM kernel gets the weights in the order that it need not change.
    let a = Layout::dense(m, k, !on_cpu);
    let weights = setup.prepare(|| transformed(conv, a));
    let (weights, bias) = (setup.input(&weights)?, setup.input(conv.bias)?);
    let program = setup.program("im2col-gemm/winograd.cl", &conv.defines())?;

    // Whole groups of four let the GEMM move vectors.
    let tiles =
        (layer.batch * layer.out_size().map(|size| size.div_ceil(4)).iter().product::<usize>()).next_multiple_of(4);
    let floats = POINTS * (layer.channels + layer.filters);
    in_chunks(setup, conv, [tiles, floats], |setup, first, n| {
        let (inputs, products) =
            (setup.scratch(POINTS * layer.channels * n)?, setup.scratch(POINTS * layer.filters * n)?);
        let group = setup.group_size(n.next_power_of_two().min(128));
        let (grid, first, count) = (|rows| Grid::covering([n, rows], [group, 1]), first as u32, n as u32);
        setup.launch(&program, "spread", grid(layer.channels), &[&conv.input, &inputs, &first, &count])?;
        let shape = Shape { a, b: Layout::dense(k, n, false), c: Layout::dense(m, n, false), alpha: 1.0, beta: 0.0 };
        let gemm = Gemm::new(shape, [weights.clone(), inputs, products.clone()]).batched(POINTS * layer.groups);
        if on_cpu { gemm::packed(setup, &gemm) } else { ladder::warp_tile(setup, &gemm) }?;
        setup.launch(&program, "collect", grid(layer.filters), &[&products, &bias, &conv.output, &first, &count])
    })
}

/// The weights as a matrix of `layout` for each group and point, transformed in f64.
fn transformed(conv: &Conv, layout: Layout) -> Vec<f32> {
    let line = |[a, b, c]: [f64; 3]| {
        let (near, far) = (a + c, a + 4.0 * c);
        [a / 4.0, -(near + b) / 6.0, -(near - b) / 6.0, (far + 2.0 * b) / 24.0, (far - 2.0 * b) / 24.0, c]
    };
    let (size, mut matrices) = (layout.rows * layout.cols, vec![0.0; conv.weights.len() / 9 * POINTS]);
    for (index, taps) in conv.weights.chunks(9).enumerate() {
        let rows = [0, 3, 6].map(|row| line([0, 1, 2].map(|s| f64::from(taps[row + s]))));
        let first = index / size * POINTS * size + layout.index(index % size / layout.cols, index % layout.cols);
        for x in 0..6 {
            for (y, value) in line(rows.map(|row| row[x])).into_iter().enumerate() {
                matrices[first + (6 * y + x) * size] = value as f32;
            }
        }
    }
    matrices
}
