//! Small pictures of results, as PNG.

use image::{ImageFormat, Rgb, RgbImage};
use kernelmark_bench::{Error, Result};

/// The pixels along the longer side, and the fewest along the other.
const SIDES: [usize; 2] = [512, 96];

/// How values from 0 to 1 are shown.
#[derive(Clone, Copy)]
pub enum Palette {
    /// From black to white.
    Grey,
    /// From black through red to yellow.
    Heat,
    /// From purple through green to yellow.
    Levels,
}

/// A picture of a grid, scaled to a fixed size.
pub struct Picture {
    shape: [usize; 2],
    image: RgbImage,
}

impl Picture {
    /// `value(row, column)` is asked for each pixel, and its range is stretched over the palette. NaN is white.
    pub fn of(shape @ [rows, columns]: [usize; 2], palette: Palette, value: impl Fn(usize, usize) -> f64) -> Self {
        let [height, width] = shape.map(|side| (side * SIDES[0] / rows.max(columns)).max(SIDES[1]));
        let cell = |at: usize, pixels: usize, cells: usize| (2 * at + 1) * cells / (2 * pixels);
        let pixel = |at: usize| value(cell(at / width, height, rows), cell(at % width, width, columns));
        let values = Vec::from_iter((0..height * width).map(pixel));
        let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
        let image = RgbImage::from_fn(width as u32, height as u32, |x, y| {
            let value = values[y as usize * width + x as usize];
            let share = if high > low { (value - low) / (high - low) } else { 0.5 };
            Rgb(match palette {
                _ if value.is_nan() => [255; 3],
                Palette::Grey => [(255.0 * share).round() as u8; 3],
                Palette::Heat => colorous::INFERNO.eval_continuous(share).into_array(),
                Palette::Levels => colorous::VIRIDIS.eval_continuous(share).into_array(),
            })
        });
        Self { shape, image }
    }

    /// The same with these cells, each a row and a column, in red.
    pub fn marked(mut self, cells: impl IntoIterator<Item = [usize; 2]>) -> Self {
        let span = |at: usize, pixels: u32, cells: usize| {
            let [start, end] = [at, at + 1].map(|at| (at * pixels as usize / cells) as u32);
            start..end.max(start + 2).min(pixels)
        };
        let ((width, height), [rows, columns]) = (self.image.dimensions(), self.shape);
        for [row, column] in cells {
            for y in span(row, height, rows) {
                span(column, width, columns).for_each(|x| self.image.put_pixel(x, y, Rgb([230, 40, 40])));
            }
        }
        self
    }

    /// The bytes of its file.
    pub fn png(&self) -> Result<Vec<u8>> {
        png(&self.image)
    }
}

/// The bytes of an image's file.
pub fn png(image: &RgbImage) -> Result<Vec<u8>> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).map_err(|error| Error::Input(error.to_string()))?;
    Ok(bytes.into_inner())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_of_any_shape_fills_its_picture_and_palette() {
        for (shape, size) in [([2, 2], (512, 512)), ([2, 1 << 20], (512, 96)), ([4000, 1000], (128, 512))] {
            let picture = Picture::of(shape, Palette::Grey, |row, _| 300.0 + row as f64);
            let (image, last) = (picture.marked([[shape[0] - 1, shape[1] - 1]]).image, (size.0 - 1, size.1 - 1));
            assert_eq!(image.dimensions(), size);
            assert_eq!([image[(0, 0)].0, image[(0, last.1)].0, image[last].0], [[0; 3], [255; 3], [230, 40, 40]]);
        }
    }
}
