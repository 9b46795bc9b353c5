//! Pictures of the tracks and of a field, as PNG.

use super::detect::Region;
use super::follow::End;
use super::plane::{direction, forces};
use image::{ImageFormat, Rgb, RgbImage};
use kernelmark_harness::{Error, Result};
use ndarray::Array2;

/// From Okabe and Ito's palette.
const ORANGE: Rgb<u8> = Rgb([230, 159, 0]);
const SKY_BLUE: Rgb<u8> = Rgb([86, 180, 233]);
const PURPLE: Rgb<u8> = Rgb([204, 121, 167]);
const YELLOW: Rgb<u8> = Rgb([240, 228, 66]);

/// A picture with `zoom` pixels to each side of a pixel of the plane that it shows.
struct Canvas {
    image: RgbImage,
    zoom: usize,
}

impl Canvas {
    /// `level(y, x)` is a grey from 0 to 255.
    fn new((rows, cols): (usize, usize), zoom: usize, level: impl Fn(usize, usize) -> f64) -> Self {
        let pixel = |x: u32, y: u32| Rgb([level(y as usize / zoom, x as usize / zoom).round() as u8; 3]);
        Self { image: RgbImage::from_fn((cols * zoom) as u32, (rows * zoom) as u32, pixel), zoom }
    }

    /// Joins points, each an x and a y of the plane, by straight lines.
    fn line(&mut self, points: impl IntoIterator<Item = [f64; 2]>, colour: Rgb<u8>) {
        let points: Vec<_> =
            points.into_iter().map(|point| point.map(|at| ((at + 0.5) * self.zoom as f64).floor())).collect();
        for (from, to) in points.iter().zip(points.iter().skip(1)) {
            let steps = (to[0] - from[0]).abs().max((to[1] - from[1]).abs()).ceil().max(1.0);
            for share in (0..=steps as usize).map(|step| step as f64 / steps) {
                let [x, y] = [0, 1].map(|axis| (from[axis] + share * (to[axis] - from[axis])).round() as i64 as u32);
                self.image.get_pixel_mut_checked(x, y).into_iter().for_each(|pixel| *pixel = colour);
            }
        }
    }

    fn png(self) -> Result<Vec<u8>> {
        let mut bytes = std::io::Cursor::new(Vec::new());
        self.image.write_to(&mut bytes, ImageFormat::Png).map_err(|error| Error::Input(error.to_string()))?;
        Ok(bytes.into_inner())
    }
}

/// The last frame with its contrast stretched, dimmed outside the region searched, with each cell and its path. One
/// whose track has ended is purple and crossed out, where it was last seen.
pub(super) fn paths(frame: &Array2<f32>, region: &Region, cells: &[(Vec<[f64; 3]>, Option<End>)]) -> Result<Vec<u8>> {
    let (low, high) = frame.fold((f32::MAX, f32::MIN), |(low, high), level| (low.min(*level), high.max(*level)));
    let mut canvas = Canvas::new(frame.dim(), (1280 / frame.ncols().max(frame.nrows())).clamp(1, 4), |y, x| {
        let brightest = if region.rows.contains(&y) && region.cols.contains(&x) { 230.0 } else { 130.0 };
        brightest * f64::from((frame[(y, x)] - low) / (high - low))
    });
    let [[top, bottom], [left, right]] =
        [&region.rows, &region.cols].map(|span| [span.start, span.end].map(|at| at as f64 - 0.5));
    canvas.line([[left, top], [right, top], [right, bottom], [left, bottom], [left, top]], SKY_BLUE);
    for (track, end) in cells {
        let Some(last @ [x, y, radius]) = track.last() else { continue };
        let on_outline = |k| direction(k, 48).map(|part| radius * part);
        let mut join = |points: &mut dyn Iterator<Item = usize>| {
            let points = points.map(on_outline).map(|[across, down]| [x + across, y + down]);
            canvas.line(points, if end.is_some() { PURPLE } else { ORANGE });
        };
        join(&mut (0..=48));
        end.iter().flat_map(|_| [[6, 30], [18, 42]]).for_each(|stroke| join(&mut stroke.into_iter()));
        canvas.line(track.iter().chain([last]).map(|[x, y, _]| [*x, *y]), YELLOW);
    }
    canvas.png()
}

/// A field from black at 0 to white at 1, with arrows for the force on a snake.
pub(super) fn field(field: &Array2<f64>) -> Result<Vec<u8>> {
    let mut canvas = Canvas::new(field.dim(), 12, |y, x| 255.0 * field[(y, x)]);
    for ((y, x), [_, fx, fy]) in forces(field).indexed_iter().filter(|((y, x), _)| y % 2 == 1 && x % 2 == 1) {
        let at = |along: f64, aside: f64| [x as f64 + along * fx - aside * fy, y as f64 + along * fy + aside * fx];
        canvas.line([at(-0.7, 0.0), at(0.7, 0.0), at(0.3, 0.25), at(0.3, -0.25), at(0.7, 0.0)], ORANGE);
    }
    canvas.png()
}
