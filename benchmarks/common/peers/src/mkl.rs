//! Loading Intel's MKL.

use crate::{Library, host_threads, threads_in_words};
use kernelmark_bench::{Result, Setup, require};
use std::ffi::{CStr, c_char};

const FILES: &[&str] = &["libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so", "mkl_rt.3.dll", "mkl_rt.2.dll"];
const INTERFACE_LP64: i32 = 0;
/// How long idle threads spin: longer than the gaps within a turn, and shorter than the pause after it.
const SPINNING_MS: i32 = 80;

/// `MKLVersion` of mkl_types.h.
#[repr(C)]
struct Version {
    /// The year, a minor number that is always zero, the update and the patch.
    numbers: [i32; 4],
    /// The product's status, the build, the processors that the code in use is for, and the platform.
    texts: [*const c_char; 4],
}

/// MKL, with 32-bit integers and as many threads as the device has compute units. With it come its version, its threads
/// and the processors that its code is for, as a row gives them.
pub fn open(setup: &Setup) -> Result<(Library, String)> {
    let wanted = host_threads(setup)?;
    let library = Library::open("MKL", FILES)?;
    let mut version = Version { numbers: [0; 4], texts: [c"".as_ptr(); 4] };
    // SAFETY: these are the declarations in mkl_service.h; the version's texts are static C strings.
    let (interface, threads, processors) = unsafe {
        let interface =
            library.function::<unsafe extern "C" fn(i32) -> i32>("MKL_Set_Interface_Layer")?(INTERFACE_LP64);
        // Left to itself, it takes no more threads than there are physical cores.
        library.function::<unsafe extern "C" fn(i32)>("MKL_Set_Dynamic")?(0);
        library.function::<unsafe extern "C" fn(i32)>("MKL_Set_Num_Threads")?(wanted);
        library.function::<unsafe extern "C" fn(*mut Version)>("MKL_Get_Version")?(&mut version);
        let threads = library.function::<unsafe extern "C" fn() -> i32>("MKL_Get_Max_Threads")?();
        (interface, threads, CStr::from_ptr(version.texts[2]).to_string_lossy())
    };
    require!(interface & 1 == INTERFACE_LP64, "this MKL takes 64-bit integers");
    shorten_spinning();
    let [year, _, update, _] = version.numbers;
    Ok((library, format!("MKL {year}.{update}, {}, {}", code_path(&processors), threads_in_words(threads))))
}

/// By default, the threads of its OpenMP spin for 200 ms after a call, and so take cores from the next variant.
fn shorten_spinning() {
    #[cfg(unix)]
    // SAFETY: the declaration is that of omp.h. MKL has loaded its OpenMP for the whole process, unless it uses none.
    unsafe {
        let process = libloading::os::unix::Library::this();
        if let Ok(set) = process.get::<unsafe extern "C" fn(i32)>(b"kmp_set_blocktime") {
            set(SPINNING_MS);
        }
    }
}

/// The instruction set in MKL's long description of its processors. It names none for those of other makers.
fn code_path(processors: &str) -> String {
    let named = processors.split_once("(Intel(R) ").and_then(|(_, rest)| rest.split_once(')'));
    format!("{} code", named.map_or("generic", |(set, _)| set))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_instruction_set_is_taken_from_the_description() {
        let intel = "Intel(R) Advanced Vector Extensions 2 (Intel(R) AVX2) enabled processors";
        assert_eq!([intel, "Intel(R) Architecture processors"].map(super::code_path), ["AVX2 code", "generic code"]);
    }
}
