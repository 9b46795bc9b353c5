//! An image as numbers from 0 to 1.

use crate::ImageFile;
use image::Rgba32FImage;
use kernelmark_bench::{Error, Result, note};

impl ImageFile {
    /// The first page's red, green, blue and alpha. Floats with another range, such as a camera's counts, are scaled to
    /// fill this one.
    pub fn levels(&self) -> Result<Rgba32FImage> {
        let (path, mut pixels) = (self.path.display(), self.pixels(0)?.into_rgba32f());
        if self.pages() > 1 {
            note!("note: {path} has {} pages, and only the first is filtered", self.pages());
        }
        if let Some((x, y, _)) =
            pixels.enumerate_pixels().find(|(_, _, pixel)| !pixel.0.iter().all(|level| level.is_finite()))
        {
            return Err(Error::Input(format!("{path} has no finite number at row {y}, column {x}")));
        }
        let levels = pixels.pixels().flat_map(|pixel| &pixel.0[..3]).map(|level| f64::from(*level));
        let (low, high) = levels.fold((f64::MAX, f64::MIN), |(low, high), level| (low.min(level), high.max(level)));
        if low < 0.0 || high > 1.0 {
            note!("note: {path} has levels from {} to {}, which are scaled to 0..1", low as f32, high as f32);
            for level in pixels.pixels_mut().flat_map(|pixel| &mut pixel.0[..3]) {
                *level = if low < high { (f64::from(*level) - low) / (high - low) } else { 0.5 } as f32;
            }
        }
        Ok(pixels)
    }
}
