//! The problem sets and kernel parameters of kernelmark, embedded so that a binary works from any folder.

/// This crate's folder, with `sets/`, `parameters/` and `published/`.
pub static FILES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR");
