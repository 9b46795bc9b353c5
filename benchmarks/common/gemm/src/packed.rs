//! The kernel for CPUs.

use super::{Gemm, Shape};
use crate::cpu::{Cpu, MAX_PRIVATE, cheapest};
use kernelmark_bench::{Defines, Result, Setup, require};

const TABLE: &str = "sgemm/packed";
/// The floats of the largest B that many rows read in place.
const MOST_IN_PLACE: usize = 512 << 10;

/// Multiplies panels in vector registers.
pub fn packed(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    let (sizes @ [m, n, k], Shape { a, b, .. }) = (gemm.shape.sizes(), gemm.shape);
    let (packing, in_place) = if b.column_major { (8.0, None) } else { (5.0, Some(n)) };
    let panels = Panels::plan(setup, sizes, gemm.parts(), Operands { a_in_panels: a.column_major, packing, in_place })?;
    let a_panels =
        setup.scratch::<f32>(if a.column_major { gemm.parts() * m.next_multiple_of(panels.rows) * k } else { 0 })?;
    let program = gemm.program(setup, "packed", panels.defines)?;
    if a.column_major {
        gemm.launch(setup, &program, "pack_a", ([k.div_ceil(64), 1], [1, 1]), &[&a_panels])?;
    }
    gemm.launch(setup, &program, "packed", (panels.groups, [1, 1]), &[&a_panels])
}

/// How A and B can be read.
#[derive(Clone, Copy)]
pub struct Operands {
    /// Whether A is in panels, and not along k.
    pub a_in_panels: bool,
    /// The cost of packing a vector of B.
    pub packing: f64,
    /// If B can be read in place: the columns of each of the matrices that it then consists of.
    pub in_place: Option<usize>,
}

/// How `kernels/sgemm/panels.cl` divides products.
pub struct Panels {
    /// Its macros.
    pub defines: Defines,
    /// The rows of a panel of A.
    pub rows: usize,
    /// The work-groups across and down each C.
    pub groups: [usize; 2],
    /// The number of those.
    pub parts: usize,
}

impl Panels {
    /// For `count` products of these sizes.
    pub fn plan(setup: &mut Setup, [m, n, k]: [usize; 3], count: usize, operands: Operands) -> Result<Self> {
        let cpu = Cpu::of(setup)?;
        // In place, a large B comes from afar for each panel of A, and each matrix may end in a vector that is part empty.
        let is_full = |columns: usize| columns == n || columns.next_multiple_of(cpu.lanes) <= columns + columns / 8;
        let suits = |columns| columns >= cpu.lanes && is_full(columns) && (k * columns <= MOST_IN_PLACE || m <= 64);
        let preferred = ("in_place", operands.in_place.is_some_and(suits).into());
        // The other defaults follow from what these two turn out to be.
        let fixed = setup.params(TABLE, &[preferred, ("rows", 0), ("vectors", 0), ("panels_m", 0), ("panels_n", 0)])?;
        let (lanes, in_place) = (fixed["lanes"], fixed["in_place"] == 1);
        let (columns, packing) = if in_place { (operands.in_place.unwrap_or(0), 0.5) } else { (n, operands.packing) };
        require!(!in_place || columns >= lanes, "cannot read this B in place");
        let parts = count * (n / columns);
        let last_column = |rows| operands.a_in_panels && rows == 8 && columns > lanes && columns % lanes == 1;
        let all_vectors = |rows| (columns - usize::from(last_column(rows))).div_ceil(lanes);

        let [rows, vectors] = patch(cpu, m, all_vectors);
        // More shares down pack B more often, and more shares across read A more often.
        let cost = |[down, across]: [usize; 2]| {
            let (rows, vectors) = ((down * rows) as f64, all_vectors(rows).div_ceil(across) as f64);
            (rows * vectors + packing * vectors + 0.06 * rows) * k as f64 + 500.0
        };
        let [panels_m, panels_n] = share(cpu, [m.div_ceil(rows), all_vectors(rows).div_ceil(vectors)], parts, cost);
        let derived = [preferred, ("rows", rows), ("vectors", vectors), ("panels_m", panels_m), ("panels_n", panels_n)];
        let params = setup.params(TABLE, &derived)?;
        let [_, rows, vectors, panels_m, panels_n] = derived.map(|(name, _)| params[name]);
        let private = (panels_n + 1) * vectors * lanes * params["block_k"];
        require!(in_place || private <= MAX_PRIVATE, "its panels would have over {MAX_PRIVATE} floats");
        let groups = [all_vectors(rows).div_ceil(panels_n * vectors), m.div_ceil(panels_m * rows)];
        // The kernel learns its share from the grid, so many sizes can have one program.
        let defines = params.defines().with("PANELS_M", 0).with("PANELS_N", if in_place { 0 } else { panels_n });
        Ok(Self { defines: defines.flag("LAST_COLUMN", last_column(rows)), rows, groups, parts })
    }
}

/// The rows and vectors of the patch that covers a C of `m` rows most cheaply. Its vectors depend on the patch's rows.
fn patch(cpu: Cpu, m: usize, all_vectors: impl Fn(usize) -> usize) -> [usize; 2] {
    let costs = [[6, 4], [8, 3], [4, 4], [4, 3], [6, 2]].into_iter().filter_map(|patch @ [rows, vectors]| {
        let (all, cost) = (all_vectors(rows), |vectors| cpu.step_cost(vectors, rows));
        let rest = if all.is_multiple_of(vectors) { 0.0 } else { cost(all % vectors)? };
        Some((patch, m.div_ceil(rows) as f64 * ((all / vectors) as f64 * cost(vectors)? + rest)))
    });
    cheapest(costs).unwrap_or([4, 1])
}

/// The panels down and across of a work-item's share. `cost` is that of a share, from its panels down and the shares across.
fn share(cpu: Cpu, [down, across]: [usize; 2], parts: usize, cost: impl Fn([usize; 2]) -> f64) -> [usize; 2] {
    let heights = (0..=down.next_power_of_two().ilog2()).rev().map(|power| 1 << power);
    let costs = heights.flat_map(|height| [4, 2, 1].map(|width| [height, width])).map(|share @ [height, width]| {
        let groups = [down.div_ceil(height), across.div_ceil(width)];
        (share, cpu.longest(parts * groups[0] * groups[1], cost([down.div_ceil(groups[0]), groups[1]])))
    });
    cheapest(costs).unwrap_or([1, 1])
}
