//! The peak rates of arithmetic.

use super::{Probe, fastest_ms};
use kernelmark_bench::check::Real;
use kernelmark_device::{Defines, Grid, Outputs};
use kernelmark_model::Result;

pub(super) const CHAINS: usize = 12;
pub(super) const STEPS: usize = 16384;
const PRODUCTS: usize = 1024;
/// Long enough that starting and ending a launch do not count.
const LONG_MS: f64 = 4.0;
const LAUNCHES: usize = 8;

impl Probe<'_> {
    /// The GFLOP/s of a kernel of chains, whose vectors have that many lanes.
    pub(super) fn multiply_adds<T: Real>(&self, kernel: &str, lanes: usize) -> Result<f64> {
        let starts: Vec<_> = (0..CHAINS * lanes).map(|index| T::round_from(index as f64)).collect();
        let expected = |index: usize| {
            let (lane, item) = (index % lanes, index / lanes % self.group);
            (0..CHAINS).map(|chain| chain * lanes + lane + item + STEPS).sum::<usize>() as f64
        };
        let is_right = |outputs: &Outputs| {
            outputs.get::<T>(0).iter().enumerate().all(|(index, total)| (*total).into() == expected(index))
        };
        self.best_rate((2 * CHAINS * STEPS * lanes * self.group) as f64, |groups, launches| {
            let mut plan = self.plan();
            let (starts, totals) = (plan.input(&starts)?, plan.output::<T>(groups * self.group * lanes, None)?);
            let (grid, one) = (Grid::groups([groups], [self.group]), T::round_from(1.0));
            fastest_ms(self, plan, (kernel, grid, &[&starts, &totals, &one]), launches, is_right)
        })
    }

    /// The GFLOP/s of Hopper's tensor cores.
    pub(super) fn tensor_products(&self, f16: bool) -> Result<f64> {
        let defines = Defines::new().flag("F16", f16).with("PRODUCTS", PRODUCTS);
        let probe =
            Probe { program: self.device.own_program("tensor.cl", include_str!("tensor.cl"), &defines), ..*self };
        let terms = PRODUCTS * if f16 { 16 } else { 8 };
        let is_right = |outputs: &Outputs| outputs.get::<f32>(0).iter().all(|total| *total == 32.0 * terms as f32);
        self.best_rate((2 * 64 * 64 * terms) as f64, |groups, launches| {
            let mut plan = self.plan();
            let (totals, grid) = (plan.output::<f32>(groups * 128, None)?, Grid::groups([groups], [128]));
            fastest_ms(&probe, plan, ("products", grid, &[&totals]), launches, is_right)
        })
    }

    /// Doubles the groups until a launch is long. `time` is given them, and the launches to take the fastest of.
    fn best_rate(&self, flops_per_group: f64, time: impl Fn(usize, usize) -> Result<f64>) -> Result<f64> {
        let units = self.device.info.compute_units.max(1);
        let mut groups = units;
        while groups < 1024 * units && time(groups, 2)? < LONG_MS {
            groups *= 2;
        }
        Ok(flops_per_group * groups as f64 / time(groups, LAUNCHES)? / 1e6)
    }
}
