//! What kernelmark's benchmarks share: launching GEMM, convolution layers and their reference, reading image files,
//! and peer libraries.

pub mod conv;
pub mod decode;
pub mod gemm;
pub mod peers;
pub mod product;

use kernelmark_harness::Assets;

/// The embedded kernels, problem sets and parameters of the suite.
pub const ASSETS: Assets = Assets { kernels: &kernelmark_kernels::FILES, data: &kernelmark_data::FILES };
