//! Other people's convolutions.
#![allow(unsafe_code)]

pub mod clblast;
pub mod cudnn;
pub mod onednn;

use crate::Layer;
use kernelmark_bench::{Result, require};

/// Skips a library that counts the elements of a tensor in an `int`, unless these fit.
fn require_small_tensors(layer: &Layer) -> Result<()> {
    let fits = |shape: &[usize; 4]| shape.iter().product::<usize>() <= i32::MAX as usize;
    require!(layer.shapes().iter().all(fits), "indexes tensors in 32 bits");
    Ok(())
}
