//! Finding cells in the first frame: GICOV and its dilation in f64, and the choice of peaks.

use super::plane::{direction, gradient};
use super::{Style, Threads};
use kernelmark_harness::Result;
use ndarray::{Array2, ArrayView2};
use std::ops::Range;

/// These are also in `kernels/leukocyte/detect.cl`.
pub(super) const POINTS: usize = 150;
pub(super) const RADII: [f64; 7] = [8.0, 10.0, 12.0, 14.0, 16.0, 18.0, 20.0];
pub(super) const MARGIN: usize = 22;
const REACH: usize = 12;

/// A cell's score is larger than this in size.
pub(super) const THRESHOLD: f64 = 1.8;

/// The rows that Rodinia scores, and the first in which it keeps a peak.
const RODINIA_BAND: Range<usize> = 110..329;
const RODINIA_FIRST_ROW: usize = 165;

/// Where cells are looked for.
#[derive(Clone)]
pub(super) struct Region {
    /// The rows of the frame that are scored.
    pub band: Range<usize>,
    /// The rows and columns of the frame in which a cell's centre may lie.
    pub rows: Range<usize>,
    pub cols: Range<usize>,
}

impl Region {
    /// Or why a frame of that size has none.
    pub fn new(style: &Style, [height, width]: [usize; 2]) -> Result<Self, String> {
        let least = [2 * MARGIN + 1, if *style == Style::Rodinia { RODINIA_BAND.end } else { 2 * MARGIN + 1 }];
        if width < least[0] || height < least[1] {
            return Err(format!(
                "frames of {width} x {height} are too small; the least is {} x {}",
                least[0], least[1]
            ));
        }
        let (scored, cols) = (MARGIN..height - MARGIN, MARGIN..width - MARGIN);
        match style {
            Style::Rodinia => Ok(Self { band: RODINIA_BAND, rows: RODINIA_FIRST_ROW..RODINIA_BAND.end - MARGIN, cols }),
            Style::Mended { rows: None } => Ok(Self { band: 0..height, rows: scored, cols }),
            Style::Mended { rows: Some(wanted) } => match scored.start.max(*wanted.start())
                ..scored.end.min(wanted.end() + 1)
            {
                rows if rows.is_empty() => {
                    Err(format!("--rows has none of the rows {MARGIN}-{} that cells can be found in", scored.end - 1))
                }
                // With the scores of its surroundings, the region has the peaks that the whole frame has there.
                rows => Ok(Self {
                    band: rows.start.saturating_sub(MARGIN + REACH)..height.min(rows.end + MARGIN + REACH),
                    rows,
                    cols,
                }),
            },
        }
    }

    /// The pixels whose score is large enough and the largest around, row by row. Of equal neighbours, Rodinia keeps all.
    pub fn peaks(&self, style: &Style, scores: &Array2<f64>, dilated: &Array2<f64>) -> Vec<Peak> {
        let mut peaks = Vec::<Peak>::new();
        for (y, x) in self.rows.clone().flat_map(|y| self.cols.clone().map(move |x| (y, x))) {
            let (score, largest) = (scores[(y - self.band.start, x)], dilated[(y - self.band.start, x)]);
            let mut near = peaks.iter().rev().take_while(|peak| y - peak.y <= REACH);
            if score.abs() > THRESHOLD
                && score.abs() == largest
                && (*style == Style::Rodinia
                    || !near.any(|peak| (y - peak.y).pow(2) + x.abs_diff(peak.x).pow(2) <= REACH.pow(2)))
            {
                peaks.push(Peak { x, y, score });
            }
        }
        peaks
    }
}

/// A cell as it was detected, in the frame's coordinates. Bright ones score below zero.
#[derive(Clone, Copy)]
pub(super) struct Peak {
    pub x: usize,
    pub y: usize,
    pub score: f64,
}

/// The points of every circle, as steps through a plane with that many columns.
pub(super) fn offsets(cols: usize) -> Vec<i32> {
    let point = |radius: f64, [cos, sin]: [f64; 2]| (radius * sin) as i32 * cols as i32 + (radius * cos) as i32;
    RADII.iter().flat_map(|radius| (0..POINTS).map(move |k| point(*radius, direction(k, POINTS)))).collect()
}

/// A plane that is `value(y, x)` where there are scores, and zero in the margin.
fn inside_margin<T: Default + Send>(
    (rows, cols): (usize, usize),
    threads: Threads,
    value: impl Fn(usize, usize) -> T + Sync,
) -> Array2<T> {
    let is_scored = |y, x| (MARGIN..rows - MARGIN).contains(&y) && (MARGIN..cols - MARGIN).contains(&x);
    let values = threads.map(rows * cols, |at| {
        if is_scored(at / cols, at % cols) { value(at / cols, at % cols) } else { T::default() }
    });
    Array2::from_shape_vec((rows, cols), values).expect("there is a value for each pixel")
}

/// Each pixel's lowest and highest score over the radii, neither of which is on the other side of zero.
pub(super) fn extreme_scores(band: ArrayView2<f32>, threads: Threads) -> Array2<[f64; 2]> {
    let slopes = gradient(band.mapv(f64::from).view());
    let circles = RADII.map(|radius| {
        let point = |[cos, sin]: [f64; 2]| ((radius * sin) as isize, (radius * cos) as isize, cos, sin);
        std::array::from_fn::<_, POINTS, _>(|k| point(direction(k, POINTS)))
    });
    inside_margin(band.dim(), threads, |y, x| {
        circles.iter().fold([0.0_f64; 2], |[low, high], circle| {
            let outward = circle.map(|(down, across, cos, sin)| {
                let [gx, gy] = slopes[(y.wrapping_add_signed(down), x.wrapping_add_signed(across))];
                gx * cos + gy * sin
            });
            let mean = outward.iter().sum::<f64>() / POINTS as f64;
            let score = mean / (outward.iter().map(|g| (g - mean).powi(2)).sum::<f64>() / (POINTS - 1) as f64).sqrt();
            [low.min(score), high.max(score)]
        })
    })
}

/// The score that is larger in size.
pub(super) fn strongest([low, high]: [f64; 2]) -> f64 {
    if high >= -low { high } else { low }
}

/// The largest size of a score within reach of each pixel.
pub(super) fn dilate(scores: &Array2<f64>, threads: Threads) -> Array2<f64> {
    inside_margin(scores.dim(), threads, |y, x| {
        (y - REACH..=y + REACH).fold(0.0, |largest, row| {
            let half = (REACH.pow(2) - row.abs_diff(y).pow(2)).isqrt();
            (x - half..=x + half).fold(largest, |largest: f64, col| largest.max(scores[(row, col)].abs()))
        })
    })
}
