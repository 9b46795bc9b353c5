//! An open device: its context and its one in-order, profiling queue.

use super::Source;
use super::buffer::Memory;
use super::contents::CHUNK;
use super::handle::{Event, Handle, failed};
use super::{Defines, DeviceInfo, Grid, HostMemory, Kernel, Program, info};
use crate::{Error, Result};
use cl3::command_queue as queue;
use kernelmark_model::KernelFacts;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::rc::{Rc, Weak};

/// The least that [`Device::evict_cache`] writes. NVIDIA reports a cache of 4 MiB where there are 50 to 60.
const EVICTION_BYTES: u64 = 256 << 20;

/// Dependent multiply-adds that last about 15 us on a GPU, which is longer than the host takes to queue a command.
const SPINS_PER_COMMAND: usize = 7000;
/// A driver makes the host wait once its queue is this long, so holding the device for more would gain nothing.
const MOST_HELD: usize = 4096;

/// An open device.
pub struct Device {
    /// Its identity and limits.
    pub info: DeviceInfo,
    pub(super) id: *mut c_void,
    /// Every program so far, by its key.
    pub(super) programs: RefCell<HashMap<String, Program>>,
    helpers: OnceCell<Program>,
    /// The last source that did not build.
    pub(super) refused: RefCell<Option<Source>>,
    /// The bytes of the guard band on each side of a buffer.
    pub(super) guard: usize,
    /// It tells one buffer's bands from another's.
    pub(super) buffers_made: Cell<u16>,
    /// Why the events of commands, and those of markers, cannot be trusted.
    pub(super) clock_faults: [OnceCell<Option<String>>; 2],
    /// How long it was held before the commands that were last timed.
    pub(super) held_ms: Cell<f64>,
    /// Large inputs that are on it, with the milliseconds that each took to upload.
    pub(super) uploads: RefCell<Vec<(Weak<Memory>, f64)>>,
    /// The kernels that have been queued, while anyone wants to know.
    pub(super) launched: RefCell<Option<Vec<KernelFacts>>>,
    /// Whether it runs no kernels but the variants' own.
    pub(super) is_bare: Cell<bool>,
    eviction: OnceCell<Rc<Memory>>,
    pub(super) queue: Handle,
    pub(super) context: Handle,
}

impl Device {
    /// Opens the device of that index in [`super::list`].
    pub fn open(index: usize) -> Result<Rc<Self>> {
        let found = info::discover()?.into_iter().nth(index);
        let (device, info) = found.ok_or_else(|| Error::Driver(format!("device {index} has disappeared")))?;
        let opening = failed("opening the device");
        let context = cl3::context::create_context(&[device.id()], null(), None, null_mut()).map_err(&opening)?;
        let context = Handle::new(context, cl3::context::release_context);
        // SAFETY: the device belongs to this context. OpenCL 1.2 has no newer way to make a queue.
        let queue =
            unsafe { queue::create_command_queue(context.raw(), device.id(), queue::CL_QUEUE_PROFILING_ENABLE) };
        let queue = Handle::new(queue.map_err(&opening)?, queue::release_command_queue);
        let alignment = device.mem_base_addr_align().map_err(|error| opening(error.0))? as usize / 8;
        // Oclgrind sees every access past a buffer's end itself, and a guard band would hide them from it.
        let guard = if info.is_simulated() { 0 } else { alignment.max(16 << 10) };
        let (programs, helpers, clock_faults, held_ms, uploads, launched, is_bare, eviction) = Default::default();
        Ok(Rc::new(Self {
            info,
            id: device.id(),
            programs,
            helpers,
            guard,
            buffers_made: Cell::new(0),
            refused: RefCell::default(),
            clock_faults,
            held_ms,
            uploads,
            launched,
            is_bare,
            eviction,
            queue,
            context,
        }))
    }

    /// The bytes that its buffers may take together. Where they are in the host's memory, that has limits too.
    pub fn usable_memory(&self) -> u64 {
        self.info.global_memory.min(if self.info.shares_host_memory { HostMemory::limit().bytes } else { u64::MAX })
    }

    /// From now on, it launches nothing of its own. Its events then go untested, so times are by the host's clock.
    pub fn forgo_calibration(&self) {
        self.is_bare.set(true);
        let _ = self.clock_faults[0].set(Some("events are not tested under --launches".into()));
    }

    /// Also returns the kernels that `work` queues.
    pub fn noting_kernels<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<KernelFacts>) {
        self.launched.replace(Some(Vec::new()));
        (work(), self.launched.take().unwrap_or_default())
    }

    pub(super) fn is_helper(&self, program: &Program) -> bool {
        self.helpers.get().is_some_and(|helpers| std::ptr::eq(helpers.source(), program.source()))
    }

    /// The `cl_command_queue`.
    pub fn raw_queue(&self) -> *mut c_void {
        self.queue.raw()
    }

    /// Waits for everything queued.
    pub fn finish(&self) -> Result<()> {
        queue::finish(self.queue.raw()).map_err(failed("waiting for the device"))
    }

    /// Hands everything queued to the device.
    pub(super) fn flush(&self) -> Result<()> {
        queue::flush(self.queue.raw()).map_err(failed("starting the device"))
    }

    pub(super) fn marker(&self) -> Result<Event> {
        // SAFETY: the wait list is empty.
        let event = unsafe { queue::enqueue_marker_with_wait_list(self.queue.raw(), 0, null()) };
        event.map(Event::new).map_err(failed("queueing a marker"))
    }

    /// Pushes everything out of the device's caches by passing over a buffer much larger than they are.
    pub fn evict_cache(&self) -> Result<()> {
        if self.eviction.get().is_none() {
            let bytes = EVICTION_BYTES.max(4 * self.info.cache).min(self.info.max_buffer / 2);
            let _ = self.eviction.set(Memory::new(self, bytes as usize)?);
        }
        if let Some(memory) = self.eviction.get() {
            let words = super::Buffer::<u32>::over(memory.clone());
            self.helper("touch", Grid::groups([words.len() / 64], [64.min(self.info.max_group)]), &[&words])?;
        }
        self.finish()
    }

    /// Keeps a GPU busy while the host queues that many commands, so that the host's pace stays out of their time.
    pub(super) fn hold(&self, commands: usize) -> Result<Option<Event>> {
        match self.info.is_cpu() || commands == 0 {
            true => Ok(None),
            false => self
                .helper("spin", Grid::groups([1], [1]), &[&((commands.min(MOST_HELD) * SPINS_PER_COMMAND) as u32)])
                .map(Some),
        }
    }

    /// A kernel of `helpers.cl`.
    pub(super) fn helper_kernel(&self, name: &str, grid: Grid, arguments: &[&dyn super::Argument]) -> Result<Kernel> {
        let program =
            || self.own_program("helpers.cl", include_str!("helpers.cl"), &Defines::new().with("CHUNK", CHUNK));
        let program = self.helpers.get_or_init(program);
        program.build(self, 0.0)?;
        Kernel::new(self, program, name, grid, arguments)
    }

    /// Queues one.
    pub(super) fn helper(&self, name: &str, grid: Grid, arguments: &[&dyn super::Argument]) -> Result<Event> {
        self.helper_kernel(name, grid, arguments)?.enqueue(self, true)?.map_or_else(|| self.marker(), Ok)
    }
}
