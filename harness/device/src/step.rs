//! The commands of a launch.

use super::buffer::Memory;
use super::handle::Event;
use super::recipe::Command;
use super::{Argument, Buffer, Device, Element, Grid, Kernel, Program};
use crate::{Error, Result};
use kernelmark_model::text::distinct;
use std::cell::RefCell;
use std::ffi::c_void;
use std::rc::Rc;

/// A call into an OpenCL library, which is handed the `cl_command_queue`.
pub type LibraryCall = Box<dyn Fn(*mut c_void) -> Result<()>>;

type Steering = Box<dyn Fn(&mut Queue) -> Result<()>>;

pub(super) enum Step {
    Kernel(Kernel),
    Zero(Rc<Memory>),
    /// Of its start to this array on the host, which waits for that. Only a preparation has one.
    Read(Rc<Memory>, RefCell<Vec<u8>>),
    /// To this array on the host and back.
    RoundTrip(Rc<Memory>, RefCell<Vec<u8>>),
    Mapping(Rc<Memory>),
    /// Timed between markers, because a library's own event may cover only its last kernel.
    Library(&'static str, LibraryCall),
    /// These steps, that often. Neither is zero.
    Repeat(Vec<Step>, usize),
    /// The commands that the host decides on as it goes.
    Steered(&'static str, Steering),
}

impl Step {
    /// That of its stage.
    pub fn name(&self) -> String {
        match self {
            Self::Kernel(kernel) => kernel.name.clone(),
            Self::Zero(_) => "zero".into(),
            Self::Read(..) => "read".into(),
            Self::RoundTrip(..) => "transfers".into(),
            Self::Mapping(_) => "mapping".into(),
            Self::Library(name, _) | Self::Steered(name, _) => name.to_string(),
            Self::Repeat(steps, _) => distinct(steps.iter().map(Self::name)).join("/"),
        }
    }

    pub fn needs_markers(&self) -> bool {
        match self {
            Self::Repeat(steps, _) => steps.iter().any(Self::needs_markers),
            other => matches!(other, Self::Library(..)),
        }
    }

    /// The commands that can be queued ahead.
    pub fn commands(&self) -> usize {
        match self {
            Self::Repeat(steps, times) => times.saturating_mul(steps.iter().map(Self::commands).sum()),
            _ => 1,
        }
    }

    /// `index_of` gives a buffer's place in the recipe. Shared memory becomes ordinary, and is copied in place of mapped.
    pub fn command(&self, device: &Device, index_of: &dyn Fn(&Rc<Memory>) -> usize) -> Result<Command> {
        Ok(match self {
            Self::Kernel(kernel) => kernel.command(device, index_of)?,
            Self::Zero(memory) => Command::Zero(index_of(memory)),
            Self::Read(memory, _) | Self::RoundTrip(memory, _) | Self::Mapping(memory) => {
                Command::RoundTrip(index_of(memory))
            }
            Self::Repeat(steps, times) => {
                Command::Repeat(steps.iter().map(|step| step.command(device, index_of)).collect::<Result<_>>()?, *times)
            }
            Self::Library(name, _) | Self::Steered(name, _) => {
                return Err(Error::Unsupported(format!("the commands of {name} are decided as it runs")));
            }
        })
    }

    /// Queues it, with events for its start and its end if those are wanted.
    pub fn enqueue(&self, device: &Device, [start, end]: [bool; 2]) -> Result<Vec<Event>> {
        Ok(match self {
            Self::Kernel(kernel) => Vec::from_iter(kernel.enqueue(device, start || end)?),
            Self::Zero(memory) => vec![memory.fill(device, 0)?],
            Self::Read(memory, host) => vec![memory.copy_to_host(device, &mut host.borrow_mut())?],
            Self::RoundTrip(memory, host) => {
                let host = &mut host.borrow_mut();
                vec![memory.copy_to_host(device, host)?, memory.copy_from_host(device, host)?]
            }
            Self::Mapping(memory) => memory.map_and_unmap(device)?,
            Self::Library(_, call) => {
                let before = start.then(|| device.marker()).transpose()?;
                call(device.queue.raw())?;
                before.into_iter().chain(end.then(|| device.marker()).transpose()?).collect()
            }
            Self::Repeat(steps, times) => {
                let (count, mut events) = (times * steps.len(), Vec::new());
                for (index, step) in steps.iter().cycle().take(count).enumerate() {
                    events.extend(step.enqueue(device, [start && index == 0, end && index == count - 1])?);
                }
                events
            }
            Self::Steered(_, steer) => {
                let mut queue = Queue { device, ends: Vec::new(), waiting: None };
                steer(&mut queue).and_then(|()| queue.release(true))?;
                if queue.ends.is_empty() { vec![device.marker()?] } else { queue.ends }
            }
        })
    }
}

/// The device's queue, for commands that depend on what earlier ones computed. Only copies wait for the device.
pub struct Queue<'a> {
    device: &'a Device,
    /// The events of the first command and of the latest that has one.
    ends: Vec<Event>,
    /// A launch is queued only once it is known whether it is the last, which needs an event.
    waiting: Option<Kernel>,
}

impl Queue<'_> {
    fn release(&mut self, is_last: bool) -> Result<()> {
        let timed = is_last || self.ends.is_empty();
        let event = self.waiting.take().map(|kernel| kernel.enqueue(self.device, timed)).transpose()?;
        event.flatten().into_iter().for_each(|event| self.note(event));
        Ok(())
    }

    fn note(&mut self, event: Event) {
        self.ends.truncate(1);
        self.ends.push(event);
    }

    fn command(&mut self, command: impl FnOnce(&Device) -> Result<Event>) -> Result<()> {
        self.release(false)?;
        command(self.device).map(|event| self.note(event))
    }

    /// Launches a kernel.
    pub fn launch(&mut self, program: &Program, kernel: &str, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        self.release(false)?;
        self.waiting = Some(Kernel::new(self.device, program, kernel, grid, arguments)?);
        Ok(())
    }

    /// Zeroes a buffer.
    pub fn zero<T: Element>(&mut self, buffer: &Buffer<T>) -> Result<()> {
        self.command(|device| buffer.memory.fill(device, 0))
    }

    /// The first `N` elements of a buffer, such as a flag or a count.
    pub fn read<T: Element, const N: usize>(&mut self, buffer: &Buffer<T>) -> Result<[T; N]> {
        let mut values = [T::zeroed(); N];
        self.command(|device| buffer.memory.copy_to_host(device, bytemuck::cast_slice_mut(&mut values)))?;
        Ok(values)
    }

    /// Copies `values` to the start of a workspace or an output.
    pub fn write<T: Element>(&mut self, buffer: &Buffer<T>, values: &[T]) -> Result<()> {
        self.command(|device| buffer.memory.copy_from_host(device, bytemuck::cast_slice(values)))
    }
}
