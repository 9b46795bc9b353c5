//! The pages of a TIFF or BigTIFF as images.

use crate::stack::Stack;
use crate::{Decoded, Header};
use bytemuck::{Pod, pod_collect_to_vec};
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageBuffer, Pixel};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use tiff_reader::source::{FileSource, TiffSource};
use tiff_reader::{ColorMap, ExtraSample, Ifd, OpenOptions, ParseBudgets, RasterLayout, TiffError, TiffFile};

const ORIENTATION: u16 = 274;
const PALETTE: u16 = 3;
const FAX: u16 = 4;
/// Of `SampleFormat`.
const UNSIGNED: u16 = 1;
const SIGNED: u16 = 2;
const FLOAT: u16 = 3;

pub(crate) fn has_signature(path: &Path) -> std::io::Result<bool> {
    let mut start = Vec::new();
    std::fs::File::open(path)?.take(4).read_to_end(&mut start)?;
    Ok(matches!(&start[..], b"II*\0" | b"MM\0*" | b"II+\0" | b"MM\0+"))
}

/// A file that is read this many bytes further on than is asked, so that one directory can serve many pages.
struct Shifted(FileSource, AtomicU64);

impl TiffSource for Shifted {
    fn len(&self) -> u64 {
        self.0.len()
    }

    fn read_exact_at(&self, offset: u64, len: usize) -> Result<Vec<u8>, TiffError> {
        self.0.read_exact_at(offset.saturating_add(self.1.load(Ordering::Relaxed)), len)
    }
}

pub(crate) struct Tiff {
    file: TiffFile,
    source: Arc<Shifted>,
    pub stack: Stack,
}

impl Tiff {
    pub fn open(path: &Path) -> Decoded<Self> {
        let source = Arc::new(Shifted(FileSource::open(path)?, AtomicU64::new(0)));
        let parse_budgets = ParseBudgets { max_ifds: usize::MAX, ..ParseBudgets::default() };
        let options =
            OpenOptions { block_cache_bytes: 0, block_cache_slots: 0, parse_budgets, decode_output_bytes: usize::MAX };
        let file = TiffFile::from_source_with_options(source.clone(), options)?;
        Ok(Self { stack: Stack::of(&file)?, file, source })
    }

    pub fn is_fax(&self) -> bool {
        self.directory(0).is_ok_and(|(ifd, _)| ifd.compression() == FAX)
    }

    fn directory(&self, page: usize) -> Decoded<(&Ifd, u64)> {
        let (index, shift) = self.stack.place(page).ok_or("it has lost pages since it was first opened")?;
        Ok((self.file.ifd(index)?, shift))
    }

    pub fn header(&self, page: usize) -> Decoded<Header> {
        let (ifd, _) = self.directory(page)?;
        let colour = colour(ifd, &ifd.decoded_raster_layout()?)?;
        Ok(Header::upright((ifd.width(), ifd.height()), colour, orientation(ifd)))
    }

    pub fn pixels(&self, page: usize, drops_table: bool) -> Decoded<(DynamicImage, Orientation)> {
        let (ifd, shift) = self.directory(page)?;
        self.source.1.store(shift, Ordering::Relaxed);
        let table = ifd.color_map()?.filter(|_| ifd.photometric_interpretation() == Some(PALETTE));
        let (layout, bytes) = match drops_table && table.is_some_and(|table| is_false_colour(&table)) {
            true => (ifd.raster_layout()?, self.file.read_image_bytes_from_ifd(ifd)?),
            false => (ifd.decoded_raster_layout()?, self.file.read_decoded_image_bytes_from_ifd(ifd)?),
        };
        let (samples, colour) = (Samples { layout, bytes }, colour(ifd, &layout)?);
        let (layout, channels) = (&samples.layout, usize::from(colour.channel_count()));
        let image = match (layout.sample_format, layout.bytes_per_sample) {
            (UNSIGNED, 1) => samples.image(channels, |level: u8| level),
            (UNSIGNED, 2) => samples.image(channels, |level: u16| level),
            (UNSIGNED, 4) => samples.image(channels, |level: u32| level as f32),
            (UNSIGNED, 8) => samples.image(channels, |level: u64| level as f32),
            (SIGNED, 1) => samples.image(channels, |level: i8| f32::from(level)),
            (SIGNED, 2) => samples.image(channels, |level: i16| f32::from(level)),
            (SIGNED, 4) => samples.image(channels, |level: i32| level as f32),
            (SIGNED, 8) => samples.image(channels, |level: i64| level as f32),
            (FLOAT, 4) => samples.image(channels, |level: f32| level),
            (FLOAT, 8) => samples.image(channels, |level: f64| level as f32),
            _ => None,
        };
        let unknown = || format!("its samples are of an unusual type, with {} bits", layout.bits_per_sample);
        Ok((image.ok_or_else(unknown)?, orientation(ifd)))
    }
}

/// Whether a palette is a lookup table such as green or fire. Its colours change gradually, as a photograph's do not.
fn is_false_colour(table: &ColorMap) -> bool {
    let channels = [table.red(), table.green(), table.blue()];
    let steps = channels.iter().flat_map(|channel| channel.windows(2)).map(|pair| u64::from(pair[0].abs_diff(pair[1])));
    steps.sum::<u64>() < 16 * u64::from(u16::MAX) && table.len() >= 256 && channels != [table.red(); 3]
}

fn orientation(ifd: &Ifd) -> Orientation {
    let code = ifd.tag(ORIENTATION).and_then(|tag| u8::try_from(tag.value.as_u16()?).ok());
    code.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms)
}

/// Deeper samples than 8 bits count as 16.
fn colour(ifd: &Ifd, layout: &RasterLayout) -> Decoded<ColorType> {
    let is_bytes = (layout.sample_format, layout.bytes_per_sample) == (UNSIGNED, 1);
    let extra = ifd.extra_samples()?;
    let [narrow, wide] = match (layout.samples_per_pixel, layout.samples_per_pixel.saturating_sub(extra.len())) {
        (1, _) => [ColorType::L8, ColorType::L16],
        (2, _) => [ColorType::La8, ColorType::La16],
        (_, 3) if extra.first().is_none_or(|extra| *extra == ExtraSample::Unspecified) => {
            [ColorType::Rgb8, ColorType::Rgb16]
        }
        (_, 3 | 4) => [ColorType::Rgba8, ColorType::Rgba16],
        (samples, _) => return Err(format!("it has {samples} channels, which are not red, green and blue").into()),
    };
    Ok(if is_bytes { narrow } else { wide })
}

/// Interleaved, in the machine's byte order.
struct Samples {
    layout: RasterLayout,
    bytes: Vec<u8>,
}

impl Samples {
    /// Of the first `channels` of each pixel.
    fn image<S: Pod, T: Level>(&self, channels: usize, convert: impl Fn(S) -> T) -> Option<DynamicImage> {
        let (all, RasterLayout { width, height, samples_per_pixel, .. }) =
            (pod_collect_to_vec(&self.bytes), self.layout);
        let kept = match channels == samples_per_pixel {
            true => all.into_iter().map(convert).collect(),
            false => all.chunks(samples_per_pixel).flat_map(|pixel| &pixel[..channels]).copied().map(convert).collect(),
        };
        T::image((width as u32, height as u32), channels, kept)
    }
}

/// A type that the image crate has pixels of.
trait Level: Sized {
    fn image(size: (u32, u32), channels: usize, levels: Vec<Self>) -> Option<DynamicImage>;
}

fn of<P: Pixel>((width, height): (u32, u32), levels: Vec<P::Subpixel>) -> Option<DynamicImage>
where
    DynamicImage: From<ImageBuffer<P, Vec<P::Subpixel>>>,
{
    ImageBuffer::<P, _>::from_raw(width, height, levels).map(DynamicImage::from)
}

macro_rules! levels {
    ($($type:ty),*) => {$(
        impl Level for $type {
            fn image(size: (u32, u32), channels: usize, levels: Vec<Self>) -> Option<DynamicImage> {
                let kinds = [of::<image::Luma<Self>>, of::<image::LumaA<Self>>, of::<image::Rgb<Self>>, of::<image::Rgba<Self>>];
                kinds[channels - 1](size, levels)
            }
        }
    )*};
}
levels!(u8, u16, f32);
