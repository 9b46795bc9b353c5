//! The split between the parent, which holds no OpenCL context and alone writes results, and its worker.
//!
//! OpenCL cannot cancel a kernel, and a bad one can kill its process. So the parent starts itself again as a worker,
//! sends it requests and reads replies, one line of JSON each. After a crash or a time-out it starts another.

mod supervisor;
mod worker;

pub(crate) use supervisor::Supervisor;
pub(crate) use worker::serve;

use crate::DeviceInfo;
use crate::execute::{Job, Progress};
use crate::peaks::Peaks;
use serde::{Deserialize, Serialize};

/// The only argument of a worker.
pub(crate) const WORKER_FLAG: &str = "--kernelmark-worker";

/// Starts each reply, because a kernel's `printf` and some drivers write to the same stream.
const MARK: &str = "kernelmark-reply ";

#[derive(Serialize, Deserialize)]
enum Request {
    Devices,
    /// Of the device of this index.
    Peaks(usize),
    Run(Box<Job>),
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Devices(Vec<DeviceInfo>),
    Peaks(Peaks),
    Progress(Progress),
    Done,
    /// The request as a whole could not be met: no device, or a bad input file.
    Refused(String),
}
