//! Tiles of patches: which shapes a device can run on a grid, and which should be the fastest.

use crate::costs::Costs;
use kernelmark_harness::{DeviceInfo, Result, Setup};

/// The registers of a compute unit, and the most that a work-item may have.
const REGISTERS: [usize; 2] = [65536, 255];

/// Which kernel runs the tiles.
#[derive(Clone, Copy)]
pub struct Design {
    pub is_resident: bool,
    pub shuffles: bool,
}

/// The parameters of `patch.cl`, with the steps between two fresh halos.
#[derive(Clone, Copy)]
pub struct Tiling {
    pub design: Design,
    /// The columns and the rows of a work-item.
    pub patch: [usize; 2],
    /// The work-items across and down a tile.
    pub items: [usize; 2],
    pub depth: usize,
}

impl Tiling {
    /// That of the parameter table, whose defaults are the cost model's choice for n x n cells and that many steps.
    pub fn choose(setup: &mut Setup, table: &str, designs: &[Design], problem: [usize; 2]) -> Result<Self> {
        // No shape suits a CPU, and this small one is built once for all sizes.
        let mut chosen = Self { design: designs[0], patch: [4, 4], items: [8, 8], depth: 4 };
        let device = setup.device();
        if !device.is_cpu() {
            let ranked = Costs(setup.fitted_to("h200-hotspot")?).ranked(designs, problem, device);
            let rank = setup.trial_params(table, &chosen.params())?["rank"];
            chosen = *ranked.get(rank).or(ranked.last()).unwrap_or(&chosen);
        }
        let params = setup.params(table, &chosen.params())?;
        let design = match designs {
            [only] => *only,
            _ => Design { is_resident: params["resident"] == 1, ..chosen.design },
        };
        let [patch, items] = [["columns", "rows"], ["items_x", "items_y"]].map(|names| names.map(|name| params[name]));
        Ok(Self { design, patch, items, depth: params["depth"] })
    }

    fn params(&self) -> [(&'static str, usize); 6] {
        let Self { design, patch: [columns, rows], items: [items_x, items_y], depth } = *self;
        let resident = design.is_resident.into();
        [
            ("resident", resident),
            ("columns", columns),
            ("rows", rows),
            ("items_x", items_x),
            ("items_y", items_y),
            ("depth", depth),
        ]
    }

    /// The width and the height of a tile.
    pub fn sides(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.patch[axis] * self.items[axis])
    }

    /// The work-items of a tile.
    pub fn group(&self) -> usize {
        self.items[0] * self.items[1]
    }

    /// The tiles across and down n x n cells, or why the device cannot run them.
    pub fn tiles(&self, n: usize, device: &DeviceInfo) -> Result<[usize; 2], &'static str> {
        let count = |side: usize, halo: usize| match n <= side {
            true => Ok(1),
            false if side >= 3 * halo => Ok((n - 2 * halo).div_ceil(side - 2 * halo)),
            false => Err("needs tiles of at least three times their halo"),
        };
        let ([width, height], [columns, rows]) = (self.sides(), self.patch);
        let tiles = [count(width, self.depth.next_multiple_of(4))?, count(height, self.depth)?];
        let edge_bytes = 16 * (columns + if self.design.shuffles { 0 } else { rows }) * self.group() + 32;
        if self.design.is_resident && tiles[0] * tiles[1] > device.groups_together() {
            Err("needs all its tiles to run at once, and the device is not known to do that with so many")
        } else if self.group() > device.max_group {
            Err("needs larger work-groups than the device allows")
        } else if self.needed_registers() > REGISTERS[1].min(REGISTERS[0] / self.group()) {
            Err("needs more registers than a work-group has")
        } else if edge_bytes as u64 > device.static_local_memory() {
            Err("needs more local memory than the device has")
        } else {
            Ok(tiles)
        }
    }

    /// Those of a work-item: for cells, sources, sums and addresses.
    pub fn needed_registers(&self) -> usize {
        2 * self.patch[0] * (self.patch[1] + 1) + 40
    }

    /// The tiles that a compute unit holds at once.
    pub fn together(&self) -> usize {
        if self.design.is_resident { 1 } else { REGISTERS[0] / self.group() / self.needed_registers() }
    }

    /// The registers that a work-item can then have.
    pub fn registers(&self) -> usize {
        (REGISTERS[0] / self.group() / self.together() / 8 * 8).min(REGISTERS[1])
    }
}
