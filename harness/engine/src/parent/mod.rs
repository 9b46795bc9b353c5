//! The parent's side. It is told what to run, tells an [`Observer`] how that goes, and alone saves the results.

mod cache;
mod case;
mod choice;
mod pairing;
mod ranks;
mod rates;
mod results;
pub mod sanitize;
mod schedule;
mod supervisor;
mod task;
#[cfg(test)]
mod tests;
mod tune;

pub(crate) use case::CaseRun;
pub use pairing::{Pairing, Side};
pub use ranks::Placement;
pub use results::Results;
pub use schedule::Scheduler;
pub use supervisor::Supervisor;
pub use task::{Task, shortfall};
pub use tune::Tuner;

use kernelmark_model::{DeviceInfo, Peaks, Record, Result, Run};

/// What is told of a run as it goes. It has no say in it, but its errors end it.
#[allow(unused_variables)]
pub trait Observer {
    /// Work begins on a case, or on a device's peaks.
    fn begin(&self, subject: &str) {}
    /// What has the device now.
    fn active(&self, activity: &str) {}
    /// A line for the user.
    fn note(&self, text: &str) {}
    /// A device's peaks, as first measured.
    fn peaks(&mut self, device: &DeviceInfo, peaks: &Peaks) -> Result<()> {
        Ok(())
    }
    /// The records of one case in one round.
    fn measured(&mut self, run: &Run, records: &[Record]) {}
    /// The run has been saved. If there are `added` records, nothing else has changed since the last time.
    fn saved(&mut self, run: &Run, added: Option<&[Record]>) -> Result<()> {
        Ok(())
    }
    /// The records of a case after its last round.
    fn case_ended(&mut self, records: &[Record]) -> Result<()> {
        Ok(())
    }
    /// The same for all cases of a task.
    fn task_ended(&mut self, records: &[Record]) -> Result<()> {
        Ok(())
    }
}

/// Hears nothing.
impl Observer for () {}
