//! Image files as grey levels from 0 to 255.

use image::{DynamicImage, ImageBuffer, Luma, Rgba};
use kernelmark_harness::{Error, Result};
use kernelmark_images::{Header, ImageFile, output};
use kernelmark_rodinia::Numbers;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// An image whose header has been read.
#[derive(Clone)]
pub struct Image {
    pub path: PathBuf,
    /// The rows and columns.
    pub shape: [usize; 2],
    /// Whether its levels have more than 8 bits.
    pub is_deep: bool,
}

impl Image {
    pub fn open(path: PathBuf) -> Result<Self> {
        if let Some(TextPgm { shape, white, .. }) = TextPgm::open(&path)? {
            return Ok(Self { path, shape, is_deep: white > 255 });
        }
        let Header { size: (width, height), colour } = ImageFile::open(&path)?.header(0)?;
        let is_deep = colour.bytes_per_pixel() > colour.channel_count();
        Ok(Self { path, shape: [height as usize, width as usize], is_deep })
    }

    /// Its levels, tiled or cropped to that shape from its top left corner.
    pub fn read(&self, [rows, columns]: [usize; 2]) -> Result<Vec<f32>> {
        let (levels, width) = match TextPgm::open(&self.path)? {
            Some(pgm @ TextPgm { shape: [_, width], .. }) => (pgm.levels()?, width),
            None => {
                let pixels = ImageFile::open(&self.path)?.levels()?;
                (pixels.pixels().map(grey).collect(), pixels.width() as usize)
            }
        };
        if levels.is_empty() {
            return Err(Error::Input(format!("{} has no pixels", self.path.display())));
        }
        let tiled = levels.chunks(width).cycle().take(rows).flat_map(|row| row.iter().cycle().take(columns));
        Ok(tiled.copied().collect())
    }
}

/// By the weights of Rec. 709, in a form that leaves a grey as it is.
fn grey(&Rgba([red, green, blue, _]): &Rgba<f32>) -> f32 {
    255.0 * (green + 0.2126 * (red - green) + 0.0722 * (blue - green))
}

/// Rodinia's format, which is read here so that a fault in it has a line.
struct TextPgm {
    shape: [usize; 2],
    white: u16,
    rest: Numbers,
}

impl TextPgm {
    /// None if the file has another format.
    fn open(path: &Path) -> Result<Option<Self>> {
        let mut start = Vec::new();
        File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).map_err(Error::at(path))?;
        if start.is_empty() {
            return Err(Error::Input(format!("{} is empty", path.display())));
        } else if !String::from_utf8_lossy(&start).trim_start_matches('\u{feff}').trim_start().starts_with("P2") {
            return Ok(None);
        }
        let mut rest = Numbers::open(path)?;
        rest.take("`P2`", |word: &String| word == "P2")?;
        let mut side = |name| rest.take(name, |side: &u32| *side > 0).map(|side| side as usize);
        let (width, height) = (side("the width, from 1")?, side("the height, from 1")?);
        let white = rest.take("the level of white, from 1 to 65535", |white| *white > 0)?;
        Ok(Some(Self { shape: [height, width], white, rest }))
    }

    fn levels(self) -> Result<Vec<f32>> {
        let Self { shape: [height, width], white, mut rest } = self;
        let (count, mut levels) = (height * width, Vec::new());
        for at in 1..=count {
            let what = format_args!("pixel {at} of {count}, a whole number from 0 to {white}");
            levels.push(f32::from(rest.take(what, |level: &u16| *level <= white)?) * 255.0 / f32::from(white));
        }
        rest.finish(format_args!("the last of {width} x {height} pixels")).map(|()| levels)
    }
}

/// Writes levels, rounded to 8 or 16 bits.
pub fn write(path: &Path, [rows, columns]: [usize; 2], is_deep: bool, levels: &[f32]) -> Result<()> {
    let (width, height) = (columns as u32, rows as u32);
    let level = |x: u32, y: u32| levels[y as usize * columns + x as usize];
    let image: DynamicImage = match is_deep {
        true => ImageBuffer::from_fn(width, height, |x, y| Luma([(257.0 * level(x, y)).round() as u16])).into(),
        false => ImageBuffer::from_fn(width, height, |x, y| Luma([level(x, y).round() as u8])).into(),
    };
    output::write(path, &image)
}
