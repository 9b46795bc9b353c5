//! The results of kernelmark as plain data. [`Run`] is the format of `results.json`, and its [`Record`]s feed every
//! table and plot. Nothing here needs a device.

mod attachment;
mod device;
pub mod environment;
mod error;
pub mod files;
#[doc(hidden)]
pub mod fixtures;
mod outcome;
pub mod paired;
mod peaks;
mod power;
mod record;
mod roof;
mod run;
mod score;
mod settings;
pub mod stats;
mod study;
pub mod text;
mod timing;
mod warning;

pub use attachment::{Attachment, Preview};
pub use device::{DeviceInfo, DeviceKind};
pub use error::{Error, Mismatch, Result};
pub use outcome::{Cause, Status};
pub use peaks::Peaks;
pub use power::{Clock, Counter, Power, Sustained, Throttle};
pub use record::{AUTO, Accuracy, Costs, KernelFacts, Kind, Part, Record, Search, Trial, Work};
pub use roof::{Arithmetic, Limit, Roof};
pub use run::{FORMAT, RESULTS, RUNS, Rank, Run};
pub use score::Score;
pub use settings::{Cache, Edits, Manifest, Objective, Settings, Values, is_name_of, spell};
pub use study::{Agreement, Claim, Study};
pub use timing::{Stage, Timer, Timing};
pub use warning::{Doubt, Warning};
