//! MKL on all cores: the faster of its two functions.

use super::column_major::{ColumnMajor, transposed};
use crate::matrix::Matrix;
use kernelmark_harness::device::HostRunner;
use kernelmark_harness::measure::Runner;
use kernelmark_harness::record::Costs;
use kernelmark_harness::{Result, Setup};
use std::cell::Cell;
use std::rc::Rc;
use std::time::Instant;

type Int = *const i32;
type Whole = unsafe extern "C" fn(Int, Int, *mut f32, Int, *mut i32);
/// This one is also told how many rows and columns to factor.
type Incomplete = unsafe extern "C" fn(Int, Int, Int, *mut f32, Int, *mut i32);

const NAMES: [&str; 2] = ["mkl_sgetrfnp", "mkl_sgetrfnpi"];

/// Tries both, untimed, and makes the faster this variant.
pub fn mkl(setup: &mut Setup, a: &Matrix) -> Result<()> {
    let (library, about) = kernelmark_peers::mkl::open(setup)?;
    // SAFETY: these are their declarations in mkl_lapack.h.
    let (whole, incomplete) =
        unsafe { (library.function::<Whole>(NAMES[0])?, library.function::<Incomplete>(NAMES[1])?) };
    let (n, choice, start) = (a.n as i32, Rc::new(Cell::new(0)), Instant::now());
    let chosen = choice.clone();
    // SAFETY: the runner's output has n x n elements. A zero pivot, which the status tells of, is left to the check.
    let launch = move |a: &mut [f32]| unsafe {
        match chosen.get() {
            0 => whole(&n, &n, a.as_mut_ptr(), &n, &mut 0),
            _ => incomplete(&n, &n, &n, a.as_mut_ptr(), &n, &mut 0),
        }
    };
    let mut runner = HostRunner::new(a.values.len(), Some(&transposed(&a.values)), launch);
    choice.set(super::fastest(NAMES.len(), |index| {
        choice.set(index);
        runner.restore().and_then(|()| runner.run(1))
    })?);
    setup.describe(format!("{about}, {}", NAMES[choice.get()]));
    setup.on_runner(ColumnMajor(runner), Costs { build_ms: start.elapsed().as_secs_f64() * 1e3, ..Costs::default() });
    Ok(())
}
