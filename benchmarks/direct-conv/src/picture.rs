//! An image file as a convolution: each colour channel is one image of the batch. Alpha is carried over unfiltered.

use crate::destination::{self, Destination};
use crate::filter::Filters;
use image::ColorType;
use kernelmark_conv::{self as conv, Convolution, Layer};
use kernelmark_harness::{Case, Error, Footprint, Result};
use kernelmark_images::{Header, ImageFile};
use std::path::{Path, PathBuf};

/// An image whose header has been read, and what to do with it.
pub struct Picture {
    path: PathBuf,
    filters: Filters,
    output: Option<PathBuf>,
    layer: Layer,
    colour: ColorType,
}

impl Picture {
    pub(crate) fn open(path: PathBuf, filters: Filters, output: Option<PathBuf>) -> Result<Self> {
        let Header { size, colour } = ImageFile::open(&path)?.header(0)?;
        let layer = layer(&path, size, colour, &filters)?;
        if let Some(output) = &output {
            destination::check(output, &filters, &path)?;
        }
        Ok(Self { path, filters, output, layer, colour })
    }

    /// The planes, scaled to 0..1, with the edge pixels repeated as far as the filter reaches.
    pub(crate) fn load(self) -> Result<(Convolution, Option<Destination>)> {
        let (colour, pixels) = (self.colour, ImageFile::open(&self.path)?.levels()?);
        let layer = layer(&self.path, pixels.dimensions(), colour, &self.filters)?;
        let margin = self.filters.side() / 2;
        let inside = |position: usize, size: u32| (position.saturating_sub(margin) as u32).min(size - 1);
        let [height, width] = layer.size;
        let mut input = Vec::with_capacity(layer.batch * height * width);
        for (channel, y) in (0..layer.batch).flat_map(|channel| (0..height).map(move |y| (channel, y))) {
            input.extend((0..width).map(|x| pixels[(inside(x, pixels.width()), inside(y, pixels.height()))][channel]));
        }
        let convolution = Convolution::of_data(layer, input, self.filters.weights());
        Ok((convolution, self.output.map(|output| Destination { output, filters: self.filters, colour, pixels })))
    }
}

impl Case for Picture {
    fn name(&self) -> String {
        let filters: Vec<_> = self.filters.0.iter().map(|filter| filter.spelling.as_str()).collect();
        format!("{},{}", self.path.file_name().unwrap_or_default().display(), filters.join("+"))
    }

    fn arguments(&self) -> Vec<String> {
        let output = self.output.as_ref().map(|path| format!("--output={}", path.display()));
        [format!("--image={}", self.path.display())]
            .into_iter()
            .chain(self.filters.0.iter().map(|filter| format!("--filter={}", filter.spelling)))
            .chain(output)
            .collect()
    }

    fn footprint(&self) -> Footprint {
        let planes = conv::Case::plain(self.layer).footprint();
        Footprint { host: planes.host + 40.0 * self.layer.size[0] as f64 * self.layer.size[1] as f64, ..planes }
    }

    fn irrelevant_variants(&self) -> Vec<&'static str> {
        conv::Case::plain(self.layer).irrelevant_variants()
    }
}

fn layer(path: &Path, (width, height): (u32, u32), colour: ColorType, filters: &Filters) -> Result<Layer> {
    let layer = Layer {
        batch: if colour.has_color() { 3 } else { 1 },
        channels: 1,
        size: [height, width].map(|size| size as usize + filters.side() - 1),
        filters: filters.count(),
        taps: [filters.side(); 2],
        stride: [1; 2],
        pad: [0; 2],
        pad_end: [0; 2],
        dilation: [1; 2],
        groups: 1,
    };
    layer.checked().map_err(|why| Error::Input(format!("{} is {width} x {height}: {why}", path.display())))
}
