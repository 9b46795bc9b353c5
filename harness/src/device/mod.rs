//! OpenCL behind typed buffers and checked arguments. All handles, and all of the harness's `unsafe`, are here.
#![allow(unsafe_code)]

mod application;
mod buffer;
mod clock;
mod contents;
mod context;
mod handle;
mod host_memory;
mod image;
mod info;
mod install;
mod kernel;
mod plan;
mod program;
mod select;
mod shared;

pub use application::Driver;
pub(crate) use application::{Application, Main};
pub use buffer::{Buffer, Element, GUARD_WORD, POISON};
pub(crate) use contents::partial_digest;
pub use contents::{Stale, digest};
pub(crate) use context::Device;
pub(crate) use host_memory::{HostMemory, Setter};
pub use image::Image;
pub(crate) use info::list;
pub use info::{DeviceInfo, DeviceKind};
pub(crate) use kernel::Kernel;
pub use kernel::{Argument, Grid};
pub use plan::LibraryCall;
pub(crate) use plan::Plan;
pub use program::{Defines, Program};
pub(crate) use select::{for_ranks, select};

/// Ends the process without running exit handlers, in which a driver would wait for a kernel that never ends.
pub(crate) fn exit_at_once(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}
