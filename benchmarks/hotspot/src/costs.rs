//! A model of the time that tiles take, to choose their shape by.

use crate::tiling::{Design, Tiling};
use kernelmark_harness::DeviceInfo;
use std::collections::BTreeMap;

/// The shapes that are weighed, all among the choices in `parameters/hotspot.toml`.
const ROWS: [usize; 17] = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 16, 18, 20, 22];
const GROUPS: [[usize; 2]; 7] = [[16, 8], [32, 4], [16, 16], [32, 8], [16, 24], [32, 12], [32, 16]];
const DEPTHS: [usize; 11] = [1, 2, 4, 6, 8, 10, 12, 14, 16, 20, 24];
/// The registers that a work-item counts on in other GPUs than NVIDIA's.
const PORTABLE_REGISTERS: usize = 128;
/// The most cells of a patch that leave enough registers for an exchange.
const UNSPILLED_CELLS: usize = 80;

/// The nanoseconds in `devices/h200-hotspot.toml`.
pub struct Costs(pub BTreeMap<String, f64>);

impl Costs {
    /// The shapes that the device can run on n x n cells, each at its best depth, and the fastest first.
    pub fn ranked(&self, designs: &[Design], problem: [usize; 2], device: &DeviceInfo) -> Vec<Tiling> {
        let by_time = |a: &(f64, Tiling), b: &(f64, Tiling)| a.0.total_cmp(&b.0);
        let mut timed = Vec::new();
        for &design in designs {
            for patch in ROWS.into_iter().flat_map(|rows| [[4, rows], [8, rows]]) {
                timed.extend(GROUPS.into_iter().filter_map(|items| {
                    let tilings = DEPTHS.into_iter().map(|depth| Tiling { design, patch, items, depth });
                    tilings.filter_map(|tiling| Some((self.time(&tiling, problem, device)?, tiling))).min_by(by_time)
                }));
            }
        }
        timed.retain(|(_, tiling)| {
            device.nvidia_capability.is_some() || tiling.needed_registers() <= PORTABLE_REGISTERS
        });
        timed.sort_by(by_time);
        timed.into_iter().map(|(_, tiling)| tiling).collect()
    }

    /// That of the busiest compute unit.
    fn time(&self, tiling: &Tiling, [n, steps]: [usize; 2], device: &DeviceInfo) -> Option<f64> {
        let sum =
            |terms: &[(&str, usize)]| terms.iter().map(|(name, count)| self.0[*name] * *count as f64).sum::<f64>();
        let Tiling { design, patch: [columns, rows], depth, .. } = *tiling;
        let all_tiles: usize = tiling.tiles(n, device).ok()?.iter().product();
        let tiles = all_tiles.div_ceil(device.compute_units);
        let (waves, rounds) =
            (tiles.div_ceil(tiling.together()), if all_tiles == 1 { 1 } else { steps.div_ceil(depth) });
        let (patches, cells) = (tiles * tiling.group().div_ceil(128), columns * rows);

        let row = if design.shuffles { "shuffled_row" } else { "row" };
        let step =
            sum(&[("step", waves), ("cell", patches * cells), (row, patches * rows), ("column", patches * columns)]);
        let launch =
            sum(&[("launch", 1), ("loaded_cell", patches * cells), ("stored_cell", n * n / device.compute_units)]);
        let spilled = if cells > UNSPILLED_CELLS { cells } else { 0 };
        let exchange = sum(&[("exchange", 1), ("exchanged_cell", patches * cells), ("spilled_cell", spilled)]);
        // Zeroing the mail takes about as long as a launch.
        let between = match design.is_resident {
            true => 2.0 * launch + (rounds - 1) as f64 * exchange,
            false => rounds as f64 * launch,
        };
        Some(steps as f64 * step + between)
    }
}
