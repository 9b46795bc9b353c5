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

/// The bilinear sample at x and y. Outside the plane, its edge is repeated.
pub(super) fn sample<const N: usize>(plane: &Array2<[f64; N]>, [x, y]: [f64; 2]) -> [f64; N] {
    let (a, b) = (x.fract(), y.fract());
    let at = |down: usize, across: usize| {
        plane[(
            (y as usize).saturating_add(down).min(plane.nrows() - 1),
            (x as usize).saturating_add(across).min(plane.ncols() - 1),
        )]
    };
    let corners = [at(0, 0), at(0, 1), at(1, 0), at(1, 1)];
    let weights = [(1.0 - a) * (1.0 - b), a * (1.0 - b), (1.0 - a) * b, a * b];
    std::array::from_fn(|part| corners.iter().zip(weights).map(|(corner, weight)| weight * corner[part]).sum())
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
