//! Fitting a snake to a cell in the frame where it was found.

use super::belief::{mean, score};
use super::snake::{Cell, DIRECTIONS, EDGE_SPACING, Point, RAYS, Ray, State, Window, sample, to_ridge};
use crate::tracking::detect::{Peak, THRESHOLD};
use crate::video::Frame;
use ndarray::Array2;
use std::array::from_fn;

/// The radii of circles that are tried, a little beyond those of the detection.
const RADII: [f64; 2] = [6.0, 22.0];
/// Those of the circle towards the edge, and then of each point.
const STEPS: usize = 12;
/// How far a point may be from the circle.
const MOST_BULGE: f64 = 4.0;
/// What a window has around the outline.
const CLEARANCE: usize = 6;
pub const LARGEST_SIDE: usize = 2 * (RADII[1] as usize + MOST_BULGE as usize + CLEARANCE) + 1;
/// The weight of a ray that has no edge, beside 1 for a sharp one.
const LEAST_WEIGHT: f64 = 1e-3;
/// This share of all weights holds the centre back, which matters in a direction that few rays see.
const DAMPING: f64 = 0.1;

/// A cell, and its snake in the first frame.
pub fn fit(frame: &Frame, peak: &Peak) -> (Cell, State) {
    let (middle, sign) = ([peak.x as f32, peak.y as f32], peak.score.signum());
    let centre = [(LARGEST_SIDE / 2) as f64; 2];
    let (radius, strength) = best_circle(&Window::around(frame, middle, LARGEST_SIDE, sign).slopes, centre);
    let scale = (sign / strength.max(1e-20)) as f32;
    let window = Window::around(frame, middle, LARGEST_SIDE, scale.into());
    let (centre, radius) = settle_circle(&window.edges, centre, radius);
    let rays = rays(&window, centre, radius);
    let reach = rays.iter().fold(0.0, |reach, ray| ray.radius.max(reach)).ceil() as usize;
    let state = State {
        centre: from_fn(|axis| (window.corner[axis] + centre[axis]) as f32),
        last_move: [0.0; 2],
        growth: 0.0,
        slopes: from_fn(|k| sample(&window.slopes, centre, k, rays[k].radius.into()) as f32),
    };
    (Cell { side: 2 * (reach + CLEARANCE) + 1, scale, radius, rays }, state)
}

/// The radius with the steepest mean slope, of those that are even enough for a cell, and that slope.
fn best_circle(slopes: &Array2<f64>, centre: Point) -> (f64, f64) {
    let circles = (2 * RADII[0] as u8..=2 * RADII[1] as u8).map(|halves| {
        let radius = f64::from(halves) / 2.0;
        let slopes = from_fn(|k| sample(slopes, centre, k, radius));
        (radius, mean(&slopes), score(&slopes).abs().min(THRESHOLD).powi(2))
    });
    let best = circles.max_by(|(_, a, a_evenness), (_, b, b_evenness)| (a * a_evenness).total_cmp(&(b * b_evenness)));
    best.map(|(radius, slope, _)| (radius, slope)).expect("there are radii")
}

fn settle_circle(edges: &Array2<f64>, mut centre: Point, mut radius: f64) -> (Point, f64) {
    for _ in 0..STEPS {
        let distances = from_fn(|k| to_ridge(edges, centre, k, radius, EDGE_SPACING));
        centre = from_fn(|axis| centre[axis] + 2.0 * mean(&from_fn(|k| distances[k] * DIRECTIONS[k][axis])));
        radius = (radius + mean(&distances)).clamp(RADII[0], RADII[1]);
    }
    (centre, radius)
}

/// Each point goes to its own ridge, and counts by how strong and sharp that is. So a cell of any shape that does not
/// move leaves its snake at rest.
fn rays(window: &Window, centre: Point, circle: f64) -> [Ray; RAYS] {
    let distance = |k, radius| to_ridge(&window.edges, centre, k, radius, EDGE_SPACING);
    let step = |k, radius: f64| (radius + distance(k, radius)).clamp(circle - MOST_BULGE, circle + MOST_BULGE);
    let radii: [_; RAYS] = from_fn(|k| (0..STEPS).fold(circle, |radius, _| step(k, radius)));
    let weights: [_; RAYS] = from_fn(|k| {
        let sharpness = (distance(k, radii[k] - 1.0) - distance(k, radii[k] + 1.0)) / 2.0;
        let weight = sample(&window.slopes, centre, k, radii[k]).clamp(0.0, 1.0) * sharpness.clamp(0.0, 1.0);
        LEAST_WEIGHT + if (radii[k] - circle).abs() < 0.99 * MOST_BULGE { weight } else { 0.0 }
    });

    // The normal equations of the shift whose parts along the rays are nearest to their distances.
    let total: f64 = weights.iter().sum();
    let sum = |a: usize, b: usize| (0..RAYS).map(|k| weights[k] * DIRECTIONS[k][a] * DIRECTIONS[k][b]).sum::<f64>();
    let (xx, xy, yy) = (sum(0, 0) + DAMPING * total, sum(0, 1), sum(1, 1) + DAMPING * total);
    from_fn(|k| {
        let [x, y] = DIRECTIONS[k].map(|part| weights[k] * part / (xx * yy - xy * xy));
        let gains = [yy * x - xy * y, xx * y - xy * x, weights[k] / total];
        Ray { gains: gains.map(|gain| gain as f32), radius: radii[k] as f32 }
    })
}
