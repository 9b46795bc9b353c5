//! The format of `sliced-ell.cl`, and its launch.

use super::{Operands, PADDING};
use kernelmark_harness::check::Real;
use kernelmark_harness::{Grid, Result, Setup, require};
use kernelmark_sparse::matrix::{LIMIT, Pattern};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::HashMap;

/// The most that is stored, as a multiple of the entries.
const MAX_PADDING: f64 = 3.0;
/// Rows are sorted by length within windows of this many, if padding would otherwise exceed `SORT_ABOVE`.
const WINDOW: usize = 2048;
const SORT_ABOVE: f64 = 1.06;
/// The runs of slices that are laid out in parallel. Offsets are shared within each.
const RUNS: usize = 16;

pub(crate) fn sliced_ell<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    // Loads of 16 bytes if there are rows to spare, and teams where the work-items would not fill the device.
    let (pattern, resident) = (operands.pattern, 2048 * setup.device().compute_units);
    let (rows, mean) = (pattern.rows(), pattern.entries() / pattern.rows());
    let pack = 1 << (16 / operands.number_bytes()).min(4 * rows / resident).max(1).ilog2();
    let team = if pack > 1 { (4 * resident * pack / rows).min(mean / 12) } else { (resident / rows).min(mean / 4) };
    let largest = setup.group_size(1024);
    let team = 1 << team.min(largest / 32).max(1).ilog2();
    let mut resolve =
        |team, group| setup.params("spmv-csr/sliced-ell", &[("pack", pack), ("team", team), ("group", group)]);
    // If only one of the team and the group is set from outside, the other makes way.
    let first = resolve(team, largest.min(128.max(32 * team)))?;
    let [lanes, team, group] = ["slice", "team", "group"].map(|name| first[name]);
    let params = resolve(team.min(group / lanes), group.max(lanes * team).min(largest))?;
    let [lanes, pack, team, group] = ["slice", "pack", "team", "group"].map(|name| params[name]);
    require!(team == 1 || lanes * team <= group, "{lanes} teams of {team} do not fit in a group of {group}");
    setup.require_local_memory(if team > 1 { pack * group * operands.number_bytes() } else { 0 })?;

    let slices = setup.prepare(|| Slices::new(pattern, lanes * pack));
    let (padding, stored) = (slices.padding(), slices.stored());
    require!(padding <= MAX_PADDING, "padding would make the matrix {padding:.1} times as large");
    require!(stored <= LIMIT, "padding would take the matrix past {LIMIT} entries");
    let (layout, values) = setup.prepare(|| {
        let layout = slices.lay_out(lanes);
        let values = operands.arranged(&layout.entries.iter().map(Vec::as_slice).collect::<Vec<_>>());
        (layout, values)
    });

    let defines = params.defines().flag("NEAR", layout.near).flag("SORTED", !slices.order.is_empty());
    let program = operands.program(setup, "sliced-ell", defines)?;
    let grid = Grid::covering([layout.headers.len() * lanes * team], [group]);
    let (headers, offsets) = (setup.input(layout.headers.as_flattened())?, setup.input(&layout.offsets)?);
    let (values, order) = (setup.input(&values)?, setup.input(&slices.order)?);
    let (x, y) = (operands.x(setup)?, operands.y(setup)?);
    setup.launch(&program, "sliced_ell", grid, &[&(pattern.rows() as u32), &headers, &offsets, &values, &order, &x, &y])
}

/// Which rows make up each slice.
struct Slices<'a> {
    pattern: Pattern<'a>,
    height: usize,
    /// The row in each place; empty if that is the place's own number.
    order: Vec<u32>,
    /// The length of the longest row in each slice.
    widths: Vec<usize>,
}

/// The kernel's `slices` and `offsets`, and the entries of its `values`, a run at a time.
struct Layout {
    near: bool,
    headers: Vec<[u32; 4]>,
    offsets: Vec<u32>,
    entries: Vec<Vec<u32>>,
}

impl<'a> Slices<'a> {
    fn new(pattern: Pattern<'a>, height: usize) -> Self {
        let plain = Self::ordered(pattern, height, Vec::new());
        if plain.padding() <= SORT_ABOVE {
            return plain;
        }
        let mut order: Vec<_> = (0..pattern.rows() as u32).collect();
        order.par_chunks_mut(WINDOW).for_each(|rows| rows.sort_by_key(|row| Reverse(pattern.row(*row as usize).len())));
        Some(Self::ordered(pattern, height, order)).filter(|sorted| sorted.stored() < plain.stored()).unwrap_or(plain)
    }

    fn ordered(pattern: Pattern<'a>, height: usize, order: Vec<u32>) -> Self {
        let slices = Self { pattern, height, order, widths: Vec::new() };
        let width = |slice| slices.rows(slice).map(|row| row.len()).max().unwrap_or(0);
        Self { widths: (0..pattern.rows().div_ceil(height)).into_par_iter().map(width).collect(), ..slices }
    }

    /// The entries of each row of a slice.
    fn rows(&self, slice: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
        let places = slice * self.height..self.pattern.rows().min((slice + 1) * self.height);
        places.map(|place| self.pattern.row(self.order.get(place).map_or(place, |row| *row as usize)))
    }

    fn stored(&self) -> usize {
        self.widths.iter().sum::<usize>() * self.height
    }

    /// The entries that are stored for each real one.
    fn padding(&self) -> f64 {
        self.stored() as f64 / self.pattern.entries().max(1) as f64
    }

    /// The lowest and the highest column of a slice.
    fn reach(&self, slice: usize) -> (u32, u32) {
        let columns = self.pattern.columns;
        let ends = self.rows(slice).filter(|row| !row.is_empty()).map(|row| (columns[row.start], columns[row.end - 1]));
        ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
    }

    fn lay_out(&self, lanes: usize) -> Layout {
        let (count, pack) = (self.widths.len(), self.height / lanes);
        let reaches: Vec<_> = (0..count).into_par_iter().map(|slice| self.reach(slice)).collect();
        let near = reaches.iter().all(|(lowest, highest)| highest - lowest <= u32::from(u16::MAX));
        let (per_word, length) = (if near { 2 } else { 1 }, count.div_ceil(RUNS));
        let run = |run: usize| {
            let slices = run * length..count.min((run + 1) * length);
            let mut entries = vec![PADDING; self.widths[slices.clone()].iter().sum::<usize>() * self.height];
            let (mut headers, mut words, mut known, mut start) = (Vec::new(), Vec::new(), HashMap::new(), 0);
            for slice in slices {
                let (width, lowest) = (self.widths[slice], reaches[slice].0);
                let mut offsets = vec![0_u32; width * self.height / per_word];
                for (place, row) in self.rows(slice).enumerate() {
                    for (entry, at) in row.zip((place % lanes * pack + place / lanes..).step_by(self.height)) {
                        entries[start + at] = entry as u32;
                        let offset = self.pattern.columns[entry] - lowest;
                        match near {
                            true => bytemuck::cast_slice_mut(&mut offsets)[at] = offset as u16,
                            false => offsets[at] = offset,
                        }
                    }
                }
                let shared = *known.entry(offsets).or_insert_with_key(|offsets| {
                    words.extend_from_slice(offsets);
                    words.len() - offsets.len()
                });
                headers.push([start, shared * per_word, width, lowest as usize]);
                start += width * self.height;
            }
            (headers, words, entries)
        };
        let runs: Vec<_> = (0..count.div_ceil(length)).into_par_iter().map(run).collect();

        let mut layout = Layout { near, headers: Vec::new(), offsets: Vec::new(), entries: Vec::new() };
        let mut values = 0;
        for (headers, words, entries) in runs {
            let offsets = layout.offsets.len() * per_word;
            let moved = |[value, offset, width, lowest]: [usize; 4]| {
                [(values + value) / pack, (offsets + offset) / pack, width, lowest].map(|word| word as u32)
            };
            layout.headers.extend(headers.into_iter().map(moved));
            layout.offsets.extend(words);
            values += entries.len();
            layout.entries.push(entries);
        }
        layout
    }
}
