//! Matrix products for sgemm and for convolution: launching the kernels of `kernels/sgemm`, the reference and the peers.

pub mod costs;
pub mod cpu;
pub mod ladder;
mod packed;
pub mod peers;
pub mod product;
mod shape;
mod skinny;
mod split;
mod tensor;
pub mod warpgroups;
pub mod warps;

pub use packed::{Operands, Panels, packed};
pub use shape::{Layout, Shape};
pub use skinny::skinny;
pub use split::split_k;
pub use tensor::{tensor, tensor_f16};
pub use warps::tensor_warp;

use kernelmark_bench::device::{Argument, Program};
use kernelmark_bench::{Buffer, Defines, Grid, Result, Setup};

/// Adds the commands of one way to multiply.
pub type Launcher = fn(&mut Setup, &Gemm) -> Result<()>;

/// A GEMM on the device.
#[derive(Clone)]
pub struct Gemm {
    shape: Shape,
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
    /// The k of each slice, if k is split.
    k_slice: Option<usize>,
    /// The number of dense products, one after another, if it is a batch.
    batch: Option<usize>,
    wrapper: Option<Wrapper>,
}

/// Kernel files that include those of `kernels/sgemm` under the same names, after defining a `store` of their own.
#[derive(Clone)]
pub struct Wrapper {
    /// Their folder.
    pub folder: &'static str,
    /// The macros that they need.
    pub defines: Defines,
}

impl Gemm {
    /// The GEMM of `shape` on the buffers of A, B and C.
    pub fn new(shape: Shape, [a, b, c]: [Buffer<f32>; 3]) -> Self {
        let gemm = Self { shape, a, b, c, k_slice: None, batch: None, wrapper: None };
        gemm.with_row_major_c()
    }

    /// The first of `count` products, whose dense operands lie one after another.
    pub fn batched(self, count: usize) -> Self {
        Self { batch: Some(count), ..self }
    }

    /// The same, through other kernel files.
    pub fn wrapped(self, wrapper: Wrapper) -> Self {
        Self { wrapper: Some(wrapper), ..self }
    }

    fn transposed_if(&self, condition: bool) -> Self {
        match condition {
            true => Self { shape: self.shape.transposed(), a: self.b.clone(), b: self.a.clone(), ..self.clone() },
            false => self.clone(),
        }
    }

    fn with_row_major_c(&self) -> Self {
        self.transposed_if(self.shape.c.column_major)
    }

    /// The size of the grid's dimension 2: slices of k, or products of a batch.
    fn parts(&self) -> usize {
        self.k_slice.map_or(self.batch.unwrap_or(1), |slice| self.shape.a.cols.div_ceil(slice))
    }

    /// What the model of times knows of it.
    fn task(&self) -> costs::Task {
        let Shape { a, b, c, beta, .. } = self.shape;
        let reading = |x: Layout, along_k: bool| {
            if x.is_aligned() {
                0.0
            } else if along_k {
                2.0
            } else {
                1.0
            }
        };
        let passes_over_c = if beta == 0.0 { 1.0 } else { 2.0 };
        let finishing = f64::from(!c.is_aligned()) + passes_over_c - 1.0;
        let [m, n, k] = self.shape.sizes().map(|size| size as f64);
        costs::Task {
            sizes: self.shape.sizes(),
            products: 1,
            awkwardness: [reading(a, !a.column_major), reading(b, b.column_major), finishing],
            bytes: 4.0 * (m * k + k * n + passes_over_c * m * n),
        }
    }

    /// Builds `FILE.cl` for this layout.
    fn program(&self, setup: &mut Setup, file: &str, defines: Defines) -> Result<Program> {
        let Shape { a, b, c, alpha, beta } = self.shape;
        let defines = defines
            .flag("A_ALONG_K", !a.column_major)
            .flag("B_ALONG_K", b.column_major)
            .flag("C_TRANSPOSED", c.column_major)
            .flag("A_ALIGNED", a.is_aligned())
            .flag("B_ALIGNED", b.is_aligned())
            .flag("C_ALIGNED", c.is_aligned() && self.wrapper.is_none())
            .flag("ALPHA_ZERO", alpha == 0.0)
            .flag("BETA_ZERO", beta == 0.0)
            .flag("SPLIT_K", self.k_slice.is_some())
            .flag("BATCHED", self.batch.is_some());
        match &self.wrapper {
            Some(wrapper) => {
                setup.program(&format!("{}/{file}.cl", wrapper.folder), &defines.and(wrapper.defines.clone()))
            }
            None => setup.program(&format!("sgemm/{file}.cl"), &defines),
        }
    }

    /// Launches a kernel that takes `GEMM_PARAMETERS` and then `extra`, on a grid of `groups` for each part.
    fn launch(
        &self,
        setup: &mut Setup,
        program: &Program,
        kernel: &str,
        (groups, local): ([usize; 2], [usize; 2]),
        extra: &[&dyn Argument],
    ) -> Result<()> {
        let Shape { a, b, c, alpha, beta } = self.shape;
        let [m, n, k] = self.shape.sizes().map(|size| size as u32);
        let k_slice = self.k_slice.map_or(k, |slice| slice as u32);
        let [(a0, lda), (b0, ldb), (c0, ldc)] = [a, b, c].map(|layout| (layout.offset as u64, layout.ld as u32));
        let common: [&dyn Argument; 15] =
            [&m, &n, &k, &k_slice, &alpha, &beta, &self.a, &a0, &lda, &self.b, &b0, &ldb, &self.c, &c0, &ldc];
        let grid = Grid::groups([groups[0], groups[1], self.parts()], [local[0], local[1], 1]);
        setup.launch(program, kernel, grid, &[&common, extra].concat())
    }

    /// Builds `FILE.cl` and launches its kernel of the same name.
    fn run(&self, setup: &mut Setup, file: &str, defines: Defines, grid: ([usize; 2], [usize; 2])) -> Result<()> {
        let program = self.program(setup, file, defines)?;
        self.launch(setup, &program, &file.replace('-', "_"), grid, &[])
    }
}
