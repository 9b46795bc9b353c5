//! OpenBLAS, on the host.

use super::library::Library;
use super::{COLUMN_MAJOR, HostGemm, cblas_transpose};
use kernelmark_harness::{Result, Setup, require};
use std::ffi::{CStr, c_char};

type Sgemm =
    unsafe extern "C" fn(i32, i32, i32, i32, i32, i32, f32, *const f32, i32, *const f32, i32, f32, *mut f32, i32);

/// `cblas_sgemm`, with as many threads as the OpenCL device has compute units.
pub fn sgemm(setup: &mut Setup, gemm: &HostGemm) -> Result<()> {
    require!(setup.device().is_cpu(), "runs on the host, so it is a peer of CPU devices only");
    let library = Library::open("OpenBLAS", &["libopenblas.so.0", "libopenblas.dylib", "libopenblas.dll"])?;
    let threads = setup.device().compute_units;
    // SAFETY: these are the declarations in OpenBLAS's cblas.h; the configuration is a static C string.
    let (sgemm, config) = unsafe {
        library.function::<unsafe extern "C" fn(i32)>("openblas_set_num_threads")?(threads as i32);
        let config = library.function::<unsafe extern "C" fn() -> *const c_char>("openblas_get_config")?();
        (library.function::<Sgemm>("cblas_sgemm")?, CStr::from_ptr(config).to_string_lossy())
    };
    require!(!config.contains("USE64BITINT"), "this OpenBLAS takes 64-bit integers");
    // The rest of the configuration is build switches. What is left is the version and the kernels in use.
    let words: Vec<_> = config.split_whitespace().filter(|word| !word.contains('_')).collect();
    setup.describe(format!("{}, {threads} threads", words.join(" ")));

    let HostGemm { shape, a, b, c } = gemm.column_major();
    let (a, b) = (a[shape.a.offset..].to_vec(), b[shape.b.offset..].to_vec());
    let [m, n, k] = shape.sizes().map(|size| size as i32);
    let [lda, ldb, ldc] = [shape.a, shape.b, shape.c].map(|layout| layout.ld as i32);
    let [op_a, op_b] = [&shape.a, &shape.b].map(cblas_transpose);
    setup.on_host(shape.c.buffer_len(), c, move |c: &mut [f32]| {
        let (a, b, c) = (a.as_ptr(), b.as_ptr(), c[shape.c.offset..].as_mut_ptr());
        // SAFETY: `column_major` checked that each buffer holds its matrix.
        unsafe { sgemm(COLUMN_MAJOR, op_a, op_b, m, n, k, shape.alpha, a, lda, b, ldb, shape.beta, c, ldc) }
    });
    Ok(())
}
