//! OpenCL behind typed buffers and checked arguments. Every OpenCL handle is here.
#![allow(unsafe_code)]

mod aligned;
mod application;
mod argument;
mod buffer;
mod clock;
mod contents;
mod context;
#[cfg(target_os = "linux")]
mod cxx_runtime;
mod grid;
mod handle;
mod host;
mod host_memory;
mod image;
mod info;
mod install;
mod kernel;
mod mailbox;
mod plan;
mod preparation;
mod program;
pub mod recipe;
mod runner;
mod select;
mod shared;
mod step;

pub use aligned::Aligned;
pub use application::{Application, ApplicationRunner, Main};
pub use argument::{Argument, Local, Parameter, Space, Value};
pub use buffer::{Buffer, ELEMENT_NAMES, Element, GUARD_WORD, POISON};
pub use contents::{Stale, digest};
pub use context::Device;
pub use grid::Grid;
pub use host::HostRunner;
pub use host_memory::{HostMemory, Setter, keep_freed_memory};
pub use image::Image;
pub use info::list;
pub use kernel::Kernel;
pub use kernelmark_model::{DeviceInfo, DeviceKind};
pub use mailbox::Mailbox;
pub use plan::{Mark, Plan};
pub use preparation::{Preparation, PreparationTime};
pub use program::{Defines, Program, SM_90A_MARK, Source};
pub use runner::{Outputs, Pulse, Readback, Runner};
pub use select::{for_ranks, select};
pub use step::{LibraryCall, Queue};

use kernelmark_model::{Error, Result, note, require};

/// Ends the process without running exit handlers, in which a driver would wait for a kernel that never ends.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}
