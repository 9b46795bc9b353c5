//! What the parent and a worker say to each other.

use crate::job::{Job, Progress};
use kernelmark_model::{DeviceInfo, Peaks};
use serde::{Deserialize, Serialize};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

/// The only argument of a program that is started as a worker.
pub const WORKER_FLAG: &str = "--kernelmark-worker";

/// Starts each reply, which is a line of JSON, because a kernel's `printf` and some drivers write to the same stream.
pub(crate) const MARK: &str = "kernelmark-reply ";

/// A device is named by its index.
#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Devices,
    Peaks(usize),
    Run(Box<Job>),
    /// Gets ready for a job that will come soon, launching nothing, so that its programs are built beside others.
    Rehearse(Box<Job>),
    /// Builds this text with these options, so that the driver has it in its cache.
    Build(usize, [String; 2]),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    Devices(Vec<DeviceInfo>),
    Peaks(Peaks),
    Progress(Progress),
    Done,
    /// The request as a whole could not be met: no device, or a bad input file.
    Refused(String),
}

/// What answers requests: a process, the calling one, or a fake in a test. Dropping it stops it.
pub(crate) trait Worker {
    /// If it is dead, its replies say so.
    fn send(&mut self, request: Request);
    fn receive(&mut self, limit: Duration) -> Result<Reply, RecvTimeoutError>;
    /// Stops it if it still runs, and says what ended it if it did not.
    fn end(&mut self) -> String;
}
