//! What a variant uses to declare its buffers, programs and launches. No launch is made until it has returned.

use crate::{Arithmetic, Buffer, Defines, DeviceInfo, Entry, Error, Grid, Outputs, Params, Result, note, require};
use kernelmark_device::{
    Application, ApplicationRunner, Argument, Device, Element, HostRunner, Image, Kernel, LibraryCall, Mailbox, Main,
    Parameter, Plan, Preparation, Program, Queue, Runner, Source, Stale,
};
use kernelmark_model::text::fingerprint;
use kernelmark_model::{Attachment, Costs, Kind, Record, Settings, Values};
use serde::de::DeserializeOwned;
use std::rc::Rc;
use std::time::Instant;

/// The declaration of one variant for one case. Every command in it is timed, from the first to the last.
pub struct Setup<'a> {
    device: &'a Rc<Device>,
    entry: &'a Entry,
    settings: &'a Settings,
    /// The parameters of the shortlist or the tuner.
    params: &'a Values,
    record: &'a mut Record,
    plan: Plan,
    programs: Vec<Program>,
    external: Option<Box<dyn Runner>>,
    main: Option<Main>,
    is_serial: bool,
}

/// A variant that has been declared.
pub struct Declared {
    /// What launches it.
    pub runner: Box<dyn Runner>,
    /// The programs that it needs, which may not be built yet.
    pub programs: Vec<Program>,
    /// The bytes of its outputs on the OpenCL device.
    pub output_bytes: usize,
    /// The bytes of its inputs and outputs.
    pub held_bytes: u64,
    /// See [`Setup::on_one_thread`].
    pub is_serial: bool,
}

impl<'a> Setup<'a> {
    /// Has `declare` set a variant up, with these `params` where the settings have none, and notes in its record what it
    /// used.
    pub fn declare(
        device: &'a Rc<Device>,
        entry: &'a Entry,
        (settings, params): (&'a Settings, &'a Values),
        record: &'a mut Record,
        declare: impl FnOnce(&mut Setup) -> Result<()>,
    ) -> Result<Declared> {
        let (plan, (programs, external, main, is_serial)) = (Plan::new(device.clone()), Default::default());
        let mut setup = Self { device, entry, settings, params, record, plan, programs, external, main, is_serial };
        declare(&mut setup)?;
        setup.plan.end_preparation()?;
        setup.record.costs = setup.plan.costs;
        let output_bytes = setup.plan.output_bytes();
        let other_bytes = setup.plan.costs.workspace_bytes + setup.plan.preparation_bytes();
        let runner: Box<dyn Runner> = match setup.main {
            Some(main) => Box::new(ApplicationRunner::new(setup.plan, main)),
            None => setup.external.unwrap_or(Box::new(setup.plan)),
        };
        Ok(Declared {
            held_bytes: runner.bytes().saturating_sub(other_bytes),
            runner,
            programs: setup.programs,
            is_serial: setup.is_serial,
            output_bytes,
        })
    }

    /// The outputs of other commands, which run at once and without the user's parameters and options: after poison, and
    /// after zeros.
    pub fn evaluate(&self, declare: impl FnOnce(&mut Setup) -> Result<()>) -> Result<[Outputs; 2]> {
        let plain = (&Settings::default(), &Values::new());
        let mut runner = Setup::declare(self.device, self.entry, plain, &mut Record::default(), declare)?.runner;
        let mut after = |stale: Option<Stale>| {
            runner.poison()?;
            stale.iter().try_for_each(|stale| runner.spoil(stale))?;
            runner.restore().and_then(|()| runner.run(1))?;
            let readback = runner.read_back()?;
            readback.overrun.map_or(Ok(readback.outputs), |why| Err(Error::Wrong(why)))
        };
        let outputs = [after(None)?, after(Some(Stale::ZEROS))?];
        // Oclgrind takes a buffer for uninitialised if it has the address of a smaller one that was freed.
        if self.device().is_simulated() {
            std::mem::forget(runner);
        }
        Ok(outputs)
    }

    /// The device's limits.
    pub fn device(&self) -> &'a DeviceInfo {
        &self.device.info
    }

    /// The launches that one preparation serves, if `--iterations` says. What counts is then the sum of both.
    pub fn iterations(&self) -> Option<u64> {
        self.settings.iterations
    }

    /// The largest power of two up to `wanted` that the device allows as a one-dimensional work-group.
    pub fn group_size(&self, wanted: usize) -> usize {
        let device = self.device();
        1 << wanted.min(device.max_group).min(device.max_group_shape[0]).max(1).ilog2()
    }

    /// Skips the variant unless a work-group can have that many bytes of local memory.
    pub fn require_local_memory(&self, bytes: usize) -> Result<()> {
        let limit = self.device().local_memory;
        require!(bytes as u64 <= limit, "needs {bytes} bytes of local memory, and the device has {limit}");
        Ok(())
    }

    /// Skips the variant unless its work-groups [may wait for each other](DeviceInfo::runs_groups_together).
    pub fn require_groups_together(&self) -> Result<()> {
        require!(self.device().runs_groups_together(), "needs a GPU that is known to run work-groups together");
        Ok(())
    }

    /// The values of the table `[KERNEL]` in `parameters/FOLDER.toml`, named as `FOLDER/KERNEL`. `derived` holds
    /// defaults that depend on the case, which are rounded down to a choice. `--param` and the tuner override both.
    pub fn params(&mut self, table: &str, derived: &[(&str, usize)]) -> Result<Params> {
        let params = self.trial_params(table, derived)?;
        self.record.params.extend(params.0.iter().map(|(name, value)| (format!("{table}.{name}"), *value)));
        Ok(params)
    }

    /// The same without noting them in the result, to compare several sets of defaults.
    pub fn trial_params(&self, table: &str, derived: &[(&str, usize)]) -> Result<Params> {
        self.entry.catalogue()?.resolve(table, self.device(), &[&self.settings.params, self.params], derived)
    }

    /// Adds a remark to the result, such as a library's version.
    pub fn describe(&mut self, detail: impl ToString) {
        self.record.detail = detail.to_string();
    }

    /// Says that this variant's algorithm has fewer operations than the work counts, and larger errors, so that the
    /// benchmark may check it by a looser bound. The result is marked, and has no roof.
    pub fn claim_looser_bound(&mut self) {
        self.record.looser_bound = true;
    }

    /// Says that a launch works through that many pieces in turn, such as `("frames", 32)`. Reports give their rate, and
    /// the launch limit applies to each. The name of one of a record's own fields is refused.
    pub fn works_through(&mut self, name: &str, count: usize) -> Result<()> {
        if count > 0 { self.record.attach(name, Attachment::Items(count as u64)) } else { Ok(()) }
    }

    /// The contents of `devices/DEVICE.toml`: what was fitted to that device.
    pub fn fitted_to<T: DeserializeOwned>(&self, device: &str) -> Result<T> {
        self.entry.files.toml(&format!("devices/{device}.toml"))
    }

    /// Says what does this variant's arithmetic, if not what the benchmark names, so that it gets the right roof.
    pub fn computes_with(&mut self, arithmetic: Arithmetic) {
        self.record.arithmetic = Some(arithmetic);
    }

    /// Runs the first of `choices` that does not skip, and leaves no trace of the others.
    pub fn first_that_runs<T>(&mut self, choices: &[T], declare: impl Fn(&mut Self, &T) -> Result<()>) -> Result<()> {
        let mut reasons = Vec::new();
        for choice in choices {
            let (record, plan, programs) = (self.record.clone(), self.plan.mark(), self.programs.len());
            match declare(self, choice) {
                Err(Error::Unsupported(reason)) => reasons.push(reason),
                outcome => return outcome,
            }
            *self.record = record;
            self.plan.go_back_to(plan);
            self.programs.truncate(programs);
        }
        Err(Error::Unsupported(reasons.join("; ")))
    }

    /// Does host work that is reported apart from the launch. Only weights and sparse matrices may be prepared so.
    pub fn prepare<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let prepared = work();
        self.plan.costs.prepare_ms += start.elapsed().as_secs_f64() * 1e3;
        prepared
    }

    /// The same for work on the device, which is checked and timed by the harness. Its commands run at once.
    pub fn preparation(&mut self) -> Preparation<'_> {
        self.plan.preparation()
    }

    /// A buffer that kernels only read.
    pub fn input<T: Element>(&mut self, values: &[T]) -> Result<Buffer<T>> {
        self.plan.input(values)
    }

    /// Counters that are zero before every launch, because each launch leaves them so. That is checked, as for an input.
    pub fn counters(&mut self, len: usize) -> Result<Buffer<u32>> {
        self.plan.input(&vec![0; len])
    }

    /// An input as an image. Without images, the variant is skipped, so ask for this before building its program.
    pub fn image<T: Element>(&mut self, values: &[T]) -> Result<Image> {
        self.plan.image(values)
    }

    /// The next output, poisoned before each checked launch.
    pub fn output<T: Element>(&mut self, len: usize) -> Result<Buffer<T>> {
        self.plan.output(len, None)
    }

    /// The next output, which is restored to `initial`, untimed, before every launch.
    pub fn in_out<T: Element>(&mut self, initial: &[T]) -> Result<Buffer<T>> {
        self.plan.output(initial.len(), Some(initial))
    }

    /// A workspace, poisoned before each checked launch.
    pub fn scratch<T: Element>(&mut self, len: usize) -> Result<Buffer<T>> {
        self.plan.scratch(len)
    }

    /// Declares commands whose workspaces later commands may use again.
    pub fn borrowing_scratch(&mut self, declare: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = self.plan.mark();
        declare(self)?;
        self.plan.free_scratch_since(&before);
        Ok(())
    }

    /// The bytes of all workspaces so far.
    pub fn workspace_bytes(&self) -> u64 {
        self.plan.costs.workspace_bytes
    }

    /// Puts all later buffers in shared virtual memory, or skips the variant if the device has none.
    pub fn share_memory(&mut self) -> Result<()> {
        self.plan.share_memory()
    }

    /// A file of the kernel folder, to be built with these macros.
    pub fn program(&mut self, file: &str, defines: &Defines) -> Result<Program> {
        let source = self.entry.files.source(self.settings.edits.as_ref(), file)?;
        self.record.modified |= self.entry.files.source(None, file).ok().as_ref() != Some(&source);
        if source.contains("__asm__") {
            self.record.kind = Kind::OpenclPtx;
        }
        self.record.build_options.clone_from(&self.settings.build_options);
        let options = format!("{} {}", defines.options(), self.settings.build_options).trim_end().to_owned();
        if self.settings.print_source {
            let (variant, case) = (&self.record.variant, self.record.case.escape_debug());
            note!("// {file}, for {variant} on {case}\n// options: {options}\n{source}");
        }
        self.record.sources.insert(file.to_owned(), fingerprint(&source));
        let program = self.device.program(Source { file: file.into(), text: source, options });
        if self.programs.iter().all(|other| other.source() != program.source()) {
            self.programs.push(program.clone());
        }
        Ok(program)
    }

    /// The names of a program's kernels. This builds it.
    pub fn kernels(&self, program: &Program) -> Result<Vec<String>> {
        program.kernels(self.device)
    }

    /// The parameters of one of them, where the driver knows them.
    pub fn parameters(&self, program: &Program, kernel: &str) -> Result<Vec<Option<Parameter>>> {
        program.parameters(self.device, kernel)
    }

    /// Adds a kernel launch.
    pub fn launch(&mut self, program: &Program, kernel: &str, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        self.plan.add_kernel(Kernel::new(self.device, program, kernel, grid, arguments)?);
        Ok(())
    }

    /// Declares commands that run `times` times in a row, such as the steps of a simulation.
    pub fn repeat(&mut self, times: usize, declare: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = self.plan.mark();
        declare(self)?;
        self.plan.repeat_since(&before, times);
        Ok(())
    }

    /// Adds commands that depend on the data, as the stage `name`. `steer` is called in every launch, and queues them
    /// as it goes. They are timed by events like the rest, with the host's part between them.
    pub fn steer(&mut self, name: &'static str, steer: impl Fn(&mut Queue) -> Result<()> + 'static) {
        self.plan.add_steering(name, steer);
    }

    /// Adds a command that zeroes a buffer.
    pub fn zero(&mut self, buffer: &dyn Argument) {
        self.plan.add_zeroing(buffer);
    }

    /// Adds the commands that let the host read and change a buffer: a copy each way or, in shared virtual memory,
    /// mapping and unmapping.
    pub fn visit_host<T: Element>(&mut self, buffer: &Buffer<T>) {
        self.plan.add_host_visit(buffer);
    }

    /// Adds a call into an OpenCL library.
    pub fn library_call(&mut self, name: &'static str, call: LibraryCall) -> Result<()> {
        self.plan.add_library_call(name, call)
    }

    /// The `cl_command_queue`, for a library that needs it to size its workspace.
    pub fn raw_queue(&self) -> *mut std::ffi::c_void {
        self.device.raw_queue()
    }

    /// Makes this variant a host function with one output of `len` elements, restored to `initial` if there is one.
    pub fn on_host<T: Element>(&mut self, len: usize, initial: Option<&[T]>, launch: impl FnMut(&mut [T]) + 'static) {
        self.external = Some(Box::new(HostRunner::new(len, initial, launch)));
    }

    /// Says that such a function starts no threads, so that the next variant need not wait for them to stop spinning.
    pub fn on_one_thread(&mut self) {
        self.is_serial = true;
    }

    /// Pinned host memory for an application's copies of up to `len` elements, which it need not wait for.
    pub fn mailbox<T: Element>(&self, len: usize) -> Result<Mailbox<T>> {
        Mailbox::new(self.device.clone(), len)
    }

    /// Makes this variant an application, with the buffers and programs made so far.
    pub fn as_application(&mut self, main: impl FnMut(&mut Application) -> Result<Outputs> + 'static) {
        self.main = Some(Box::new(main));
    }

    /// Makes this variant a peer on another runtime.
    pub fn on_runner(&mut self, runner: impl Runner + 'static, costs: Costs) {
        self.plan.costs = costs;
        self.external = Some(Box::new(runner));
    }
}
