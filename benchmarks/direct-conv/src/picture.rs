//! An image file as a convolution: each colour channel is one image of the batch. Alpha is carried over unfiltered.

use crate::filter::Filter;
use image::{ColorType, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgba32FImage};
use kernelmark_harness::{Case, Error, Footprint, Result};
use kernelmark_support::conv::{self, Activation, Convolution, Layer};
use std::path::{Path, PathBuf};

/// An image whose header has been read, and what to do with it.
pub struct Picture {
    path: PathBuf,
    filter: Filter,
    output: Option<PathBuf>,
    /// Its shape as stored, before any rotation that it asks for.
    layer: Layer,
}

impl Picture {
    pub(crate) fn open(path: PathBuf, filter: Filter, output: Option<PathBuf>) -> Result<Self> {
        let decoder = decoder(&path)?;
        let layer = layer(&path, decoder.dimensions(), decoder.color_type(), &filter)?;
        if let Some(output) = &output {
            let refuse = |why: &str| Err(Error::Input(format!("--output {}: {why}", output.display())));
            if ImageFormat::from_path(output).ok() != Some(ImageFormat::Png) {
                return refuse("the name must end in .png");
            } else if output.canonicalize().ok() == path.canonicalize().ok() {
                return refuse("that is the input image");
            } else if output.parent().is_some_and(|folder| !Path::new(".").join(folder).is_dir()) {
                return refuse("its folder does not exist");
            }
        }
        Ok(Self { path, filter, output, layer })
    }

    /// The planes, scaled to 0..1, with the edge pixels repeated as far as the filter reaches.
    pub(crate) fn load(self) -> Result<(Convolution, Option<Destination>)> {
        let mut decoder = decoder(&self.path)?;
        let orientation = decoder.orientation().map_err(unreadable(&self.path))?;
        let mut image = DynamicImage::from_decoder(decoder).map_err(unreadable(&self.path))?;
        image.apply_orientation(orientation);
        let (colour, pixels) = (image.color(), image.into_rgba32f());
        let layer = layer(&self.path, pixels.dimensions(), colour, &self.filter)?;
        let inside = |position: usize, size: u32| (position.saturating_sub(self.filter.side / 2) as u32).min(size - 1);
        let [height, width] = layer.size;
        let mut input = Vec::with_capacity(layer.batch * height * width);
        for (channel, y) in (0..layer.batch).flat_map(|channel| (0..height).map(move |y| (channel, y))) {
            input.extend((0..width).map(|x| pixels[(inside(x, pixels.width()), inside(y, pixels.height()))][channel]));
        }
        let destination = self.output.map(|path| Destination { path, colour, pixels });
        Ok((Convolution::of_data(layer, input, self.filter.weights), destination))
    }
}

impl Case for Picture {
    fn name(&self) -> String {
        format!("{},{}", self.path.file_name().unwrap_or_default().display(), self.filter.spelling)
    }

    fn arguments(&self) -> Vec<String> {
        let output = self.output.as_ref().map(|path| format!("--output={}", path.display()));
        [format!("--image={}", self.path.display()), format!("--filter={}", self.filter.spelling)]
            .into_iter()
            .chain(output)
            .collect()
    }

    fn footprint(&self) -> Footprint {
        let planes = conv::Case { layer: self.layer, bias: false, activation: Activation::None }.footprint();
        Footprint { host: planes.host + 40.0 * self.layer.size[0] as f64 * self.layer.size[1] as f64, ..planes }
    }
}

/// The size is checked against the machine's memory from the header, so the decoder needs no limit of its own.
fn decoder(path: &Path) -> Result<impl ImageDecoder + use<>> {
    let mut reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format).map_err(Error::at(path))?;
    reader.no_limits();
    reader.into_decoder().map_err(unreadable(path))
}

fn unreadable(path: &Path) -> impl Fn(ImageError) -> Error {
    move |error| Error::Input(format!("{} is not a readable PNG or JPEG: {error}", path.display()))
}

fn layer(path: &Path, (width, height): (u32, u32), colour: ColorType, filter: &Filter) -> Result<Layer> {
    let layer = Layer {
        batch: if colour.has_color() { 3 } else { 1 },
        channels: 1,
        size: [height, width].map(|size| size as usize + filter.side - 1),
        filters: filter.count(),
        taps: [filter.side; 2],
        stride: [1; 2],
        pad: [0; 2],
        dilation: [1; 2],
        groups: 1,
    };
    layer.checked().map_err(|why| Error::Input(format!("{} is {width} x {height}: {why}", path.display())))
}

/// Where the filtered image goes, and the original that gives it its type and its alpha.
pub(crate) struct Destination {
    path: PathBuf,
    colour: ColorType,
    pixels: Rgba32FImage,
}

impl Destination {
    /// Writes the convolution's output. The two planes of a gradient become its length.
    pub fn write(&self, layer: &Layer, output: &[f32]) -> Result<()> {
        let mut pixels = self.pixels.clone();
        let area = output.len() / layer.batch / layer.filters;
        for (index, pixel) in pixels.pixels_mut().enumerate() {
            for channel in 0..3 {
                let plane = |filter: usize| output[(channel % layer.batch * layer.filters + filter) * area + index];
                pixel[channel] = if layer.filters == 2 { plane(0).hypot(plane(1)) } else { plane(0) }.clamp(0.0, 1.0);
            }
        }
        let image = DynamicImage::from(pixels);
        let image: DynamicImage = match self.colour {
            ColorType::L8 => image.to_luma8().into(),
            ColorType::La8 => image.to_luma_alpha8().into(),
            ColorType::Rgb8 => image.to_rgb8().into(),
            ColorType::Rgba8 => image.to_rgba8().into(),
            ColorType::L16 => image.to_luma16().into(),
            ColorType::La16 => image.to_luma_alpha16().into(),
            ColorType::Rgb16 => image.to_rgb16().into(),
            _ => image.to_rgba16().into(),
        };
        image.save(&self.path).map_err(|error| Error::at(&self.path)(std::io::Error::other(error)))
    }
}
