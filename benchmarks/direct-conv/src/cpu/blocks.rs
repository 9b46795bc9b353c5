//! Choosing the blocks and windows of `kernels/direct-conv/window.cl`.

use kernelmark_conv::Layer;
use kernelmark_gemm::cpu::{Cpu, MAX_PRIVATE, cheapest};
use kernelmark_harness::{Defines, Error, Params, Result};

/// The floats in a KiB.
pub(super) const KIB: usize = 256;

/// What a kernel keeps in registers, and how it wants its window.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    /// In pixels.
    pub size: [usize; 2],
    pub filters: usize,
    pub phases: usize,
    /// The most sums that it keeps in private memory, if it keeps them there and not in the output.
    pub most_sums: Option<usize>,
}

/// A block of the output, and its window.
pub(super) struct Block {
    /// In pixels.
    size: [usize; 2],
    /// Of filters.
    tiles: usize,
    /// Of one pass.
    pub channels: usize,
    /// Between taps in the window.
    gaps: [usize; 2],
    window_rows: usize,
    phase_length: usize,
    /// How many the layer has.
    pub count: usize,
}

impl Block {
    /// The one that the cores get through soonest.
    pub fn best(cpu: Cpu, layer: &Layer, params: &Params, tile: Tile) -> Result<Self> {
        let [downs, acrosses] = [0, 1].map(|axis| part_sizes(layer.out_size()[axis].div_ceil(tile.size[axis])));
        let filters = &part_sizes(layer.group_filters().div_ceil(tile.filters));
        let areas = downs.iter().flat_map(|down| acrosses.iter().map(move |across| [*down, *across]));
        let shapes = areas.flat_map(|[down, across]| filters.iter().map(move |tiles| [down, across, *tiles]));
        let costs = shapes.filter_map(|shape| Self::new(layer, params, tile, shape)).map(|block| {
            let cost = cpu.longest(block.count, block.cost(layer, tile, params["lanes"]));
            (block, cost)
        });
        cheapest(costs).ok_or_else(|| Error::Unsupported(format!("its window would have over {MAX_PRIVATE} floats")))
    }

    /// That of so many tiles down, across and of filters, if it keeps within the parameters or there is no smaller.
    fn new(layer: &Layer, params: &Params, tile: Tile, shape @ [down, across, tiles]: [usize; 3]) -> Option<Self> {
        let (size, lanes) = ([down * tile.size[0], across * tile.size[1]], params["lanes"]);
        // A vector of the window must come from one run of the input.
        let spans = [0, 1].map(|axis| (size[axis] - 1) * layer.stride[axis] + 1);
        let gaps = [spans[0], spans[1].next_multiple_of(lanes * tile.phases)];
        let gaps = [0, 1].map(|axis| gaps[axis].min(layer.dilation[axis]));
        let narrowed = Layer { dilation: gaps, ..*layer };
        let ([height, width], window_rows) = (layer.out_size(), narrowed.reach(0, size[0]));
        // Where the window has no holes, columns past the output's edge may read up to a vector of whatever follows.
        let [needed, read] =
            [size[1].min(width), size[1]].map(|columns| narrowed.reach(1, columns).div_ceil(tile.phases));
        let has_holes = (0..2).any(|axis| layer.taps[axis] < layer.stride[axis]);
        let phase_length = needed.max(read.saturating_sub(if has_holes { 0 } else { lanes })).next_multiple_of(lanes);
        let window = window_rows.saturating_mul(tile.phases).saturating_mul(phase_length);

        let (most_window, taps) = (params["window_kib"] * KIB, layer.taps[0] * layer.taps[1]);
        let passes = layer.group_channels().div_ceil((most_window / window).min(params["pass_terms"] / taps).max(1));
        let channels = layer.group_channels().div_ceil(passes);
        let sums = tile.most_sums.map_or(0, |_| size[0] * size[1] * tile.filters * if passes == 1 { 1 } else { tiles });
        let fits = shape == [1; 3] || window <= most_window && sums <= tile.most_sums.unwrap_or(0);
        let private = window.saturating_add(2 * lanes).saturating_mul(channels).saturating_add(sums);

        let filter_blocks = layer.group_filters().div_ceil(tiles * tile.filters);
        let count = layer.batch * layer.groups * filter_blocks * height.div_ceil(size[0]) * width.div_ceil(size[1]);
        (fits && private <= MAX_PRIVATE).then_some(Self {
            size,
            tiles,
            channels,
            gaps,
            window_rows,
            phase_length,
            count,
        })
    }

    /// In multiply-adds of one vector. Each row that is read or written costs a little, beside its vectors.
    fn cost(&self, layer: &Layer, tile: Tile, lanes: usize) -> f64 {
        let (filters, passes) = (self.tiles * tile.filters, layer.group_channels().div_ceil(self.channels));
        let each_output = layer.terms() + passes * if tile.most_sums.is_some() { 4 } else { 12 };
        let products = (self.size[0] * self.size[1] * filters) as f64 * each_output as f64;
        let copying = layer.group_channels() * self.window_rows * (4 * tile.phases * self.phase_length + 12 * lanes);
        let (weights, rows) = (3 * filters * layer.terms(), 12 * lanes * self.size[0] * filters);
        (products + (copying + weights + rows) as f64) / lanes as f64 + 100.0
    }

    pub fn defines(&self) -> Defines {
        let sizes = Defines::new().with("BLOCK_Y", self.size[0]).with("BLOCK_X", self.size[1]);
        let depths = sizes.with("BLOCK_TILES", self.tiles).with("BLOCK_CHANNELS", self.channels);
        let gaps = depths.with("GAP_Y", self.gaps[0]).with("GAP_X", self.gaps[1]);
        gaps.with("WINDOW_ROWS", self.window_rows).with("PHASE_LENGTH", self.phase_length)
    }
}

/// The sizes of even parts of `count`, down to 1: the whole, halves, thirds, and on by ever larger steps.
fn part_sizes(count: usize) -> Vec<usize> {
    let parts = std::iter::successors(Some(1), |parts| (*parts < count).then(|| parts + 1 + parts / 8));
    let mut sizes: Vec<_> = parts.map(|parts| count.div_ceil(parts)).collect();
    sizes.dedup();
    sizes
}
