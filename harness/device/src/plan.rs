//! A variant's buffers and commands on an OpenCL device, timed by profiling events.

use super::buffer::Memory;
use super::clock::Ends;
use super::handle::Event;
use super::recipe::{Contents, Recipe};
use super::step::Step;
use super::{
    Argument, Buffer, Device, Element, Image, Kernel, LibraryCall, Outputs, POISON, Preparation, PreparationTime,
    Pulse, Queue, Readback, Runner, Stale, digest,
};
use bytesize::ByteSize;
use kernelmark_model::{Costs, Mismatch, Result, Stage, Timer, require};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::time::Instant;

/// The bytes from which an upload takes milliseconds.
const LARGE_INPUT: usize = 8 << 20;

type Download = fn(&Memory, &Device, Outputs) -> Result<(Outputs, f64)>;

/// A buffer that a launch reads and overwrites.
struct Restored {
    memory: Rc<Memory>,
    original: Rc<Memory>,
    /// Fresh copies for all launches of a batch but the last, so that no restoring falls between them.
    spares: Vec<Rc<Memory>>,
}

/// How far a plan had come.
pub struct Mark {
    /// Of the steps, and of the guarded, poisoned, restored and output buffers.
    lengths: [usize; 5],
    free: Vec<Rc<Memory>>,
    in_use: Vec<Rc<Memory>>,
    costs: Costs,
    preparation: Option<Box<Mark>>,
}

/// A variant's buffers and commands.
pub struct Plan {
    pub(super) device: Rc<Device>,
    pub(super) steps: Vec<Step>,
    /// Every buffer, with a word for its role.
    pub(super) guarded: Vec<(&'static str, Rc<Memory>)>,
    /// With whether each is an output of floats, which may have gaps.
    poisoned: Vec<(Rc<Memory>, bool)>,
    restored: Vec<Restored>,
    /// With the type of their elements.
    outputs: Vec<(Rc<Memory>, &'static str, Download)>,
    /// Where digests are added up.
    total: OnceCell<Rc<Memory>>,
    /// The workspaces that later commands may have, and those that they may not.
    free: Vec<Rc<Memory>>,
    in_use: Vec<Rc<Memory>>,
    shared: bool,
    /// The commands that made its prepared inputs, and the buffers that only they use, until they have been timed.
    pub(super) preparation: Option<Box<Plan>>,
    /// If it is such a preparation, the memory of the plan that it is for.
    pub(super) bytes_beside: u64,
    /// What making it has cost so far.
    pub costs: Costs,
}

impl Plan {
    /// An empty one.
    pub fn new(device: Rc<Device>) -> Self {
        let (steps, guarded, poisoned, restored, outputs, total, free, in_use, costs) = Default::default();
        let (shared, preparation, bytes_beside) = Default::default();
        Self {
            device,
            steps,
            guarded,
            poisoned,
            restored,
            outputs,
            total,
            free,
            in_use,
            shared,
            preparation,
            bytes_beside,
            costs,
        }
    }

    /// What runs before any launch.
    pub fn preparation(&mut self) -> Preparation<'_> {
        Preparation(self)
    }

    /// The memory that only that holds.
    pub fn preparation_bytes(&self) -> u64 {
        self.preparation.as_ref().map_or(0, |own| own.bytes())
    }

    /// How far it has come.
    pub fn mark(&self) -> Mark {
        let Self { steps, guarded, poisoned, restored, outputs, .. } = self;
        let lengths = [steps.len(), guarded.len(), poisoned.len(), restored.len(), outputs.len()];
        let preparation = self.preparation.as_ref().map(|own| Box::new(own.mark()));
        Mark { lengths, free: self.free.clone(), in_use: self.in_use.clone(), costs: self.costs, preparation }
    }

    /// Forgets all since then.
    pub fn go_back_to(&mut self, mark: Mark) {
        let [steps, guarded, poisoned, restored, outputs] = mark.lengths;
        self.steps.truncate(steps);
        self.guarded.truncate(guarded);
        self.poisoned.truncate(poisoned);
        self.restored.truncate(restored);
        self.outputs.truncate(outputs);
        (self.free, self.in_use, self.costs) = (mark.free, mark.in_use, mark.costs);
        match (&mut self.preparation, mark.preparation) {
            (Some(own), Some(mark)) => own.go_back_to(*mark),
            (own, _) => *own = None,
        }
    }

    /// Lets later commands have the workspaces taken since then.
    pub fn free_scratch_since(&mut self, mark: &Mark) {
        self.free.extend(self.in_use.drain(mark.in_use.len()..));
    }

    /// Puts later buffers in shared virtual memory.
    pub fn share_memory(&mut self) -> Result<()> {
        require!(self.device.has_shared_memory(), "needs shared virtual memory");
        self.shared = true;
        Ok(())
    }

    pub(super) fn allocate<T: Element>(&mut self, role: &'static str, len: usize) -> Result<Buffer<T>> {
        let bytes = len.saturating_mul(size_of::<T>());
        let (needed, limit) = (
            ByteSize((self.bytes() + self.bytes_beside).saturating_add(bytes as u64)),
            ByteSize(self.device.info.global_memory),
        );
        require!(needed <= limit, "needs {needed} of device memory, and there are {limit}");
        let memory = Memory::allocate::<T>(&self.device, bytes, self.shared)?;
        self.guarded.push((role, memory.clone()));
        Ok(Buffer::over(memory))
    }

    /// A buffer that must not change.
    pub fn input<T: Element>(&mut self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.allocate("an input", values.len())?;
        buffer.memory.sealed.set(Some(digest(values)));
        self.costs.upload_ms += self.upload(&buffer.memory, bytemuck::cast_slice(values))?;
        Ok(buffer)
    }

    /// The milliseconds of an upload. If another variant has the same large input, and that is intact, it is copied
    /// within the device, and the time is that of its upload.
    fn upload(&self, memory: &Rc<Memory>, bytes: &[u8]) -> Result<f64> {
        let mut uploads = self.device.uploads.borrow_mut();
        uploads.retain(|(other, _)| other.strong_count() > 0);
        let mut others = uploads.iter().filter_map(|(other, ms)| Some((other.upgrade()?, *ms)));
        if let Some((twin, ms)) =
            others.find(|(other, _)| (other.bytes, &other.sealed) == (memory.bytes, &memory.sealed))
        {
            memory.copy_from(&self.device, &twin)?;
            if Some(self.digest_of(memory)?) == memory.sealed.get() {
                return Ok(ms);
            }
        }
        let ms = memory.write(&self.device, bytes)?;
        uploads.extend((bytes.len() >= LARGE_INPUT).then(|| (Rc::downgrade(memory), ms)));
        Ok(ms)
    }

    /// The same as an image.
    pub fn image<T: Element>(&mut self, values: &[T]) -> Result<Image> {
        let (image, ms) = Image::new(&self.device, bytemuck::cast_slice(values))?;
        self.costs.upload_ms += ms;
        Ok(image)
    }

    /// A workspace, which may be one that was freed.
    pub fn scratch<T: Element>(&mut self, len: usize) -> Result<Buffer<T>> {
        let fitting = (0..self.free.len()).filter(|&index| self.free[index].bytes / size_of::<T>() >= len);
        let memory = match fitting.min_by_key(|&index| self.free[index].bytes) {
            Some(index) => self.free.swap_remove(index),
            None => {
                let memory = self.allocate::<T>("a workspace", len)?.memory;
                self.costs.workspace_bytes += memory.bytes as u64;
                self.poisoned.push((memory.clone(), false));
                memory
            }
        };
        self.in_use.push(memory.clone());
        Ok(Buffer::over(memory))
    }

    /// An output of `len` elements, which starts each launch as `initial` if there is one.
    pub fn output<T: Element>(&mut self, len: usize, initial: Option<&[T]>) -> Result<Buffer<T>> {
        let buffer = self.allocate("an output", len)?;
        let memory = buffer.memory.clone();
        match initial {
            Some(values) => {
                let original = self.input(values)?.memory;
                self.restored.push(Restored { memory: memory.clone(), original, spares: Vec::new() });
            }
            None => self.poisoned.push((memory.clone(), T::IS_FLOAT)),
        }
        self.outputs.push((memory, T::NAME, |memory, device, outputs| {
            memory.read::<T>(device).map(|(values, ms)| (outputs.with(values), ms))
        }));
        Ok(buffer)
    }

    /// The bytes of all outputs.
    pub fn output_bytes(&self) -> usize {
        self.outputs.iter().map(|(memory, ..)| memory.bytes).sum()
    }

    /// Adds a launch.
    pub fn add_kernel(&mut self, kernel: Kernel) {
        self.steps.push(Step::Kernel(kernel));
    }

    /// Adds a command that zeroes a buffer.
    pub fn add_zeroing(&mut self, buffer: &dyn Argument) {
        self.steps.extend(buffer.value().memory().map(Step::Zero));
    }

    /// Adds the commands that let the host read and change a buffer.
    pub fn add_host_visit<T>(&mut self, buffer: &Buffer<T>) {
        let memory = buffer.memory.clone();
        self.steps.push(match memory.shared_pointer() {
            Some(_) => Step::Mapping(memory),
            None => Step::RoundTrip(memory, RefCell::new(vec![POISON; buffer.memory.bytes])),
        });
    }

    /// Calls it once now, without waiting for the device, because a library builds its kernels in its first call.
    pub fn add_library_call(&mut self, name: &'static str, call: LibraryCall) -> Result<()> {
        let start = Instant::now();
        call(self.device.queue.raw())?;
        self.costs.build_ms += start.elapsed().as_secs_f64() * 1e3;
        self.steps.push(Step::Library(name, call));
        Ok(())
    }

    /// Has the commands since `mark` run that often.
    pub fn repeat_since(&mut self, mark: &Mark, times: usize) {
        let steps = self.steps.split_off(mark.lengths[0]);
        self.steps.extend((times > 0 && !steps.is_empty()).then_some(Step::Repeat(steps, times)));
    }

    /// Adds commands that the host decides on as it goes, as the stage `name`.
    pub fn add_steering(&mut self, name: &'static str, steer: impl Fn(&mut Queue) -> Result<()> + 'static) {
        self.steps.push(Step::Steered(name, Box::new(steer)));
    }

    fn commands(&self) -> usize {
        self.steps.iter().map(Step::commands).sum()
    }

    fn ends(&self) -> Ends {
        if self.steps.iter().any(Step::needs_markers) { Ends::Markers } else { Ends::Commands }
    }

    /// Queues `launches` launches back to back, and returns events that include those at the two ends.
    fn enqueue(&self, launches: usize) -> Result<Vec<Event>> {
        let (count, mut events) = (launches * self.steps.len(), Vec::new());
        for (index, step) in self.steps.iter().cycle().take(count).enumerate() {
            let launch = index / self.steps.len();
            for Restored { memory, spares, .. } in &self.restored {
                memory.stand_in.replace(spares[..launches - 1].get(launch).cloned());
            }
            events.extend(step.enqueue(&self.device, [index == 0, index == count - 1])?);
        }
        Ok(events)
    }

    pub(super) fn digest_of(&self, memory: &Rc<Memory>) -> Result<u32> {
        let total = self.total.get().cloned().map_or_else(|| Memory::new(&self.device, size_of::<u32>()), Ok)?;
        memory.digest(&self.device, self.total.get_or_init(|| total))
    }

    /// A GPU starts once `held` of the launches are queued.
    fn run_holding(&mut self, launches: usize, held: usize) -> Result<f64> {
        for Restored { original, spares, .. } in &mut self.restored {
            while spares.len() < launches - 1 {
                spares.push(Memory::new(&self.device, original.bytes)?);
            }
            spares[..launches - 1].iter().try_for_each(|spare| spare.copy_from(&self.device, original))?;
        }
        Ok(self.device.time(self.ends(), held * self.commands(), || self.enqueue(launches))? / launches as f64)
    }
}

impl Runner for Plan {
    fn timer(&self) -> Timer {
        Timer::OpenclEvents
    }

    fn is_steered(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Steered(..)))
    }

    fn clock_fault(&self) -> Option<String> {
        self.device.clock_fault(self.ends()).map(str::to_owned)
    }

    fn bytes(&self) -> u64 {
        self.guarded.iter().map(|(_, memory)| memory.bytes as u64).sum::<u64>() + self.preparation_bytes()
    }

    fn prepare_again(&mut self, timed: bool) -> Result<Option<PreparationTime>> {
        self.repeat_preparation(timed)
    }

    fn poison(&mut self) -> Result<()> {
        self.poisoned.iter().try_for_each(|(memory, _)| memory.fill(&self.device, POISON).map(drop))?;
        self.device.finish()
    }

    fn spoil(&mut self, stale: &Stale) -> Result<()> {
        self.poisoned.iter().try_for_each(|(memory, has_gaps)| memory.spoil(&self.device, stale, *has_gaps))?;
        self.device.finish()
    }

    fn restore(&mut self) -> Result<()> {
        self.restored.iter().try_for_each(|Restored { memory, original, .. }| memory.copy_from(&self.device, original))
    }

    fn run(&mut self, launches: usize) -> Result<f64> {
        self.run_holding(launches, launches)
    }

    fn run_steadily(&mut self, launches: usize, _: &mut dyn FnMut(Pulse)) -> Result<f64> {
        self.run_holding(launches, 1)
    }

    fn held_ms(&self) -> f64 {
        self.device.held_ms.get()
    }

    fn stages(&mut self) -> Result<Vec<Stage>> {
        if self.steps.iter().all(|step| step.name() == self.steps[0].name()) {
            return Ok(Vec::new());
        }
        self.restore()?;
        let queue = |index: usize| self.steps[index].enqueue(&self.device, [true; 2]);
        let times = self.device.time_each(self.ends(), [self.steps.len(), self.commands()], queue)?;
        let mut stages: Vec<Stage> = Vec::new();
        self.steps.iter().zip(times).for_each(|(step, ms)| Stage::add(&mut stages, &step.name(), ms));
        Ok(stages)
    }

    fn digest(&mut self) -> Result<Option<u32>> {
        let add = |sum: u32, (memory, ..): &(_, _, _)| Ok(sum.rotate_left(1).wrapping_add(self.digest_of(memory)?));
        self.outputs.iter().try_fold(0, add).map(Some)
    }

    fn recipe(&self) -> Result<Recipe> {
        let is_original = |memory: &&Rc<Memory>| self.restored.iter().any(|one| Rc::ptr_eq(&one.original, memory));
        let all = Vec::from_iter(self.guarded.iter().map(|(_, memory)| memory).filter(|memory| !is_original(memory)));
        let contents = |memory: &&Rc<Memory>| {
            let original = self.restored.iter().find(|one| Rc::ptr_eq(&one.memory, memory)).map(|one| &one.original);
            let initial = original.or(memory.sealed.get().map(|_| *memory)).map(|from| from.read(&self.device));
            let output = self.outputs.iter().enumerate().find(|(_, (output, ..))| Rc::ptr_eq(output, memory));
            let output = output.map(|(index, (_, element, _))| (index, *element));
            Ok(Contents {
                bytes: memory.bytes,
                is_wide: memory.is_wide,
                initial: initial.transpose()?.map(|(bytes, _)| bytes),
                output,
            })
        };
        let index_of = |memory: &Rc<Memory>| all.iter().take_while(|other| !Rc::ptr_eq(other, memory)).count();
        let commands = self.steps.iter().map(|step| step.command(&self.device, &index_of)).collect::<Result<_>>()?;
        Ok(Recipe { buffers: all.iter().map(contents).collect::<Result<_>>()?, commands })
    }

    fn changed_input(&mut self) -> Result<Option<usize>> {
        for (index, (_, memory)) in self.guarded.iter().enumerate() {
            if let Some(sealed) = memory.sealed.get()
                && self.digest_of(memory)? != sealed
            {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn overrun(&mut self) -> Result<Option<Mismatch>> {
        for (index, (role, memory)) in self.guarded.iter().enumerate().rev() {
            if let Some(place) = memory.overrun(&self.device)? {
                return Ok(Some(Mismatch(format!("wrote {place} of {role} (buffer {index})"))));
            }
        }
        Ok(None)
    }

    fn read_back(&mut self) -> Result<Readback> {
        let mut readback = Readback { overrun: self.overrun()?, ..Readback::default() };
        for (memory, _, download) in &self.outputs {
            let (outputs, ms) = download(memory, &self.device, readback.outputs)?;
            readback = Readback { outputs, download_ms: readback.download_ms + ms, ..readback };
        }
        Ok(readback)
    }
}
