//! Reading and writing image files. Sizes are checked against the machine's memory from the header, so decoders need
//! no limits.

mod levels;
pub mod output;
mod stack;
mod tiff;

use image::codecs::pnm::{PnmDecoder, SampleEncoding};
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use kernelmark_bench::{Error, Result};
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use tiff::Tiff;

/// What can be read, for messages.
pub const FORMATS: &str = "PNG, JPEG, TIFF, BMP, PGM, PPM or WebP";

type Decoded<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What is known of a page before its pixels are read.
#[derive(Clone, Copy)]
pub struct Header {
    /// The width and height when upright.
    pub size: (u32, u32),
    /// The pixels may come in a wider type than this.
    pub colour: ColorType,
}

impl Header {
    fn upright((width, height): (u32, u32), colour: ColorType, orientation: Orientation) -> Self {
        // EXIF's orientations from 5 on swap the axes.
        Self { size: if orientation.to_exif() >= 5 { (height, width) } else { (width, height) }, colour }
    }
}

/// An open image. Only a TIFF can have several pages.
pub struct ImageFile {
    path: PathBuf,
    tiff: Option<Tiff>,
}

impl ImageFile {
    /// Its format is told by its contents.
    pub fn open(path: &Path) -> Result<Self> {
        let tiff = tiff::has_signature(path).map_err(Error::at(path))?.then(|| Tiff::open(path));
        Ok(Self { path: path.into(), tiff: tiff.transpose().map_err(unreadable(path))? })
    }

    /// Whether it is a TIFF.
    pub fn is_tiff(&self) -> bool {
        self.tiff.is_some()
    }

    /// Its pages, thumbnails aside.
    pub fn pages(&self) -> usize {
        self.tiff.as_ref().map_or(1, |tiff| tiff.stack.pages)
    }

    /// Whether it says that it has more pages than it does.
    pub fn is_cut_short(&self) -> bool {
        self.tiff.as_ref().is_some_and(|tiff| tiff.stack.is_cut_short)
    }

    /// The lengths of its axes, if its pages run along several, such as channels and times.
    pub fn interleaving(&self) -> Option<&[usize]> {
        self.tiff.as_ref().map(|tiff| &tiff.stack.axes[..]).filter(|axes| axes.len() > 1)
    }

    /// That of a page, counted from 0.
    pub fn header(&self, page: usize) -> Result<Header> {
        let other = || {
            let mut decoder = self.reader()?.into_decoder()?;
            Ok(Header::upright(decoder.dimensions(), decoder.color_type(), decoder.orientation()?))
        };
        self.tiff.as_ref().map_or_else(other, |tiff| tiff.header(page)).map_err(unreadable(&self.path))
    }

    /// A page's pixels, upright. Floats, and integers that are signed or wider than 16 bits, are floats of any range.
    pub fn pixels(&self, page: usize) -> Result<DynamicImage> {
        self.decode(page, false).map_err(unreadable(&self.path))
    }

    /// The same without a lookup table that only colours a measurement.
    pub fn measurements(&self, page: usize) -> Result<DynamicImage> {
        self.decode(page, true).map_err(unreadable(&self.path))
    }

    fn decode(&self, page: usize, drops_table: bool) -> Decoded<DynamicImage> {
        // The image crate's own TIFF decoder fails on palettes and many tiles, but it alone knows fax coding.
        let (mut image, orientation) = match self.tiff.as_ref().filter(|tiff| !tiff.is_fax()) {
            Some(tiff) => tiff.pixels(page, drops_table)?,
            None if page > 0 => return Err("only the first page of a fax can be read".into()),
            None => {
                let reader = self.reader()?;
                match reader.format() {
                    Some(ImageFormat::Jpeg) => check_whole_jpeg(&self.path)?,
                    Some(ImageFormat::Pnm) => check_binary_pnm(&self.path)?,
                    _ => {}
                }
                let mut decoder = reader.into_decoder()?;
                let orientation = decoder.orientation()?;
                (DynamicImage::from_decoder(decoder)?, orientation)
            }
        };
        image.apply_orientation(orientation);
        Ok(image)
    }

    fn reader(&self) -> Decoded<ImageReader<BufReader<File>>> {
        let mut reader = ImageReader::open(&self.path)?.with_guessed_format()?;
        reader.no_limits();
        Ok(reader)
    }
}

fn unreadable(path: &Path) -> impl FnOnce(Box<dyn std::error::Error>) -> Error {
    move |why| Error::Input(format!("{} is not a readable {FORMATS}: {why}", path.display()))
}

/// Pixels start one byte after the header, so one that ends in CR LF would shift them all. And the image crate makes
/// white of any level above the header's.
fn check_binary_pnm(path: &Path) -> Decoded<()> {
    let bytes = std::fs::read(path)?;
    let decoder = PnmDecoder::new(&bytes[..])?;
    let len = decoder.total_bytes() as usize;
    let (pixels, header) = decoder.into_inner();
    if header.subtype().sample_encoding() != SampleEncoding::Binary {
        return Ok(());
    } else if pixels.len() > len && bytes[bytes.len() - pixels.len() - 1..].starts_with(b"\r\n") {
        let why = "its header ends in CR LF, where one byte must stand before the pixels; write it in binary mode";
        return Err(why.into());
    }
    let white = header.maximal_sample();
    if matches!(white, 0xff | 0xffff) || header.as_bitmap().is_some() {
        return Ok(());
    }
    let samples = pixels[..len.min(pixels.len())].chunks_exact(if white > 255 { 2 } else { 1 });
    let brightest = samples.map(|sample| sample.iter().fold(0, |high, low| high << 8 | u32::from(*low))).max();
    match brightest.filter(|level| *level > white) {
        Some(level) => Err(format!("it has the level {level}, but its header says that white is {white}").into()),
        None => Ok(()),
    }
}

/// The image crate fills what is missing from a JPEG with grey. Oddities in the headers lose nothing, and pass.
fn check_whole_jpeg(path: &Path) -> Decoded<()> {
    let mut decoder = zune_jpeg::JpegDecoder::new(BufReader::new(File::open(path)?));
    let options = decoder.options().set_max_width(usize::MAX).set_max_height(usize::MAX);
    decoder.set_options(options.set_strict_mode(false));
    decoder.decode_headers()?;
    decoder.set_options(options.set_strict_mode(true));
    decoder.decode().map(drop).map_err(|why| format!("it is cut short or damaged ({why})").into())
}
