//! Typed device memory between two guard bands.

use super::clock::Ends;
use super::contents::{self, CHUNK, Stale};
use super::handle::{Event, Handle, failed};
use super::shared::Shared;
use super::{Argument, Device, Grid};
use crate::{Result, require};
use bytesize::ByteSize;
use cl3::{command_queue as queue, memory};
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::{null, null_mut};
use std::rc::Rc;

/// The byte that outputs and workspaces are filled with before a checked launch. As a float it makes a NaN.
pub const POISON: u8 = 0xff;

/// What the guard bands of a peer's output hold. It is a NaN as f32 and, doubled, as f64.
pub const GUARD_WORD: u32 = 0x7ffa_5a5a;

/// What those of the buffer of this number repeat. Each element is a NaN, so a stray read spoils the result. Arithmetic
/// hands a NaN's bits on, so each buffer has its own, and they are signalling ones, which it changes. No bits signal both
/// as two floats and as one double, so it matters whether the elements are wide.
fn guard_words(number: u16, is_wide: bool) -> [u32; 2] {
    // No byte is one that a stray write is likely to have, such as 0, 1 or 255.
    let own = u32::from(number % 64) | u32::from(number / 64 % 64) << 8;
    [0x7fa0_9090, if is_wide { 0x7ff2_9090 } else { 0x7fa2_9090 }].map(|nan| nan + own)
}

/// NVIDIA's `clEnqueueFillBuffer` faults far into a large buffer, so larger ones are filled by a kernel of our own. So
/// are all on Oclgrind, which after its own fill takes all but the first word for uninitialised, whatever is written.
const LARGEST_DRIVER_FILL: usize = 1 << 30;

/// A type that buffers can hold and kernels can take.
pub trait Element: bytemuck::Pod + Send + Sync {
    /// Its name in OpenCL C.
    const NAME: &'static str;
    /// Whether [`POISON`] makes a NaN of it. In an integer, that is a value like any other.
    const IS_FLOAT: bool;
}

macro_rules! elements {
    ($($type:ty: $name:literal),*) => {
        $(impl Element for $type { const NAME: &'static str = $name; const IS_FLOAT: bool = matches!($name.as_bytes(), b"float" | b"double"); })*
        /// Of every [`Element`].
        pub const ELEMENT_NAMES: &[&str] = &[$($name),*];
    };
}
elements!(f32: "float", f64: "double", i8: "char", u8: "uchar", i16: "short", u16: "ushort", i32: "int", u32: "uint", i64: "long", u64: "ulong");

/// An array on the device. Clones share it.
#[derive(Clone)]
pub struct Buffer<T> {
    pub(super) memory: Rc<Memory>,
    element: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    pub(super) fn over(memory: Rc<Memory>) -> Self {
        Self { memory, element: PhantomData }
    }

    pub(super) fn len(&self) -> usize {
        self.memory.bytes / size_of::<T>()
    }

    /// Copies `host` to the device, clears it and copies it back. Returns the host's milliseconds for each way.
    pub fn there_and_back(&self, device: &Device, host: &mut [T]) -> Result<[f64; 2]> {
        let timed = |copy: &mut dyn FnMut() -> Result<f64>| {
            let start = std::time::Instant::now();
            copy().map(|_| start.elapsed().as_secs_f64() * 1e3)
        };
        let there = timed(&mut || self.memory.write(device, bytemuck::cast_slice(host)))?;
        host.fill(T::zeroed());
        Ok([there, timed(&mut || read_into(device, &self.memory.inner, 0, host))?])
    }

    /// The `cl_mem`, for a peer library to borrow. It can differ from one launch to the next.
    pub fn raw(&self) -> *mut c_void {
        self.memory.raw()
    }
}

/// An allocation whose middle is a sub-buffer, which is all that kernels see.
pub struct Memory {
    inner: Handle,
    whole: Handle,
    /// The shared virtual memory under `whole`, which must outlive it.
    shared: Option<Shared>,
    /// What launches use in place of this memory, for the time being.
    pub(super) stand_in: RefCell<Option<Rc<Memory>>>,
    /// The digest that an input must keep.
    pub(super) sealed: Cell<Option<u32>>,
    pub(super) bytes: usize,
    /// Whether its elements have 8 bytes.
    pub(super) is_wide: bool,
    guard: [u32; 2],
}

impl Memory {
    pub(super) fn new(device: &Device, bytes: usize) -> Result<Rc<Self>> {
        Self::allocate::<u32>(device, bytes, false)
    }

    /// A buffer made on `shared` virtual memory has that as its storage, so it is filled and read like any other.
    pub(super) fn allocate<T>(device: &Device, bytes: usize, shared: bool) -> Result<Rc<Self>> {
        // OpenCL has no empty buffers. The spare bytes belong to the guard band behind.
        let region = memory::cl_buffer_region { origin: device.guard, size: if bytes == 0 { 8 } else { bytes } };
        let total = region.size.saturating_add(2 * device.guard);
        let (needed, limit) = (ByteSize(total as u64), ByteSize(device.info.max_buffer));
        require!(needed <= limit, "needs a buffer of {needed}, and the device allows {limit}");
        let allocating = failed("allocating a buffer");
        let shared = shared.then(|| Shared::new(device, total)).transpose()?;
        let (flags, storage) = shared.as_ref().map_or((0, null_mut()), |s| (memory::CL_MEM_USE_HOST_PTR, s.start));
        // SAFETY: any storage has `total` bytes and is freed after the buffer.
        let whole =
            unsafe { memory::create_buffer(device.context.raw(), memory::CL_MEM_READ_WRITE | flags, total, storage) };
        let whole = Handle::new(whole.map_err(&allocating)?, memory::release_mem_object);
        let (kind, region) = (memory::CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast());
        // SAFETY: `region` is the structure that this kind of sub-buffer takes, and it outlives the call.
        let inner = unsafe { memory::create_sub_buffer(whole.raw(), 0, kind, region) };
        let inner = Handle::new(inner.map_err(&allocating)?, memory::release_mem_object);
        let is_wide = size_of::<T>() == 8;
        let guard = guard_words(device.buffers_made.replace(device.buffers_made.get().wrapping_add(1)), is_wide);
        let memory =
            Self { inner, whole, shared, stand_in: RefCell::default(), sealed: Cell::default(), bytes, is_wide, guard };
        let band = vec![guard; device.guard / 8];
        for offset in [0, device.guard + bytes] {
            write(device, &memory.whole, offset, bytemuck::cast_slice(&band))?;
        }
        Ok(Rc::new(memory))
    }

    pub(super) fn raw(&self) -> *mut c_void {
        self.stand_in.borrow().as_deref().unwrap_or(self).inner.raw()
    }

    /// What kernels are given in place of [`Memory::raw`], if this is shared virtual memory.
    pub(super) fn shared_pointer(&self) -> Option<*mut c_void> {
        self.shared.as_ref().filter(|_| self.stand_in.borrow().is_none()).map(Shared::past_guard)
    }

    /// Lends shared virtual memory to the host, waiting for that, and takes it back.
    pub(super) fn map_and_unmap(&self, device: &Device) -> Result<Vec<Event>> {
        self.shared.as_ref().map_or(Ok(Vec::new()), |shared| shared.map_and_unmap(device, self.bytes))
    }

    /// Copies the start of the contents to `host`, and waits for that.
    pub(super) fn copy_to_host(&self, device: &Device, host: &mut [u8]) -> Result<Event> {
        let (queue, bytes, host) = (device.queue.raw(), host.len(), host.as_mut_ptr().cast());
        // SAFETY: the copy blocks, `host` has this many bytes, and the driver checks the range.
        let event = unsafe { queue::enqueue_read_buffer(queue, self.raw(), 1, 0, bytes, host, 0, null()) };
        event.map(Event::new).map_err(failed("copying from the device"))
    }

    /// The other way.
    pub(super) fn copy_from_host(&self, device: &Device, host: &[u8]) -> Result<Event> {
        let (queue, bytes, host) = (device.queue.raw(), host.len(), host.as_ptr().cast());
        // SAFETY: the copy blocks, `host` has this many bytes, and the driver checks the range.
        let event = unsafe { queue::enqueue_write_buffer(queue, self.raw(), 1, 0, bytes, host, 0, null()) };
        event.map(Event::new).map_err(failed("copying to the device"))
    }

    /// Queues a command that sets every byte.
    pub(super) fn fill(self: &Rc<Self>, device: &Device, byte: u8) -> Result<Event> {
        if self.bytes == 0 {
            return device.marker();
        } else if self.bytes > LARGEST_DRIVER_FILL || device.info.is_simulated() {
            return self.pass_over(device, "fill", &[&u32::from_ne_bytes([byte; 4])]);
        }
        let (pattern, width) = ([byte; 4], if self.bytes.is_multiple_of(4) { 4 } else { 1 });
        let (queue, pattern) = (device.queue.raw(), pattern.as_ptr().cast());
        // SAFETY: the pattern has that many bytes and is copied before the call returns; the driver checks the range.
        let event = unsafe { queue::enqueue_fill_buffer(queue, self.raw(), pattern, width, 0, self.bytes, 0, null()) };
        event.map(Event::new).map_err(failed("filling a buffer"))
    }

    /// Queues a kernel of `helpers.cl` that takes the words, their bytes and `more`.
    fn pass_over(self: &Rc<Self>, device: &Device, kernel: &str, more: &[&dyn Argument]) -> Result<Event> {
        let (words, group) = (Buffer::<u32>::over(self.clone()), if device.info.is_cpu() { 1 } else { 256 });
        let grid = Grid::groups([words.len().div_ceil(CHUNK)], [device.info.max_group.min(group)]);
        device.helper(kernel, grid, &[&[&words as &dyn Argument, &(self.bytes as u64)], more].concat())
    }

    /// Queues a command that puts stale values in it, but for any words that are gaps.
    pub(super) fn spoil(self: &Rc<Self>, device: &Device, stale: &Stale, has_gaps: bool) -> Result<()> {
        if device.is_bare.get() && has_gaps {
            return self.spoil_on_host::<f32>(device, stale);
        } else if device.is_bare.get() {
            return self.spoil_on_host::<u8>(device, stale);
        }
        let [bits, mask, salt, choice, chosen] = &stale.arguments();
        self.pass_over(device, "spoil", &[bits, mask, salt, choice, chosen, &u32::from(has_gaps)]).map(drop)
    }

    fn spoil_on_host<T: Element>(&self, device: &Device, stale: &Stale) -> Result<()> {
        let (mut values, _) = self.read::<T>(device)?;
        stale.spoil(&mut values);
        self.write(device, bytemuck::cast_slice(&values)).map(drop)
    }

    /// The digest of the contents. They stay on the device, and so in its caches; `total` is a word to work in.
    pub(super) fn digest(self: &Rc<Self>, device: &Device, total: &Rc<Self>) -> Result<u32> {
        if device.info.is_simulated() || device.is_bare.get() {
            return Ok(contents::digest(&self.read::<u8>(device)?.0));
        }
        total.fill(device, 0)?;
        self.pass_over(device, "digest", &[&Buffer::<u32>::over(total.clone())])?;
        Ok(total.read(device)?.0[0])
    }

    /// Queues a copy of `source`, which has the same size.
    pub(super) fn copy_from(&self, device: &Device, source: &Memory) -> Result<()> {
        let (from, to) = (source.inner.raw(), self.inner.raw());
        // SAFETY: both are live buffers of this context; the driver checks the range.
        let event = unsafe { queue::enqueue_copy_buffer(device.queue.raw(), from, to, 0, 0, self.bytes, 0, null()) };
        event.map(Event::new).map(drop).map_err(failed("restoring a buffer"))
    }

    /// Copies `bytes` to the device and returns the milliseconds that took.
    pub(super) fn write(&self, device: &Device, bytes: &[u8]) -> Result<f64> {
        write(device, &self.inner, 0, bytes)
    }

    /// The contents, and the milliseconds that copying them took.
    pub(super) fn read<T: Element>(&self, device: &Device) -> Result<(Vec<T>, f64)> {
        self.read_first(device, self.bytes / size_of::<T>())
    }

    pub(super) fn read_first<T: Element>(&self, device: &Device, len: usize) -> Result<(Vec<T>, f64)> {
        read(device, &self.inner, 0, len)
    }

    /// Where a guard band was written to, if anywhere.
    pub(super) fn overrun(&self, device: &Device) -> Result<Option<String>> {
        let changes = |offset| {
            let (words, _) = read::<u32>(device, &self.whole, offset, device.guard / 4)?;
            Ok::<_, crate::Error>((0..words.len()).filter(move |at| words[*at] != self.guard[at % 2]).map(|at| 4 * at))
        };
        let before = changes(0)?.next_back().map(|at| format!("{} bytes before the start", device.guard - at));
        let after = changes(device.guard + self.bytes)?.next();
        Ok(after
            .map(|at| if at == 0 { "just past the end".into() } else { format!("{at} bytes past the end") })
            .or(before))
    }
}

fn write(device: &Device, buffer: &Handle, offset: usize, bytes: &[u8]) -> Result<f64> {
    if bytes.is_empty() {
        return Ok(0.0);
    }
    let (queue, to, from) = (device.queue.raw(), buffer.raw(), bytes.as_ptr().cast());
    device.time(Ends::Commands, 0, || {
        // SAFETY: the write blocks, so `bytes` is only read during the call.
        let event = unsafe { queue::enqueue_write_buffer(queue, to, 1, offset, bytes.len(), from, 0, null()) };
        Ok(vec![event.map(Event::new).map_err(failed("copying to the device"))?])
    })
}

fn read<T: Element>(device: &Device, buffer: &Handle, offset: usize, len: usize) -> Result<(Vec<T>, f64)> {
    let mut values = bytemuck::zeroed_vec::<T>(len);
    read_into(device, buffer, offset, &mut values).map(|ms| (values, ms))
}

fn read_into<T: Element>(device: &Device, buffer: &Handle, offset: usize, values: &mut [T]) -> Result<f64> {
    if values.is_empty() {
        return Ok(0.0);
    }
    let (queue, bytes, to) = (device.queue.raw(), size_of_val(values), values.as_mut_ptr().cast());
    device.time(Ends::Commands, 0, || {
        // SAFETY: the read blocks, `values` has room for `bytes`, and any bits are a valid `T`.
        let event = unsafe { queue::enqueue_read_buffer(queue, buffer.raw(), 1, offset, bytes, to, 0, null()) };
        Ok(vec![event.map(Event::new).map_err(failed("copying from the device"))?])
    })
}
