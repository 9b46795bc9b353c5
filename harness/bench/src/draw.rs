//! Drawing the sizes of realistic cases from a seed.

use crate::random::generator;
use rand::Rng;
use rand_pcg::Pcg64Mcg;
use std::ops::RangeInclusive;

/// The choices for one case of a family.
pub struct Draw {
    rng: Pcg64Mcg,
    /// Which of the family's cases it is, and how many there are.
    place: [usize; 2],
}

impl Draw {
    /// `count` cases of a family. They depend on no other family.
    pub fn family<T>(seed: u64, name: &str, count: usize, case: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|index| case(&mut Self { rng: generator(seed, name, index), place: [index, count] })).collect()
    }

    /// Any of these.
    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len())]
    }

    /// A size, uniform in its logarithm.
    pub fn size(&mut self, range: RangeInclusive<usize>) -> usize {
        self.in_part(range, [0, 1])
    }

    /// The same from this case's own part of the range, so that a family always has small and large cases.
    pub fn spread(&mut self, range: RangeInclusive<usize>) -> usize {
        self.in_part(range, self.place)
    }

    /// One of these, each of which the family's cases take in turn.
    pub fn in_turn<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.place[0] % choices.len()]
    }

    fn in_part(&mut self, range: RangeInclusive<usize>, [part, parts]: [usize; 2]) -> usize {
        let (least, most) = (*range.start() as f64, *range.end() as f64);
        let share = (part as f64 + self.rng.random::<f64>()) / parts as f64;
        (least * (most / least).powf(share)).round() as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_covers_its_range_and_follows_its_seed() {
        let sizes = |seed| Draw::family(seed, "any", 3, |draw| draw.spread(10..=10_000));
        for seed in 0..100 {
            let parts = [10..=100, 100..=1000, 1000..=10_000];
            assert!(sizes(seed).iter().zip(parts).all(|(size, part)| part.contains(size)));
            assert!(sizes(seed) == sizes(seed) && sizes(seed) != sizes(seed + 1));
        }
    }
}
