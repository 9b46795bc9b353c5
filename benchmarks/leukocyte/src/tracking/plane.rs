//! Gradients and samples of a plane of numbers.

use ndarray::{Array2, ArrayView2};

/// The differences along a row and down a column at each pixel: central inside, and one-sided at the edges.
pub(super) fn gradient(plane: ArrayView2<f64>) -> Array2<[f64; 2]> {
    let (rows, cols) = plane.dim();
    Array2::from_shape_fn((rows, cols), |(y, x)| {
        let (left, right, up, down) =
            (x.saturating_sub(1), (x + 1).min(cols - 1), y.saturating_sub(1), (y + 1).min(rows - 1));
        let halved = |difference: f64, span: usize| if span == 2 { difference / 2.0 } else { difference };
        [
            halved(plane[(y, right)] - plane[(y, left)], right - left),
            halved(plane[(down, x)] - plane[(up, x)], down - up),
        ]
    })
}

/// A field's value at each pixel, and the direction in which it rises.
pub(super) fn forces(field: &Array2<f64>) -> Array2<[f64; 3]> {
    ndarray::Zip::from(field).and(&gradient(field.view())).map_collect(|value, [gx, gy]| {
        match (gx * gx + gy * gy).sqrt() {
            length if length > 1e-15 => [*value, gx / length, gy / length],
            _ => [*value, 0.0, 0.0],
        }
    })
}

/// The bilinear sample at x and y of a plane of that size, whose pixels `value` gives. Beyond it, its edge is repeated.
pub(super) fn bilinear((rows, cols): (usize, usize), [x, y]: [f64; 2], value: impl Fn((usize, usize)) -> f64) -> f64 {
    let (left, top) = (x as i32, y as i32);
    let (a, b) = (x - f64::from(left), y - f64::from(top));
    let at = |down: usize, across: usize| {
        value(((top.max(0) as usize + down).min(rows - 1), (left.max(0) as usize + across).min(cols - 1)))
    };
    (1.0 - a) * (1.0 - b) * at(0, 0) + a * (1.0 - b) * at(0, 1) + (1.0 - a) * b * at(1, 0) + a * b * at(1, 1)
}

/// The same for each part of a pixel.
pub(super) fn sample<const N: usize>(plane: &Array2<[f64; N]>, point: [f64; 2]) -> [f64; N] {
    std::array::from_fn(|part| bilinear(plane.dim(), point, |at| plane[at][part]))
}

/// The cosine and sine of angle `index` of `count` around a circle, with Rodinia's pi.
pub(super) fn direction(index: usize, count: usize) -> [f64; 2] {
    let angle = 2.0 * crate::imgvf::RODINIA_PI * index as f64 / count as f64;
    [angle.cos(), angle.sin()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_are_one_sided_and_the_last_pixel_can_be_sampled() {
        let slopes = gradient(ndarray::array![[0.0, 1.0, 4.0], [10.0, 10.0, 10.0]].view());
        assert_eq!(slopes.row(0).to_vec(), [[1.0, 10.0], [2.0, 9.0], [3.0, 6.0]]);
        assert_eq!([sample(&slopes, [0.5, 0.25]), sample(&slopes, [2.0, 1.0])], [[1.125, 9.5], [0.0, 6.0]]);
    }
}
