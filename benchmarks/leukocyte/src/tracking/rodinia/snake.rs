//! One cell from frame to frame: its window, and the snake that follows its edge (Ray and Acton, 2004).

use crate::imgvf::WINDOW;
use crate::tracking::plane::{direction, forces, gradient, sample};
use crate::video::Frame;
use ndarray::Array2;
use std::array::from_fn;
use std::ops::Range;

const POINTS: usize = 20;
const RADIUS: f64 = 10.0;
const MAX_STEPS: usize = 1000;
/// A snake stops once a step moves it by no more.
const AT_REST: f64 = 0.1;
/// The size of a step, and that times the weights of the pulls towards `RADIUS` and towards the cell's recent row.
const STEP: f64 = 0.2;
const SIZE_PULL: f64 = 0.04;
const PATH_PULL: f64 = 0.01;

/// The part of a frame that a cell is followed in.
pub struct Window {
    pub rows: Range<usize>,
    pub cols: Range<usize>,
}

impl Window {
    /// It is clipped to the frame, and never empty.
    pub fn around([x, y]: [f64; 2], size: [usize; 2]) -> Self {
        let [rows, cols] = [(0, y, 18.5), (1, x, 39.5)].map(|(axis, centre, before)| {
            let first = ((centre - before) as usize).min(size[axis] - 1);
            let last = (centre + (WINDOW[axis] - 1) as f64 - before) as usize;
            first..size[axis].min(last.clamp(first, first + WINDOW[axis] - 1) + 1)
        });
        Self { rows, cols }
    }

    /// The length of the gradient.
    pub fn edges(&self, frame: &Frame) -> Array2<f64> {
        let part = frame.part(self.rows.clone(), self.cols.clone()).mapv(|level| f64::from(level) / 255.0);
        gradient(part.view()).mapv(|[gx, gy]| (gx * gx + gy * gy).sqrt())
    }
}

/// A cell's outline.
#[derive(Clone)]
pub(super) struct Snake {
    /// x and y in the frame.
    pub centre: [f64; 2],
    radii: [f64; POINTS],
}

impl Snake {
    pub fn at(centre: [f64; 2]) -> Self {
        Self { centre, radii: [RADIUS; POINTS] }
    }

    pub fn radius(&self) -> f64 {
        self.radii.iter().sum::<f64>() / POINTS as f64
    }

    /// Where it comes to rest in a window's `field`. `row` is its mean y over the last frames.
    pub fn evolved(&self, field: &Array2<f64>, window: &Window, row: f64) -> Self {
        // Rodinia takes the window to start a row higher than it does.
        let (left, top) = (window.cols.start as f64, window.rows.start as f64 - 1.0);
        let (mut x, mut y, mut radii, row) = (self.centre[0] - left, self.centre[1] - top, self.radii, row - top);
        let (forces, directions) = (forces(field), from_fn::<_, POINTS, _>(|k| direction(k, POINTS)));
        let is_inside = |at: f64, size: usize| (0.0..=(size - 1) as f64).contains(&at);
        for _ in 0..MAX_STEPS {
            let points: [_; POINTS] = from_fn(|k| [x + radii[k] * directions[k][0], y + radii[k] * directions[k][1]]);
            if !points.iter().all(|[x, y]| is_inside(*x, field.ncols()) && is_inside(*y, field.nrows())) {
                break;
            }
            let side = |k: usize| [0, 1].map(|axis| (points[k][axis] - points[(k + 1) % POINTS][axis]).powi(2));
            let perimeter: f64 = (0..POINTS).map(|k| side(k).iter().sum::<f64>().sqrt()).sum();
            let samples = points.map(|point| sample(&forces, point));
            let [value, fx, fy] = from_fn(|part| samples.iter().map(|sample| sample[part]).sum::<f64>() / perimeter);
            let next_radii = from_fn(|k| {
                let ([own, along, down], [px, py]) = (samples[k], points[k]);
                let outward = (own + along * (px - x) + down * (py - y) - value) / perimeter;
                (radii[k] + STEP * outward + SIZE_PULL * RADIUS) / (1.0 + SIZE_PULL)
            });
            let (next_x, next_y) = (x + STEP * fx, (y + STEP * fy + PATH_PULL * row) / (1.0 + PATH_PULL));
            let growth: f64 = radii.iter().zip(&next_radii).map(|(old, new): (_, &f64)| (new - old).abs()).sum();
            let moved = (next_x - x).abs() + (next_y - y).abs() + growth;
            (x, y, radii) = (next_x, next_y, next_radii);
            if moved <= AT_REST {
                break;
            }
        }
        Self { centre: [x + left, y + top], radii }
    }
}
