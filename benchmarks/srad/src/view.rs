//! What all variants but the baseline share: how they see the picture, and how they are built.

use crate::{LEAST_Q0, Srad};
use kernelmark_harness::device::Program;
use kernelmark_harness::{Defines, Result, Setup};

/// The columns of a patch.
pub const PATCH: usize = 4;
/// The registers in a compute unit of NVIDIA's.
pub const REGISTERS: usize = 1 << 16;
/// A picture with fewer columns than this, and more rows, is transposed, so that little of it is padding.
const NARROW: usize = 32;

/// The picture as the kernels see it. Diffusion treats south and east alike, so that may be transposed.
#[derive(Clone, Copy)]
pub struct View {
    pub rows: usize,
    pub columns: usize,
    /// The floats from one row to the next in the input and the result, and from one column to the next.
    pub strides: [u32; 2],
}

impl View {
    pub fn of(problem: &Srad) -> Self {
        let [rows, columns] = problem.case.shape;
        match columns < NARROW.min(rows) {
            true => Self { rows: columns, columns: rows, strides: [1, columns as u32] },
            false => Self { rows, columns, strides: [columns as u32, 1] },
        }
    }

    pub fn pixels(&self) -> usize {
        self.rows * self.columns
    }

    /// What turns a sum over the pixels into a mean.
    pub fn share(&self) -> f32 {
        (self.pixels() as f64).recip() as f32
    }

    /// The tiles down and along it, each of which has that many rows and columns.
    pub fn tiles(&self, [tall, wide]: [usize; 2]) -> [usize; 2] {
        [self.rows.div_ceil(tall), self.columns.div_ceil(wide)]
    }
}

/// A kernel file that includes `diffusion.cl`. No divisor in that is subnormal, so no division need look for one.
pub fn program(setup: &mut Setup, name: &str, defines: Defines) -> Result<Program> {
    setup.program(&format!("srad/{name}.cl"), &defines.flushing_denormals().with("LEAST_Q0", format!("{LEAST_Q0:e}f")))
}
