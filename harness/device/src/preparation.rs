//! Commands that run once, before any launch, and make inputs for it on the device.

use super::step::Step;
use super::{Argument, Buffer, Element, Grid, Kernel, Plan, Program, Runner, Stale};
use kernelmark_model::stats::quantile;
use kernelmark_model::{Error, Mismatch, Result, Stage};
use std::cell::RefCell;
use std::time::Instant;

/// The role of a buffer that a preparation fills.
const RESULT: &str = "a prepared input";
/// A preparation is timed up to this often, but not again once that has taken this many milliseconds.
const REPEATS: (usize, f64) = (5, 30.0);

/// The preparation for a plan's launches. Each command runs at once, so later ones may depend on what the host reads.
pub struct Preparation<'a>(pub(super) &'a mut Plan);

/// What a preparation takes when nothing is left to build or allocate.
pub struct PreparationTime {
    /// The median, from the start of its first command to the end of its last.
    pub ms: f64,
    /// The time of each kernel, if it has several commands.
    pub stages: Vec<Stage>,
}

impl Preparation<'_> {
    fn own(&mut self) -> &mut Plan {
        let (device, beside) = (self.0.device.clone(), self.0.bytes() - self.0.preparation_bytes());
        let own = self.0.preparation.get_or_insert_with(|| Box::new(Plan::new(device)));
        own.bytes_beside = beside;
        own
    }

    /// A buffer that it reads, and launches do not.
    pub fn input<T: Element>(&mut self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.own().input(values)?;
        self.0.costs.upload_ms += std::mem::take(&mut self.own().costs.upload_ms);
        Ok(buffer)
    }

    /// A buffer that it must fill wholly, always with the same contents, and that launches only read.
    pub fn result<T: Element>(&mut self, len: usize) -> Result<Buffer<T>> {
        self.0.allocate(RESULT, len).and_then(|buffer| self.cleared(buffer))
    }

    /// A workspace of its own.
    pub fn scratch<T: Element>(&mut self, len: usize) -> Result<Buffer<T>> {
        self.own().scratch(len).and_then(|buffer| self.cleared(buffer))
    }

    /// New memory may hold the very numbers that a repeat finds, left by an earlier one, and a dependence on them would
    /// then pass. So the first run finds zeros, except on a simulator, which reports reads of unwritten memory itself.
    fn cleared<T>(&self, buffer: Buffer<T>) -> Result<Buffer<T>> {
        if !self.0.device.info.is_simulated() {
            buffer.memory.fill(&self.0.device, 0)?;
        }
        Ok(buffer)
    }

    /// One that it zeroes.
    pub fn zeros<T: Element>(&mut self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.scratch(len)?;
        self.zero(&buffer).map(|()| buffer)
    }

    /// Launches a kernel.
    pub fn launch(&mut self, program: &Program, kernel: &str, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        self.run(Step::Kernel(Kernel::new(&self.0.device, program, kernel, grid, arguments)?))
    }

    /// Zeroes a buffer.
    pub fn zero<T: Element>(&mut self, buffer: &Buffer<T>) -> Result<()> {
        self.run(Step::Zero(buffer.memory.clone()))
    }

    /// The first `N` elements of a buffer. The wait for them is part of its time.
    pub fn read<T: Element, const N: usize>(&mut self, buffer: &Buffer<T>) -> Result<[T; N]> {
        let mut values = [T::zeroed(); N];
        buffer.memory.copy_to_host(&self.0.device, bytemuck::cast_slice_mut(&mut values))?;
        self.own().steps.push(Step::Read(buffer.memory.clone(), RefCell::new(vec![0; size_of_val(&values)])));
        Ok(values)
    }

    fn run(&mut self, step: Step) -> Result<()> {
        step.enqueue(&self.0.device, [false; 2])?;
        self.own().steps.push(step);
        Ok(())
    }
}

impl Plan {
    /// Makes inputs of the preparation's results, unless it has strayed from its buffers.
    pub fn end_preparation(&mut self) -> Result<()> {
        for (_, memory) in self.guarded.iter().filter(|(role, _)| *role == RESULT) {
            memory.sealed.set(Some(self.digest_of(memory)?));
        }
        self.preparation.as_deref_mut().map_or(Ok(()), check_buffers)
    }

    /// Runs the preparation again, once unless it is `timed`, and frees its own buffers. Whatever it finds in the others,
    /// it must give the results that launches were checked with.
    pub(super) fn repeat_preparation(&mut self, timed: bool) -> Result<Option<PreparationTime>> {
        let Some(mut own) = self.preparation.take() else { return Ok(None) };
        let (mut times, began) = (Vec::new(), Instant::now());
        while times.is_empty() || timed && times.len() < REPEATS.0 && began.elapsed().as_secs_f64() * 1e3 < REPEATS.1 {
            let stale = Stale::numbers(times.len() as u32);
            let mut results = self.guarded.iter().filter(|(role, _)| *role == RESULT);
            results.try_for_each(|(_, memory)| memory.spoil(&self.device, &stale, false))?;
            own.spoil(&stale)?;
            times.push(own.run(1)?);
            if let Some(buffer) = self.changed_input()? {
                return Err(wrong(format!("left other contents in buffer {buffer} when it was repeated")));
            }
        }
        let stages = if timed { own.stages()? } else { Vec::new() };
        check_buffers(&mut own)?;
        Ok(Some(PreparationTime { ms: quantile(&times, 0.5), stages }))
    }
}

fn check_buffers(own: &mut Plan) -> Result<()> {
    own.overrun()?.map_or(Ok(()), |why| Err(wrong(why.0)))?;
    own.changed_input()?.map_or(Ok(()), |buffer| Err(wrong(format!("changed an input (buffer {buffer})"))))
}

fn wrong(what: String) -> Error {
    Error::Wrong(Mismatch(format!("the preparation {what}")))
}
