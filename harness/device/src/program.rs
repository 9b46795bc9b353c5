//! Building programs, with the compiler's log when that fails.

use super::handle::{Handle, failed};
use super::kernel::Function;
use super::{Device, Parameter};
use crate::{DeviceInfo, Error, Result};
use cl3::program as cl;
use kernelmark_model::text::fingerprint;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::ffi::CString;
use std::rc::Rc;
use std::time::Instant;

/// NVIDIA's compiler targets sm_90, where the warpgroup instructions of sm_90a are refused. A kernel hides each of
/// them from the first build in a PTX comment that starts with this mark. The program binary is PTX text, which is
/// then built again without the marks and for sm_90a.
pub const SM_90A_MARK: &str = "//sm_90a ";

/// The macros that specialise a kernel when it is built.
#[derive(Clone, Debug, Default)]
pub struct Defines(BTreeMap<String, String>, Vec<String>);

impl Defines {
    /// None.
    pub fn new() -> Self {
        Self::default()
    }

    /// Defines `name`. The value must have no spaces.
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.0.insert(name.to_owned(), value.to_string());
        self
    }

    /// Defines `name` as 0 or 1.
    pub fn flag(self, name: &str, on: bool) -> Self {
        self.with(name, u8::from(on))
    }

    /// Lets each work-item have that many registers on NVIDIA's GPUs, whose compiler otherwise aims at 32 and waits for
    /// each load in turn. It ignores this in a kernel with `reqd_work_group_size`.
    pub fn with_registers(mut self, device: &DeviceInfo, registers: usize) -> Self {
        self.1.extend(device.nvidia_capability.map(|_| format!("-cl-nv-maxrregcount={registers}")));
        self
    }

    /// Lets the device take subnormal numbers for zero, which shortens a division on NVIDIA's GPUs.
    pub fn flushing_denormals(mut self) -> Self {
        self.1.push("-cl-denorms-are-zero".into());
        self
    }

    /// Adds all of `other`.
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self.1.extend(other.1);
        self
    }

    /// The options of a build with them.
    pub fn options(&self) -> String {
        let all = self.0.iter().map(|(name, value)| format!("-D{name}={value}")).chain(self.1.iter().cloned());
        all.fold("-cl-kernel-arg-info".to_owned(), |all, option| format!("{all} {option}"))
    }
}

/// All that a program is built from.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// Its name, for messages.
    pub file: String,
    /// Its OpenCL C.
    pub text: String,
    /// The compiler's options.
    pub options: String,
}

/// A `.cl` file, which is built when it is first needed. Clones share it.
#[derive(Clone)]
pub struct Program(Rc<Shared>);

/// A kernel's name, and which of its arguments are shared virtual memory. NVIDIA's driver refuses to launch a kernel
/// with a buffer in an argument that once had such a pointer.
type Use = (String, Vec<usize>);

struct Shared {
    source: Source,
    /// With the milliseconds that building took.
    built: OnceCell<(Handle, f64)>,
    functions: RefCell<HashMap<Use, Rc<Function>>>,
}

impl Program {
    /// What it is built from.
    pub fn source(&self) -> &Source {
        &self.0.source
    }

    /// Whether it has been built.
    pub fn is_built(&self) -> bool {
        self.0.built.get().is_some()
    }

    /// Builds it, unless it is built, and returns the milliseconds of its first build. `elsewhere_ms` were spent on that
    /// by a process that filled the driver's cache.
    pub fn build(&self, device: &Device, elsewhere_ms: f64) -> Result<f64> {
        self.built(device, elsewhere_ms).map(|(_, ms)| *ms)
    }

    fn built(&self, device: &Device, elsewhere_ms: f64) -> Result<&(Handle, f64)> {
        if let Some(built) = self.0.built.get() {
            return Ok(built);
        }
        let note = |_: &Error| drop(device.refused.replace(Some(self.0.source.clone())));
        let (start, handle) = (Instant::now(), device.build(&self.0.source).inspect_err(note)?);
        Ok(self.0.built.get_or_init(|| (handle, elsewhere_ms + start.elapsed().as_secs_f64() * 1e3)))
    }

    /// The names of its kernels. This builds it.
    pub fn kernels(&self, device: &Device) -> Result<Vec<String>> {
        let names = cl::get_program_info(self.built(device, 0.0)?.0.raw(), cl::CL_PROGRAM_KERNEL_NAMES);
        let names = String::from(names.map_err(failed("listing a program's kernels"))?);
        Ok(names.split(';').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect())
    }

    /// Those of one of them, where the driver knows them.
    pub fn parameters(&self, device: &Device, kernel: &str) -> Result<Vec<Option<Parameter>>> {
        self.function(device, kernel, Vec::new()).map(|function| function.parameters.clone())
    }

    pub(super) fn function(&self, device: &Device, name: &str, shared: Vec<usize>) -> Result<Rc<Function>> {
        let key = (name.to_owned(), shared);
        if let Some(function) = self.0.functions.borrow().get(&key) {
            return Ok(function.clone());
        }
        let function = Rc::new(Function::new(&self.built(device, 0.0)?.0, name)?);
        self.0.functions.borrow_mut().insert(key, function.clone());
        Ok(function)
    }
}

impl Device {
    /// The one program of this source on this device.
    pub fn program(&self, source: Source) -> Program {
        let key = format!("{} {}", fingerprint(&source.text), source.options);
        let new = || Program(Rc::new(Shared { source, built: OnceCell::new(), functions: RefCell::default() }));
        self.programs.borrow_mut().entry(key).or_insert_with(new).clone()
    }

    /// The last source that did not build.
    pub fn refused(&self) -> Option<Source> {
        self.refused.borrow().clone()
    }

    /// The program of a kernel file of the harness.
    pub fn own_program(&self, file: &str, text: &str, defines: &Defines) -> Program {
        self.program(Source { file: file.into(), text: text.into(), options: defines.options() })
    }

    fn build(&self, Source { file, text: source, options }: &Source) -> Result<Handle> {
        let mut handle = self.compile(cl::create_program_with_source(self.context.raw(), &[source]), file, options)?;
        if source.contains(SM_90A_MARK) {
            let binaries = cl::get_program_info(handle.raw(), cl::CL_PROGRAM_BINARIES);
            let binary = Vec::<Vec<u8>>::from(binaries.map_err(failed("reading a program's PTX"))?).concat();
            let ptx = String::from_utf8_lossy(&binary).replace(SM_90A_MARK, "");
            let ptx = ptx.replace(".target sm_90,", ".target sm_90a,");
            // SAFETY: the device belongs to the context, and there is one binary for it.
            let created = unsafe { cl::create_program_with_binary(self.context.raw(), &[self.id], &[ptx.as_bytes()]) };
            handle = self.compile(created, file, options)?;
        }
        Ok(handle)
    }

    fn compile(&self, created: Result<*mut std::ffi::c_void, i32>, file: &str, options: &str) -> Result<Handle> {
        let handle = Handle::new(created.map_err(failed("creating a program"))?, cl::release_program);
        let c_options = CString::new(options).map_err(|error| Error::Input(error.to_string()))?;
        if let Err(code) = cl::build_program(handle.raw(), &[self.id], &c_options, None, std::ptr::null_mut()) {
            let log = cl::get_program_build_info(handle.raw(), self.id, cl::CL_PROGRAM_BUILD_LOG).map(String::from);
            let log = log.ok().filter(|log| !log.trim().is_empty());
            let log = log.unwrap_or_else(|| failed("building")(code).to_string()).trim().to_owned();
            return Err(Error::Build { file: file.to_owned(), options: options.to_owned(), log });
        }
        Ok(handle)
    }
}
