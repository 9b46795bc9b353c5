//! Launching the kernels of `kernels/spmv-csr`, and the peers, in either precision.

pub mod balanced;
mod carries;
pub mod cpu;
pub mod csr;
pub mod peers;
pub mod segments;
pub mod sliced;
pub mod tiles;
mod tools;

use kernelmark_harness::check::Real;
use kernelmark_harness::device::{Argument, Program};
use kernelmark_harness::offer::Number;
use kernelmark_harness::{Buffer, Defines, Grid, Offer, Result, Setup, require};
use kernelmark_sparse::matrix::{Matrix, Pattern};
use rayon::prelude::*;
use std::borrow::Cow;
use std::marker::PhantomData;

/// A and x, to be multiplied in the precision of `T`.
pub(crate) struct Operands<'a, T> {
    matrix: &'a Matrix,
    pattern: Pattern<'a>,
    x: &'a [f64],
    precision: PhantomData<T>,
}

/// The parameters that kernels know as `CSR`.
struct CsrBuffers<T> {
    rows: u32,
    entries: usize,
    starts: Buffer<u32>,
    columns: Buffer<u32>,
    values: Buffer<T>,
}

impl<T: Real> CsrBuffers<T> {
    fn and<'a>(&'a self, rest: &[&'a dyn Argument]) -> Vec<&'a dyn Argument> {
        [&[&self.rows as &dyn Argument, &self.starts, &self.columns, &self.values], rest].concat()
    }
}

impl<'a, T: Real> Operands<'a, T> {
    pub fn new(matrix: &'a Matrix, x: &'a [f64]) -> Self {
        Self { matrix, pattern: matrix.pattern(), x, precision: PhantomData }
    }

    /// What a user's own kernel gets.
    pub fn offer(&self) -> Offer<'a> {
        let (&Self { matrix, pattern, x, .. }, parts) = (self, self.matrix.parts());
        let sizes = Offer::default().number("rows", pattern.rows()).number("cols", pattern.cols);
        let sizes = sizes.number("entries", pattern.entries()).number("longest", pattern.longest());
        let offer = sizes.number("real", Number::Type(T::NAME)).option("complex", parts == 2, false);
        let offer = offer.input("starts", pattern.starts).input("columns", pattern.columns);
        let offer = offer.input::<T>("values", rounded(matrix.values())).input::<T>("x", rounded(x));
        offer.output::<T>("y", pattern.rows() * parts, None)
    }

    /// The bytes of one real or complex number.
    fn number_bytes(&self) -> usize {
        size_of::<T>() * self.matrix.parts()
    }

    fn program(&self, setup: &mut Setup, file: &str, defines: Defines) -> Result<Program> {
        let double = size_of::<T>() == 8;
        require!(
            !double || setup.device().f64,
            "the device has no f64; without --precision, spmv-csr runs in f32 here"
        );
        let defines = defines.flag("DOUBLE", double).flag("COMPLEX", self.matrix.parts() == 2);
        setup.program(&format!("spmv-csr/{file}.cl"), &defines)
    }

    fn csr(&self, setup: &mut Setup) -> Result<CsrBuffers<T>> {
        let (starts, columns) = (setup.input(self.pattern.starts)?, setup.input(self.pattern.columns)?);
        let values = setup.input(&rounded(self.matrix.values()))?;
        Ok(CsrBuffers { rows: self.pattern.rows() as u32, entries: self.pattern.entries(), starts, columns, values })
    }

    /// The same for a variant whose launches read another format.
    fn csr_to_prepare(&self, setup: &mut Setup) -> Result<CsrBuffers<T>> {
        let mut preparation = setup.preparation();
        let (starts, columns) = (preparation.input(self.pattern.starts)?, preparation.input(self.pattern.columns)?);
        let values = preparation.input(&rounded(self.matrix.values()))?;
        Ok(CsrBuffers { rows: self.pattern.rows() as u32, entries: self.pattern.entries(), starts, columns, values })
    }

    fn x(&self, setup: &mut Setup) -> Result<Buffer<T>> {
        setup.input(&rounded(self.x))
    }

    fn y(&self, setup: &mut Setup) -> Result<Buffer<T>> {
        setup.output(self.pattern.rows() * self.matrix.parts())
    }

    fn scratch(&self, setup: &mut Setup, numbers: usize) -> Result<Buffer<T>> {
        setup.scratch(numbers * self.matrix.parts())
    }

    /// Launches the one kernel of a file, which takes `CSR` and `VECTORS`.
    fn launch(&self, setup: &mut Setup, name: &str, grid: Grid) -> Result<()> {
        let program = self.program(setup, name, Defines::new())?;
        let (csr, x, y) = (self.csr(setup)?, self.x(setup)?, self.y(setup)?);
        setup.launch(&program, name, grid, &csr.and(&[&x, &y]))
    }
}

fn require_local_memory(setup: &Setup, bytes: usize) -> Result<()> {
    if bytes as u64 <= setup.device().static_local_memory() { Ok(()) } else { setup.require_local_memory(bytes) }
}

pub(crate) fn rounded<T: Real>(values: &[f64]) -> Cow<'_, [T]> {
    match size_of::<T>() == size_of::<f64>() {
        true => Cow::Borrowed(bytemuck::cast_slice(values)),
        false => values.par_iter().map(|value| T::round_from(*value)).collect::<Vec<_>>().into(),
    }
}
