//! Other people's products.

use super::{Operands, rounded};
use crate::Spmv;
use bytemuck::Pod;
use kernelmark_harness::check::Real;
use kernelmark_harness::{Result, Setup};
use kernelmark_sparse::product::Product;
use num_complex::{Complex32, Complex64};
use num_traits::Zero;
use sprs::CsMatI;
use std::iter::Sum;
use std::ops::Mul;

/// Sets up a library that checks its own candidates.
pub(crate) fn library<T: Real>(
    setup: &mut Setup,
    Spmv { matrix, x, reference, .. }: &Spmv,
    set_up: fn(&mut Setup, &Product<T>) -> Result<()>,
) -> Result<()> {
    let (values, x) = (&rounded::<T>(matrix.values()), &rounded::<T>(x));
    set_up(setup, &Product { pattern: matrix.pattern(), values, x, parts: matrix.parts(), reference })
}

pub(crate) fn sprs<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    setup.describe("one thread of the host");
    setup.on_one_thread();
    match (size_of::<T>(), operands.matrix.parts()) {
        (4, 1) => on_host::<f32, T>(setup, operands),
        (4, _) => on_host::<Complex32, T>(setup, operands),
        (_, 1) => on_host::<f64, T>(setup, operands),
        _ => on_host::<Complex64, T>(setup, operands),
    }
    Ok(())
}

/// A dot product for each row. `sprs::prod::mul_acc_mat_vec_csr` sums in memory, and takes up to three times as long.
fn on_host<N: Pod + Zero + Sum, T: Real>(setup: &mut Setup, operands: &Operands<T>)
where
    for<'a> &'a N: Mul<&'a N, Output = N>,
{
    let (pattern, numbers) = (operands.pattern, |values| bytemuck::cast_slice::<T, N>(&rounded(values)).to_vec());
    let (shape, x) = ((pattern.rows(), pattern.cols), numbers(operands.x));
    let values = numbers(operands.matrix.values());
    let matrix = CsMatI::new(shape, pattern.starts.to_vec(), pattern.columns.to_vec(), values);
    setup.on_host(pattern.rows() * operands.matrix.parts(), None, move |y: &mut [T]| {
        for (sum, row) in bytemuck::cast_slice_mut::<T, N>(y).iter_mut().zip(matrix.outer_iterator()) {
            *sum = row.dot_dense(&x[..]);
        }
    });
}
