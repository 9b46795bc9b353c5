//! As much of a serial build of OpenBLAS as a product of 1 x 1 matrices needs.
#![allow(unsafe_code)]

use std::ffi::c_char;

#[unsafe(no_mangle)]
extern "C" fn openblas_set_num_threads(_threads: i32) {}

#[unsafe(no_mangle)]
extern "C" fn openblas_get_num_threads() -> i32 {
    1
}

#[unsafe(no_mangle)]
extern "C" fn openblas_get_config() -> *const c_char {
    c"OpenBLAS 0.0.0 SINGLE_THREADED".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn cblas_sgemm(
    _order: i32,
    _op_a: i32,
    _op_b: i32,
    _m: i32,
    _n: i32,
    _k: i32,
    alpha: f32,
    a: &f32,
    _lda: i32,
    b: &f32,
    _ldb: i32,
    _beta: f32,
    c: &mut f32,
    _ldc: i32,
) {
    *c = alpha * a * b;
}
