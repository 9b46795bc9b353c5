//! Sparse matrices: their form, their files and generators, the reference product, cuSPARSE's and MKL's.

#[allow(unsafe_code)]
pub mod cusparse;
pub mod files;
pub mod generators;
pub mod matrix;
#[allow(unsafe_code)]
pub mod mkl;
pub mod named;
pub mod product;
