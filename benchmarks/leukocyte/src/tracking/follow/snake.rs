//! One cell from one frame to the next, in f64. `kernels/leukocyte/follow.cl` does the same, and has a picture.

use crate::tracking::plane::bilinear;
use crate::video::Frame;
use ndarray::Array2;
use std::array::from_fn;
use std::f64::consts::TAU;
use std::sync::LazyLock;

pub const RAYS: usize = 64;
/// The share of its last move that a cell is expected to make again. Half serves a steady cell and one that turns back.
const MOMENTUM: f32 = 0.5;
/// The least of an edge map. IMGVF settles slowly where that is near zero.
const FLOOR: f64 = 0.2;
/// The steps in the field, and in all. From step `WARY` on, points that disagree with the rest are not heeded.
const FIELD_STEPS: usize = 6;
const STEPS: usize = 16;
const WARY: usize = 8;
/// The pixels between a ray's samples in the field, and in the edge map.
const FIELD_SPACING: f64 = 1.0;
pub(super) const EDGE_SPACING: f64 = 0.75;
/// The share of a change in size that is taken up in a frame, and the most pixels that those add up to.
const GROWTH_RATE: f64 = 0.25;
const MOST_GROWTH: f64 = 3.0;

/// An x and a y.
pub type Point = [f64; 2];

pub static DIRECTIONS: LazyLock<[Point; RAYS]> =
    LazyLock::new(|| from_fn(|k| TAU * k as f64 / RAYS as f64).map(|angle| [angle.cos(), angle.sin()]));

/// What is fixed when a cell is found.
#[derive(Clone)]
pub struct Cell {
    /// Of its window, which is odd.
    pub side: usize,
    /// This times the outward gradient is 1 on its edge.
    pub scale: f32,
    /// That of the circle which fits it.
    pub radius: f64,
    pub rays: [Ray; RAYS],
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Ray {
    /// What a pixel of distance to the ridge adds to the centre's x and y, and to the growth.
    pub gains: [f32; 3],
    pub radius: f32,
}

/// A snake after a frame, as the device holds it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct State {
    pub centre: [f32; 2],
    pub last_move: [f32; 2],
    /// What has been added to every radius.
    pub growth: f32,
    /// Under each point.
    pub slopes: [f32; RAYS],
}

impl State {
    pub fn place(&self) -> Point {
        self.centre.map(f64::from)
    }

    /// In f32, so that the host and the device agree on the window.
    pub(super) fn expected(&self) -> [f32; 2] {
        from_fn(|axis| self.centre[axis] + MOMENTUM * self.last_move[axis])
    }
}

/// The square of a frame that a cell is looked for in.
pub struct Window {
    /// The frame's x and y of its first pixel.
    pub(super) corner: Point,
    /// The gradient away from its middle, times a scale.
    pub slopes: Array2<f64>,
    /// Slopes squeezed into `FLOOR..1`. Edges that face the wrong way vanish, and strong ones count for little more.
    pub edges: Array2<f64>,
}

impl Window {
    pub(super) fn around(frame: &Frame, middle: [f32; 2], side: usize, scale: f64) -> Self {
        let ([x, y], half) = (middle.map(|at| (at + 0.5).floor() as i32), side as i32 / 2);
        let level = |(i, j): (usize, usize)| frame.level(y - half - 1 + i as i32, x - half - 1 + j as i32);
        let levels = Array2::from_shape_fn((side + 2, side + 2), level);
        let slopes = Array2::from_shape_fn((side, side), |(i, j)| {
            let [gx, gy] = [levels[(i + 1, j + 2)] - levels[(i + 1, j)], levels[(i + 2, j + 1)] - levels[(i, j + 1)]];
            let [across, down] = [j, i].map(|at| f64::from(at as i32 - half));
            scale * 0.5 * (gx * across + gy * down) / (across * across + down * down).max(1.0).sqrt()
        });
        let edges = slopes.mapv(|slope| FLOOR + (1.0 - FLOOR) * slope.max(0.0) / (slope.max(0.0) + 1.0));
        Self { corner: [x, y].map(|at| f64::from(at - half)), slopes, edges }
    }
}

/// The value of a plane on ray `k`, at that distance from a centre.
pub(super) fn sample(plane: &Array2<f64>, centre: Point, k: usize, radius: f64) -> f64 {
    let [cos, sin] = DIRECTIONS[k];
    bilinear(plane.dim(), [centre[0] + radius * cos, centre[1] + radius * sin].map(|at| at.max(0.0)), |at| plane[at])
}

/// How much further out the ridge seems to be: a centroid, which is near zero where the plane is flat.
pub(super) fn to_ridge(plane: &Array2<f64>, centre: Point, k: usize, radius: f64, spacing: f64) -> f64 {
    let values = from_fn::<_, 7, _>(|t| t as f64 - 3.0).map(|t| (t, sample(plane, centre, k, radius + t * spacing)));
    let lowest = values.iter().fold(f64::INFINITY, |lowest, (_, value)| lowest.min(*value));
    let weights = values.map(|(t, value)| (t, (value - lowest).powi(2) * (1.0 - t * t / 16.0)));
    let (moment, sum) =
        weights.iter().fold((0.0, 1e-4), |(moment, sum), (t, weight)| (moment + t * weight, sum + weight));
    spacing * moment / sum
}

impl Cell {
    pub fn window(&self, frame: &Frame, state: &State) -> Window {
        Window::around(frame, state.expected(), self.side, self.scale.into())
    }

    /// The snake after it has climbed a window's field, and then its edge map.
    pub fn moved(&self, before: &State, window: &Window, field: &Array2<f64>) -> State {
        let radii = self.rays.map(|ray| f64::from(ray.radius) + f64::from(before.growth));
        let (mut centre, mut growth) = (from_fn(|axis| f64::from(before.expected()[axis]) - window.corner[axis]), 0.0);
        for step in 0..STEPS {
            let (plane, spacing) =
                if step < FIELD_STEPS { (field, FIELD_SPACING) } else { (&window.edges, EDGE_SPACING) };
            let heeded =
                |distance: f64| if step < WARY { distance } else { distance / (1.0 + distance * distance).powi(2) };
            let distances: [_; RAYS] = from_fn(|k| heeded(to_ridge(plane, centre, k, radii[k], spacing)));
            let shift = |part: usize| -> f64 {
                self.rays.iter().zip(distances).map(|(ray, distance)| f64::from(ray.gains[part]) * distance).sum()
            };
            (centre, growth) = ([centre[0] + shift(0), centre[1] + shift(1)], shift(2));
        }
        let in_frame = from_fn(|axis| (window.corner[axis] + centre[axis]) as f32);
        State {
            centre: in_frame,
            last_move: from_fn(|axis| in_frame[axis] - before.centre[axis]),
            growth: (f64::from(before.growth) + GROWTH_RATE * growth).clamp(-MOST_GROWTH, MOST_GROWTH) as f32,
            slopes: from_fn(|k| sample(&window.slopes, centre, k, radii[k]) as f32),
        }
    }
}
