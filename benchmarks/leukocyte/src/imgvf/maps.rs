//! Edge maps: generated from a seed, or read from a `.npy` file.

use kernelmark_harness::{Error, Footprint, Result, npy, random};
use ndarray::{Array2, Axis, Ix3};
use rand::Rng;
use std::path::{Path, PathBuf};

/// The edge maps of one launch.
pub(crate) struct Maps {
    pub origin: Origin,
    pub repeat: usize,
}

pub(crate) enum Origin {
    /// With the bytes of each.
    Files(Vec<(PathBuf, u64)>),
    /// That many, of these sizes in turn.
    Generated(usize, Vec<[usize; 2]>),
}

impl Maps {
    /// Of all windows; for files, as if they held f64.
    pub fn pixels(&self) -> f64 {
        let once: f64 = match &self.origin {
            Origin::Files(files) => files.iter().map(|(_, bytes)| *bytes as f64 / 8.0).sum(),
            Origin::Generated(cells, sizes) => {
                let count = |index: usize| cells.saturating_sub(index).div_ceil(sizes.len()) as f64;
                sizes.iter().enumerate().map(|(index, [rows, cols])| count(index) * *rows as f64 * *cols as f64).sum()
            }
        };
        once * self.repeat as f64
    }

    pub fn footprint(&self) -> Footprint {
        // The reference keeps five planes of doubles for each distinct map.
        let buffer = 4.0 * self.pixels();
        Footprint { buffers: vec![buffer; 2], host: 10.0 * buffer / self.repeat as f64 + 8.0 * buffer }
    }

    /// The maps, each once, and whether they are a stack even if there is only one.
    pub fn load(&self, seed: u64) -> Result<(Vec<Array2<f64>>, bool)> {
        match &self.origin {
            Origin::Files(files) => files.iter().try_fold((Vec::new(), false), |(before, was_stack), (path, _)| {
                read(path).map(|(maps, is_stack)| (before.into_iter().chain(maps).collect(), was_stack || is_stack))
            }),
            Origin::Generated(cells, sizes) => {
                Ok(((0..*cells).map(|cell| generate(seed, cell, sizes[cell % sizes.len()])).collect(), true))
            }
        }
    }
}

/// The gradient's length over a noisy picture of one cell, a disc of radius 10 near the middle.
pub(super) fn generate(seed: u64, cell: usize, [rows, cols]: [usize; 2]) -> Array2<f64> {
    let mut rng = random::generator(seed, "cell", cell);
    let [y, x] = [rows, cols].map(|size| size as f64 * rng.random_range(0.4..0.6));
    let contrast = rng.random_range(15.0..40.0);
    let picture = Array2::from_shape_fn((rows + 2, cols + 2), |(i, j)| {
        let outside = (i as f64 - y).hypot(j as f64 - x) - 10.0;
        contrast / (1.0 + outside.exp()) + rng.random_range(-4.0..4.0)
    });
    Array2::from_shape_fn((rows, cols), |(i, j)| {
        (picture[(i + 1, j + 2)] - picture[(i + 1, j)]).hypot(picture[(i + 2, j + 1)] - picture[(i, j + 1)]) / 2.0
    })
}

/// The one map or the stack of maps in a file, and whether it was a stack.
fn read(path: &Path) -> Result<(Vec<Array2<f64>>, bool)> {
    let refuse = |why: String| Error::Input(format!("{}: {why}", path.display()));
    let array = npy::read::<f64>(path)?;

    let (shape, stacked) = (array.shape().to_vec(), array.ndim() == 3);
    let stack = if stacked { array } else { array.insert_axis(Axis(0)) }.into_dimensionality::<Ix3>().ok();
    let stack = stack.filter(|stack| !stack.is_empty());
    let stack =
        stack.ok_or_else(|| refuse(format!("the shape is {shape:?}, not rows x columns or a stack of those")))?;
    if let Some(((map, row, col), value)) =
        stack.indexed_iter().find(|(_, value)| value.is_nan() || value.abs() > 1e300)
    {
        return Err(refuse(format!("map {map} has {value:e} at row {row}, column {col}")));
    }
    Ok((stack.outer_iter().map(|map| map.to_owned()).collect(), stacked))
}
