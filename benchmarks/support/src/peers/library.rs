//! Finding a shared library and its functions.

use kernelmark_harness::{Error, Result};

/// A library that stays loaded for good: peers keep threads and exit handlers that would outlive an unloading.
#[derive(Clone, Copy)]
pub(super) struct Library {
    name: &'static str,
    inner: &'static libloading::Library,
}

impl Library {
    /// The file that `KERNELMARK_NAME` names or else the first of `files` that loads. Without one, the peer is skipped.
    pub fn open(name: &'static str, files: &[&str]) -> Result<Self> {
        let variable = format!("KERNELMARK_{}", name.to_uppercase());
        let files =
            std::env::var(&variable).map_or(files.iter().map(|file| file.to_string()).collect(), |file| vec![file]);
        // SAFETY: loading runs the library's initialisers, which are trusted as those of any linked library are.
        let loaded = files.iter().find_map(|file| unsafe { libloading::Library::new(file) }.ok());
        let missing = || Error::Unsupported(format!("{} cannot be loaded; install {name} or set {variable}", files[0]));
        Ok(Self { name, inner: Box::leak(Box::new(loaded.ok_or_else(missing)?)) })
    }

    /// # Safety
    /// `F` must be the type of the function.
    pub unsafe fn function<F: Copy>(&self, symbol: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        let found = unsafe { self.inner.get::<F>(symbol.as_bytes()) };
        found.map(|function| *function).map_err(|_| Error::Unsupported(format!("this {} has no {symbol}", self.name)))
    }

    /// Turns a status that is not zero into an error.
    pub fn check(&self, symbol: &str, status: i32) -> Result<()> {
        match status {
            0 => Ok(()),
            _ => Err(Error::Driver(format!("{} failed in {symbol} with status {status}", self.name))),
        }
    }
}

/// Calls a C function that returns a status, as `call!(library, name(argument => Type, ...))`. It must stand in an
/// `unsafe` block whose comment vouches for the types and the pointers.
macro_rules! call {
    ($library:expr, $symbol:ident($($argument:expr => $type:ty),* $(,)?)) => {
        $library
            .function::<unsafe extern "C" fn($($type),*) -> i32>(stringify!($symbol))
            .and_then(|function| $library.check(stringify!($symbol), function($($argument),*)))
    };
}
pub(super) use call;

/// An opaque pointer.
pub(super) type Pointer = *mut std::ffi::c_void;
