//! Making the format of `tile.cl` on the device.

use crate::variants::tools::{Cutting, Facts, Tools};
use crate::variants::{CsrBuffers, Operands};
use kernelmark_harness::check::Real;
use kernelmark_harness::device::Argument;
use kernelmark_harness::{Buffer, Defines, Error, Grid, Result, Setup, require};
use kernelmark_sparse::matrix::LIMIT;

/// `FOLD` of `tile.cl`, `ALIGNMENT` of `prepare/tiles.cl`, and the words of a `Tile`.
const FOLD: usize = 64;
const ALIGNMENT: usize = 32;
const TILE_WORDS: usize = 9;
/// What starting and ending a tile costs, in steps.
const OVERHEAD: usize = 8;
/// The buckets of a band's histogram: for each step, and at most.
const BUCKETS: [usize; 2] = [16, 8192];

/// The most entries of a step, and the numbers that fit in a tile's local memory.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub step: usize,
    pub slots: usize,
    /// Where there is room, no slot is needed in more than one of this many steps.
    pub spread: usize,
}

impl Limits {
    /// The extra slots that this takes at most.
    fn extras(self) -> usize {
        self.spread * self.step
    }

    /// The slots that leave room for folding those.
    fn usable(self) -> usize {
        self.slots.saturating_sub(self.extras() / FOLD)
    }

    /// The most rows that a band finishes. No slot is then needed in more than every second step.
    pub fn rows(self) -> usize {
        self.usable().saturating_sub(2 * self.step + 1)
    }

    /// The mean entries of a step. They vary by about half the root of that.
    fn fill(self) -> usize {
        (self.step - 2 * self.step.isqrt().min(self.step / 8)).max(1)
    }
}

/// Rows that `parts` tiles share, each taking a range of columns.
pub(super) struct Bands {
    pub cutting: Cutting,
    pub cuts: Buffer<u32>,
    ranges: Buffer<u32>,
    facts: Facts,
    limits: Limits,
    parts: usize,
}

impl Bands {
    /// By the first of the [`cuttings`] whose rows fit.
    pub fn cut<T>(
        setup: &mut Setup,
        tools: &Tools,
        csr: &CsrBuffers<T>,
        limits: Limits,
        parts: usize,
        wave: usize,
    ) -> Result<Self> {
        for cutting in cuttings([csr.rows as usize, csr.entries], limits, parts, wave.max(parts)) {
            let cuts = setup.preparation().result(cutting.words())?;
            tools.forget(setup)?;
            tools.cut(setup, csr, cutting, &cuts)?;
            let (ranges, facts) = (tools.measure(setup, csr, cutting.pieces, &cuts)?, tools.read(setup)?);
            if facts.most_rows <= limits.rows() {
                return Ok(Self { cutting, cuts, ranges, facts, limits, parts });
            }
        }
        Err(Error::Unsupported("the rows do not fit in the tiles".into()))
    }
}

/// The tiles fill whole waves. Bands have equal entries if their rows then fit. Otherwise rows count as work too, or
/// there are more waves, whichever promises to be quicker.
fn cuttings([rows, entries]: [usize; 2], limits: Limits, parts: usize, wave: usize) -> Vec<Cutting> {
    let room = limits.rows() - 1;
    let fewest = (rows.div_ceil(room) * parts).div_ceil(wave);
    let mut candidates = Vec::new();
    // Every band is prepared with the steps of the fullest. With an eighth more waves, that has at most about nine times
    // its share of the entries.
    for waves in [fewest, fewest + fewest.div_ceil(8)] {
        let bands = waves * wave / parts;
        // With this weight, the rows are sure to fit.
        let safe = (entries + bands).div_ceil((bands * room).saturating_sub(rows).max(1));
        for weight in [0, safe / 8, safe / 4, safe / 2, safe] {
            let cutting = Cutting::of([rows, entries], bands, weight, entries / bands / 32);
            candidates.push((waves * (cutting.step / parts + OVERHEAD * limits.step), cutting));
        }
    }
    candidates.sort_by_key(|(cost, _)| *cost);
    candidates.dedup_by_key(|(_, cutting)| (cutting.pieces, cutting.weight));
    candidates.into_iter().map(|(_, cutting)| cutting).collect()
}

/// The kernel's parameters of the same names.
pub(super) struct Format<T> {
    pub tiles: Buffer<u32>,
    pub steps: Buffer<u32>,
    pub lists: Buffer<u32>,
    pub keys: Buffer<u32>,
    pub depths: Buffer<u16>,
    pub values: Buffer<T>,
}

impl<T: Real> Format<T> {
    pub fn new(
        setup: &mut Setup,
        operands: &Operands<T>,
        tools: &Tools,
        csr: &CsrBuffers<T>,
        &Bands { cutting: Cutting { pieces: bands, .. }, ref cuts, ref ranges, ref facts, limits, parts }: &Bands,
    ) -> Result<Self> {
        let depth = facts.most_entries.div_ceil(parts * limits.fill()).max(1);
        let (all_steps, buckets) = (bands * parts * depth, (BUCKETS[0] * parts * depth).min(BUCKETS[1]));
        let (room, list_room) = (csr.entries + ALIGNMENT * all_steps, limits.extras().min(facts.most_rows + 1));
        require!(room.max(parts * csr.rows as usize) <= LIMIT, "padding would take the matrix past {LIMIT} entries");
        let defines = Defines::new().with("GROUP", tools.group).with("STEP", limits.step);
        let program = operands.program(setup, "prepare/tiles", defines)?;
        let launch = |setup: &mut Setup, kernel, grid, arguments: &[&dyn Argument]| {
            setup.preparation().launch(&program, kernel, grid, arguments)
        };
        let in_bands = |items: usize| Grid::covering([items, bands], [tools.group, 1]);
        let word = |count: usize| count as u32;

        let (counts, mut preparation) = (Tools::counts(setup, all_steps)?, setup.preparation());
        let (histogram, sizes) = (preparation.zeros(2 * (bands * buckets + 1))?, preparation.zeros::<u32>(all_steps)?);
        let (shares, places) = (preparation.scratch::<u32>(3 * bands)?, preparation.scratch::<u32>(2 * csr.entries)?);
        let (gathered, lists) = (preparation.scratch::<u64>(room)?, preparation.result(2 * bands * list_room)?);
        preparation.zero(&lists)?;
        let by_column: [&dyn Argument; _] = [&csr.columns, cuts, ranges, &word(buckets), &histogram];
        launch(setup, "count_columns", in_bands(facts.most_entries), &by_column)?;
        tools.scan(setup, &histogram, bands * buckets)?;
        let (by_row, slots): ([&dyn Argument; _], [&dyn Argument; _]) =
            ([&csr.rows, &csr.starts], [&shares, &word(list_room), &lists]);
        let wishes: [&dyn Argument; _] = [cuts, &word(limits.usable()), &word(limits.extras())];
        launch(setup, "share_slots", in_bands(1), &[&by_row[..], &wishes, &slots].concat())?;
        let schedule: [&dyn Argument; _] = [&word(parts * depth), &sizes, &places];
        let grid = in_bands((facts.most_rows + 1 + limits.extras()).min(limits.usable()));
        launch(setup, "assign_steps", grid, &[&by_row[..], &by_column, &slots, &schedule].concat())?;

        launch(setup, "size_steps", tools.each(all_steps), &[&word(all_steps), &sizes, &counts])?;
        tools.scan(setup, &counts, all_steps)?;
        let [stored, split_steps] = tools.read(setup)?.sums;
        let mut preparation = setup.preparation();
        let (tiles, steps) = (preparation.result(TILE_WORDS * bands * parts)?, preparation.result(4 * split_steps)?);
        let (keys, depths) = (preparation.result(stored)?, preparation.result(stored)?);
        let values = preparation.result(stored * operands.matrix.parts())?;
        let arguments: [&dyn Argument; _] = [&word(csr.entries), &csr.columns, &places, &counts, &gathered];
        launch(setup, "gather_steps", tools.each(csr.entries), &arguments)?;
        let (grid, sorted) = (Grid::groups([all_steps], [tools.group]), [&sizes as &dyn Argument, &counts, &gathered]);
        launch(setup, "sort_steps", grid, &sorted)?;
        let (from, to): ([&dyn Argument; _], [&dyn Argument; _]) =
            ([&csr.values, &places], [&steps, &keys, &depths, &values]);
        launch(setup, "fill_steps", grid, &[&from[..], &sorted, &to].concat())?;
        let arguments: [&dyn Argument; _] = [
            &word(bands * parts),
            &csr.rows,
            &word(parts),
            &word(depth),
            cuts,
            &shares,
            &word(list_room),
            &counts,
            &tiles,
        ];
        launch(setup, "describe_tiles", tools.each(bands * parts), &arguments)?;
        Ok(Self { tiles, steps, lists, keys, depths, values })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As for a matrix with all its entries in one corner, where no cutting fits but one that is sure to.
    #[test]
    fn the_steps_of_all_bands_grow_only_as_the_matrix_does() {
        let limits = Limits { step: 512, slots: 4096, spread: 3 };
        for (rows, wave) in [(10_000, 4), (4_000_000, 4), (100_000_000, 4), (100_000_000, 396)] {
            let entries = 5 * rows;
            let is_sure = |cutting: &Cutting| cutting.step < cutting.weight * limits.rows();
            let cutting = cuttings([rows, entries], limits, 1, wave).into_iter().find(is_sure).unwrap();
            assert!(cutting.pieces * cutting.step <= 10 * (entries + rows), "{rows} rows in waves of {wave}");
        }
    }
}
