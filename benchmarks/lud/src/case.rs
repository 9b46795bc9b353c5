//! The command line of lud, and the cases that it names.

use crate::matrix;
use kernelmark_harness::{Footprint, Result};
use kernelmark_rodinia::{size, stem};
use kernelmark_sparse::files::matrix_name;
use std::path::PathBuf;

/// A = L U.
#[derive(clap::Args)]
pub struct Args {
    /// A generated matrix of N x N. Repeatable
    #[arg(long, value_name = "N", value_parser = size::side)]
    size: Vec<usize>,
    /// What a generated matrix holds
    #[arg(long, value_enum, default_value = "random")]
    inputs: Inputs,
    /// A square matrix: a .npy, .mtx or .npz file, or text with N and then the numbers row by row, as Rodinia's. Repeatable
    #[arg(long, value_name = "FILE")]
    matrix: Vec<PathBuf>,
}

/// A generator of matrices.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Inputs {
    /// Uniform in (-1, 1), with 2 + sqrt(N) added to the diagonal
    Random,
    /// 10 exp(-0.001 |row - column|)
    Rodinia,
}

/// One matrix, with its size.
pub enum Case {
    /// From a generator.
    Generated(usize, Inputs),
    /// From a file.
    File(usize, PathBuf),
}

impl Args {
    pub(crate) fn cases(self) -> Result<Vec<Case>> {
        let generated = self.size.into_iter().map(|n| Ok(Case::Generated(n, self.inputs)));
        generated.chain(self.matrix.into_iter().map(|path| Ok(Case::File(matrix::size_in(&path)?, path)))).collect()
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        match self {
            Self::Generated(n, Inputs::Random) => n.to_string(),
            Self::Generated(n, Inputs::Rodinia) => format!("{n},rodinia"),
            Self::File(_, path) => matrix_name(path).map_or_else(|| stem(path), str::to_owned),
        }
    }

    fn arguments(&self) -> Vec<String> {
        match self {
            Self::Generated(n, Inputs::Random) => vec![format!("--size={n}")],
            Self::Generated(n, Inputs::Rodinia) => vec![format!("--size={n}"), "--inputs=rodinia".into()],
            Self::File(_, path) => vec![format!("--matrix={}", path.display())],
        }
    }

    fn footprint(&self) -> Footprint {
        let (Self::Generated(n, _) | Self::File(n, _)) = *self;
        let bytes = 4.0 * (n as f64).powi(2);
        // The device keeps a copy to restore the matrix from, and a check holds up to three copies of the output.
        Footprint { buffers: vec![bytes; 2], host: 4.0 * bytes }
    }
}
