//! The two ways of `carries.cl` to finish rows that were cut.

use super::Operands;
use kernelmark_harness::check::Real;
use kernelmark_harness::device::{Argument, Program, Value};
use kernelmark_harness::{Buffer, Defines, Grid, Params, Result, Setup, require};

/// `WAITING` of `carries.cl`.
const WAITING: usize = 16;

pub(super) struct Carries {
    /// The kernel's `CARRIES`.
    pub buffer: Value,
    /// The pieces, and the groups of each.
    shape: [usize; 2],
    is_cut: bool,
    pub waits: bool,
}

impl Carries {
    /// For a kernel whose groups never wait. `is_cut` says whether any row may be.
    pub fn new<T: Real>(setup: &mut Setup, operands: &Operands<T>, shape: [usize; 2], is_cut: bool) -> Result<Self> {
        Ok(Self { buffer: operands.scratch(setup, shape[0] * shape[1])?.value(), shape, is_cut, waits: false })
    }

    /// For one with the parameters `wait` and `group`.
    pub fn as_told<T: Real>(
        setup: &mut Setup,
        operands: &Operands<T>,
        shape: [usize; 2],
        is_cut: bool,
        params: &Params,
    ) -> Result<Self> {
        if params["wait"] == 0 || params["group"] < WAITING || !is_cut {
            return Self::new(setup, operands, shape, is_cut);
        }
        let is_known = setup.device().nvidia_capability.is_some() || setup.device().is_cpu();
        require!(is_known, "wait=1 needs a device that is known to start work-groups in order");
        let buffer = setup.counters(shape[0] * shape[1] * operands.number_bytes() / 4)?.value();
        Ok(Self { buffer, shape, is_cut, waits: true })
    }

    pub fn defines(&self) -> Defines {
        Defines::new().flag("WAIT", self.waits)
    }

    /// Launches what is left to do once y has all other sums.
    pub fn finish<T: Real>(
        &self,
        setup: &mut Setup,
        program: &Program,
        cuts: &Buffer<u32>,
        y: &Buffer<T>,
    ) -> Result<()> {
        if self.waits || !self.is_cut {
            return Ok(());
        }
        let ([pieces, parts], grid) =
            (self.shape.map(|count| count as u32), Grid::covering([self.shape[0]], [setup.group_size(64)]));
        setup.launch(program, "add_carries", grid, &[&pieces, &parts, cuts, &self.buffer, y])
    }
}
