//! Host memory that the device can copy to and from by itself, while the host goes on.

use super::handle::{Event, Handle, failed};
use super::{Buffer, Device, Element};
use crate::{Error, Result};
use cl3::{command_queue as queue, memory};
use std::cell::Cell;
use std::ptr::{null, null_mut};
use std::rc::Rc;

/// Room for some elements in memory of the driver's, which it keeps pinned. A copy through ordinary memory makes the host wait.
pub struct Mailbox<T> {
    device: Rc<Device>,
    memory: Handle,
    /// The mapping of `memory`, which lasts as long as this does.
    start: *mut T,
    capacity: usize,
    /// The elements of the last copy, and that copy while it may still be running.
    len: Cell<usize>,
    running: Cell<Option<Event>>,
}

impl<T: Element> Mailbox<T> {
    /// For up to `capacity` elements.
    pub fn new(device: Rc<Device>, capacity: usize) -> Result<Self> {
        let (bytes, making, mut start) = (capacity.max(1) * size_of::<T>(), failed("pinning host memory"), null_mut());
        let (flags, access) = (memory::CL_MEM_ALLOC_HOST_PTR, memory::CL_MAP_READ | memory::CL_MAP_WRITE);
        // SAFETY: the driver allocates the memory.
        let memory = unsafe { memory::create_buffer(device.context.raw(), flags, bytes, null_mut()) };
        let memory = Handle::new(memory.map_err(&making)?, memory::release_mem_object);
        // SAFETY: the range is the whole buffer, and the call blocks until `start` is valid.
        let mapping = unsafe {
            queue::enqueue_map_buffer(device.queue.raw(), memory.raw(), 1, access, 0, bytes, &mut start, 0, null())
        };
        drop(Event::new(mapping.map_err(&making)?));
        Ok(Self { device, memory, start: start.cast(), capacity, len: Cell::new(0), running: Cell::new(None) })
    }

    /// Queues a copy of `values` to the start of a buffer.
    pub fn send(&self, values: &[T], to: &Buffer<T>) -> Result<()> {
        let bytes = self.make_room(values.len())?;
        to.memory.sealed.set(None);
        // SAFETY: the mapping has room for the values and no copy is using it. It stays untouched and mapped until this one
        // has been waited for. The driver checks the buffer's range.
        self.started(unsafe {
            self.start.copy_from_nonoverlapping(values.as_ptr(), values.len());
            queue::enqueue_write_buffer(self.device.queue.raw(), to.raw(), 0, 0, bytes, self.start.cast(), 0, null())
        })
    }

    /// Queues a copy of the first `len` elements of a buffer, after the commands before it.
    pub fn request(&self, from: &Buffer<T>, len: usize) -> Result<()> {
        let bytes = self.make_room(len)?;
        // SAFETY: as in `send`.
        self.started(unsafe {
            queue::enqueue_read_buffer(self.device.queue.raw(), from.raw(), 0, 0, bytes, self.start.cast(), 0, null())
        })?;
        self.len.set(len);
        Ok(())
    }

    /// Waits for what was requested.
    pub fn receive(&self) -> Result<Vec<T>> {
        let len = self.len.take();
        self.wait()?;
        // SAFETY: the finished copy wrote that many elements, and any bits are a valid `T`.
        Ok(unsafe { std::slice::from_raw_parts(self.start, len) }.to_vec())
    }

    /// Waits for the last copy, and returns the bytes of the next.
    fn make_room(&self, len: usize) -> Result<usize> {
        if !(1..=self.capacity).contains(&len) {
            return Err(Error::Driver(format!("a mailbox for {} elements cannot carry {len}", self.capacity)));
        }
        self.len.set(0);
        self.wait().map(|()| len * size_of::<T>())
    }

    fn started(&self, event: Result<*mut std::ffi::c_void, i32>) -> Result<()> {
        self.running.set(Some(Event::new(event.map_err(failed("copying through pinned memory"))?)));
        self.device.flush()
    }
}

impl<T> Mailbox<T> {
    fn wait(&self) -> Result<()> {
        self.running.take().map_or(Ok(()), |copy| copy.wait())
    }
}

impl<T> Drop for Mailbox<T> {
    fn drop(&mut self) {
        let (queue, _) = (self.device.queue.raw(), self.wait());
        // SAFETY: `start` is this buffer's mapping, and nothing uses it any more.
        let unmapping =
            unsafe { queue::enqueue_unmap_mem_object(queue, self.memory.raw(), self.start.cast(), 0, null()) };
        drop(unmapping.map(Event::new));
    }
}
