//! A CUDA library's call, poisoned, guarded, restored and timed as our kernels are.

use super::cuda::{Cuda, Memory};
use kernelmark_bench::check::Mismatch;
use kernelmark_bench::device::{GUARD_WORD, POISON, Pulse, Stale};
use kernelmark_bench::measure::{Readback, Runner, Timer};
use kernelmark_bench::{Outputs, Result};
use std::rc::Rc;
use std::time::Instant;

/// The floats in the guard band on each side of the output.
const GUARD: usize = 4096;

/// A call that is given the address of its one output.
pub type Launch = Box<dyn Fn(u64) -> Result<()>>;

/// An output between guard bands.
pub struct Output {
    memory: Memory,
    initial: Option<Memory>,
    /// Fresh copies of `initial` for all launches of a batch but the last.
    spares: Vec<Memory>,
    /// Where digests are added up.
    total: Memory,
    /// Whether each two words are an f64.
    doubles: bool,
    /// The words after it that a launch may write, and that are no part of the result.
    padding: usize,
}

impl Output {
    /// Of `len` floats, which start each launch as `initial` if there is one.
    pub fn new(cuda: &Cuda, len: usize, initial: Option<&[f32]>) -> Result<Self> {
        let memory = cuda.allocate(len + 2 * GUARD)?;
        cuda.fill(&memory, 0..memory.len, GUARD_WORD)?;
        let initial = initial.map(|values| cuda.upload(values)).transpose()?;
        Ok(Self { memory, initial, spares: Vec::new(), total: cuda.allocate(1)?, doubles: false, padding: 0 })
    }

    /// Of `len` floats or doubles, and room for `padding` more that are not looked at.
    pub fn padded<T>(cuda: &Cuda, len: usize, padding: usize) -> Result<Self> {
        let words = size_of::<T>() / 4;
        Ok(Self { doubles: words == 2, padding: words * padding, ..Self::new(cuda, words * (len + padding), None)? })
    }

    /// Its address, which is as well aligned as any allocation.
    pub fn address(&self) -> u64 {
        self.memory.at(GUARD)
    }

    /// Puts its initial values back, if it has any.
    pub fn restore(&self, cuda: &Cuda) -> Result<()> {
        self.initial.iter().try_for_each(|initial| cuda.copy(initial, self.address()))?;
        cuda.finish()
    }

    fn inside(&self) -> std::ops::Range<usize> {
        GUARD..self.memory.len - GUARD - self.padding
    }
}

/// A call as a variant, for `Setup::on_runner`.
pub struct CudaRunner {
    /// The card.
    pub cuda: Rc<Cuda>,
    /// The call.
    pub launch: Launch,
    /// The inputs and workspaces.
    pub held: Vec<Memory>,
    /// What it writes.
    pub output: Output,
}

impl CudaRunner {
    fn run_holding(&mut self, launches: usize, held: usize) -> Result<f64> {
        let mut addresses = vec![self.output.address(); launches];
        if let Output { initial: Some(initial), spares, .. } = &mut self.output {
            while spares.len() < launches - 1 {
                spares.push(self.cuda.allocate(initial.len)?);
            }
            for (address, spare) in addresses[..launches - 1].iter_mut().zip(spares) {
                *address = spare.at(0);
                self.cuda.copy(initial, *address)?;
            }
        }
        self.cuda.time_holding(launches, held, |index| (self.launch)(addresses[index]))
    }
}

impl Runner for CudaRunner {
    fn timer(&self) -> Timer {
        Timer::CudaEvents
    }

    fn bytes(&self) -> u64 {
        let all = self.held.iter().chain([&self.output.memory]).chain(&self.output.initial);
        all.map(|memory| 4 * memory.len as u64).sum()
    }

    fn poison(&mut self) -> Result<()> {
        self.cuda.fill(&self.output.memory, self.output.inside(), u32::from_ne_bytes([POISON; 4]))?;
        self.cuda.finish()
    }

    /// The workspace is the library's own affair: cuSPARSE keeps its preprocessing there.
    fn spoil(&mut self, stale: &Stale) -> Result<()> {
        self.cuda.spoil(&self.output.memory, self.output.inside(), stale)
    }

    fn restore(&mut self) -> Result<()> {
        self.output.restore(&self.cuda)
    }

    fn run(&mut self, launches: usize) -> Result<f64> {
        self.run_holding(launches, launches)
    }

    fn run_steadily(&mut self, launches: usize, _: &mut dyn FnMut(Pulse)) -> Result<f64> {
        self.run_holding(launches, 1)
    }

    fn digest(&mut self) -> Result<Option<u32>> {
        self.cuda.digest(&self.output.memory, self.output.inside(), &self.output.total).map(Some)
    }

    fn changed_input(&mut self) -> Result<Option<usize>> {
        for (index, memory) in self.held.iter().enumerate() {
            if let Some(sealed) = memory.sealed
                && self.cuda.digest(memory, 0..memory.len, &self.output.total)? != sealed
            {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn overrun(&mut self) -> Result<Option<Mismatch>> {
        let (cuda, memory) = (&self.cuda, &self.output.memory);
        let bands = [cuda.download(memory, 0..GUARD)?, cuda.download(memory, memory.len - GUARD..memory.len)?];
        let intact = bands.iter().flatten().all(|value| value.to_bits() == GUARD_WORD);
        Ok((!intact).then(|| Mismatch("wrote outside the output".into())))
    }

    fn read_back(&mut self) -> Result<Readback> {
        let overrun = self.overrun()?;
        let start = Instant::now();
        let words = self.cuda.download(&self.output.memory, self.output.inside())?;
        let outputs = match self.output.doubles {
            true => Outputs::default().with(bytemuck::pod_collect_to_vec::<f32, f64>(&words)),
            false => Outputs::default().with(words),
        };
        Ok(Readback { outputs, overrun, download_ms: start.elapsed().as_secs_f64() * 1e3 })
    }
}
