//! Ownership of OpenCL objects, and error codes in words.

use crate::{Error, Result};
use cl3::error_codes as codes;
use std::ffi::c_void;

type Release = unsafe fn(*mut c_void) -> Result<(), i32>;

/// One reference to an OpenCL object. Unlike opencl3's wrappers, it does not panic when a dead context refuses the
/// release.
pub(super) struct Handle {
    raw: *mut c_void,
    release: Release,
}

impl Handle {
    /// Takes over the reference that a `clCreate` or `clEnqueue` call returned; `release` must be for that type.
    pub fn new(raw: *mut c_void, release: Release) -> Self {
        Self { raw, release }
    }

    pub fn raw(&self) -> *mut c_void {
        self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this owns one reference, and `release` matches the object's type.
        let _ = unsafe { (self.release)(self.raw) };
    }
}

/// For `map_err`: says what was being done and what the code means. Lack of memory skips the variant.
pub(super) fn failed(action: &str) -> impl Fn(i32) -> Error + '_ {
    move |code| {
        let meaning = match code {
            codes::CL_MEM_OBJECT_ALLOCATION_FAILURE | codes::CL_OUT_OF_HOST_MEMORY => {
                return Error::Unsupported(format!("out of memory while {action} ({})", codes::error_text(code)));
            }
            codes::CL_OUT_OF_RESOURCES
            | codes::CL_INVALID_COMMAND_QUEUE
            | codes::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            | NVIDIA_KERNEL_FAULT => "a kernel faulted or the device ran out of resources",
            _ => "the driver refused",
        };
        Error::Driver(format!("{meaning} while {action} ({}, {code})", codes::error_text(code)))
    }
}

/// What NVIDIA's driver returns after an illegal access.
const NVIDIA_KERNEL_FAULT: i32 = -9999;

/// A finished or pending command.
pub(super) struct Event(Handle);

impl Event {
    pub fn new(raw: *mut c_void) -> Self {
        Self(Handle::new(raw, cl3::event::release_event))
    }

    pub fn wait(&self) -> Result<()> {
        cl3::event::wait_for_events(&[self.0.raw()]).map_err(failed("waiting for the device"))
    }

    /// Milliseconds from the start of this command to the end of `last`, both finished.
    pub fn ms_until_end_of(&self, last: &Event) -> Result<f64> {
        let read = |event: &Event, name| {
            let time = cl3::event::get_event_profiling_info(event.0.raw(), name);
            time.map(u64::from).map_err(failed("reading a profiling event"))
        };
        let start = read(self, cl3::event::CL_PROFILING_COMMAND_START)?;
        Ok(read(last, cl3::event::CL_PROFILING_COMMAND_END)?.saturating_sub(start) as f64 / 1e6)
    }
}
