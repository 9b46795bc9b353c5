//! The generated picture: dark and bright fields under the speckle of an ultrasound scan.
//!
//! Speckle makes the coefficients differ from pixel to pixel. The fields are as large as a thousand steps take to blur,
//! so that the last of those still changes the picture.

use kernelmark_harness::random;
use rand::Rng;
use rayon::prelude::*;

/// The rows and columns of a field.
const FIELD: [usize; 2] = [37, 53];
/// The mean levels of the fields, which alternate as on a chessboard.
const LEVELS: [f32; 2] = [190.0, 30.0];
/// The echoes that each pixel is the mean of.
const LOOKS: usize = 8;

/// Whole grey levels, row by row.
pub fn picture([rows, columns]: [usize; 2], seed: u64) -> Vec<f32> {
    // Each echo's power is exponential, so their mean has a gamma distribution.
    let mut pixels = random::values(seed, "speckle", rows * columns, |rng| {
        -(0..LOOKS).map(|_| 1.0 - rng.random::<f64>()).product::<f64>().ln() as f32 / LOOKS as f32
    });
    pixels.par_iter_mut().enumerate().for_each(|(at, pixel)| {
        let field = at / columns / FIELD[0] + at % columns / FIELD[1];
        *pixel = (*pixel * LEVELS[field % 2]).round().min(255.0);
    });
    pixels
}
