//! A peer that runs on the host, timed by the host's clock.

use crate::contents::partial_digest;
use crate::{Aligned, Element, GUARD_WORD, Outputs, POISON, Readback, Runner, Stale};
use kernelmark_model::{Mismatch, Result, Timer};
use std::time::{Duration, Instant};

/// The elements of the guard band on each side of the output. They fill whole cache lines.
const GUARD: usize = 1024;

/// A function of the host as a variant.
pub struct HostRunner<T, F> {
    memory: Aligned<T>,
    initial: Option<Vec<T>>,
    launch: F,
}

impl<T: Element, F> HostRunner<T, F> {
    /// For an output of `len` elements, which starts each launch as `initial` if there is one.
    pub fn new(len: usize, initial: Option<&[T]>, launch: F) -> Self {
        let memory = Aligned::new(&[Self::band(), bytemuck::zeroed_vec(len), Self::band()].concat());
        Self { memory, initial: initial.map(<[T]>::to_vec), launch }
    }

    fn band() -> Vec<T> {
        bytemuck::pod_collect_to_vec(&vec![GUARD_WORD; GUARD * size_of::<T>() / 4])
    }

    fn output(&self) -> std::ops::Range<usize> {
        GUARD..self.memory.len() - GUARD
    }
}

impl<T: Element, F: FnMut(&mut [T])> Runner for HostRunner<T, F> {
    fn timer(&self) -> Timer {
        Timer::HostClock
    }

    fn bytes(&self) -> u64 {
        size_of_val(&*self.memory) as u64
    }

    fn poison(&mut self) -> Result<()> {
        let output = self.output();
        bytemuck::cast_slice_mut::<T, u8>(&mut self.memory[output]).fill(POISON);
        Ok(())
    }

    fn spoil(&mut self, stale: &Stale) -> Result<()> {
        let output = self.output();
        stale.spoil(&mut self.memory[output]);
        Ok(())
    }

    fn restore(&mut self) -> Result<()> {
        let output = self.output();
        if let Some(initial) = &self.initial {
            self.memory[output].copy_from_slice(initial);
        }
        Ok(())
    }

    fn run(&mut self, launches: usize) -> Result<f64> {
        let mut total = Duration::ZERO;
        for index in 0..launches {
            if index > 0 {
                self.restore()?;
            }
            let (output, start) = (self.output(), Instant::now());
            (self.launch)(&mut self.memory[output]);
            total += start.elapsed();
        }
        Ok(total.as_secs_f64() * 1e3 / launches as f64)
    }

    /// By one thread, since others would take the cores from a library's own.
    fn digest(&mut self) -> Result<Option<u32>> {
        Ok(Some(partial_digest(0, bytemuck::cast_slice(&self.memory[self.output()]))))
    }

    fn read_back(&mut self) -> Result<Readback> {
        let bands = [&self.memory[..GUARD], &self.memory[self.output().end..]];
        let intact = bands.map(bytemuck::cast_slice::<T, u8>) == [bytemuck::cast_slice::<T, u8>(&Self::band()); 2];
        Ok(Readback {
            outputs: Outputs::default().with(self.memory[self.output()].to_vec()),
            overrun: (!intact).then(|| Mismatch("wrote outside the output".into())),
            download_ms: 0.0,
        })
    }
}
