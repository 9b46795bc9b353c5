//! Other people's products.

use super::{Operands, rounded};
use bytemuck::Pod;
use kernelmark_harness::check::Real;
use kernelmark_harness::{Result, Setup};
use kernelmark_support::peers::cusparse::{self, HostCsr};
use num_complex::Complex;
use num_traits::Num;
use sprs::{CsMatI, MulAcc};

pub(crate) fn cusparse<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    let (pattern, complex) = (operands.pattern, operands.matrix.parts() == 2);
    let (values, x) = (rounded::<T>(operands.matrix.values()), rounded::<T>(operands.x));
    let (starts, columns) = (pattern.starts, pattern.columns);
    cusparse::spmv(setup, &HostCsr { starts, columns, values: &values, x: &x, complex })
}

pub(crate) fn sprs<T: Real + Num + MulAcc>(setup: &mut Setup, operands: &Operands<T>) -> Result<()>
where
    Complex<T>: MulAcc,
{
    setup.describe("one thread of the host");
    match operands.matrix.parts() {
        1 => on_host::<T, T>(setup, operands),
        _ => on_host::<T, Complex<T>>(setup, operands),
    }
    Ok(())
}

/// sprs adds the product to y, which it is given already zeroed.
fn on_host<T: Real, N: Pod + Num + MulAcc>(setup: &mut Setup, operands: &Operands<T>) {
    let (pattern, numbers) = (operands.pattern, |values| bytemuck::pod_collect_to_vec::<T, N>(&rounded(values)));
    let (shape, x) = ((pattern.rows(), pattern.cols), numbers(operands.x));
    let values = numbers(operands.matrix.values());
    let matrix = CsMatI::new(shape, pattern.starts.to_vec(), pattern.columns.to_vec(), values);
    let zeros = bytemuck::zeroed_vec(pattern.rows() * operands.matrix.parts());
    setup.on_host(zeros.len(), Some(&zeros), move |y: &mut [T]| {
        sprs::prod::mul_acc_mat_vec_csr(matrix.view(), &x[..], bytemuck::cast_slice_mut::<T, N>(y));
    });
}
