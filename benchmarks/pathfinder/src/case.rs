//! The command line, and the weights that it names.

use kernelmark_harness::{Error, Footprint, Result, npy, random};
use kernelmark_rodinia::{size, stem};
use rand::Rng;
use std::path::{Path, PathBuf};

/// The grids to find paths down.
#[derive(clap::Args)]
pub struct Args {
    /// A grid of random weights from 0 to 9. Repeatable
    #[arg(long, value_name = "ROWSxCOLUMNS", value_parser = size::shape)]
    size: Vec<[usize; 2]>,
    /// A 2-D array of whole numbers, as NumPy saves it. Repeatable
    #[arg(long, value_name = "FILE.npy")]
    weights: Vec<PathBuf>,
}

impl Args {
    pub(crate) fn cases(self) -> Result<Vec<Case>> {
        let generated = self.size.into_iter().map(|shape| Ok(Case { shape, file: None }));
        let files = self.weights.into_iter().map(|file| Ok(Case { shape: shape_of(&file)?, file: Some(file) }));
        generated.chain(files).collect()
    }
}

/// One grid.
pub struct Case {
    pub(crate) shape: [usize; 2],
    file: Option<PathBuf>,
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        self.file.as_deref().map_or_else(|| format!("{}x{}", self.shape[0], self.shape[1]), stem)
    }

    fn arguments(&self) -> Vec<String> {
        vec![match &self.file {
            Some(file) => format!("--weights={}", file.display()),
            None => format!("--size={}", self.name()),
        }]
    }

    /// The host has the weights, their twin, and a picture's costs or a file's numbers as doubles.
    fn footprint(&self) -> Footprint {
        let [rows, columns] = self.shape.map(|side| side as f64);
        let (grid, row) = (4.0 * rows * columns, 4.0 * columns);
        Footprint { buffers: vec![grid, row, row], host: 3.0 * grid + 4.0 * row }
    }
}

impl Case {
    /// Row by row.
    pub(crate) fn weights(&self, seed: u64) -> Result<Vec<i32>> {
        let [rows, columns] = self.shape;
        let Some(file) = &self.file else {
            return Ok(random::values(seed, "weights", rows * columns, |rng| rng.random_range(0..10)));
        };
        let whole = |(at, &value): (usize, &f64)| {
            Some(value as i32).filter(|weight| f64::from(*weight) == value).ok_or_else(|| {
                let (row, column) = (at / columns, at % columns);
                self.fault(format!("the weight at [{row}, {column}] is {value:?}, not a whole number that fits i32"))
            })
        };
        npy::read::<f64>(file)?.iter().enumerate().map(whole).collect()
    }

    /// An error that names it.
    pub(crate) fn fault(&self, why: String) -> Error {
        let name =
            self.file.as_ref().map_or_else(|| kernelmark_harness::Case::name(self), |file| file.display().to_string());
        Error::Input(format!("{name}: {why}"))
    }
}

fn shape_of(file: &Path) -> Result<[usize; 2]> {
    let (_, shape) = npy::header(file)?;
    let why = match shape[..] {
        [rows @ 1..=size::MAX_SIDE, columns @ 1..=size::MAX_SIDE] => return Ok([rows, columns]),
        [_, _] => format!("rows and columns must each be from 1 to {}", size::MAX_SIDE),
        _ => "the weights must have two dimensions, rows and columns".into(),
    };
    Err(Error::Input(format!("{}: {why}, but the shape is {shape:?}", file.display())))
}
