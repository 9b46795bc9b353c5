//! Finding a shared library and its functions.

use kernelmark_bench::{Error, Result};
use std::path::PathBuf;

/// A library that stays loaded for good: peers keep threads and exit handlers that would outlive an unloading.
#[derive(Clone, Copy)]
pub struct Library {
    name: &'static str,
    inner: &'static libloading::Library,
}

impl Library {
    /// The file that `KERNELMARK_NAME` names or else the first of `files` that loads. Without one, the peer is skipped.
    pub fn open(name: &'static str, files: &[&str]) -> Result<Self> {
        Self::first_that_serves(name, files, &[], Ok)
    }

    /// What `serve` makes of the first library that it does not fail with. `files` are looked for as the system does, and
    /// then in each of `folders`, since a newer library of the same name may hide one that suits an older card.
    pub fn first_that_serves<T>(
        name: &'static str,
        files: &[&str],
        folders: &[PathBuf],
        mut serve: impl FnMut(Self) -> Result<T>,
    ) -> Result<T> {
        let variable = format!("KERNELMARK_{}", name.to_uppercase());
        let elsewhere = folders.iter().flat_map(|folder| files.iter().map(|file| folder.join(file)));
        let paths = match std::env::var_os(&variable) {
            Some(file) => vec![file.into()],
            None => files.iter().map(PathBuf::from).chain(elsewhere.filter(|path| path.exists())).collect(),
        };
        let mut reasons = Vec::new();
        for path in &paths {
            // SAFETY: loading runs the library's initialisers, which are trusted as those of any linked library are.
            let loaded = match unsafe { libloading::Library::new(path) } {
                Ok(loaded) => loaded,
                Err(why) => {
                    reasons.extend(path.is_file().then(|| format!("{} cannot be loaded: {why}", path.display())));
                    continue;
                }
            };
            match serve(Self { name, inner: Box::leak(Box::new(loaded)) }) {
                Err(Error::Driver(why)) => reasons.push(format!("cannot serve this device: {why}")),
                Err(Error::Unsupported(why)) => reasons.push(why),
                outcome => return outcome,
            }
        }
        reasons.dedup();
        Err(Error::Unsupported(match reasons.is_empty() {
            true => format!("{} cannot be loaded; install {name} or set {variable}", paths[0].display()),
            false => reasons.join("; "),
        }))
    }

    /// A function of the library.
    ///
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
#[macro_export]
macro_rules! call {
    ($library:expr, $symbol:ident($($argument:expr => $type:ty),* $(,)?)) => {
        $library
            .function::<unsafe extern "C" fn($($type),*) -> i32>(stringify!($symbol))
            .and_then(|function| $library.check(stringify!($symbol), function($($argument),*)))
    };
}

/// A version that has two digits each for its minor number and its patch.
pub fn dotted(version: usize) -> String {
    format!("{}.{}.{}", version / 10000, version / 100 % 100, version % 100)
}

/// An opaque pointer.
pub type Pointer = *mut std::ffi::c_void;

#[cfg(all(test, target_os = "linux", target_env = "gnu"))]
mod tests {
    use super::*;

    /// Only the second of the system's libraries has this function, so the first stands for one that cannot serve.
    fn serve(library: Library) -> Result<f64> {
        // SAFETY: this is its declaration in math.h.
        let root = unsafe { library.function::<extern "C" fn(f64) -> f64>("cbrt") };
        library.check("create", 8 * i32::from(root.is_err())).and(root).map(|root| root(8.0))
    }

    #[test]
    fn an_older_library_is_tried_and_one_that_cannot_serve_is_a_skip() {
        let open = |files: &[&str]| Library::first_that_serves("test", files, &[], serve);
        assert_eq!(open(&["absent.so", "libc.so.6", "libm.so.6"]).unwrap(), 2.0);
        let is_skip = |files, cause| matches!(open(files), Err(Error::Unsupported(why)) if why.contains(cause));
        assert!(is_skip(&["libc.so.6"], "cannot serve this device: test failed in create with status 8"));
        assert!(is_skip(&["absent.so"], "absent.so cannot be loaded"));
    }
}
