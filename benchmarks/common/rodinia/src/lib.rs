//! What the benchmarks from Rodinia share: sizes, files of numbers, steps in time and pictures.

mod numbers;
pub mod picture;
pub mod size;
mod steps;

pub use numbers::Numbers;
pub use steps::{advance, within_reach};

use std::path::Path;

/// A file's name without its folder and ending, for the name of a case.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or(path.as_os_str()).display().to_string()
}
