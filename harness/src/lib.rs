//! The harness of kernelmark: a benchmark declares, the harness measures.
//!
//! A [`Benchmark`] says what its cases are, how to make inputs, what the right answer is and how each [`Variant`]
//! launches. [`main`] turns one or more of them into a program that checks, times, tunes and reports;
//! [`InProcess`] runs them inside a test or under criterion.

mod array;
mod assets;
mod benchmark;
pub mod check;
mod cli;
mod compare;
pub mod device;
mod entry;
mod error;
mod execute;
mod in_process;
mod kernel_dir;
mod launcher;
pub mod measure;
mod params;
pub mod peaks;
mod process;
mod published;
pub mod random;
pub mod record;
mod report;
mod sanitize;
mod schedule;
mod setup;
mod tune;

pub use array::Array;
pub use assets::{Assets, cache_folder};
pub use benchmark::{Benchmark, Case, Footprint, Variant, Work};
pub use check::Outputs;
pub use cli::{Subcommand, main, suite_main};
pub use device::{Buffer, Defines, DeviceInfo, Grid};
pub use entry::Entry;
pub use error::{Error, Result};
pub use in_process::InProcess;
pub use params::Params;
pub use peaks::Arithmetic;
pub use report::write_atomically;
pub use setup::Setup;
