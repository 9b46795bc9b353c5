//! The buffers and launches of each variant.

use crate::{Nw, blosum};
use kernelmark_harness::device::{Argument, Program};
use kernelmark_harness::{Buffer, Defines, Grid, Result, Setup, require};
use rayon::prelude::*;

/// The room before and after each line of edges, as in `edges.cl`.
const MARGIN: usize = 32;
const WARP: usize = 32;

/// A sequence on the device.
struct Sequence {
    len: u32,
    /// Padded to whole words.
    codes: Buffer<u8>,
}

/// What every variant has on the device.
struct Buffers {
    sequences: [Sequence; 2],
    penalty: i32,
    blosum: Buffer<i8>,
    f: Buffer<i32>,
}

impl Buffers {
    fn new(setup: &mut Setup, problem: &Nw) -> Result<Self> {
        let mut sequence = |codes: &[u8]| -> Result<_> {
            let padded = [codes, &[0; 3][..codes.len().wrapping_neg() % 4]].concat();
            Ok(Sequence { len: codes.len() as u32, codes: setup.input(&padded)? })
        };
        Ok(Self {
            sequences: [sequence(&problem.a)?, sequence(&problem.b)?],
            penalty: problem.penalty,
            blosum: setup.input(blosum::SCORES.as_flattened())?,
            f: setup.output(problem.shape().iter().product())?,
        })
    }

    /// The arguments that kernels begin with, if sequence `down` runs down the rows.
    fn arguments(&self, down: usize) -> [&dyn Argument; 5] {
        let [a, b] = [&self.sequences[down], &self.sequences[1 - down]];
        [&a.len, &b.len, &self.penalty, &a.codes, &b.codes]
    }
}

/// A launch for each anti-diagonal of that many rows and columns of tiles, with a group for each tile. The kernel's
/// last arguments are the diagonal's number and its first row of tiles.
fn sweep(
    setup: &mut Setup,
    (program, kernel): (&Program, &str),
    ([rows, columns], group): ([usize; 2], usize),
    arguments: &[&dyn Argument],
) -> Result<()> {
    (0..rows + columns - 1).try_for_each(|diagonal| {
        let (first, end) = (diagonal.saturating_sub(columns - 1), rows.min(diagonal + 1));
        let place: [&dyn Argument; 2] = [&(diagonal as u32), &(first as u32)];
        setup.launch(program, kernel, Grid::groups([end - first], [group]), &[arguments, &place].concat())
    })
}

/// Tiles of 16 x 16, and a matrix with the score of every cell.
pub fn baseline(setup: &mut Setup, problem: &Nw) -> Result<()> {
    let [rows, columns] = problem.shape();
    let mut scores = vec![0; rows * columns];
    scores.par_chunks_mut(columns).skip(1).zip(&problem.a).for_each(|(row, x)| {
        row[1..].iter_mut().zip(&problem.b).for_each(|(cell, y)| *cell = blosum::score(*x, *y));
    });
    let scores = setup.input(&scores)?;
    tiles(setup, problem, 16, Some(&scores))
}

/// The same kernel with a quarter of the launches, and no such matrix.
pub fn large_tiles(setup: &mut Setup, problem: &Nw) -> Result<()> {
    let bytes = |tile: usize| 4 * ((tile + 1) * (tile + 2) + tile * tile);
    let most = if bytes(64) as u64 <= setup.device().local_memory { 64 } else { 32 };
    let covering = problem.a.len().max(problem.b.len()).next_power_of_two();
    let tile = setup.params("nw/large-tiles", &[("tile", covering.min(most))])?["tile"];
    setup.require_local_memory(bytes(tile))?;
    tiles(setup, problem, tile, None)
}

fn tiles(setup: &mut Setup, problem: &Nw, tile: usize, scores: Option<&Buffer<i32>>) -> Result<()> {
    let program = setup.program("nw/tiles.cl", &Defines::new().with("TILE", tile).flag("LOOK_UP", scores.is_none()))?;
    let buffers = Buffers::new(setup, problem)?;
    let scores = scores.map_or(&buffers.blosum as &dyn Argument, |scores| scores);
    let tiles = [&problem.a, &problem.b].map(|sequence| sequence.len().div_ceil(tile));
    sweep(setup, (&program, "tiles"), (tiles, tile), &[&buffers.arguments(0)[..], &[scores, &buffers.f]].concat())
}

/// Two phases: the edges of small boxes, and then all boxes at once.
struct Boxes {
    buffers: Buffers,
    side: usize,
    /// The rows and the columns between boxes, each with the distance from one to the next.
    edges: [(Buffer<i32>, u32); 2],
    /// The shorter sequence, which the first phase lays down the rows.
    down: usize,
    /// The shorter length and the longer.
    lengths: [usize; 2],
}

impl Boxes {
    fn new(setup: &mut Setup, problem: &Nw) -> Result<Self> {
        let (n, m) = (problem.a.len(), problem.b.len());
        // Boxes are as large as leaves a few hundred for each compute unit.
        let side = (n * m / (256 * setup.device().compute_units)).isqrt();
        let side = setup.params("nw/fill", &[("box", side)])?["box"];
        let mut lines = |cut: usize, along: usize| -> Result<_> {
            let pitch = along.next_multiple_of(WARP) + 2 * MARGIN;
            Ok((setup.scratch((cut / side + 1) * pitch)?, pitch as u32))
        };
        let edges = [lines(n, m)?, lines(m, n)?];
        let (down, lengths) = if n <= m { (0, [n, m]) } else { (1, [m, n]) };
        Ok(Self { buffers: Buffers::new(setup, problem)?, side, edges, down, lengths })
    }

    /// The arguments that the kernels of both phases begin with.
    fn arguments(&self, down: usize) -> Vec<&dyn Argument> {
        let [rows, columns] = [&self.edges[down], &self.edges[1 - down]];
        [&self.buffers.arguments(down)[..], &[&self.buffers.blosum, &rows.0, &rows.1, &columns.0, &columns.1]].concat()
    }

    /// How many runs, each of that many boxes side by side, cover F.
    fn runs(&self, boxes: usize) -> usize {
        let [n, m] = self.buffers.sequences.each_ref().map(|sequence| sequence.len as usize);
        n.div_ceil(self.side) * m.div_ceil(boxes * self.side)
    }

    /// The local memory that it takes to fill such a run, as in `fill.cl`.
    fn local_bytes(&self, boxes: usize) -> usize {
        4 * (self.side * (blosum::LETTERS + 1) + boxes * (self.side + 1))
    }
}

/// The edges by anti-diagonals of large tiles, on any device.
pub fn blocks(setup: &mut Setup, problem: &Nw) -> Result<()> {
    const WIDEST: usize = 1024;
    /// What a launch costs, in steps of the kernel.
    const LAUNCH: usize = 64;
    let boxes = Boxes::new(setup, problem)?;
    let ([n, m], memory) = (boxes.lengths, setup.device().local_memory);
    let bytes = |items: usize| 16 * items * (blosum::LETTERS + 3) + 20 * (WIDEST / 4 + items + 8) + 4 * items;
    let fitting = (1..=n.div_ceil(4).next_power_of_two()).take_while(|items| bytes(*items) as u64 <= memory).count();
    let items = setup.trial_params("nw/blocks", &[("items", fitting.max(WARP)), ("width", WIDEST)])?["items"];
    // Wider tiles take fewer launches, but each row of tiles starts later.
    let later_rows = n.div_ceil(4 * items) - 1;
    let width = (4 * m * (items + LAUNCH)).checked_div(later_rows).map_or(WIDEST, usize::isqrt);
    let width = setup.params("nw/blocks", &[("items", items), ("width", width)])?["width"];
    let group = setup.group_size(64).max(WARP);
    setup.require_local_memory(bytes(items).max(boxes.local_bytes(group)))?;
    let defines =
        Defines::new().with("BOX", boxes.side).with("GROUP", group).with("ITEMS", items).with("WIDEST", WIDEST);
    let program = setup.program("nw/blocks.cl", &defines.with_registers(setup.device(), 128))?;
    let (tiles, width) = ([n.div_ceil(4 * items), m.div_ceil(width)], width as u32);
    sweep(setup, (&program, "blocks"), (tiles, items), &[&boxes.arguments(boxes.down)[..], &[&width]].concat())?;
    let arguments = [&boxes.arguments(0)[..], &[&boxes.buffers.f]].concat();
    setup.launch(&program, "fill", Grid::groups([boxes.runs(group)], [group]), &arguments)
}

/// Both phases in one launch: warps that follow each other find the edges, and the other multiprocessors fill boxes.
pub fn pipeline(setup: &mut Setup, problem: &Nw) -> Result<()> {
    /// The warps that use all the registers of a multiprocessor.
    const FULL: usize = 16;
    let device = setup.device();
    require!(device.runs_groups_together(), "needs an NVIDIA GPU of compute capability 7.0 or later");
    let boxes = Boxes::new(setup, problem)?;
    // Taller strips are fewer, but take longer to get across.
    let [n, m] = boxes.lengths;
    let rows = if n > 4 * WARP && 3 * n > 2 * m { 8 } else { 4 };
    // Only Hopper is known to have more local memory than it reports.
    let params =
        setup.params("nw/pipeline", &[("rows", rows), ("warps", if device.is_hopper() { FULL } else { 4 })])?;
    let warps = params["warps"];
    if !device.is_hopper() {
        setup.require_local_memory(warps * boxes.local_bytes(WARP))?;
    }
    let is_narrow = params["narrow"] == 1 && blosum::BEST + 2 * problem.penalty <= u8::MAX.into();
    let (strips, runs) = (n.div_ceil(WARP * params["rows"]), boxes.runs(WARP));
    let is_alone = strips == 1 && runs <= 2 * warps;
    let groups = if is_alone { 1 } else { (strips + runs.div_ceil(4)).min(device.compute_units * FULL / warps) };
    let defines = params.defines().with("BOX", boxes.side).flag("NARROW", is_narrow).flag("ALONE", is_alone);
    let program = setup.program("nw/pipeline.cl", &defines.with_registers(device, 128))?;
    let (mail, tickets) = (setup.counters(strips * boxes.edges[boxes.down].1 as usize)?, setup.counters(2)?);
    let own: [&dyn Argument; 4] = [&boxes.buffers.f, &(boxes.down as u32), &mail, &tickets];
    let grid = Grid::groups([groups], [warps * WARP]);
    setup.launch(&program, "pipeline", grid, &[&boxes.arguments(0)[..], &own].concat())
}

/// Rows in vectors, with a tile for each core at a time.
pub fn simd(setup: &mut Setup, problem: &Nw) -> Result<()> {
    const WIDEST: usize = 4096;
    /// The fewest cells of a tile that are worth a launch.
    const LEAST: usize = 1 << 18;
    let (device, n, m) = (setup.device(), problem.a.len(), problem.b.len());
    require!(device.is_cpu() || device.is_simulated(), "is for CPUs");
    let cuts = (2 * device.compute_units).min((n * m / LEAST).isqrt());
    let params = setup.params("nw/simd", &[("lanes", device.vector_width), ("cuts", cuts)])?;
    let (lanes, cuts) = (params["lanes"], params["cuts"]);
    let program = setup.program("nw/simd.cl", &Defines::new().with("LANES", lanes).with("WIDEST", WIDEST))?;
    let Buffers { sequences: [a, b], penalty, blosum, f } = Buffers::new(setup, problem)?;
    // An odd number of cache lines, so that the rows do not compete for one set of the cache.
    let pitch = 64 * (m.div_ceil(64) | 1);
    let (profile, pitch) = (setup.scratch::<i8>(blosum::LETTERS * pitch)?, pitch as u32);
    let grid = Grid::groups([m.div_ceil(WIDEST)], [1]);
    setup.launch(&program, "profile", grid, &[&b.len, &b.codes, &blosum, &profile, &pitch])?;
    let (height, width) = (n.div_ceil(cuts), m.div_ceil(cuts).next_multiple_of(lanes).min(WIDEST));
    let arguments: [&dyn Argument; 9] =
        [&a.len, &b.len, &penalty, &a.codes, &profile, &pitch, &f, &(height as u32), &(width as u32)];
    sweep(setup, (&program, "simd"), ([n.div_ceil(height), m.div_ceil(width)], 1), &arguments)
}
