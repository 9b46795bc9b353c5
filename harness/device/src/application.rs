//! A variant that is a whole program: it drives the device from the host, and is timed by the host's clock.

use crate::handle::Event;
use crate::{Argument, Buffer, Device, Element, Grid, Kernel, Outputs, Plan, Program, Pulse, Readback, Runner, Stale};
use kernelmark_model::{Result, Stage, Timer};
use std::time::{Duration, Instant};

/// One launch of an application. It returns its outputs.
pub type Main = Box<dyn FnMut(&mut Application) -> Result<Outputs>>;

/// What an application has while it runs. Every command but a queued launch is finished before its call returns.
pub struct Application<'a> {
    device: &'a Device,
    stages: Vec<Stage>,
    /// The launches that have not been waited for, with their stages.
    queued: Vec<(&'static str, Event)>,
    since: Instant,
    untimed: Duration,
    watch: &'a mut dyn FnMut(Pulse),
}

impl Application<'_> {
    /// Copies `values` to the start of a buffer.
    pub fn write<T: Element>(&self, buffer: &Buffer<T>, values: &[T]) -> Result<()> {
        buffer.memory.sealed.set(None);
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

    /// Starts a kernel after those before it, and returns at once. The time that [`Application::wait`] spends on it goes
    /// to `stage`.
    pub fn queue(
        &mut self,
        stage: &'static str,
        program: &Program,
        kernel: &str,
        grid: Grid,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        let event = Kernel::new(self.device, program, kernel, grid, arguments)?.enqueue(self.device, true)?;
        self.queued.extend(event.map(|event| (stage, event)));
        self.device.flush()
    }

    /// Waits for the queued kernels.
    pub fn wait(&mut self) -> Result<()> {
        std::mem::take(&mut self.queued)
            .into_iter()
            .try_for_each(|(stage, event)| event.wait().map(|()| self.end_stage(stage)))
    }

    /// Checks something that is too much to keep until the launch has ended, outside its time and its limit. Queued
    /// kernels are waited for first, so the device gets no free time.
    pub fn check(&mut self, check: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        self.wait()?;
        let start = Instant::now();
        (self.watch)(Pulse::Pause);
        check(self)?;
        (self.watch)(Pulse::Resume);
        let took = start.elapsed();
        (self.since, self.untimed) = (self.since + took, self.untimed + took);
        Ok(())
    }

    /// Adds the time since the last stage ended to the stage `name`. The limit on a launch starts again.
    pub fn end_stage(&mut self, name: &str) {
        let began = std::mem::replace(&mut self.since, Instant::now());
        Stage::add(&mut self.stages, name, (self.since - began).as_secs_f64() * 1e3);
        (self.watch)(Pulse::Beat);
    }
}

/// An application as a variant.
pub struct ApplicationRunner {
    /// Its buffers.
    plan: Plan,
    main: Main,
    last: (Outputs, Vec<Stage>),
}

impl ApplicationRunner {
    /// The application `main`, with the buffers of `plan`.
    pub fn new(plan: Plan, main: Main) -> Self {
        Self { plan, main, last: Default::default() }
    }
}

impl Runner for ApplicationRunner {
    fn timer(&self) -> Timer {
        Timer::HostClock
    }

    fn bytes(&self) -> u64 {
        self.plan.bytes()
    }

    fn poison(&mut self) -> Result<()> {
        self.plan.poison()
    }

    fn spoil(&mut self, stale: &Stale) -> Result<()> {
        self.plan.spoil(stale)
    }

    fn restore(&mut self) -> Result<()> {
        self.plan.restore().and_then(|()| self.plan.device.finish())
    }

    fn run(&mut self, launches: usize) -> Result<f64> {
        self.run_watched(launches, &mut |_| {})
    }

    fn run_watched(&mut self, launches: usize, watch: &mut dyn FnMut(Pulse)) -> Result<f64> {
        let mut total = Duration::ZERO;
        for index in 0..launches {
            if index > 0 {
                self.restore()?;
            }
            let (device, start) = (&*self.plan.device, Instant::now());
            let (stages, queued, untimed) = Default::default();
            let mut application = Application { device, stages, queued, since: start, untimed, watch };
            let outputs = (self.main)(&mut application)?;
            application.wait()?;
            total += start.elapsed() - application.untimed;
            self.last = (outputs, application.stages);
        }
        Ok(total.as_secs_f64() * 1e3 / launches as f64)
    }

    fn stages(&mut self) -> Result<Vec<Stage>> {
        Ok(self.last.1.clone())
    }

    fn changed_input(&mut self) -> Result<Option<usize>> {
        self.plan.changed_input()
    }

    fn read_back(&mut self) -> Result<Readback> {
        Ok(Readback { outputs: self.last.0.clone(), ..self.plan.read_back()? })
    }
}
