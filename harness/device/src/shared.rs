//! Coarse-grained shared virtual memory: one address for the host and the device.

use super::Device;
use super::handle::{Event, Handle, failed};
use crate::{Error, Result};
use cl3::{command_queue as queue, memory};
use std::ffi::c_void;
use std::ptr::null;

impl Device {
    /// A device of OpenCL 1.2 does not know the question.
    pub(super) fn has_shared_memory(&self) -> bool {
        let abilities = cl3::device::get_device_info(self.id, cl3::device::CL_DEVICE_SVM_CAPABILITIES);
        abilities.is_ok_and(|bits| u64::from(bits) & cl3::device::CL_DEVICE_SVM_COARSE_GRAIN_BUFFER != 0)
    }
}

/// One allocation, with room for the guard bands.
pub(super) struct Shared {
    pub start: *mut c_void,
    guard: usize,
    queue: Handle,
    context: Handle,
}

impl Shared {
    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        let (context, commands, keeping) = (device.context.raw(), device.queue.raw(), failed("keeping a context"));
        // SAFETY: both objects are alive, and each handle releases the reference that is added for it.
        unsafe {
            cl3::context::retain_context(context).map_err(&keeping)?;
            let context = Handle::new(context, cl3::context::release_context);
            queue::retain_command_queue(commands).map_err(&keeping)?;
            let queue = Handle::new(commands, queue::release_command_queue);
            let start = memory::svm_alloc(context.raw(), memory::CL_MEM_READ_WRITE, bytes, 0)
                .map_err(|_| Error::Unsupported("out of shared virtual memory".into()))?;
            Ok(Self { start, guard: device.guard, queue, context })
        }
    }

    pub fn past_guard(&self) -> *mut c_void {
        self.start.wrapping_byte_add(self.guard)
    }

    pub fn map_and_unmap(&self, device: &Device, bytes: usize) -> Result<Vec<Event>> {
        let (queue, access) = (device.queue.raw(), memory::CL_MAP_READ | memory::CL_MAP_WRITE);
        let done = |event: Result<_, i32>| event.map(Event::new).map_err(failed("mapping shared memory"));
        // SAFETY: the range lies in this allocation, and the wait lists are empty.
        unsafe {
            let mapped = done(queue::enqueue_svm_map(queue, 1, access, self.past_guard(), bytes, 0, null()))?;
            Ok(vec![mapped, done(queue::enqueue_svm_unmap(queue, self.past_guard(), 0, null()))?])
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // Unlike releasing a buffer, freeing does not wait for the commands that use the memory.
        let _ = queue::finish(self.queue.raw());
        // SAFETY: the allocation is of this context, no command uses it, and it is freed once.
        let _ = unsafe { memory::svm_free(self.context.raw(), self.start) };
    }
}
