//! Splitting weights into the heads and tails of `kernels/sgemm/tensor-steps.cl`, on the host.

use half::f16;
use kernelmark_gemm::warpgroups::{Format, Tiling};
use rayon::prelude::*;

/// As in `kernels/sgemm/tensor-f16.cl`.
const TERM_DEBT: f32 = 1.04;
const FULL_WEIGHT: f32 = 512.0;

/// The stages of steps of `[term][filter]`. In f16, those of `ones` say which weights are real, and not padding.
pub(crate) fn split(tiling: &Tiling, packed: &[f32], ones: &[f32]) -> Vec<u32> {
    let (width, step) = (tiling.width(), tiling.format.step());
    let mut words = vec![0; packed.len() / (step * tiling.tile_n) * tiling.stage_words()];
    words.par_chunks_mut(tiling.stage_words()).enumerate().for_each(|(index, stage)| {
        let first = index / tiling.chunks * step * width + index % tiling.chunks * tiling.tile_n;
        let column =
            |values: &[f32], col: usize| Vec::from_iter((0..step).map(|term| values[first + term * width + col]));
        let columns = Vec::from_iter((0..tiling.tile_n).map(|col| column(packed, col)));
        match tiling.format {
            Format::Tf32 => write(stage, &columns, |column, term, _| split_tf32(column[term])),
            Format::F16 => {
                let terms = Vec::from_iter((0..tiling.tile_n).map(|col| column(ones, col).iter().sum()));
                write_f16(stage, &columns, &terms);
            }
        }
    });
    words
}

/// `words` gives a word of heads and one of tails: in TF32 for the first term that it is given, and in f16 from the second.
fn write(stage: &mut [u32], columns: &[Vec<f32>], words: impl Fn(&[f32], usize, usize) -> [u32; 2]) {
    let k_of = |index: usize, lane: usize| index / 4 * 16 + lane * 4 + index % 4;
    for (col, column) in columns.iter().enumerate() {
        for (piece, lane) in (0..32).map(|word| (word / 4, word % 4)) {
            let at = 32 * col + (piece ^ (col % 8)) * 4 + lane;
            [stage[at], stage[32 * columns.len() + at]] = words(column, k_of(piece, lane), k_of(2 * piece, lane));
        }
    }
}

fn split_tf32(value: f32) -> [u32; 2] {
    // The head is rounded, but never up to infinity.
    let limit = f32::from_bits(0x7f7f_e000);
    let head = (value.clamp(-limit, limit).to_bits().wrapping_add(0x1000)) & !0x1fff;
    [head, (value - f32::from_bits(head)).to_bits()]
}

/// Each column has that many real `terms`.
fn write_f16(stage: &mut [u32], columns: &[Vec<f32>], terms: &[f32]) {
    let largest = columns.iter().flatten().fold(0.0_f32, |largest, value| largest.max(value.abs()));
    let unscale = f32::from_bits(largest.to_bits() & 0x7f80_0000).max(2_f32.powi(-48)) / 16384.0;
    let split = |value: f32| {
        let head = f16::from_f32(value / unscale);
        [head, f16::from_f32(value / unscale - head.to_f32())].map(|half| u32::from(half.to_bits()))
    };
    write(stage, columns, |column, _, term| {
        let ([head, tail], [next_head, next_tail]) = (split(column[term]), split(column[term + 1]));
        [head | next_head << 16, tail | next_tail << 16]
    });
    let weight = |(column, terms): (&Vec<f32>, &f32)| {
        column.iter().map(|value| (value.abs() / unscale / FULL_WEIGHT).min(1.0)).sum::<f32>() - TERM_DEBT * terms
    };
    let least = columns.iter().zip(terms).filter(|(_, terms)| **terms > 0.0).map(weight).fold(0.0, f32::min);
    let note = [if largest == 0.0 { 0.0 } else { unscale }, least].map(f32::to_bits);
    stage[64 * columns.len()..][..2].copy_from_slice(&note);
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_harness::random::uniform;

    const TILING: Tiling =
        Tiling { format: Format::F16, tile_n: 16, chunks: 1, presplit: false, persistent: false, stream: 0 };

    /// The unscaling factor and the weight of the one stage of these weights, and its heads and tails added up.
    fn stage(weights: &[f32]) -> ([f32; 2], Vec<f32>) {
        let words = split(&TILING, weights, &[1.0; 1024]);
        let halves = |word: u32| [word, word >> 16].map(|bits| f16::from_bits(bits as u16).to_f32());
        let sums = (0..1024).map(|at| halves(words[at / 2])[at % 2] + halves(words[512 + at / 2])[at % 2]);
        ([words[1024], words[1025]].map(f32::from_bits), sums.collect())
    }

    #[test]
    fn heads_and_tails_keep_22_bits_at_any_scale() {
        for (seed, scale) in [(1, 1.0), (2, 1e-12), (3, 1e30)] {
            let mut weights = Vec::from_iter(uniform(seed, "weights", 1024).iter().map(|weight| weight * scale));
            let ([unscale, weight], mut sums) = stage(&weights);
            [&mut weights, &mut sums].into_iter().for_each(|values| values.sort_by(f32::total_cmp));
            let is_close =
                |(weight, sum): (&f32, f32)| (weight - sum * unscale).abs() <= weight.abs() / 4e6 + unscale / 3e7;
            assert!(weights.iter().zip(sums).all(is_close) && (-8.0..-2.5).contains(&weight));
        }
    }

    #[test]
    fn one_faint_column_takes_the_whole_weight() {
        let weights = Vec::from_iter((0..1024).map(|at| if at % 16 == 3 { 1e-9 } else { 1.0 }));
        assert!(stage(&weights).0[1] < -64.0);
    }
}
