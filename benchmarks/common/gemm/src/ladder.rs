//! The rungs from one work-item per element to warp tiles.

use super::{Gemm, Layout};
use kernelmark_bench::{Buffer, Defines, Grid, Params, Result, Setup, require};

/// One work-item per element, with dimension 0 along the rows.
pub fn naive(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    let [m, n, _] = gemm.shape.sizes();
    gemm.run(setup, "naive", Defines::new(), plain_grid(setup, [m, n]))
}

/// One work-item per element, with dimension 0 along the columns.
pub fn coalesced(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    let [m, n, _] = gemm.shape.sizes();
    gemm.run(setup, "coalesced", Defines::new(), plain_grid(setup, [n, m]))
}

fn plain_grid(setup: &Setup, items: [usize; 2]) -> ([usize; 2], [usize; 2]) {
    let width = setup.group_size(32);
    let height = (setup.group_size(256) / width).min(setup.device().max_group_shape[1]);
    ([items[0].div_ceil(width), items[1].div_ceil(height)], [width, height])
}

/// 16 x 16 local tiles, after transposing any operand that is not row-major.
pub fn baseline(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    let params = setup.params("sgemm/baseline", &[])?;
    let (tile, [m, n, _]) = (params["tile"], gemm.shape.sizes());
    let mut plain = gemm.clone();
    let mut transposes = Vec::new();
    let mut make_row_major = |buffer: &mut Buffer<f32>, layout: &mut Layout| {
        if layout.column_major {
            let dense = setup.scratch(layout.rows * layout.cols)?;
            transposes.push((std::mem::replace(buffer, dense.clone()), *layout, dense));
            *layout = Layout::dense(layout.rows, layout.cols, false);
        }
        Ok(())
    };
    make_row_major(&mut plain.a, &mut plain.shape.a).and_then(|()| make_row_major(&mut plain.b, &mut plain.shape.b))?;
    let program = plain.program(setup, "baseline", params.defines())?;
    for (source, layout, dense) in transposes {
        let (rows, cols) = layout.lines();
        let grid = Grid::covering([cols, rows], [tile, tile]);
        let (offset, ld) = (layout.offset as u64, layout.ld as u32);
        setup.launch(&program, "transpose", grid, &[&(rows as u32), &(cols as u32), &source, &offset, &ld, &dense])?;
    }
    plain.launch(setup, &program, "baseline", ([m.div_ceil(tile), n.div_ceil(tile)], [tile, tile]), &[])
}

/// Local tiles with coalesced loads.
pub fn local_tile(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    let params = setup.params("sgemm/local-tile", &[])?;
    Tiling::new(&params, [1, 1]).launch(setup, gemm, "local-tile", params.defines())
}

/// A column of C in each work-item's registers.
pub fn register_1d(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    let params = setup.params("sgemm/register-1d", &[])?;
    Tiling::new(&params, [params["item_m"], 1]).launch(setup, gemm, "register-1d", params.defines())
}

/// A block of C in each work-item's registers.
pub fn register_2d(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    let params = setup.params("sgemm/register-2d", &[])?;
    Tiling::of_blocks(&params).launch(setup, gemm, "register-2d", params.defines())
}

/// The same with `float4` accesses.
pub fn vector(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    let params = setup.params("sgemm/vector", &[])?;
    let tiling = Tiling { padding: 4, ..Tiling::of_blocks(&params) };
    tiling.launch(setup, gemm, "vector", params.defines().flag("WHOLE_TILES", tiling.divides(gemm)))
}

/// Warp tiles with double buffering.
pub fn warp_tile(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    let params = warp_tile_params(setup, gemm, &[])?;
    require_warp_tiles(setup, &params, 1)?;
    let tiling = Tiling::of_warps(&params);
    tiling.launch(setup, gemm, "warp-tile", params.defines().flag("WHOLE_TILES", tiling.divides(gemm)))
}

/// Warp tiles for a shallow product that is added to C, so that reading and writing C takes much of the time.
pub fn update(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    let params = warp_tile_params(setup, gemm, &[("item_m", 8)])?;
    require_warp_tiles(setup, &params, 1)?;
    launch_shared(setup, gemm, &params, 1)
}

/// Problems with too few large tiles to fill the device get smaller ones.
fn warp_tile_params(setup: &mut Setup, gemm: &Gemm, larger: &[(&str, usize)]) -> Result<Params> {
    let [m, n, _] = gemm.shape.sizes();
    let tiles = m.div_ceil(128) * n.div_ceil(128) * gemm.parts();
    let small = m.min(n) <= 64 || tiles < setup.device().compute_units * 3 / 2 || setup.device().max_group < 256;
    let smaller = [("tile_m", 64), ("tile_n", 64), ("tile_k", 16), ("item_m", 8), ("item_n", 4)];
    setup.params("sgemm/warp-tile", if small { &smaller } else { larger })
}

/// Warp tiles whose work-groups cut k into `sharers` parts.
pub(super) fn launch_shared(setup: &mut Setup, gemm: &Gemm, params: &Params, sharers: usize) -> Result<()> {
    let tiling = Tiling { sharers, ..Tiling::of_warps(params) };
    let ([m, n, _], [tile_m, tile_n, _]) = (gemm.shape.sizes(), tiling.tile);
    let is_whole = m >= tile_m && n >= tile_n && n.is_multiple_of(4) && tiling.divides_k(gemm);
    let defines = params.defines().flag("WHOLE_TILES", is_whole);
    // Whole vectors that need not be read first are stored as fast from registers.
    match sharers == 1 && gemm.shape.c.is_aligned() && gemm.shape.beta == 0.0 && is_whole == tiling.divides(gemm) {
        true => tiling.launch(setup, gemm, "warp-tile", defines),
        false => tiling.launch(setup, gemm, "split-k", defines.with("SHARERS", sharers)),
    }
}

/// Skips the variant unless the device has room for warp tiles of these sizes. Returns the work-items of each sharer.
pub fn require_warp_tiles(setup: &Setup, params: &Params, sharers: usize) -> Result<usize> {
    let tiling = Tiling { sharers, ..Tiling::of_warps(params) };
    let ([tile_m, tile_n, _], [item_m, item_n]) = (tiling.tile, tiling.item);
    require!(tile_m >= 4 * item_m && tile_n >= 8 * item_n, "a tile must hold a warp's 4 x 8 work-items");
    require!(item_m * item_n <= 128, "{item_m} x {item_n} sums do not fit in a work-item's registers");
    tiling.group(setup)
}

/// How a kernel covers C.
struct Tiling {
    /// The rows, columns and depth for a work-group.
    tile: [usize; 3],
    /// The rows and columns for a work-item.
    item: [usize; 2],
    /// The spare floats in each line of a local tile.
    padding: usize,
    /// The copies of each local tile.
    buffers: usize,
    /// The rows of the work-group, which each have all that for a part of k.
    sharers: usize,
}

impl Tiling {
    fn new(params: &Params, item: [usize; 2]) -> Self {
        Self { tile: ["tile_m", "tile_n", "tile_k"].map(|name| params[name]), item, padding: 0, buffers: 1, sharers: 1 }
    }

    fn of_blocks(params: &Params) -> Self {
        Self::new(params, [params["item_m"], params["item_n"]])
    }

    fn of_warps(params: &Params) -> Self {
        Self { padding: 4, buffers: 2, ..Self::of_blocks(params) }
    }

    fn divides(&self, gemm: &Gemm) -> bool {
        let ([m, n, _], [tile_m, tile_n, _]) = (gemm.shape.sizes(), self.tile);
        m.is_multiple_of(tile_m) && n.is_multiple_of(tile_n) && self.divides_k(gemm)
    }

    fn divides_k(&self, gemm: &Gemm) -> bool {
        let k = gemm.shape.a.cols;
        [k, gemm.k_slice.unwrap_or(k)].iter().all(|k| k.is_multiple_of(self.tile[2] * self.sharers))
    }

    /// The size of a row of a work-group, or a skip if the device has no room for one.
    fn group(&self, setup: &Setup) -> Result<usize> {
        let [tile_m, tile_n, tile_k] = self.tile;
        let (group, limit) = (tile_m / self.item[0] * (tile_n / self.item[1]), setup.device().max_group);
        let all = group * self.sharers;
        require!(self.sharers <= setup.device().max_group_shape[1], "needs work-groups of {} rows", self.sharers);
        require!(all <= limit, "needs work-groups of {all}, and the device allows {limit}");
        setup
            .require_local_memory(4 * self.sharers * self.buffers * tile_k * (tile_m + tile_n + 2 * self.padding))
            .map(|()| group)
    }

    fn launch(&self, setup: &mut Setup, gemm: &Gemm, file: &str, defines: Defines) -> Result<()> {
        let ([m, n, _], [tile_m, tile_n, _], group) = (gemm.shape.sizes(), self.tile, self.group(setup)?);
        gemm.run(setup, file, defines, ([n.div_ceil(tile_n), m.div_ceil(tile_m)], [group, self.sharers]))
    }
}
