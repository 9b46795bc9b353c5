//! Seeded matrices, so that nothing needs a download. Values are random, so no kernel can gain from their repeating.

use crate::csr::{Csr, LIMIT};
use kernelmark_harness::random;
use rand::Rng;
use rayon::prelude::*;
use std::fmt;

/// The rows that share one random generator.
const ROWS_PER_PIECE: usize = 1024;

pub(crate) const SPELLINGS: &str = "stencil5:SIDE, stencil27:SIDE, random:ROWSxPER_ROW or power-law:ROWSxPER_ROW";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Generator {
    /// A point and its four neighbours on a square grid.
    Stencil5 { side: usize },
    /// A point and its 26 neighbours on a cubic grid.
    Stencil27 { side: usize },
    /// That many columns drawn for each row; the few that repeat are dropped.
    Random { rows: usize, per_row: usize },
    /// The same with lengths from a Pareto distribution of index 1.5 and that mean.
    PowerLaw { rows: usize, per_row: usize },
}

impl Generator {
    /// None if the text does not start like a generator.
    pub fn parse(text: &str) -> Option<Result<Self, String>> {
        let (name, sizes) = text.split_once(':').unwrap_or((text, ""));
        let sizes: Option<Vec<usize>> =
            sizes.split('x').map(|size| size.parse().ok().filter(|size| *size > 0)).collect();
        let generator = match (name, sizes.as_deref()) {
            ("stencil5", Some(&[side])) => Self::Stencil5 { side },
            ("stencil27", Some(&[side])) => Self::Stencil27 { side },
            ("random", Some(&[rows, per_row])) => Self::Random { rows, per_row },
            ("power-law", Some(&[rows, per_row])) => Self::PowerLaw { rows, per_row },
            ("stencil5" | "stencil27" | "random" | "power-law", _) => {
                return Some(Err(format!("{text}: expected {SPELLINGS}")));
            }
            _ => return None,
        };
        Some(match generator.size()[1] <= LIMIT / 2 {
            true => Ok(generator),
            false => Err(format!("{text} is too large: a generator makes at most {} entries", LIMIT / 2)),
        })
    }

    /// The rows, and about how many entries.
    pub fn size(&self) -> [usize; 2] {
        let (rows, per_row) = match *self {
            Self::Stencil5 { side } => (side.saturating_pow(2), 5),
            Self::Stencil27 { side } => (side.saturating_pow(3), 27),
            Self::Random { rows, per_row } | Self::PowerLaw { rows, per_row } => (rows, per_row),
        };
        [rows, rows.saturating_mul(per_row)]
    }

    pub fn generate(&self, seed: u64) -> Csr {
        let [rows, _] = self.size();
        let piece = |piece: usize| {
            let mut rng = random::generator(seed, "pattern", piece);
            let rows = piece * ROWS_PER_PIECE..rows.min((piece + 1) * ROWS_PER_PIECE);
            let (mut lengths, mut columns) = (Vec::new(), Vec::new());
            for row in rows.map(|row| self.columns(row, &mut rng)) {
                lengths.push(row.len() as u32);
                columns.extend(row.into_iter().map(|col| col as u32));
            }
            (lengths, columns)
        };
        let (lengths, columns): (Vec<_>, Vec<_>) =
            (0..rows.div_ceil(ROWS_PER_PIECE)).into_par_iter().map(piece).unzip();
        let mut starts = [vec![0], lengths.concat()].concat();
        (0..rows).for_each(|row| starts[row + 1] += starts[row]);
        let values = random::values(seed, "values", starts[rows] as usize, |rng| rng.random_range(-1.0..1.0));
        Csr { cols: rows, starts, columns: columns.concat(), values }
    }

    /// The ascending columns of one row.
    fn columns(&self, row: usize, rng: &mut impl Rng) -> Vec<usize> {
        let near = |position: usize, side: usize| position.saturating_sub(1)..side.min(position + 2);
        let (rows, draws) = match *self {
            Self::Stencil5 { side } => {
                let (y, x) = (row / side, row % side);
                let line = |i| near(x, side).filter(move |j| i == y || *j == x).map(move |j| i * side + j);
                return near(y, side).flat_map(line).collect();
            }
            Self::Stencil27 { side } => {
                let lines = near(row / side / side, side)
                    .flat_map(|z| near(row / side % side, side).map(move |y| z * side + y));
                return lines.flat_map(|line| near(row % side, side).map(move |x| line * side + x)).collect();
            }
            Self::Random { rows, per_row } => (rows, per_row),
            Self::PowerLaw { rows, per_row } => {
                (rows, (per_row as f64 / 3.0 * (1.0 - rng.random::<f64>()).powf(-1.0 / 1.5)).round() as usize)
            }
        };
        let mut columns: Vec<_> = (0..draws.min(rows)).map(|_| rng.random_range(0..rows)).collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stencil5 { side } => write!(f, "stencil5:{side}"),
            Self::Stencil27 { side } => write!(f, "stencil27:{side}"),
            Self::Random { rows, per_row } => write!(f, "random:{rows}x{per_row}"),
            Self::PowerLaw { rows, per_row } => write!(f, "power-law:{rows}x{per_row}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generate(text: &str) -> Csr {
        Generator::parse(text).unwrap().unwrap().generate(1)
    }

    #[test]
    fn stencils_have_their_neighbours() {
        let plane = generate("stencil5:3");
        assert_eq!((plane.values.len(), &plane.columns[plane.row(4)]), (33, &[1, 3, 4, 5, 7][..]));
        let cube = generate("stencil27:11");
        assert_eq!(cube.values.len(), (3 * 11 - 2_usize).pow(3));
        assert_eq!(cube.columns[cube.row(0)], [0, 1, 11, 12, 121, 122, 132, 133]);
    }

    #[test]
    fn a_power_law_has_its_mean_and_a_long_tail() {
        let csr = generate("power-law:50000x16");
        assert!((14.0..17.0).contains(&(csr.values.len() as f64 / 50000.0)));
        assert!((0..50000).any(|row| csr.row(row).len() > 1000));
        assert_eq!(csr, generate("power-law:50000x16"));
    }

    #[test]
    fn bad_sizes_are_refused() {
        for text in ["stencil5", "stencil5:0", "random:9", "stencil27:99999999999"] {
            assert!(Generator::parse(text).unwrap().is_err(), "{text}");
        }
        assert!(Generator::parse("random.mtx").is_none());
    }
}
