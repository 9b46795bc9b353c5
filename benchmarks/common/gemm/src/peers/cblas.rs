//! OpenBLAS and MKL, on the host.

use super::{COLUMN_MAJOR, HostGemm, cblas_transpose};
use kernelmark_bench::device::Aligned;
use kernelmark_bench::{Result, Setup, require};
use kernelmark_peers::{Library, host_threads, threads_in_words};
use std::ffi::{CStr, c_char};

type Sgemm =
    unsafe extern "C" fn(i32, i32, i32, i32, i32, i32, f32, *const f32, i32, *const f32, i32, f32, *mut f32, i32);

/// On Fedora, the usual name is the serial build, and those with threads and with OpenMP have a letter more.
const OPENBLAS_FILES: &[&str] =
    &["libopenblasp.so.0", "libopenblaso.so.0", "libopenblas.so.0", "libopenblas.dylib", "libopenblas.dll"];

/// OpenBLAS, with as many threads as the OpenCL device has compute units if the library can have them.
pub fn openblas(setup: &mut Setup, gemm: &HostGemm) -> Result<()> {
    let wanted = host_threads(setup)?;
    let library = Library::open("OpenBLAS", OPENBLAS_FILES)?;
    // SAFETY: these are the declarations in OpenBLAS's cblas.h; the configuration is a static C string.
    let (threads, config) = unsafe {
        library.function::<unsafe extern "C" fn(i32)>("openblas_set_num_threads")?(wanted);
        let threads = library.function::<unsafe extern "C" fn() -> i32>("openblas_get_num_threads")?();
        let config = library.function::<unsafe extern "C" fn() -> *const c_char>("openblas_get_config")?();
        (threads, CStr::from_ptr(config).to_string_lossy())
    };
    require!(!config.contains("USE64BITINT"), "this OpenBLAS takes 64-bit integers");
    // The rest of the configuration is build switches. What is left is the version and the kernels in use.
    let words: Vec<_> = config.split_whitespace().filter(|word| !word.contains('_')).collect();
    setup.describe(format!("{}, {}", words.join(" "), threads_in_words(threads)));
    sgemm(setup, library, gemm)
}

/// Intel's MKL.
pub fn mkl(setup: &mut Setup, gemm: &HostGemm) -> Result<()> {
    let (library, about) = kernelmark_peers::mkl::open(setup)?;
    setup.describe(about);
    sgemm(setup, library, gemm)
}

/// `cblas_sgemm` of a library that takes 32-bit integers.
fn sgemm(setup: &mut Setup, library: Library, gemm: &HostGemm) -> Result<()> {
    // SAFETY: this is its declaration in cblas.h.
    let sgemm = unsafe { library.function::<Sgemm>("cblas_sgemm") }?;
    let HostGemm { shape, a, b, c } = gemm.column_major();
    let (a, b) = (Aligned::new(a), Aligned::new(b));
    let [m, n, k] = shape.sizes().map(|size| size as i32);
    let [lda, ldb, ldc] = [shape.a, shape.b, shape.c].map(|layout| layout.ld as i32);
    let [op_a, op_b] = [&shape.a, &shape.b].map(cblas_transpose);
    setup.on_host(shape.c.buffer_len(), c, move |c: &mut [f32]| {
        let (a, b, c) = (a[shape.a.offset..].as_ptr(), b[shape.b.offset..].as_ptr(), c[shape.c.offset..].as_mut_ptr());
        // SAFETY: `column_major` checked that each buffer holds its matrix.
        unsafe { sgemm(COLUMN_MAJOR, op_a, op_b, m, n, k, shape.alpha, a, lda, b, ldb, shape.beta, c, ldc) }
    });
    Ok(())
}
