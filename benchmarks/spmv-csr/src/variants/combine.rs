//! The partial sums of rows that several work-groups share, and the launch of `combine.cl` that adds them up.

use kernelmark_harness::check::Real;
use kernelmark_harness::device::Program;
use kernelmark_harness::{Buffer, Grid, Result, Setup};
use std::ops::Range;

/// About as many partial sums as one work-item adds.
const PARTS_PER_ITEM: usize = 8;

pub(super) struct Partials {
    group: usize,
    /// The numbers in the workspace.
    pub len: usize,
    /// The kernel's `SharedRows`.
    shared: Vec<[u32; 5]>,
}

impl Partials {
    pub fn new(group: usize) -> Self {
        Self { group, len: 0, shared: Vec::new() }
    }

    /// Makes room for that many sums of each row, one part after another, and returns where it begins.
    pub fn reserve(&mut self, rows: Range<usize>, parts: usize) -> usize {
        let (first, stride) = (self.len, rows.len());
        let height = (self.group / (parts / PARTS_PER_ITEM).clamp(1, 16)).max(1);
        for done in (0..stride).step_by(height) {
            let words = [rows.start + done, height.min(stride - done), first + done, stride, parts];
            self.shared.push(words.map(|word| word as u32));
        }
        self.len += parts * stride;
        first
    }

    pub fn combine<T: Real>(
        &self,
        setup: &mut Setup,
        program: &Program,
        sums: &Buffer<T>,
        y: &Buffer<T>,
    ) -> Result<()> {
        if self.shared.is_empty() {
            return Ok(());
        }
        let shared = setup.input(self.shared.as_flattened())?;
        setup.launch(program, "combine", Grid::groups([self.shared.len()], [self.group]), &[&shared, sums, y])
    }
}
