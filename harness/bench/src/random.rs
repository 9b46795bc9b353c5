//! Seeded inputs, the same on every machine and for any number of threads.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

const CHUNK: usize = 1 << 16;

/// The generator for piece number `piece` of the input called `stream`.
pub fn generator(seed: u64, stream: &str, piece: usize) -> Pcg64Mcg {
    let hash = Sha256::digest(format!("{seed} {stream} {piece}"));
    Pcg64Mcg::from_seed(std::array::from_fn(|index| hash[index]))
}

/// `len` values made by `draw`, in parallel.
pub fn values<T: Clone + Default + Send>(
    seed: u64,
    stream: &str,
    len: usize,
    draw: impl Fn(&mut Pcg64Mcg) -> T + Sync,
) -> Vec<T> {
    let mut values = vec![T::default(); len];
    values.par_chunks_mut(CHUNK).enumerate().for_each(|(piece, chunk)| {
        let mut rng = generator(seed, stream, piece);
        chunk.fill_with(|| draw(&mut rng));
    });
    values
}

/// `len` values uniform in (-1, 1). They are rounded from f64, so small ones have full mantissas too.
pub fn uniform(seed: u64, stream: &str, len: usize) -> Vec<f32> {
    values(seed, stream, len, |rng| rng.random_range(-1.0..1.0_f64) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_depend_on_seed_and_stream_alone() {
        let a = uniform(1, "a", 3 * CHUNK);
        assert_eq!(a, uniform(1, "a", 3 * CHUNK));
        assert_ne!(a, uniform(2, "a", 3 * CHUNK));
        assert_ne!(a, uniform(1, "b", 3 * CHUNK));
        assert_ne!(a[..CHUNK], a[CHUNK..2 * CHUNK]);
        assert!((a.iter().sum::<f32>() / a.len() as f32).abs() < 0.01);
    }
}
