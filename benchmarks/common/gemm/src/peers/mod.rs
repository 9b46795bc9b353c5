//! Other people's matrix products.
#![allow(unsafe_code)]

pub mod cblas;
pub mod clblast;
pub mod cublas;
mod cublas_lt;

use crate::Shape;

/// A GEMM and its operands on the host.
pub struct HostGemm<'a> {
    /// Its sizes and layout.
    pub shape: Shape,
    /// The buffer of A.
    pub a: &'a [f32],
    /// The buffer of B.
    pub b: &'a [f32],
    /// The buffer of C, if beta is not zero.
    pub c: Option<&'a [f32]>,
}

impl<'a> HostGemm<'a> {
    /// The same work with a column-major C, which is what BLAS libraries take. A row-major operand is then a
    /// transposed one.
    ///
    /// # Panics
    /// If a buffer is too short for its layout: the libraries are given bare pointers.
    fn column_major(&self) -> HostGemm<'a> {
        let Self { shape, a, b, c } = *self;
        assert!(a.len() >= shape.a.buffer_len() && b.len() >= shape.b.buffer_len());
        assert!(c.is_none_or(|c| c.len() == shape.c.buffer_len()));
        assert!([shape.a, shape.b, shape.c].iter().all(|x| x.ld.max(x.rows).max(x.cols) <= Shape::MAX_SIZE));
        match shape.c.column_major {
            true => HostGemm { shape, a, b, c },
            false => HostGemm { shape: shape.transposed(), a: b, b: a, c },
        }
    }
}

/// CBLAS's constants, which CLBlast shares.
const COLUMN_MAJOR: i32 = 102;

fn cblas_transpose(layout: &crate::Layout) -> i32 {
    if layout.column_major { 111 } else { 112 }
}
