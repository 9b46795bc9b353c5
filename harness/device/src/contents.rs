//! What a buffer holds around a launch: stale values before it, and a digest after it. `helpers.cl` has the same
//! arithmetic for buffers on a device.

use super::{Element, POISON};
use rayon::prelude::*;

/// The words that one work-group of `helpers.cl`, or one thread of the host, takes at a time.
pub(super) const CHUNK: usize = 1 << 14;

/// For any one place, no two words give the same result.
fn mixed(word: u32, place: usize) -> u32 {
    let bits = word ^ (place as u32).wrapping_mul(0x9e37_79b1);
    let bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b);
    let bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
    bits ^ bits >> 16
}

/// The digest of the words from index `first` on, by this thread alone. Those of a buffer's parts add up to its own. Bytes
/// after the last whole word count as one that ends in zeros.
pub(crate) fn partial_digest(first: usize, bytes: &[u8]) -> u32 {
    let (words, tail) = bytes.as_chunks();
    let last = (!tail.is_empty()).then(|| std::array::from_fn(|at| tail.get(at).copied().unwrap_or(0)));
    let add =
        |sum: u32, (index, word): (usize, &[u8; 4])| sum.wrapping_add(mixed(u32::from_ne_bytes(*word), first + index));
    last.iter().map(|word| (words.len(), word)).fold(words.iter().enumerate().fold(0, add), add)
}

/// A sum that changes with any one word, and with several in all but one case in 2^32.
pub fn digest<T: Element>(values: &[T]) -> u32 {
    digest_of_bytes(bytemuck::cast_slice(values))
}

fn digest_of_bytes(bytes: &[u8]) -> u32 {
    let parts = bytes.par_chunks(4 * CHUNK).with_min_len(16).enumerate();
    parts.map(|(part, bytes)| partial_digest(part * CHUNK, bytes)).reduce(|| 0, u32::wrapping_add)
}

/// Values that a launch finds in its outputs and workspaces, and that must make no difference to it.
#[derive(Clone, Copy, Debug)]
pub struct Stale {
    /// A word has these bits, and random ones within the mask.
    bits: u32,
    mask: u32,
    salt: u32,
    /// A pair of words is replaced if its random bit, masked by the first of these, is the second.
    choice: [u32; 2],
}

impl Stale {
    /// Zeros.
    pub const ZEROS: Self = Self { bits: 0, mask: 0, salt: 0, choice: [0, 0] };

    /// Numbers from 2 up, which are finite as f32 and as f64. With these, poison, zeros and [`Stale::half`], a word
    /// that a kernel counts its launches in takes every remainder of four.
    pub fn numbers(salt: u32) -> Self {
        Self { bits: 0x4000_0001, mask: 0x07ff_fffc, salt, choice: [0, 0] }
    }

    /// Negative numbers in one of two complementary, random halves. A mark that the work is done survives in one of
    /// them, while half of that work does not.
    pub fn half(salt: u32, second: bool) -> Self {
        Self { bits: 0xc000_0002, choice: [1, second.into()], ..Self::numbers(salt) }
    }

    /// The bits, the mask, the salt and the two words of the choice, for a kernel that does as [`Stale::spoil`] does.
    pub fn arguments(&self) -> [u32; 5] {
        [self.bits, self.mask, self.salt, self.choice[0], self.choice[1]]
    }

    /// Overwrites an output. A float that still has the poison after a right launch is a gap, and is left.
    pub fn spoil<T: Element>(&self, output: &mut [T]) {
        for (place, word) in bytemuck::cast_slice_mut::<T, u8>(output).chunks_mut(4).enumerate() {
            if !(T::IS_FLOAT && *word == [POISON; 4]) && mixed(!self.salt, place / 2) & self.choice[0] == self.choice[1]
            {
                word.copy_from_slice(&(self.bits | mixed(self.salt, place) & self.mask).to_ne_bytes()[..word.len()]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_digest_sees_one_bit_and_a_swap(len in 2..3 * CHUNK, at: usize, bit in 0..32_u32) {
            let mut words: Vec<u32> = (0..len as u32).collect();
            let before = digest(&words);
            prop_assert_eq!(before, partial_digest(0, bytemuck::cast_slice(&words)));
            words[at % len] ^= 1_u32 << bit;
            prop_assert_ne!(digest(&words), before);
            words[at % len] ^= 1_u32 << bit;
            words.swap(at % len, (at % len + 1) % len);
            prop_assert_ne!(digest(&words), before);
        }

        #[test]
        fn two_halves_spoil_each_word_once_and_leave_gaps(salt: u32) {
            let spoiled = [false, true].map(|second| {
                let mut words = [[7; 99].as_slice(), &[u32::MAX]].concat();
                Stale::half(salt, second).spoil::<f32>(bytemuck::cast_slice_mut(&mut words));
                words
            });
            for place in 0..99 {
                let new: Vec<_> = spoiled.iter().map(|words| words[place]).filter(|word| *word != 7).collect();
                prop_assert!(matches!(new[..], [word] if (-2e5..=-2.0).contains(&f32::from_bits(word))));
            }
            prop_assert!(spoiled.iter().all(|words| words[99] == u32::MAX && words.contains(&7)));
        }
    }
}
