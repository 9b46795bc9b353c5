//! Seeded matrices, so that nothing needs a download. Values are random, so no kernel can gain from their repeating.

use crate::matrix::{LIMIT, Matrix};
use kernelmark_bench::random;
use rand::Rng;
use rayon::prelude::*;
use std::fmt;
use std::ops::Range;

/// The rows, or the nodes of `fem`, that share one random generator.
const ROWS_PER_PIECE: usize = 1024;
/// The share of its neighbours that a node of `fem` is coupled to.
const COUPLING: f64 = 0.75;
/// The huge rows of `hubs`, and how far from the diagonal the entries of its other rows lie.
const HUBS: usize = 8;
const HUB_BAND: usize = 4096;

/// How each generator is asked for.
pub const SPELLINGS: &str = "stencil5:SIDE, stencil7:SIDE, stencil27:SIDE, fem:SIDExBLOCK, banded:ROWSxWIDTH, \
    random:ROWSxPER_ROW, power-law:ROWSxPER_ROW, hubs:ROWSxPER_ROW, wide:ROWSxCOLUMNSxPER_ROW or dense:SIDE";

/// A kind of matrix and its size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "each kind explains its sizes")]
pub enum Generator {
    /// A point and its four neighbours on a square grid.
    Stencil5 { side: usize },
    /// A point and its six neighbours on a cubic grid.
    Stencil7 { side: usize },
    /// A point and its 26 neighbours on a cubic grid.
    Stencil27 { side: usize },
    /// Dense blocks that couple each node of a cubic grid to itself and to a random choice of its 26 neighbours.
    Fem { side: usize, block: usize },
    /// A full band around the diagonal.
    Banded { rows: usize, width: usize },
    /// That many columns drawn for each row; the few that repeat are dropped.
    Random { rows: usize, per_row: usize },
    /// The same with lengths from a Pareto distribution of index 1.5 and that mean.
    PowerLaw { rows: usize, per_row: usize },
    /// Short rows of that mean length near the diagonal, and a few rows that are two fifths full.
    Hubs { rows: usize, per_row: usize },
    /// `Random` with any number of columns.
    Wide { rows: usize, cols: usize, per_row: usize },
    /// Every entry.
    Dense { side: usize },
}

impl Generator {
    /// None if the text does not start like a generator.
    pub fn parse(text: &str) -> Option<Result<Self, String>> {
        let (name, sizes) = text.split_once(':').unwrap_or((text, ""));
        let sizes: Option<Vec<usize>> =
            sizes.split('x').map(|size| size.parse().ok().filter(|size| *size > 0)).collect();
        let generator = match (name, sizes.as_deref()) {
            ("stencil5", Some(&[side])) => Self::Stencil5 { side },
            ("stencil7", Some(&[side])) => Self::Stencil7 { side },
            ("stencil27", Some(&[side])) => Self::Stencil27 { side },
            ("fem", Some(&[side, block])) => Self::Fem { side, block },
            ("banded", Some(&[rows, width])) => Self::Banded { rows, width },
            ("random", Some(&[rows, per_row])) => Self::Random { rows, per_row },
            ("power-law", Some(&[rows, per_row])) => Self::PowerLaw { rows, per_row },
            ("hubs", Some(&[rows, per_row])) => Self::Hubs { rows, per_row },
            ("wide", Some(&[rows, cols, per_row])) => Self::Wide { rows, cols, per_row },
            ("dense", Some(&[side])) => Self::Dense { side },
            _ => {
                let spelling = SPELLINGS.split([',', ' ']).find(|word| word.starts_with(&format!("{name}:")))?;
                return Some(Err(format!("{text}: expected {spelling}, in whole numbers from 1")));
            }
        };
        Some(match generator.size().iter().all(|size| *size <= LIMIT / 2) {
            true => Ok(generator),
            false => Err(format!("{text} is too large: a generator makes at most {} entries or columns", LIMIT / 2)),
        })
    }

    /// The rows, the columns, and about how many entries.
    pub fn size(&self) -> [usize; 3] {
        let (rows, per_row) = match *self {
            Self::Stencil5 { side } => (side.saturating_pow(2), 5),
            Self::Stencil7 { side } => (side.saturating_pow(3), 7),
            Self::Stencil27 { side } => (side.saturating_pow(3), 27),
            Self::Fem { side, block } => (side.saturating_pow(3).saturating_mul(block), block.saturating_mul(21)),
            Self::Banded { rows, width } => (rows, width),
            Self::Random { rows, per_row } | Self::PowerLaw { rows, per_row } => (rows, per_row),
            Self::Hubs { rows, per_row } => (rows, per_row.saturating_add(HUBS / 2)),
            Self::Wide { rows, cols, per_row } => return [rows, cols, rows.saturating_mul(per_row)],
            Self::Dense { side } => (side, side),
        };
        [rows, rows, rows.saturating_mul(per_row)]
    }

    /// The matrix, which is the same for the same seed.
    pub fn generate(&self, seed: u64) -> Matrix {
        let [rows, cols, _] = self.size();
        let block = if let Self::Fem { block, .. } = *self { block } else { 1 };
        let nodes = rows / block;
        let piece = |piece: usize| {
            let mut rng = random::generator(seed, "pattern", piece);
            let (mut lengths, mut columns) = (Vec::new(), Vec::new());
            for node in piece * ROWS_PER_PIECE..nodes.min((piece + 1) * ROWS_PER_PIECE) {
                let coupled = self.columns(node, &mut rng);
                for _ in 0..block {
                    lengths.push((coupled.len() * block) as u32);
                    columns.extend(coupled.iter().flat_map(|col| (col * block) as u32..((col + 1) * block) as u32));
                }
            }
            (lengths, columns)
        };
        let (lengths, columns): (Vec<_>, Vec<_>) =
            (0..nodes.div_ceil(ROWS_PER_PIECE)).into_par_iter().map(piece).unzip();
        let mut starts = [vec![0], lengths.concat()].concat();
        (0..rows).for_each(|row| starts[row + 1] += starts[row]);
        let values = random::values(seed, "values", starts[rows] as usize, |rng| [rng.random_range(-1.0..1.0)]);
        Matrix::new(cols, starts, columns.concat(), values)
    }

    /// The ascending columns of one row; for `fem`, the nodes that one node is coupled to.
    fn columns(&self, row: usize, rng: &mut impl Rng) -> Vec<usize> {
        match *self {
            Self::Stencil5 { side } => neighbours(row, side, 1).filter(is_on_an_axis).map(|(col, _)| col).collect(),
            Self::Stencil7 { side } => neighbours(row, side, side).filter(is_on_an_axis).map(|(col, _)| col).collect(),
            Self::Stencil27 { side } => neighbours(row, side, side).map(|(col, _)| col).collect(),
            Self::Fem { side, .. } => {
                let nodes = neighbours(row, side, side).map(|(node, _)| node);
                nodes.filter(|node| *node == row || rng.random_bool(COUPLING)).collect()
            }
            Self::Banded { rows, width } => band(row, width, rows).collect(),
            Self::Random { rows, per_row } => draw(0..rows, per_row, rng),
            Self::PowerLaw { rows, per_row } => {
                let length = per_row as f64 / 3.0 * (1.0 - rng.random::<f64>()).powf(-1.0 / 1.5);
                draw(0..rows, length.round() as usize, rng)
            }
            Self::Hubs { rows, .. } if (0..HUBS).any(|hub| row == (2 * hub + 1) * rows / (2 * HUBS)) => {
                (0..rows).filter(|_| rng.random_bool(0.4)).collect()
            }
            Self::Hubs { rows, per_row } => draw(band(row, 2 * HUB_BAND, rows), rng.random_range(1..2 * per_row), rng),
            Self::Wide { cols, per_row, .. } => draw(0..cols, per_row, rng),
            Self::Dense { side } => (0..side).collect(),
        }
    }
}

/// The `width` positions around `centre`, cut off at 0 and at `end`.
fn band(centre: usize, width: usize, end: usize) -> Range<usize> {
    centre.saturating_sub(width / 2)..end.min(centre + width.div_ceil(2))
}

/// The points of a grid of `layers` squares that touch `point`, each with the number of axes along which it differs.
fn neighbours(point: usize, side: usize, layers: usize) -> impl Iterator<Item = (usize, usize)> {
    let near =
        |centre: usize, end: usize| band(centre, 3, end).map(move |position| (position, position.abs_diff(centre)));
    let extend = move |centre: usize| {
        move |(outer, axes): (usize, usize)| {
            near(centre, side).map(move |(at, moved)| (outer * side + at, axes + moved))
        }
    };
    near(point / side / side, layers).flat_map(extend(point / side % side)).flat_map(extend(point % side))
}

fn is_on_an_axis((_, axes): &(usize, usize)) -> bool {
    *axes <= 1
}

fn draw(from: Range<usize>, count: usize, rng: &mut impl Rng) -> Vec<usize> {
    let mut columns: Vec<_> = (0..count.min(from.len())).map(|_| rng.random_range(from.clone())).collect();
    columns.sort_unstable();
    columns.dedup();
    columns
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stencil5 { side } => write!(f, "stencil5:{side}"),
            Self::Stencil7 { side } => write!(f, "stencil7:{side}"),
            Self::Stencil27 { side } => write!(f, "stencil27:{side}"),
            Self::Fem { side, block } => write!(f, "fem:{side}x{block}"),
            Self::Banded { rows, width } => write!(f, "banded:{rows}x{width}"),
            Self::Random { rows, per_row } => write!(f, "random:{rows}x{per_row}"),
            Self::PowerLaw { rows, per_row } => write!(f, "power-law:{rows}x{per_row}"),
            Self::Hubs { rows, per_row } => write!(f, "hubs:{rows}x{per_row}"),
            Self::Wide { rows, cols, per_row } => write!(f, "wide:{rows}x{cols}x{per_row}"),
            Self::Dense { side } => write!(f, "dense:{side}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generate(text: &str) -> Matrix {
        let generator = Generator::parse(text).unwrap().unwrap();
        assert_eq!(generator.to_string(), text);
        generator.generate(1)
    }

    fn row(text: &str, row: usize) -> Vec<u32> {
        let matrix = generate(text);
        matrix.pattern().columns[matrix.pattern().row(row)].to_vec()
    }

    #[test]
    fn regular_matrices_have_their_neighbours() {
        assert_eq!(row("stencil5:3", 4), [1, 3, 4, 5, 7]);
        assert_eq!(row("stencil7:3", 13), [4, 10, 12, 13, 14, 16, 22]);
        assert_eq!(row("stencil27:11", 0), [0, 1, 11, 12, 121, 122, 132, 133]);
        assert_eq!(
            [row("banded:9x5", 1), row("banded:9x4", 4), row("dense:4", 2)],
            [[0, 1, 2, 3], [2, 3, 4, 5], [0, 1, 2, 3]]
        );
        assert_eq!(generate("stencil27:11").values().len(), (3 * 11 - 2_usize).pow(3));
    }

    #[test]
    fn fem_is_made_of_whole_blocks() {
        let first = row("fem:5x3", 3 * 62);
        assert!(first.chunks(3).all(|block| block[0] % 3 == 0 && block[2] == block[0] + 2) && first.len() < 81);
        assert_eq!(first, row("fem:5x3", 3 * 62 + 2));
    }

    #[test]
    fn uneven_matrices_have_their_mean_and_long_rows() {
        for (text, means, longest) in [("power-law:50000x16", 14..17, 1000), ("hubs:50000x4", 7..8, 19000)] {
            let matrix = generate(text);
            assert!(means.contains(&(matrix.values().len() / 50000)) && matrix.pattern().longest() > longest, "{text}");
            assert_eq!(matrix, generate(text));
        }
        assert!(row("wide:2x90000x50", 1).last() > Some(&45000));
    }

    #[test]
    fn bad_sizes_are_refused() {
        for text in ["stencil5", "stencil5:0", "random:9", "stencil27:99999999999", "wide:1x9999999999x1", "dense:2x2"]
        {
            assert!(Generator::parse(text).unwrap().is_err(), "{text}");
        }
        assert!(Generator::parse("random.mtx").is_none());
    }
}
