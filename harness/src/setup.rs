//! What a variant uses to declare its buffers, programs and launches. Nothing runs until it has returned.

use crate::assets::fingerprint;
use crate::device::{Application, Argument, Device, Driver, Element, Image, Kernel, LibraryCall, Main, Plan, Program};
use crate::measure::{HostRunner, Runner, Settings};
use crate::params::{Catalogue, Values};
use crate::record::{Costs, Kind, Record};
use crate::{Arithmetic, Assets, Buffer, Defines, DeviceInfo, Error, Grid, Outputs, Params, Result, note, require};
use std::rc::Rc;
use std::time::Instant;

/// The declaration of one variant for one case. Every command in it is timed, from the first to the last.
pub struct Setup<'a> {
    device: &'a Rc<Device>,
    assets: Assets,
    settings: &'a Settings,
    tuned: &'a Values,
    record: &'a mut Record,
    plan: Plan,
    external: Option<Box<dyn Runner>>,
    main: Option<Main>,
}

impl<'a> Setup<'a> {
    pub(crate) fn new(
        device: &'a Rc<Device>,
        assets: Assets,
        settings: &'a Settings,
        tuned: &'a Values,
        record: &'a mut Record,
    ) -> Self {
        Self { device, assets, settings, tuned, record, plan: Plan::new(device.clone()), external: None, main: None }
    }

    pub(crate) fn finish(self) -> Box<dyn Runner> {
        self.record.costs = self.plan.costs;
        match self.main {
            Some(main) => {
                Box::new(Application { device: self.device.clone(), plan: self.plan, main, last: Default::default() })
            }
            None => self.external.unwrap_or(Box::new(self.plan)),
        }
    }

    /// The device's limits.
    pub fn device(&self) -> &'a DeviceInfo {
        &self.device.info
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

    /// The values of the table `[KERNEL]` in `parameters/FOLDER.toml`, named as `FOLDER/KERNEL`. `derived` holds
    /// defaults that depend on the case, which are rounded down to a choice. `--param` and the tuner override both.
    pub fn params(&mut self, table: &str, derived: &[(&str, usize)]) -> Result<Params> {
        let overrides = [&self.settings.params, self.tuned];
        let params = Catalogue::load(&self.assets)?.resolve(table, self.device(), &overrides, derived)?;
        self.record.params.extend(params.0.iter().map(|(name, value)| (format!("{table}.{name}"), *value)));
        Ok(params)
    }

    /// Adds a remark to the result, such as a library's version.
    pub fn describe(&mut self, detail: impl ToString) {
        self.record.detail = detail.to_string();
    }

    /// Says that this variant works through Winograd's or a Fourier transform, which a benchmark may check by a looser
    /// bound. The result is marked.
    pub fn claim_transform_bound(&mut self) {
        self.record.transform_bound = true;
    }

    /// Says what does this variant's arithmetic, if not what the benchmark names, so that it gets the right roof.
    pub fn computes_with(&mut self, arithmetic: Arithmetic) {
        self.record.arithmetic = Some(arithmetic);
    }

    /// Runs the first of `choices` that does not skip, and leaves no trace of the others.
    pub fn first_that_runs<T>(&mut self, choices: &[T], declare: impl Fn(&mut Self, &T) -> Result<()>) -> Result<()> {
        let mut reasons = Vec::new();
        for choice in choices {
            let (record, plan) = (self.record.clone(), self.plan.mark());
            match declare(self, choice) {
                Err(Error::Unsupported(reason)) => reasons.push(reason),
                outcome => return outcome,
            }
            *self.record = record;
            self.plan.go_back_to(plan);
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

    /// A buffer that kernels only read.
    pub fn input<T: Element>(&mut self, values: &[T]) -> Result<Buffer<T>> {
        self.plan.input(values)
    }

    /// The same as an image. Without images, the variant is skipped, so ask for this before building its program.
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

    /// Builds a file of the kernel folder.
    pub fn program(&mut self, file: &str, defines: &Defines) -> Result<Program> {
        let source = self.assets.source(self.settings.edits.as_ref(), file)?;
        self.record.modified |= self.assets.source(None, file).ok().as_ref() != Some(&source);
        if source.contains("__asm__") {
            self.record.kind = Kind::OpenclPtx;
        }
        self.record.build_options.clone_from(&self.settings.build_options);
        let options = format!("{} {}", defines.options(), self.settings.build_options).trim_end().to_owned();
        if self.settings.print_source {
            let (variant, case) = (&self.record.variant, self.record.case.escape_debug());
            note!("// {file}, for {variant} on {case}\n// options: {options}\n{source}");
        }
        let program = self.device.build(file, &source, &options)?;
        if self.record.sources.insert(file.to_owned(), fingerprint(&source)).is_none() {
            self.plan.costs.build_ms += program.build_ms;
        }
        Ok(program)
    }

    /// Adds a kernel launch.
    pub fn launch(&mut self, program: &Program, kernel: &str, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        self.plan.add_kernel(Kernel::new(self.device, program, kernel, grid, arguments)?);
        Ok(())
    }

    /// Adds a command that zeroes a buffer.
    pub fn zero<T: Element>(&mut self, buffer: &Buffer<T>) {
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

    /// Makes this variant an application that works through `frames` frames, if any, with the buffers and programs made
    /// so far.
    pub fn as_application(&mut self, frames: usize, main: impl FnMut(&mut Driver) -> Result<Outputs> + 'static) {
        self.record.frames = (frames > 0).then_some(frames);
        self.main = Some(Box::new(main));
    }

    /// Makes this variant a peer on another runtime.
    pub fn on_runner(&mut self, runner: impl Runner + 'static, costs: Costs) {
        self.plan.costs = costs;
        self.external = Some(Box::new(runner));
    }
}
