//! Tiling a product for Hopper's warpgroup instructions, as `kernels/sgemm/tensor-loop.cl` takes it.

use super::costs::{Costs, Derived, Effort, Task};
use kernelmark_bench::device::Argument;
use kernelmark_bench::{Arithmetic, Buffer, Defines, Params, Result, Setup, require};

/// The rows of a tile.
pub const TILE_M: usize = 128;
/// The fewest steps that a work-group takes of shared tiles.
const LEAST_SHARE: usize = 2;

/// What heads and tails are held in.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// With the range of f32.
    Tf32,
    /// At twice the rate.
    F16,
}

impl Format {
    /// Skips the variant on a device without the instructions, and gives it its roof.
    pub fn require(self, setup: &mut Setup) -> Result<()> {
        require!(setup.device().is_hopper(), "needs an NVIDIA Hopper GPU (compute capability 9.0)");
        setup.computes_with(if self == Self::F16 { Arithmetic::SplitF16 } else { Arithmetic::SplitTf32 });
        Ok(())
    }

    /// The name of its variant.
    pub fn variant(self) -> &'static str {
        if self == Self::F16 { "tensor-f16" } else { "tensor" }
    }

    /// The ways to tile a task with the shapes of `costs`, which are `[tile_n, chunks]`.
    pub fn candidates(self, costs: &Costs, task: Task, units: usize) -> impl Iterator<Item = Derived> {
        costs.shapes.iter().flat_map(move |shape| {
            let sliced = task.slices([TILE_M, shape[0] * shape[1]], units, 1).into_iter().map(|slices| [0, 0, slices]);
            let ways = [[1, 0, 1], [1, 1, 1], [1, 2, 1]].into_iter().chain(sliced);
            ways.flat_map(move |[persistent, stream, slices]| {
                (0..=usize::from(self == Self::F16)).map(move |presplit| {
                    let names = ["tile_n", "chunks", "persistent", "stream", "slices", "presplit"];
                    Vec::from_iter(names.into_iter().zip([shape[0], shape[1], persistent, stream, slices, presplit]))
                })
            })
        })
    }

    /// The terms in a step.
    pub fn step(self) -> usize {
        if self == Self::F16 { 64 } else { 32 }
    }
}

/// The parameters of `kernels/sgemm/tensor-steps.cl` and its neighbours.
#[derive(Clone, Copy)]
pub struct Tiling {
    /// Of heads and tails.
    pub format: Format,
    /// The columns of one instruction.
    pub tile_n: usize,
    /// The instructions across a tile.
    pub chunks: usize,
    /// Whether a pre-pass splits A.
    pub presplit: bool,
    /// Whether a work-group takes several tiles.
    pub persistent: bool,
    /// 1 if the last tiles are shared among all work-groups; 2 if each is cut into the same number of parts.
    pub stream: usize,
}

/// Who multiplies what, as `kernels/sgemm/tensor-spans.cl` has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    /// The work-groups.
    pub groups: usize,
    /// All tiles.
    pub tiles: usize,
    /// Those that are not shared.
    pub whole: usize,
    /// The steps that each work-group takes of the others.
    pub share: usize,
}

impl Tiling {
    /// That of a variant's parameters, or a skip.
    pub fn new(format: Format, params: &Params) -> Result<Self> {
        let [tile_n, chunks, presplit, persistent, stream] =
            ["tile_n", "chunks", "presplit", "persistent", "stream"].map(|name| params[name]);
        require!((chunks + 1) * tile_n <= 320, "{chunks} chunks of {tile_n} do not fit in a work-item's registers");
        require!(stream == 0 || persistent == 1, "shares tiles only among persistent work-groups");
        require!(presplit == 0 || format == Format::F16, "splits A beforehand only in f16");
        Ok(Self { format, tile_n, chunks, presplit: presplit == 1, persistent: persistent == 1, stream })
    }

    /// The columns of a tile.
    pub fn width(&self) -> usize {
        self.chunks * self.tile_n
    }

    /// The words of a stage of B.
    pub fn stage_words(&self) -> usize {
        64 * self.tile_n + if self.format == Format::F16 { 32 } else { 0 }
    }

    /// The words of A's halves and their notes, if a pre-pass stores them, for that many tiles of rows and steps.
    pub fn stored_words(&self, down: usize, steps: usize) -> usize {
        if self.presplit { (66 * TILE_M * down).saturating_mul(steps) } else { 0 }
    }

    /// For each of `parts` products of m x n with that many steps, on `units` multiprocessors.
    pub fn schedule(&self, [m, n, steps]: [usize; 3], parts: usize, units: usize) -> Schedule {
        let tiles = m.div_ceil(TILE_M) * n.div_ceil(self.width());
        let groups = if self.persistent { (units / parts).clamp(1, tiles) } else { tiles };
        let unshared = Schedule { groups, tiles, whole: tiles, share: 0 };
        if self.stream == 0 || parts > 1 {
            return unshared;
        }
        // With a whole wave among the shared tiles, none of them has more than two parts.
        let whole = (tiles / units).saturating_sub(1) * units;
        let share = match self.stream == 2 && tiles <= units {
            true => steps.div_ceil(units / tiles),
            false => ((tiles - whole) * steps).div_ceil(units),
        };
        let share = share.max(LEAST_SHARE);
        let groups = if whole > 0 { units } else { (tiles * steps).div_ceil(share) };
        if share.is_multiple_of(steps) { unshared } else { Schedule { groups, tiles, whole, share } }
    }

    /// What it makes of a task in up to that many slices, where a pre-pass would split that many values of A and of B.
    pub fn effort(&self, task: &Task, slices: usize, [a, b]: [usize; 2], units: usize) -> (Effort, Schedule) {
        let (step, [slices, depth]) = (self.format.step(), task.cut(slices, self.format.step()));
        let (steps, parts) = (depth.div_ceil(step), task.products * slices);
        let schedule @ Schedule { groups, tiles, whole, share } =
            self.schedule([task.sizes[0], task.sizes[1], steps], parts, units);
        let (own, is_shared) = (whole.div_ceil(groups), whole < tiles);
        let narrow = if self.format == Format::F16 && !self.presplit { 32 } else { 64 };
        let effort = Effort {
            tile: [TILE_M, self.width(), step],
            fragment: [usize::MAX, self.tile_n],
            groups: groups * parts,
            each: [own + share.div_ceil(steps), own * steps + share],
            warps: 8,
            resident: if groups == tiles && !is_shared && self.width() <= narrow { 2 } else { 1 },
            copies: [1, slices],
            parts: if is_shared { steps.div_ceil(share) + usize::from(!steps.is_multiple_of(share)) } else { 0 },
            split: [if self.presplit { a } else { 0 }, b],
        };
        (effort, schedule)
    }

    /// The floats through which work-groups share tiles.
    pub fn shared_floats(&self, schedule: Schedule) -> usize {
        if schedule.whole < schedule.tiles { 2 * schedule.groups * TILE_M * self.width() } else { 0 }
    }

    /// The macros that the parameters do not give, and the arguments of `SHARING_PARAMETERS`.
    pub fn sharing(&self, setup: &mut Setup, schedule: Schedule) -> Result<(Defines, Sharing)> {
        let Schedule { groups, tiles, whole, share } = schedule;
        let defines = Defines::new().flag("F16", self.format == Format::F16).flag("STREAM", whole < tiles);
        let parts = setup.scratch(self.shared_floats(schedule))?;
        let sharing = Sharing([whole as u32, share as u32], parts, setup.counters(8 * (tiles - whole))?);
        Ok((defines.flag("PERSISTENT", groups < tiles || whole < tiles), sharing))
    }
}

/// What work-groups share tiles through.
pub struct Sharing([u32; 2], Buffer<f32>, Buffer<u32>);

impl Sharing {
    /// After a kernel's `others`.
    pub fn after<'a>(&'a self, others: &[&'a dyn Argument]) -> Vec<&'a dyn Argument> {
        [others, &[&self.0[0], &self.0[1], &self.1, &self.2]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        /// The kernel relies on these.
        #[test]
        fn work_groups_cover_the_shared_steps_after_whole_waves(
            [m, n, steps, units, stream] in [1..5000_usize, 1..2000, 1..90, 1..140, 1..3],
        ) {
            let tiling = Tiling { format: Format::F16, tile_n: 48, chunks: 2, presplit: false, persistent: true, stream };
            let Schedule { groups, tiles, whole, share } = tiling.schedule([m, n, steps], 1, units);
            prop_assert!((1..=units).contains(&groups) && whole <= tiles);
            prop_assert!(whole == tiles || whole.is_multiple_of(groups) && groups * share >= (tiles - whole) * steps);
        }
    }
}
