//! The files that kernelmark's benchmarks share. The crates in the folders beside this one have the code that they share.

use kernelmark_bench::Assets;

/// The embedded kernels, problem sets and parameters of the suite.
pub const ASSETS: Assets = Assets { kernels: &kernelmark_kernels::FILES, data: &kernelmark_data::FILES };
