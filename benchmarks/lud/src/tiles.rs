//! Rodinia's design, and the same with most of its work left to the suite's GEMM.

use kernelmark_gemm::{Gemm, Layout, Shape, ladder};
use kernelmark_harness::{Buffer, Defines, Grid, Result, Setup};
use std::ops::Range;

const TILE: usize = 16;

/// Passes over all that is left of the matrix for each tile of the diagonal.
pub fn baseline(setup: &mut Setup, a: &Buffer<f32>, n: usize) -> Result<()> {
    factor_band(setup, a, n, 0..n)
}

/// Passes over it once for each band of rows and columns, in a matrix product.
pub fn bands(setup: &mut Setup, a: &Buffer<f32>, n: usize) -> Result<()> {
    let band = setup.params("lud/bands", &[])?["band"];
    for first in (0..n).step_by(band) {
        let end = n.min(first + band);
        factor_band(setup, a, n, first..end)?;
        if end < n {
            let part = |[row, column]: [usize; 2], rows, cols| Layout {
                ld: n,
                offset: row * n + column,
                ..Layout::dense(rows, cols, false)
            };
            let rest = n - end;
            let [l, u, c] =
                [part([end, first], rest, band), part([first, end], band, rest), part([end; 2], rest, rest)];
            let shape = Shape { a: l, b: u, c, alpha: -1.0, beta: 1.0 };
            ladder::vector(setup, &Gemm::new(shape, [a.clone(), a.clone(), a.clone()]))?;
        }
    }
    Ok(())
}

/// Finishes these rows of U and columns of L. What lies beyond both is left as it is.
fn factor_band(setup: &mut Setup, a: &Buffer<f32>, n: usize, band: Range<usize>) -> Result<()> {
    let program = setup.program("lud/baseline.cl", &Defines::new().with("TILE", TILE))?;
    let tiles = |span: &Range<usize>| span.len().div_ceil(TILE);
    for first in band.clone().step_by(TILE) {
        let (size, k, next) = (n as u32, first as u32, first + TILE);
        setup.launch(&program, "diagonal", Grid::groups([1], [TILE]), &[a, &size, &k])?;
        if next < n {
            setup.launch(&program, "perimeter", Grid::groups([tiles(&(next..n))], [2 * TILE]), &[a, &size, &k])?;
        }
        for (rows, columns) in [(next..band.end, next..n), (band.end..n, next..band.end)] {
            if !rows.is_empty() && !columns.is_empty() {
                let grid = Grid::groups([tiles(&columns), tiles(&rows)], [TILE, TILE]);
                setup.launch(&program, "interior", grid, &[a, &size, &k, &(rows.start as u32)])?;
            }
        }
    }
    Ok(())
}
