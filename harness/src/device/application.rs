//! A variant that is a whole program: it drives the device from the host, and is timed by the host's clock.

use super::{Argument, Buffer, Device, Element, Grid, Kernel, Plan, Program};
use crate::measure::{Readback, Runner, Stage, Timer};
use crate::{Outputs, Result};
use std::rc::Rc;
use std::time::Instant;

/// One launch of an application. It returns its outputs.
pub(crate) type Main = Box<dyn FnMut(&mut Driver) -> Result<Outputs>>;

/// What an application has while it runs. Every command is finished before its call returns.
pub struct Driver<'a> {
    device: &'a Device,
    stages: Vec<Stage>,
    since: Instant,
    alive: &'a mut dyn FnMut(),
}

impl Driver<'_> {
    /// Copies `values` to the start of a buffer.
    pub fn write<T: Element>(&self, buffer: &Buffer<T>, values: &[T]) -> Result<()> {
        buffer.memory.write(self.device, bytemuck::cast_slice(values)).map(drop)
    }

    /// The first `len` elements of a buffer.
    pub fn read<T: Element>(&self, buffer: &Buffer<T>, len: usize) -> Result<Vec<T>> {
        buffer.memory.read_first(self.device, len).map(|(values, _)| values)
    }

    /// Runs a kernel.
    pub fn launch(&self, program: &Program, kernel: &str, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        Kernel::new(self.device, program, kernel, grid, arguments)?.enqueue(self.device, false)?;
        self.device.finish()
    }

    /// Adds the time since the last stage ended to the stage `name`. The limit on a launch starts again.
    pub fn end_stage(&mut self, name: &str) {
        let began = std::mem::replace(&mut self.since, Instant::now());
        Stage::add(&mut self.stages, name, (self.since - began).as_secs_f64() * 1e3);
        (self.alive)();
    }
}

pub(crate) struct Application {
    pub device: Rc<Device>,
    /// Its buffers.
    pub plan: Plan,
    pub main: Main,
    pub last: (Outputs, Vec<Stage>),
}

impl Runner for Application {
    fn timer(&self) -> Timer {
        Timer::HostClock
    }

    fn bytes(&self) -> u64 {
        self.plan.bytes()
    }

    fn poison(&mut self) -> Result<()> {
        self.plan.poison()
    }

    fn restore(&mut self) -> Result<()> {
        Ok(())
    }

    fn run(&mut self, launches: usize) -> Result<f64> {
        self.run_watched(launches, &mut || {})
    }

    fn run_watched(&mut self, launches: usize, alive: &mut dyn FnMut()) -> Result<f64> {
        let start = Instant::now();
        for _ in 0..launches {
            let mut driver = Driver { device: &self.device, stages: Vec::new(), since: Instant::now(), alive };
            self.last = ((self.main)(&mut driver)?, driver.stages);
        }
        Ok(start.elapsed().as_secs_f64() * 1e3 / launches as f64)
    }

    fn stages(&mut self) -> Result<Vec<Stage>> {
        Ok(self.last.1.clone())
    }

    fn read_back(&mut self) -> Result<Readback> {
        Ok(Readback { outputs: std::mem::take(&mut self.last.0), ..self.plan.read_back()? })
    }
}
