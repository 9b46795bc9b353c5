//! A model of a tiled kernel's time, which gives it its default parameters for each case.

use kernelmark_bench::{Error, Params, Result, Setup, require};
use serde::Deserialize;
use std::collections::HashMap;

/// Operands of fewer bytes stay in the cache from one launch to the next.
const CACHED_BYTES: f64 = 32e6;
/// The model cannot tell apart tilings that are within this of the best.
const CLOSE: f64 = 1.3;

/// Defaults for a kernel's parameters.
pub type Derived = Vec<(&'static str, usize)>;

/// What the model knows of a case.
#[derive(Clone, Copy)]
pub struct Task {
    /// `[m, n, k]`.
    pub sizes: [usize; 3],
    /// The products of that size.
    pub products: usize,
    /// How much harder than whole vectors it is to read A, to read B and to finish C: from 0 to about 2.
    pub awkwardness: [f64; 3],
    /// What must pass to or from memory.
    pub bytes: f64,
}

/// What a tiling makes of a task.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    /// The rows, the columns and the depth of a work-group's step.
    pub tile: [usize; 3],
    /// The rows and columns that are multiplied from one read of their operands.
    pub fragment: [usize; 2],
    /// The work-groups.
    pub groups: usize,
    /// The most tiles, and steps in all, that one of them has.
    pub each: [usize; 2],
    /// Its warps.
    pub warps: usize,
    /// The work-groups that fit on a compute unit.
    pub resident: usize,
    /// The copies of each sum that a work-group adds up, and those that a second kernel does.
    pub copies: [usize; 2],
    /// The work-groups that add up a shared tile, if there are any.
    pub parts: usize,
    /// The values of A, and of B, that a pre-pass splits.
    pub split: [usize; 2],
}

/// `data/devices/h100.toml` describes the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Costs {
    /// The shapes of tile to choose from, in the kernel's own terms.
    pub shapes: Vec<Vec<usize>>,
    launch: f64,
    latency: [f64; 3],
    product: [f64; 2],
    value: [f64; 3],
    output: [f64; 2],
    byte: f64,
    slices: [f64; 2],
    #[serde(default)]
    parts: [f64; 2],
    #[serde(default)]
    split: [f64; 3],
}

impl Costs {
    /// Those of `BENCHMARK/VARIANT`.
    pub fn of(setup: &Setup, variant: &str) -> Result<Self> {
        let mut all: HashMap<String, Self> = setup.fitted_to("h100")?;
        all.remove(variant).ok_or_else(|| Error::Input(format!("devices/h100.toml has no {variant}")))
    }

    /// The parameters of `tables` for the cheapest of `candidates`, or for a later one if `rank` asks for that. Whatever the
    /// user has set replaces a candidate's own value, and `effort` refuses what the kernel cannot take.
    pub fn choose<const N: usize>(
        &self,
        setup: &mut Setup,
        (task, tables): (&Task, [&str; N]),
        candidates: impl Iterator<Item = Derived>,
        effort: impl Fn(&Setup, &[Params; N]) -> Result<Effort>,
    ) -> Result<[Params; N]> {
        let (mut timed, mut refusal) = (Vec::new(), None);
        for derived in candidates {
            match all(tables.map(|table| setup.trial_params(table, &derived))).and_then(|all| effort(setup, &all)) {
                Ok(effort) => timed.push((self.time(task, &effort, setup.device().compute_units), effort, derived)),
                Err(why) => drop(refusal.get_or_insert(why)),
            }
        }
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let Some(&(best, ..)) = timed.first() else {
            return Err(refusal.unwrap_or_else(|| Error::Unsupported("has no tile for this case".into())));
        };
        // Tilings that differ only in details count as one.
        let mut seen = std::collections::HashSet::new();
        timed.retain(|(_, Effort { tile, copies, parts, split, .. }, _)| {
            seen.insert((tile[0], tile[1], copies[1] > 1, *parts > 0, split[0] > 0))
        });
        // The parameters say what was chosen, so the rank is not noted, and it means nothing once they are all set.
        let rank = if timed.len() == 1 { 0 } else { setup.trial_params("sgemm/choice", &[])?["rank"] };
        let is_close = timed.get(rank).is_some_and(|(time, ..)| *time <= CLOSE * best);
        require!(is_close, "has no tiling of rank {rank} that is close to its best");
        all(tables.map(|table| setup.params(table, &timed[rank].2)))
    }

    /// In nanoseconds. A compute unit's work, a work-group's waiting and the memory's time overlap, but not wholly.
    fn time(&self, task: &Task, effort: &Effort, units: usize) -> f64 {
        let ([rows, cols, depth], [tiles, steps]) =
            (effort.tile.map(|size| size as f64), effort.each.map(|n| n as f64));
        let ([a, b, c], area, per_unit) = (task.awkwardness, rows * cols, effort.groups.div_ceil(units));
        let reads: f64 = effort.fragment.iter().map(|side| 1.0 / *side as f64).sum();
        let plain_rows = if effort.split[0] == 0 { rows } else { 0.0 };
        let term = dot(self.product, [area, area * reads])
            + dot(self.value, [rows + cols, plain_rows * a + cols * b, plain_rows]);
        let work = steps * depth * term + tiles * area * dot(self.output, [effort.copies[0] as f64, c]);
        let waves = per_unit.div_ceil(effort.resident) as f64;
        let waiting = waves * dot(self.latency, [tiles, steps, work / effort.warps as f64]);
        let memory = if task.bytes > CACHED_BYTES { self.byte * task.bytes } else { 0.0 };
        let main = [per_unit as f64 * work, waiting, memory].iter().map(|time| time.powi(3)).sum::<f64>().cbrt();

        let outputs = task.sizes[0] as f64 * task.sizes[1] as f64 * task.products as f64;
        let slices = if effort.copies[1] > 1 { [1.0, effort.copies[1] as f64 * outputs] } else { [0.0; 2] };
        let parts = [effort.parts.min(1) as f64, effort.parts as f64 * area];
        let split = [effort.split[0].min(1), effort.split[0], effort.split[1]].map(|count| count as f64);
        self.launch + main + dot(self.slices, slices) + dot(self.parts, parts) + dot(self.split, split)
    }
}

impl Task {
    /// The tiles of that many rows and columns.
    pub fn tiles(&self, [rows, cols]: [usize; 2]) -> usize {
        self.products * self.sizes[0].div_ceil(rows) * self.sizes[1].div_ceil(cols)
    }

    /// Numbers of slices worth trying with such tiles: one, and those that fill the device some `times` over.
    pub fn slices(&self, tile: [usize; 2], units: usize, times: usize) -> Vec<usize> {
        let mut slices = Vec::from_iter((0..=times).map(|times| (times * units / self.tiles(tile)).max(1)));
        slices.dedup();
        slices
    }

    /// A candidate for each of those. `names` are of the values of `shape`, which starts with its tile, and then of the
    /// sharers and the slices.
    pub(crate) fn sliced(
        &self,
        names: [&'static str; 7],
        (shape, sharers): (&[usize], usize),
        units: usize,
        times: usize,
    ) -> Vec<Derived> {
        let derived = |slices| Vec::from_iter(names.into_iter().zip([shape, &[sharers, slices]].concat()));
        self.slices([shape[0], shape[1]], units, times).into_iter().map(derived).collect()
    }

    /// The slices that `wanted` give if each is a `multiple` long, and their length.
    pub fn cut(&self, wanted: usize, multiple: usize) -> [usize; 2] {
        let each = self.sizes[2].div_ceil(wanted).next_multiple_of(multiple).min(self.sizes[2]);
        [self.sizes[2].div_ceil(each), each]
    }

    /// Of a kernel with a work-group for each tile and slice. It has `sharers` for each sum, and that many registers in
    /// each of `group` work-items.
    pub fn effort(
        &self,
        tile: [usize; 3],
        fragment: [usize; 2],
        [sharers, slices]: [usize; 2],
        [group, registers]: [usize; 2],
    ) -> Effort {
        let ([slices, depth], step) = (self.cut(slices, crate::split::SLICE_MULTIPLE), tile[2] * sharers);
        Effort {
            tile: [tile[0], tile[1], step],
            fragment,
            groups: self.tiles([tile[0], tile[1]]) * slices,
            each: [1, depth.div_ceil(step)],
            warps: group.div_ceil(32),
            resident: ((1 << 16) / registers.min(255) / group).max(1),
            copies: [sharers, slices],
            ..Effort::default()
        }
    }
}

fn dot<const N: usize>(costs: [f64; N], counts: [f64; N]) -> f64 {
    costs.iter().zip(counts).map(|(cost, count)| cost * count).sum()
}

fn all<const N: usize>(tables: [Result<Params>; N]) -> Result<[Params; N]> {
    let tables = tables.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(tables.try_into().expect("there is one for each table"))
}
