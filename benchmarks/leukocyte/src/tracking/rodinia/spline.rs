//! Where Rodinia starts a track. It means to fit a closed B-spline to the cell's edge, but its faults, kept here, move
//! the centre by about (-0.1, 0.7) whatever the image holds, and it then starts 40 rows too high.

use crate::tracking::detect::Peak;
use crate::tracking::plane::{direction, sample};
use ndarray::Array2;
use std::array::from_fn;

const CONTROLS: usize = 9;
const SAMPLES: usize = 4 * CONTROLS;
/// The distance from the curve at which the gradient is sampled.
const DELTA: f64 = 3.0;
const STRAY_ROWS: f64 = 40.0;

type Point = [f64; 2];

/// The weight of each control point in sample `k`, and its derivative.
fn weights(k: usize) -> [[f64; CONTROLS]; 2] {
    let s = (k % 4) as f64 / 4.0;
    let (t, s2, s3) = (1.0 - s, s * s, s * s * s);
    let values = [t * t * t, 3.0 * s3 - 6.0 * s2 + 4.0, -3.0 * s3 + 3.0 * s2 + 3.0 * s + 1.0, s3];
    let slopes = [-3.0 * t * t, 9.0 * s2 - 12.0 * s, -9.0 * s2 + 6.0 * s + 3.0, 3.0 * s2];
    let place = |control: usize| (control + CONTROLS + 1 - k / 4) % CONTROLS;
    [values, slopes].map(|four| from_fn(|control| four.get(place(control)).map_or(0.0, |weight| weight / 6.0)))
}

fn blend(weights: &[f64; CONTROLS], controls: &[Point; CONTROLS]) -> Point {
    from_fn(|axis| weights.iter().zip(controls).map(|(weight, control)| weight * control[axis]).sum())
}

/// The control points nearest to `targets` in least squares, by Gauss-Seidel on the normal equations.
fn fit(targets: &[Point; SAMPLES]) -> [Point; CONTROLS] {
    let basis: [_; SAMPLES] = from_fn(|k| weights(k)[0]);
    let mut controls = [targets[0]; CONTROLS];
    for (control, axis) in (0..200 * CONTROLS).flat_map(|turn| [0, 1].map(|axis| (turn % CONTROLS, axis))) {
        let misses =
            basis.iter().zip(targets).map(|(row, target)| row[control] * (target[axis] - blend(row, &controls)[axis]));
        controls[control][axis] += misses.sum::<f64>() / basis.iter().map(|row| row[control].powi(2)).sum::<f64>();
    }
    controls
}

/// The x and y in the frame. `slopes` is the gradient of the frame from row `top` down.
pub(super) fn start(peak: &Peak, slopes: &Array2<[f64; 2]>, top: usize) -> Point {
    let on_circle = |[cos, sin]: Point| [peak.x as f64 + 10.0 * cos, (peak.y - top) as f64 + 10.0 * sin];
    // The first point is repeated, and the last dropped.
    let mut controls = fit(&from_fn(|k| on_circle(direction(k.saturating_sub(1), SAMPLES))));
    for _ in 0..20 {
        let mut force = [0.0; 2];
        for [values, derivatives] in (0..SAMPLES).map(weights) {
            let ([x, y], [dx, dy]) = (blend(&values, &controls), blend(&derivatives, &controls));
            let length = dx.hypot(dy);
            let [nx, ny] = [dy, -dx].map(|part| DELTA * part / length);
            // The inner point has the outer one's y.
            let [outer, inner] = [x + nx, x - nx].map(|x| sample(slopes, [x, y + ny]));
            let (b, h) = (values[0], DELTA * derivatives[0] / length.powi(3));
            let (w, hxx, hyy) = (h * dx * dy, h * dx * dx, h * dy * dy);
            force[0] += (b - w) * outer[0] - hyy * outer[1] - (b + w) * inner[0] - hyy * inner[1];
            force[1] += hxx * outer[0] + (b + w) * outer[1] + hxx * inner[0] - (b - w) * inner[1];
        }
        // Only the first control point moves, and it starts from the second.
        controls[0] = from_fn(|axis| controls[1][axis] + 0.02 * peak.score.signum() * force[axis]);
    }
    let [x, y] = blend(&[1.0 / CONTROLS as f64; CONTROLS], &controls);
    [x, y + top as f64 - STRAY_ROWS]
}
