//! What the harness can launch, time and read back.

use crate::recipe::Recipe;
use crate::{Element, PreparationTime, Stale};
use kernelmark_model::{Error, Mismatch, Result, Stage, Timer};
use std::any::Any;
use std::rc::Rc;

/// Something that can be launched, timed and read back. The harness has one for OpenCL and one for the host; a peer
/// on another runtime brings its own.
pub trait Runner {
    /// The clock behind [`Runner::run`].
    fn timer(&self) -> Timer;
    /// Whether the host decides on its commands as it goes, so that the work does not tell how many they are.
    fn is_steered(&self) -> bool {
        false
    }
    /// Why [`Runner::run`] goes by the host's clock in place of that one, if it does.
    fn clock_fault(&self) -> Option<String> {
        None
    }
    /// The memory that it holds.
    fn bytes(&self) -> u64;
    /// Repeats and checks its [`crate::Preparation`], if it has one that was not repeated before.
    fn prepare_again(&mut self, _timed: bool) -> Result<Option<PreparationTime>> {
        Ok(None)
    }
    /// Fills outputs and workspaces with [`crate::POISON`].
    fn poison(&mut self) -> Result<()>;
    /// Puts stale values there, after a launch that was right.
    fn spoil(&mut self, _stale: &Stale) -> Result<()> {
        self.poison()
    }
    /// Puts back whatever a launch both reads and overwrites.
    fn restore(&mut self) -> Result<()>;
    /// Queues that many launches ahead, each starting from restored state, and returns the mean milliseconds of one.
    fn run(&mut self, launches: usize) -> Result<f64>;
    /// The same for a runner whose launch is long but made of pieces, which it tells `watch` of.
    fn run_watched(&mut self, launches: usize, _watch: &mut dyn FnMut(Pulse)) -> Result<f64> {
        self.run(launches)
    }
    /// The same under sustained load, where a device must not idle until the launches are queued.
    fn run_steadily(&mut self, launches: usize, watch: &mut dyn FnMut(Pulse)) -> Result<f64> {
        self.run_watched(launches, watch)
    }
    /// The milliseconds of the last run for which the device was kept busy before its first command.
    fn held_ms(&self) -> f64 {
        0.0
    }
    /// Launches once more to time each command; empty, with no launch, if there is only one.
    fn stages(&mut self) -> Result<Vec<Stage>> {
        Ok(Vec::new())
    }
    /// What the last launch left behind.
    fn read_back(&mut self) -> Result<Readback>;
    /// The same without the outputs: a write outside a buffer, if there was one.
    fn overrun(&mut self) -> Result<Option<Mismatch>> {
        Ok(self.read_back()?.overrun)
    }
    /// A [`crate::digest`] of the outputs. Without one, they are read back and checked after every sample.
    fn digest(&mut self) -> Result<Option<u32>> {
        Ok(None)
    }
    /// Its buffers and commands, before any launch.
    fn recipe(&self) -> Result<Recipe> {
        Err(Error::Unsupported("it is not a fixed list of OpenCL commands".into()))
    }
    /// The number of a buffer that should only have been read, and has changed.
    fn changed_input(&mut self) -> Result<Option<usize>> {
        Ok(None)
    }
}

/// A sign of life from a long launch. The launch limit applies to each piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pulse {
    /// A piece has ended, and the next begins.
    Beat,
    /// Untimed work begins.
    Pause,
    /// It has ended.
    Resume,
}

/// What a launch left behind.
#[derive(Default)]
pub struct Readback {
    /// The outputs.
    pub outputs: Outputs,
    /// A write outside a buffer.
    pub overrun: Option<Mismatch>,
    /// The time that copying the outputs took.
    pub download_ms: f64,
}

/// What a launch produced: one array for each output that the variant declared, in that order.
#[derive(Clone, Default)]
pub struct Outputs {
    arrays: Vec<Rc<dyn Any>>,
    looser_bound: bool,
}

impl Outputs {
    /// Adds the next output.
    pub fn with<T: Element>(mut self, values: Vec<T>) -> Self {
        self.arrays.push(Rc::new(values));
        self
    }

    /// Output number `index`; empty, which no check accepts, if the variant declared no such output of this type.
    pub fn get<T: Element>(&self, index: usize) -> &[T] {
        self.arrays.get(index).and_then(|values| values.downcast_ref::<Vec<T>>()).map_or(&[], Vec::as_slice)
    }

    /// Says whether they may be checked by the benchmark's looser bound.
    pub fn with_looser_bound(self, looser_bound: bool) -> Self {
        Self { looser_bound, ..self }
    }

    /// Whether they may: see `Setup::claim_looser_bound`.
    pub fn have_looser_bound(&self) -> bool {
        self.looser_bound
    }
}
