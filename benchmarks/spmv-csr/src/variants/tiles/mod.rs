//! The launch of `tiles.cl`: cutting a matrix into tiles of equal work, and joining their arrays.

mod schedule;

use super::Operands;
use super::combine::Partials;
use kernelmark_harness::check::Real;
use kernelmark_harness::{Grid, Result, Setup, require};
use kernelmark_sparse::matrix::{LIMIT, Pattern};
use rayon::prelude::*;
use schedule::{Limits, Tile};
use std::ops::Range;

/// Hopper reports 48 KiB of local memory, and gives a static array up to 224. The rest of its 256 is the cache for x.
const HOPPER_LOCAL_KIB: usize = 160;
const CACHE_BYTES: usize = (256 - HOPPER_LOCAL_KIB) << 10;
/// What starting and ending a tile costs, in steps.
const OVERHEAD: usize = 8;

pub(crate) fn tiles<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    let (pattern, device, bytes) = (operands.pattern, setup.device(), operands.number_bytes());
    let params = setup.params("spmv-csr/tiles", &derived(setup, pattern, bytes))?;
    let (group, kib) = (params["group"], params["local_kib"]);
    if !device.is_hopper() {
        setup.require_local_memory(kib << 10)?;
    }
    let limits = Limits { step: group * params["items"], slots: (kib << 10) / bytes };
    require!(limits.slots > limits.spare(), "{kib} KiB of local memory are too few for steps of {}", limits.step);
    let program = operands.program(setup, "tiles", params.defines().with("SLOTS", limits.slots))?;

    let mut partials = Partials::new(group);
    let (arrays, values) = setup.prepare(|| {
        let bands = bands(pattern, limits, params["parts"], params["per_unit"] * device.compute_units);
        let tiles: Vec<_> = bands.par_iter().map(|band| Tile::of_band(pattern, band, limits)).collect();
        let entries: Vec<_> = tiles.iter().flatten().map(|tile| &tile.entries[..]).collect();
        (Arrays::join(&bands, &tiles, &mut partials), operands.arranged(&entries))
    });
    require!(arrays.keys.len().max(partials.len) <= LIMIT, "padding would take the matrix past {LIMIT} entries");

    let (grid, all) = (Grid::groups([arrays.tiles.len()], [group]), setup.input(arrays.tiles.as_flattened())?);
    let (steps, folds) = (setup.input(arrays.steps.as_flattened())?, setup.input(arrays.folds.as_flattened())?);
    let (keys, values) = (setup.input(&arrays.keys)?, setup.input(&values)?);
    let (x, y, sums) = (operands.x(setup)?, operands.y(setup)?, operands.scratch(setup, partials.len)?);
    setup.launch(&program, "tiles", grid, &[&all, &steps, &folds, &keys, &values, &x, &y, &sums])?;
    partials.combine(setup, &program, &sums, &y)
}

fn derived(setup: &Setup, pattern: Pattern, bytes: usize) -> [(&'static str, usize); 5] {
    // Random columns lie close together only in the tallest tiles. Otherwise smaller groups hide each other's barriers.
    let (device, random) = (setup.device(), pattern.scatter() > 0.8);
    let (group, kib, per_unit) = match device.is_hopper() {
        true if random => (1024, HOPPER_LOCAL_KIB, 1),
        true => (512, 64, 3),
        false => (setup.group_size(256), (device.local_memory as usize >> 10).min(32), 2),
    };
    // Each band of rows reads x once, and each part writes and reads its rows once. This makes the two equal.
    let (rows, tiles) = (pattern.rows(), per_unit * device.compute_units);
    let balanced = (tiles * pattern.cols / (2 * rows)).isqrt();
    let fitting = ((kib << 10) / bytes).saturating_sub(4 * group) * tiles / rows;
    let parts = balanced.min(fitting).min(pattern.entries() / rows / 16).min(tiles / 4).max(1);
    // The stretch of x that a step reads must fit in the cache.
    let stretch = group * bytes * pattern.cols / (parts * pattern.entries() / tiles).max(1);
    let items = (if random { CACHE_BYTES / stretch.max(1) } else { 2 }).min(16 / bytes);
    [("group", group), ("local_kib", kib), ("per_unit", per_unit), ("parts", parts), ("items", items)]
}

/// Rows that one or more tiles share, each taking a range of columns.
struct Band {
    rows: Range<usize>,
    parts: usize,
}

/// Bands of about `parts` tiles. The tiles fill whole waves, and the largest is as small as it can be.
fn bands(pattern: Pattern, limits: Limits, parts: usize, wave: usize) -> Vec<Band> {
    let cut = |entries: usize| {
        let (mut bands, mut first) = (Vec::new(), 0);
        while first < pattern.rows() {
            let end = pattern.run_end(first, limits.rows(), parts * entries).max(first + 1);
            bands.push(Band { rows: first..end, parts: pattern.span(first..end).len().div_ceil(entries).max(1) });
            first = end;
        }
        bands
    };
    let largest_tile = |waves: usize| {
        let (mut too_few, mut enough) = (pattern.entries() / (waves * wave), pattern.entries() + 1);
        while too_few + 1 < enough {
            let entries = too_few.midpoint(enough);
            match cut(entries).iter().map(|band| band.parts).sum::<usize>() <= waves * wave {
                true => enough = entries,
                false => too_few = entries,
            }
        }
        (waves * (enough + OVERHEAD * limits.step), enough)
    };
    // Where the rows only just fit, tiles cannot be even, and one more wave is quicker.
    let fewest = (pattern.rows().div_ceil(limits.rows()) * parts).div_ceil(wave);
    cut(largest_tile(fewest).min(largest_tile(fewest + 1)).1)
}

/// The kernel's parameters of the same names.
#[derive(Default)]
struct Arrays {
    tiles: Vec<[u32; 9]>,
    steps: Vec<[u32; 4]>,
    folds: Vec<[u32; 4]>,
    keys: Vec<u32>,
}

impl Arrays {
    fn join(bands: &[Band], tiles: &[Vec<Tile>], partials: &mut Partials) -> Self {
        let mut all = Self::default();
        all.keys.reserve_exact(tiles.iter().flatten().map(|tile| tile.keys.len()).sum());
        for (Band { rows, .. }, tiles) in bands.iter().zip(tiles) {
            let is_partial = tiles.len() > 1;
            let first = if is_partial { partials.reserve(rows.clone(), tiles.len()) } else { rows.start };
            for (tile, target) in tiles.iter().zip((first..).step_by(rows.len())) {
                let (step, fold, key) = (all.steps.len(), all.folds.len(), all.keys.len() as u32);
                all.steps.extend(tile.steps.iter().map(|&[first, count, lowest]| [key + first, count, lowest, 0]));
                all.folds.extend(tile.folds.iter().flatten());
                all.keys.extend(&tile.keys);
                let (end, second) = (all.steps.len(), fold + tile.folds[0].len());
                let words =
                    [step, end, rows.len(), tile.slots, target, is_partial.into(), fold, second, all.folds.len()];
                all.tiles.push(words.map(|word| word as u32));
                all.steps.extend([[0; 4]; 3]);
            }
        }
        all
    }
}
