//! Sparse matrices: their form, their files and generators, the reference product and cuSPARSE's.

#[allow(unsafe_code)]
pub mod cusparse;
pub mod generators;
pub mod market;
pub mod matrix;
pub mod product;
