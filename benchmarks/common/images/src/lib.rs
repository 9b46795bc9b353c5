//! Reading image files. Sizes are checked against the machine's memory from the header, so decoders need no limits.

use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageBuffer, ImageDecoder, ImageFormat, ImageReader, Luma};
use kernelmark_bench::{Error, Result};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use tiff::decoder::{DecodingResult, Limits};
use tiff::tags::Tag;

type Decoded<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Source = BufReader<File>;

/// The width and height when upright, and the type.
pub fn header(path: &Path) -> Result<((u32, u32), ColorType)> {
    let ((width, height), colour, orientation) = read(path, |reader| match grey_tiff(path, reader.format())? {
        Some((mut decoder, colour)) => Ok((decoder.dimensions()?, colour, tiff_orientation(&mut decoder)?)),
        None => {
            let mut decoder = reader.into_decoder()?;
            Ok((decoder.dimensions(), decoder.color_type(), decoder.orientation()?))
        }
    })?;
    // EXIF's orientations from 5 on swap the axes.
    Ok((if orientation.to_exif() >= 5 { (height, width) } else { (width, height) }, colour))
}

/// Whether it is a TIFF with more pages than the first, which is all that is read.
pub fn has_more_pages(path: &Path) -> Result<bool> {
    read(path, |reader| {
        Ok(reader.format() == Some(ImageFormat::Tiff)
            && tiff::decoder::Decoder::new(reader.into_inner())?.more_images())
    })
}

/// The pixels, upright. They may be in a wider type than the header's.
pub fn pixels(path: &Path) -> Result<DynamicImage> {
    read(path, |reader| {
        if reader.format() == Some(ImageFormat::Jpeg) {
            check_whole_jpeg(path)?;
        }
        let (mut image, orientation) = match grey_tiff(path, reader.format())? {
            Some((decoder, colour)) => grey_pixels(decoder, colour)?,
            None => {
                let mut decoder = reader.into_decoder()?;
                let orientation = decoder.orientation()?;
                (DynamicImage::from_decoder(decoder)?, orientation)
            }
        };
        image.apply_orientation(orientation);
        Ok(image)
    })
}

fn read<T>(path: &Path, decode: impl FnOnce(ImageReader<Source>) -> Decoded<T> + std::panic::UnwindSafe) -> Result<T> {
    let mut reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format).map_err(Error::at(path))?;
    reader.no_limits();
    // The TIFF decoder panics on separate planes in tiles that overhang the image.
    let decoded = std::panic::catch_unwind(|| decode(reader)).unwrap_or_else(|_| Err("the decoder failed".into()));
    decoded.map_err(|why| Error::Input(format!("{} is not a readable PNG, JPEG or TIFF: {why}", path.display())))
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

/// A decoder for the grey TIFFs that the image crate refuses: those with alpha, and those of floats.
fn grey_tiff(path: &Path, format: Option<ImageFormat>) -> Decoded<Option<(tiff::decoder::Decoder<Source>, ColorType)>> {
    if format != Some(ImageFormat::Tiff) {
        return Ok(None);
    }
    let mut decoder = tiff::decoder::Decoder::new(BufReader::new(File::open(path)?))?;
    let colour = match decoder.colortype()? {
        tiff::ColorType::Multiband { bit_depth: 8, num_samples: 2 } => ColorType::La8,
        tiff::ColorType::Multiband { bit_depth: 16, num_samples: 2 } => ColorType::La16,
        tiff::ColorType::Gray(32) => ColorType::L16,
        _ => return Ok(None),
    };
    Ok(Some((decoder.with_limits(Limits::unlimited()), colour)))
}

fn grey_pixels(mut decoder: tiff::decoder::Decoder<Source>, colour: ColorType) -> Decoded<(DynamicImage, Orientation)> {
    let ((width, height), orientation) = (decoder.dimensions()?, tiff_orientation(&mut decoder)?);
    let image = match (colour, decoder.read_image()?) {
        (ColorType::La8, DecodingResult::U8(v)) => {
            ImageBuffer::from_raw(width, height, v).map(DynamicImage::ImageLumaA8)
        }
        (ColorType::La16, DecodingResult::U16(v)) => {
            ImageBuffer::from_raw(width, height, v).map(DynamicImage::ImageLumaA16)
        }
        (_, DecodingResult::F32(v)) => ImageBuffer::<Luma<f32>, _>::from_raw(width, height, v).map(DynamicImage::from),
        _ => None,
    };
    Ok((image.ok_or("its samples are signed, of 32-bit integers or in separate planes")?, orientation))
}

fn tiff_orientation(decoder: &mut tiff::decoder::Decoder<Source>) -> Decoded<Orientation> {
    Ok(decoder
        .find_tag_unsigned(Tag::Orientation)?
        .and_then(Orientation::from_exif)
        .unwrap_or(Orientation::NoTransforms))
}
