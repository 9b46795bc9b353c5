//! A peer that works on the transposed matrix.

use kernelmark_harness::check::Mismatch;
use kernelmark_harness::device::Stale;
use kernelmark_harness::measure::{Pulse, Readback, Runner, Timer};
use kernelmark_harness::{Outputs, Result};
use rayon::prelude::*;

/// A square matrix in the other order.
pub fn transposed(values: &[f32]) -> Vec<f32> {
    const STRIP: usize = 8;
    let (n, mut result) = (values.len().isqrt(), vec![0.0; values.len()]);
    result.par_chunks_mut(STRIP * n).enumerate().for_each(|(strip, lines)| {
        for (at, from) in values.chunks(n).enumerate() {
            lines[at..].iter_mut().step_by(n).zip(&from[strip * STRIP..]).for_each(|(to, from)| *to = *from);
        }
    });
    result
}

/// A runner whose output is transposed when it is read back.
pub struct ColumnMajor<R>(pub R);

impl<R: Runner> Runner for ColumnMajor<R> {
    fn read_back(&mut self) -> Result<Readback> {
        let readback = self.0.read_back()?;
        Ok(Readback { outputs: Outputs::default().with(transposed(readback.outputs.get(0))), ..readback })
    }
    fn timer(&self) -> Timer {
        self.0.timer()
    }
    fn bytes(&self) -> u64 {
        self.0.bytes()
    }
    fn poison(&mut self) -> Result<()> {
        self.0.poison()
    }
    fn spoil(&mut self, stale: &Stale) -> Result<()> {
        self.0.spoil(stale)
    }
    fn restore(&mut self) -> Result<()> {
        self.0.restore()
    }
    fn run(&mut self, launches: usize) -> Result<f64> {
        self.0.run(launches)
    }
    fn run_steadily(&mut self, launches: usize, watch: &mut dyn FnMut(Pulse)) -> Result<f64> {
        self.0.run_steadily(launches, watch)
    }
    fn digest(&mut self) -> Result<Option<u32>> {
        self.0.digest()
    }
    fn changed_input(&mut self) -> Result<Option<usize>> {
        self.0.changed_input()
    }
    fn overrun(&mut self) -> Result<Option<Mismatch>> {
        self.0.overrun()
    }
}
