//! The OpenCL C sources of kernelmark, embedded so that a binary works from any folder.

/// This crate's folder, with a folder of `.cl` files for each benchmark.
pub static FILES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR");
