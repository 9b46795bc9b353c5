//! What the launchers of kernels for CPUs plan with. Costs are in multiply-adds of one vector.

use kernelmark_bench::{Result, Setup, require};

/// The most floats of private memory that a work-item may have. They lie on the stack of one of the driver's threads.
pub const MAX_PRIVATE: usize = 192 << 10;

/// About ten microseconds, which a sleeping thread of the driver takes to start.
const WAKING: f64 = 8e4;

/// A CPU's cores and vectors.
#[derive(Clone, Copy)]
pub struct Cpu {
    /// Its compute units.
    pub cores: usize,
    /// The floats in a vector.
    pub lanes: usize,
    /// The vector registers.
    pub registers: usize,
}

impl Cpu {
    /// The device, or a skip if it is no CPU.
    pub fn of(setup: &Setup) -> Result<Self> {
        let device = setup.device();
        require!(device.is_cpu(), "is for CPUs");
        let (lanes, registers) = if device.vector_width >= 16 { (16, 32) } else { (8, 16) };
        Ok(Self { cores: device.compute_units, lanes, registers })
    }

    /// The cost of one step of a tile of `vectors` times `scalars`, if its sums and operands fit the registers. Two
    /// units with a latency of four need eight sums, and each load takes a little from them.
    pub fn step_cost(&self, vectors: usize, scalars: usize) -> Option<f64> {
        let (sums, loads) = (vectors * scalars, vectors + scalars);
        (sums + vectors < self.registers).then(|| sums.max(loads).max(8) as f64 + 0.2 * loads as f64)
    }

    /// The cost of the slowest core, when all share `tasks` that cost `each`. Cores wake late and differ in speed, so
    /// small tasks even out best.
    pub fn longest(&self, tasks: usize, each: f64) -> f64 {
        let even = tasks as f64 / self.cores as f64 * each;
        even + ((even / each).ceil() * each - even).max((each / 2.0).min(WAKING)) + 0.1 * each
    }
}

/// The first of the choices with the least cost.
pub fn cheapest<T>(choices: impl IntoIterator<Item = (T, f64)>) -> Option<T> {
    choices.into_iter().min_by(|one, other| one.1.total_cmp(&other.1)).map(|(choice, _)| choice)
}
