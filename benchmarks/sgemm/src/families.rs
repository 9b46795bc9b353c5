//! Products of the kinds that users have, drawn from a seed.

use kernelmark_harness::Draw;

/// The sizes, the transposes and beta.
pub(crate) type Drawn = ([usize; 3], &'static str, f32);

/// A family's name, its number of cases, and how one is drawn.
type Family = (&'static str, usize, fn(&mut Draw) -> Drawn);

const FAMILIES: [Family; 7] = [
    ("cube", 5, |draw| {
        let multiple = draw.one_of(&[1, 4, 32]);
        ([draw.spread(64..=1500) / multiple * multiple; 3], "NN", 0.0)
    }),
    // Tokens times the weights of attention, or of either half of a feed-forward block.
    ("transformer", 9, |draw| {
        let [width, hidden] = draw.one_of(&[[768, 3072], [1024, 4096], [1280, 5120], [2048, 5632], [4096, 11008]]);
        let [n, k] = draw.one_of(&[[width, width], [3 * width, width], [hidden, width], [width, hidden]]);
        ([draw.spread(1..=4096), n, k], draw.one_of(&["NT", "NT", "NT", "NN"]), 0.0)
    }),
    ("rank-k update", 4, |draw| {
        let (m, n) = (draw.size(1000..=6000) / 8 * 8, draw.size(1000..=6000) / 8 * 8);
        ([m, n, draw.spread(8..=256) / 8 * 8], draw.one_of(&["NN", "NT"]), 1.0)
    }),
    ("tiny C", 4, |draw| {
        let m = draw.spread(4..=128);
        let n = draw.size(4..=128);
        ([m, draw.one_of(&[m, n]), draw.size(100_000..=600_000)], draw.in_turn(&["TN", "NN", "NT"]), 0.0)
    }),
    ("tall and thin", 4, |draw| {
        let (m, n, k) = (draw.size(50_000..=500_000), draw.spread(4..=96), draw.size(16..=256) / 4 * 4);
        (draw.one_of(&[[m, n, k], [m, n, k], [n, m, k]]), draw.one_of(&["NN", "NT"]), 0.0)
    }),
    ("matrix-vector", 4, |draw| {
        let multiple = draw.one_of(&[1, 8, 256]);
        let (m, k) = (draw.spread(1024..=16384) / multiple * multiple, draw.size(1024..=8192) / multiple * multiple);
        ([m, 1, k], draw.in_turn(&["NN", "TN"]), 0.0)
    }),
    ("odd", 5, |draw| {
        let sizes = [draw.spread(100..=3000), draw.size(100..=3000), draw.size(100..=3000)];
        (sizes.map(|size| size | 1), draw.in_turn(&["NN", "NT", "TN", "TT"]), 0.0)
    }),
];

/// The cases of every family.
pub(crate) fn draw(seed: u64) -> impl Iterator<Item = Drawn> {
    FAMILIES.into_iter().flat_map(move |(name, count, case)| Draw::family(seed, name, count, case))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_seed_gives_products_that_fit_a_small_device() {
        for (sizes @ [m, n, k], ..) in (0..200).flat_map(super::draw) {
            assert!(!sizes.contains(&0) && m * k + k * n + m * n < 1 << 28, "{sizes:?}");
        }
    }
}
