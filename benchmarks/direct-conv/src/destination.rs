//! Writing filtered images.

use crate::filter::Filters;
use image::{ColorType, DynamicImage, Rgba32FImage};
use kernelmark_harness::Result;
use kernelmark_images::output::{check_apart, check_name, write};
use std::path::{Path, PathBuf};

/// The file for each filter: `output` itself or, of several, `OUTPUT-NAME.png`. Numbers are named by their place.
fn paths(output: &Path, filters: &Filters) -> Vec<PathBuf> {
    if filters.0.len() == 1 {
        return vec![output.to_owned()];
    }
    let path = |(spelling, place): (&String, usize)| {
        let is_name = spelling.starts_with(char::is_alphabetic);
        let mut name = output.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{}.png", if is_name { spelling.clone() } else { place.to_string() }));
        output.with_file_name(name)
    };
    filters.0.iter().map(|filter| &filter.spelling).zip(1..).map(path).collect()
}

/// Refuses an `--output` that could not be written, or that would replace the input.
pub(crate) fn check(output: &Path, filters: &Filters, input: &Path) -> Result<()> {
    check_name(output, &["png"])?;
    paths(output, filters).iter().try_for_each(|path| check_apart(path, input))
}

/// Where the filtered images go, and the original that gives them their type and their alpha.
pub(crate) struct Destination {
    pub output: PathBuf,
    pub filters: Filters,
    pub colour: ColorType,
    pub pixels: Rgba32FImage,
}

impl Destination {
    /// Writes the convolution's output: `[colour][filter][y][x]`. The two planes of a gradient become its length.
    pub fn write(&self, output: &[f32]) -> Result<()> {
        let (area, count, mut first) = (self.pixels.len() / 4, self.filters.count(), 0);
        let colours = output.len() / area / count;
        for (filter, path) in self.filters.0.iter().zip(paths(&self.output, &self.filters)) {
            let (mut pixels, is_gradient) = (self.pixels.clone(), filter.count() == 2);
            for (index, pixel) in pixels.pixels_mut().enumerate() {
                for channel in 0..3 {
                    let plane = |own: usize| output[(channel % colours * count + first + own) * area + index];
                    pixel[channel] = if is_gradient { plane(0).hypot(plane(1)) } else { plane(0) }.clamp(0.0, 1.0);
                }
            }
            write(&path, &converted(pixels.into(), self.colour))?;
            first += filter.count();
        }
        Ok(())
    }
}

/// PNG has no floats, so those become 16 bits.
fn converted(image: DynamicImage, colour: ColorType) -> DynamicImage {
    match colour {
        ColorType::L8 => image.to_luma8().into(),
        ColorType::La8 => image.to_luma_alpha8().into(),
        ColorType::Rgb8 => image.to_rgb8().into(),
        ColorType::Rgba8 => image.to_rgba8().into(),
        ColorType::L16 => image.to_luma16().into(),
        ColorType::La16 => image.to_luma_alpha16().into(),
        ColorType::Rgb16 | ColorType::Rgb32F => image.to_rgb16().into(),
        _ => image.to_rgba16().into(),
    }
}
