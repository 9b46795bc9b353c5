//! What the preparations of several formats share: a look at the matrix, cuts through it and running sums, all on the
//! device. The host knows only the matrix's size, and what it reads back.

use super::CsrBuffers;
use kernelmark_harness::device::{Argument, Program};
use kernelmark_harness::{Buffer, Defines, Grid, Result, Setup};

/// The words of `prepare/facts.cl`, and of a `Cut`.
const FACTS: usize = 10;
pub(super) const CUT_WORDS: usize = 4;
/// The samples that [`Facts::scatter`] is estimated from, and the entries of each.
const SAMPLES: usize = 64;
const SAMPLE: usize = 2048;

/// The kernels of `prepare/tools.cl`, with what they find.
pub(super) struct Tools {
    program: Program,
    /// The work-items of a preparation's groups.
    pub group: usize,
    /// The groups that fill the device.
    groups: usize,
    pub facts: Buffer<u32>,
    sampled: usize,
}

/// What has been found so far. The rest is zero.
pub(super) struct Facts {
    /// Those of the last scan.
    pub sums: [usize; 2],
    pub longest: usize,
    pub empty_rows: usize,
    /// The largest number up to 8 such that every row is made of runs of that many neighbouring columns.
    pub run: usize,
    /// The groups of four elements of x that a run of entries reads, for each entry: a quarter for a dense matrix, less
    /// where rows share columns, and nearly 1 for random columns.
    pub scatter: f64,
    /// Of any piece.
    pub most_rows: usize,
    pub most_entries: usize,
    /// The most that the columns of a piece or a slice differ by.
    pub span: usize,
    /// Whether the columns of some piece do not fit in four windows.
    pub is_scattered: bool,
}

/// How a matrix is cut into pieces of equal work.
#[derive(Clone, Copy)]
pub(super) struct Cutting {
    pub pieces: usize,
    /// The work of each piece, where that of an entry is 1 and that of a row is `weight`.
    pub step: usize,
    pub weight: usize,
    /// A row is not cut within this many entries of its start.
    pub slack: usize,
}

impl Cutting {
    /// Into that many pieces.
    pub fn of([rows, entries]: [usize; 2], pieces: usize, weight: usize, slack: usize) -> Self {
        Self { pieces, step: (entries + weight * rows).div_ceil(pieces).max(1), weight, slack }
    }

    /// Into pieces of that many entries and rows together.
    pub fn every<T>(csr: &CsrBuffers<T>, step: usize) -> Self {
        Self { pieces: (csr.entries + csr.rows as usize).div_ceil(step), step, weight: 1, slack: 0 }
    }

    /// Room for the cuts, in words.
    pub fn words(self) -> usize {
        CUT_WORDS * (self.pieces + 1)
    }
}

impl Tools {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let (group, groups) = (setup.group_size(256), 4 * setup.device().compute_units);
        let defines = Defines::new().with("GROUP", group).with("SAMPLE", SAMPLE);
        let program = setup.program("spmv-csr/prepare/tools.cl", &defines)?;
        let facts = setup.preparation().zeros(FACTS)?;
        Ok(Self { program, group, groups, facts, sampled: 0 })
    }

    /// A work-item for each of that many things.
    pub fn each(&self, count: usize) -> Grid {
        Grid::covering([count], [self.group])
    }

    /// Groups for that many things, but no more than fill the device.
    fn striding(&self, count: usize) -> Grid {
        Grid::groups([count.div_ceil(self.group).min(self.groups)], [self.group])
    }

    fn launch(&self, setup: &mut Setup, kernel: &str, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        setup.preparation().launch(&self.program, kernel, grid, &[arguments, &[&self.facts]].concat())
    }

    /// Finds the longest row and the empty ones.
    pub fn survey_rows<T>(&self, setup: &mut Setup, csr: &CsrBuffers<T>) -> Result<()> {
        self.launch(setup, "survey_rows", self.striding(csr.rows as usize), &[&csr.rows, &csr.starts])
    }

    /// Finds the same, and the run.
    pub fn survey_runs<T>(&self, setup: &mut Setup, csr: &CsrBuffers<T>) -> Result<()> {
        self.survey_rows(setup, csr)?;
        self.launch(setup, "survey_runs", self.striding(csr.entries), &[&(csr.entries as u32), &csr.columns])
    }

    /// Finds the scatter.
    pub fn survey_columns<T>(&mut self, setup: &mut Setup, csr: &CsrBuffers<T>) -> Result<()> {
        let samples = (csr.entries / SAMPLE).clamp(1, SAMPLES);
        let [entries, stride] = [csr.entries, csr.entries / samples].map(|count| count as u32);
        self.sampled = csr.entries.min(samples * SAMPLE);
        self.launch(setup, "survey_columns", Grid::groups([samples], [self.group]), &[&entries, &stride, &csr.columns])
    }

    pub fn cut<T>(&self, setup: &mut Setup, csr: &CsrBuffers<T>, cutting: Cutting, cuts: &Buffer<u32>) -> Result<()> {
        let [pieces, weight, slack] = [cutting.pieces, cutting.weight, cutting.slack].map(|count| count as u32);
        let arguments: [&dyn Argument; _] =
            [&csr.rows, &csr.starts, &pieces, &(cutting.step as u64), &weight, &slack, cuts];
        setup.preparation().launch(&self.program, "cut_evenly", self.each(cutting.pieces + 1), &arguments)
    }

    /// Finds the largest pieces and the span, and gives each piece's lowest and highest column.
    pub fn measure<T>(
        &self,
        setup: &mut Setup,
        csr: &CsrBuffers<T>,
        pieces: usize,
        cuts: &Buffer<u32>,
    ) -> Result<Buffer<u32>> {
        let (ranges, grid) = (setup.preparation().scratch(2 * pieces)?, Grid::groups([pieces], [self.group]));
        self.launch(setup, "measure_pieces", grid, &[&csr.rows, &csr.starts, &csr.columns, cuts, &ranges])?;
        Ok(ranges)
    }

    /// Finds whether the pieces are scattered, and gives the four bases of each.
    pub fn find_windows<T>(
        &self,
        setup: &mut Setup,
        csr: &CsrBuffers<T>,
        pieces: usize,
        cuts: &Buffer<u32>,
    ) -> Result<Buffer<u32>> {
        let (bases, grid) = (setup.preparation().scratch(4 * pieces)?, Grid::groups([pieces], [self.group]));
        self.launch(setup, "find_windows", grid, &[&csr.columns, cuts, &bases])?;
        Ok(bases)
    }

    /// Room for that many pairs of counts, and for their sums.
    pub fn counts(setup: &mut Setup, pairs: usize) -> Result<Buffer<u32>> {
        setup.preparation().scratch(2 * (pairs + 1))
    }

    /// Makes each of those pairs the sum of all before it.
    pub fn scan(&self, setup: &mut Setup, counts: &Buffer<u32>, pairs: usize) -> Result<()> {
        let share = pairs.div_ceil(self.group.min(self.groups)).max(pairs.min(4 * self.group)).max(1);
        let share = share.next_multiple_of(self.group);
        let groups = pairs.div_ceil(share).max(1);
        let (shares, grid) = (setup.preparation().scratch::<u32>(2 * groups)?, Grid::groups([groups], [self.group]));
        let arguments: [&dyn Argument; _] = [&(pairs as u32), &(share as u32), counts, &shares];
        if groups > 1 {
            setup.preparation().launch(&self.program, "sum_shares", grid, &arguments)?;
        }
        self.launch(setup, "scan", grid, &arguments)
    }

    /// Waits for the device, which takes as long as several small kernels.
    pub fn read(&self, setup: &mut Setup) -> Result<Facts> {
        let words = setup.preparation().read::<u32, FACTS>(&self.facts)?.map(|word| word as usize);
        let [first, second, longest, empty_rows, broken_runs, sectors, most_rows, most_entries, span, scattered] =
            words;
        let is_scattered = scattered > 0;
        let run = (2..=8).rfind(|run| broken_runs >> run & 1 == 0).unwrap_or(1);
        let scatter = sectors as f64 / self.sampled.max(1) as f64;
        Ok(Facts {
            sums: [first, second],
            longest,
            empty_rows,
            run,
            scatter,
            most_rows,
            most_entries,
            span,
            is_scattered,
        })
    }

    /// Starts again with nothing found.
    pub fn forget(&self, setup: &mut Setup) -> Result<()> {
        setup.preparation().zero(&self.facts)
    }
}
