//! The contract between a benchmark and the harness: a benchmark declares, the harness measures.
//!
//! A [`Benchmark`] says what its cases are, how to make inputs, what the right answer is and how each [`Variant`]
//! launches. The harness holds it as an [`Entry`], which can also be made at run time.

mod array;
mod assets;
mod benchmark;
pub mod check;
mod draw;
pub mod entry;
pub mod kernel_dir;
pub mod npy;
pub mod offer;
mod params;
pub mod random;
pub mod sets;
mod setup;
pub mod shortlist;
mod subcommand;
mod typed;

pub use array::Array;
pub use assets::{Assets, Files, cache_folder, included};
pub use benchmark::{Benchmark, Case, Extra, Footprint, Variant};
pub use draw::Draw;
pub use entry::Entry;
#[doc(hidden)]
pub use include_dir as embedding;
pub use kernelmark_device::{self as device, Buffer, Defines, Grid, Local, Outputs};
pub use kernelmark_model::files::write_atomically;
pub use kernelmark_model::{self as record, Arithmetic, DeviceInfo, Error, Result, Work, note, require};
pub use offer::Offer;
pub use params::{Catalogue, Params};
pub use setup::{Declared, Setup};
pub use subcommand::Subcommand;

/// What a peer on another runtime needs to be timed as our kernels are.
pub mod measure {
    pub use kernelmark_device::{Pulse, Readback, Runner};
    pub use kernelmark_model::{Stage, Timer};
}
