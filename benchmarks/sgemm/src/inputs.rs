//! What the matrices hold.

use kernelmark_gemm::Layout;
use kernelmark_harness::device::POISON;
use kernelmark_harness::random;
use rand::Rng;

/// What the gaps of a buffer hold: a NaN, so that using one spoils the result, and the same as in a poisoned output.
pub(crate) const GAP: f32 = f32::from_ne_bytes([POISON; 4]);

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Inputs {
    /// Uniform in (-1, 1)
    #[default]
    Uniform,
    /// Uniform, but with zeros in place of A's negative values, as after a ReLU
    Relu,
    /// Whole numbers from -3 to 3, for which the result must be exact
    Integers,
    /// Either sign, with magnitudes spread evenly in the logarithm from 1e-15 to 1e15
    Wide,
    /// Uniform, with an infinity of each sign and a NaN in every matrix
    Special,
    /// Whole numbers from -3 to 3 but for zero, so that every term counts
    #[value(skip)]
    Telling,
}

impl Inputs {
    /// The buffer of one matrix.
    pub fn matrix(self, seed: u64, name: &str, layout: &Layout) -> Vec<f32> {
        let len = layout.buffer_len();
        let mut values = match self {
            Self::Uniform | Self::Relu | Self::Special => random::uniform(seed, name, len),
            Self::Integers => random::values(seed, name, len, |rng| rng.random_range(-3..=3) as f32),
            Self::Telling => {
                random::values(seed, name, len, |rng| [-3.0, -2.0, -1.0, 1.0, 2.0, 3.0][rng.random_range(0..6)])
            }
            Self::Wide => random::values(seed, name, len, |rng| {
                10_f32.powf(rng.random_range(-15.0..15.0)) * if rng.random() { 1.0 } else { -1.0 }
            }),
        };
        if self == Self::Relu && name == "a" {
            values.iter_mut().for_each(|value| *value = value.max(0.0));
        }
        if self == Self::Special {
            let mut rng = random::generator(seed, name, usize::MAX);
            for special in [f32::INFINITY, f32::NEG_INFINITY, f32::NAN] {
                values[layout.index(rng.random_range(0..layout.rows), rng.random_range(0..layout.cols))] = special;
            }
        }
        gaps(layout).for_each(|index| values[index] = GAP);
        values
    }
}

/// The indices of a matrix's buffer that are not elements of it.
pub(crate) fn gaps(layout: &Layout) -> impl Iterator<Item = usize> + use<> {
    let ((lines, length), Layout { offset, ld, .. }) = (layout.lines(), *layout);
    (0..offset).chain((0..lines - 1).flat_map(move |line| offset + line * ld + length..offset + (line + 1) * ld))
}

/// The elements of a matrix in row-major order.
pub(crate) fn elements<'a>(buffer: &'a [f32], layout: &Layout) -> std::borrow::Cow<'a, [f32]> {
    use rayon::prelude::*;
    if *layout == Layout::dense(layout.rows, layout.cols, false) {
        return buffer.into();
    }
    let mut values = vec![0.0; layout.rows * layout.cols];
    values.par_chunks_mut(layout.cols).enumerate().for_each(|(row, values)| {
        values.iter_mut().enumerate().for_each(|(col, value)| *value = buffer[layout.index(row, col)]);
    });
    values.into()
}
