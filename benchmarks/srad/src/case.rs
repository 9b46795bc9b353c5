//! The command line, and the cases that it names.

use crate::file::Image;
use kernelmark_harness::{Error, Footprint, Result};
use kernelmark_images::output;
use kernelmark_rodinia::{size, stem, within_reach};
use std::path::PathBuf;

/// The usual length of a step.
pub const LAMBDA: f32 = 0.5;
/// Kernels count pixels in 32 bits, and pad their rows.
const MAX_PIXELS: usize = 1 << 30;
/// However small the picture is, a step takes microseconds on the host, and `resident` takes all in one launch.
const MAX_STEPS: i64 = 1_000_000;
/// About the pixels that one core takes through a step of the reference in a second.
const REFERENCE_RATE: f64 = 2e8;

/// The arguments of `srad`.
#[derive(clap::Args)]
pub struct Args {
    /// A generated picture with speckle, or the size that --image is tiled or cropped to. Repeatable
    #[arg(long, value_name = "ROWSxCOLUMNS", value_parser = size::shape)]
    size: Vec<[usize; 2]>,
    /// A PNG, JPEG, TIFF, BMP, PGM, PPM or WebP, whose colours become grey
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
    /// The steps of diffusion
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=MAX_STEPS))]
    steps: u32,
    /// The length of a step, from 0 to 1
    #[arg(long, value_name = "X", default_value_t = LAMBDA, value_parser = lambda, allow_negative_numbers = true)]
    lambda: f32,
    /// Write the result, rounded, as a PNG or a text PGM
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn lambda(text: &str) -> Result<f32, &'static str> {
    let lambda = text.trim().parse().ok().filter(|lambda| (0.0..=1.0).contains(lambda));
    lambda.ok_or("expected a number from 0 to 1, beyond which the steps are unstable")
}

impl Args {
    pub(crate) fn cases(self) -> Result<Vec<Case>> {
        let Self { size: mut shapes, image, steps, lambda, output } = self;
        let (image, steps) = (image.map(Image::open).transpose()?, steps as usize);
        shapes.extend(image.as_ref().filter(|_| shapes.is_empty()).map(|image| image.shape));
        if let Some(path) = &output {
            if shapes.len() != 1 {
                return Err(Error::Input("--output needs one picture: an --image, one --size, or both".into()));
            }
            output::check_name(path, &["png", "pgm"])?;
            image.iter().try_for_each(|image| output::check_apart(path, &image.path))?;
        }
        let case = |shape @ [rows, columns]: [usize; 2]| {
            let pixels = rows.saturating_mul(columns);
            if pixels > MAX_PIXELS {
                return Err(Error::Input(format!("{rows}x{columns} is more than the limit of {MAX_PIXELS} pixels")));
            }
            within_reach(pixels, steps, REFERENCE_RATE)?;
            Ok(Case { shape, image: image.clone(), steps, lambda, output: output.clone() })
        };
        shapes.into_iter().map(case).collect()
    }
}

/// One picture and its steps.
#[derive(Clone)]
pub struct Case {
    /// The rows and columns.
    pub(crate) shape: [usize; 2],
    /// None if the picture is generated.
    pub(crate) image: Option<Image>,
    pub(crate) steps: usize,
    pub(crate) lambda: f32,
    pub(crate) output: Option<PathBuf>,
}

impl Case {
    /// The shape as it is typed, unless it is the image's own.
    fn size(&self) -> Option<String> {
        let [rows, columns] = self.shape;
        self.image.as_ref().is_none_or(|image| image.shape != self.shape).then(|| format!("{rows}x{columns}"))
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        let (image, steps) = (self.image.as_ref().map(|image| stem(&image.path)), format!("steps={}", self.steps));
        let lambda = (self.lambda != LAMBDA).then(|| format!("lambda={}", self.lambda));
        Vec::from_iter([image, self.size(), Some(steps), lambda].into_iter().flatten()).join(",")
    }

    fn arguments(&self) -> Vec<String> {
        let arguments = [
            self.image.as_ref().map(|image| format!("--image={}", image.path.display())),
            self.size().map(|size| format!("--size={size}")),
            Some(format!("--steps={}", self.steps)),
            Some(format!("--lambda={}", self.lambda)),
            self.output.as_ref().map(|path| format!("--output={}", path.display())),
        ];
        arguments.into_iter().flatten().collect()
    }

    /// The host holds one problem while it makes the reference of the second.
    fn footprint(&self) -> Footprint {
        let pixels = |[rows, columns]: [usize; 2]| rows as f64 * columns as f64;
        let decoded = self.image.as_ref().map_or(0.0, |image| 32.0 * pixels(image.shape));
        let padded = pixels([self.shape[0], self.shape[1] + 2]);
        Footprint { buffers: vec![4.0 * pixels(self.shape); 2], host: decoded.max(72.0 * padded) }
    }
}
