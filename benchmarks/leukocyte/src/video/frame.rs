//! One frame's grey levels.

use image::DynamicImage;
use ndarray::{Array2, s};
use std::ops::Range;

/// Grey levels, with the top row first. Those from integers run from 0 to 255; floats may have any range.
#[derive(Debug, PartialEq)]
pub enum Frame {
    /// As the file has them, which is a quarter as much to copy to a device.
    Bytes(Array2<u8>),
    /// Any others.
    Floats(Array2<f32>),
}

impl Frame {
    /// Or nothing, if it has floats that are not finite numbers of ordinary size.
    pub(super) fn of(image: DynamicImage) -> Option<Self> {
        let size = (image.height() as usize, image.width() as usize);
        let levels = match image {
            DynamicImage::ImageLuma8(grey) => {
                return Array2::from_shape_vec(size, grey.into_raw()).ok().map(Self::Bytes);
            }
            DynamicImage::ImageLuma16(grey) => grey.iter().copied().map(of_16_bits).collect(),
            image @ (DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_)) => {
                image.into_rgb32f().pixels().map(|pixel| 255.0 * grey(pixel.0)).collect()
            }
            image => image.into_rgb16().pixels().map(|pixel| grey(pixel.0.map(of_16_bits))).collect(),
        };
        let levels = Array2::from_shape_vec(size, levels).ok();
        levels.filter(|levels| levels.iter().all(|level| level.abs() < 1e15)).map(Self::Floats)
    }

    /// Its rows and columns.
    pub fn size(&self) -> [usize; 2] {
        match self {
            Self::Bytes(levels) => levels.dim().into(),
            Self::Floats(levels) => levels.dim().into(),
        }
    }

    /// All of its levels.
    pub fn levels(&self) -> Array2<f32> {
        let [rows, cols] = self.size();
        self.part(0..rows, 0..cols)
    }

    pub(crate) fn part(&self, rows: Range<usize>, cols: Range<usize>) -> Array2<f32> {
        match self {
            Self::Bytes(levels) => levels.slice(s![rows, cols]).mapv(f32::from),
            Self::Floats(levels) => levels.slice(s![rows, cols]).to_owned(),
        }
    }

    /// Outside the frame, its edge is repeated.
    pub(crate) fn level(&self, y: i32, x: i32) -> f64 {
        let [rows, cols] = self.size();
        let at = (y.clamp(0, rows as i32 - 1) as usize, x.clamp(0, cols as i32 - 1) as usize);
        match self {
            Self::Bytes(levels) => levels[at].into(),
            Self::Floats(levels) => levels[at].into(),
        }
    }

    /// The levels as they are in memory, row by row.
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Bytes(levels) => levels.as_slice(),
            Self::Floats(levels) => levels.as_slice().map(bytemuck::cast_slice),
        }
        .expect("frames are made row by row")
    }
}

pub(super) fn of_16_bits(level: u16) -> f32 {
    f32::from(level) / 257.0
}

/// The grey of a colour, by the weights of ITU-R BT.601. It is exact for a grey.
pub(super) fn grey([red, green, blue]: [f32; 3]) -> f32 {
    green + 0.299 * (red - green) + 0.114 * (blue - green)
}
