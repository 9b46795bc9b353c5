//! Building programs, with the compiler's log when that fails.

use super::Device;
use super::handle::{Handle, failed};
use crate::assets::fingerprint;
use crate::{Error, Result};
use cl3::program as cl;
use std::collections::BTreeMap;
use std::ffi::CString;
use std::rc::Rc;
use std::time::Instant;

/// NVIDIA's compiler targets sm_90, where the warpgroup instructions of sm_90a are refused. A kernel hides each of
/// them from the first build in a PTX comment that starts with this mark. The program binary is PTX text, which is
/// then built again without the marks and for sm_90a.
const SM_90A_MARK: &str = "//sm_90a ";

/// The macros that specialise a kernel when it is built.
#[derive(Clone, Debug, Default)]
pub struct Defines(BTreeMap<String, String>);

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

    /// Adds all of `other`.
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub(crate) fn options(&self) -> String {
        self.0.iter().fold("-cl-kernel-arg-info".to_owned(), |all, (name, value)| format!("{all} -D{name}={value}"))
    }
}

/// A built `.cl` file.
#[derive(Clone)]
pub struct Program {
    pub(super) handle: Rc<Handle>,
    /// What its first build took, however often it is used again.
    pub(crate) build_ms: f64,
}

impl Device {
    /// Builds `source`, or finds it built. `file` is for messages.
    pub(crate) fn build(&self, file: &str, source: &str, options: &str) -> Result<Program> {
        let key = format!("{} {options}", fingerprint(source));
        if let Some(program) = self.programs.borrow().get(&key) {
            return Ok(program.clone());
        }
        let start = Instant::now();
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
        let program = Program { handle: Rc::new(handle), build_ms: start.elapsed().as_secs_f64() * 1e3 };
        self.programs.borrow_mut().insert(key, program.clone());
        Ok(program)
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
