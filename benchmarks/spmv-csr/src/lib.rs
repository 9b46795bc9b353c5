//! Sparse matrix-vector products in OpenCL, checked and timed, on Matrix Market files and generated matrices.

mod case;
pub mod csr;
mod generators;
mod kernels;
pub mod market;
mod sliced;

use case::{Args, Case, Precision, Source};
use csr::Csr;
use kernelmark_harness::check::{Real, Reference, Verdict};
use kernelmark_harness::{Array, Assets, Benchmark, DeviceInfo, Error, Outputs, Result, Setup, Variant, Work, random};
use rand::Rng;

/// A matrix and a vector, already rounded to the case's precision, and the right answer.
pub struct Spmv {
    precision: Precision,
    matrix: Csr,
    x: Vec<f64>,
    reference: Reference,
}

type Launcher = fn(&mut Setup, &Csr, &[f64]) -> Result<()>;

impl Spmv {
    fn new<T: Real>(Case { source, precision }: Case, seed: u64) -> Result<Self> {
        let mut matrix = match &source {
            Source::File(path) => market::read(path)?,
            Source::Generated(generator) => generator.generate(seed),
        };
        let mut x = random::values(seed, "x", matrix.cols, |rng| rng.random_range(-1.0..1.0));
        matrix.values.iter_mut().chain(&mut x).for_each(|value| *value = T::round_from(*value).into());
        let ((values, magnitudes), shape) = (matrix.multiply(&x), [matrix.rows()]);
        let reference = match source {
            Source::File(path) => {
                if let Some(row) = magnitudes.iter().position(|sum| !T::round_from(2.0 * sum).into().is_finite()) {
                    return Err(Error::Input(format!("{}: row {} overflows a {}", path.display(), row + 1, T::NAME)));
                }
                Reference::any_sums::<T>(&shape, values, magnitudes, |row| matrix.row(row).len())
            }
            Source::Generated(_) => {
                // A row counts in the norm of y as its length does, so this is the length of a typical term's row.
                let squares: usize = (0..matrix.rows()).map(|row| matrix.row(row).len().pow(2)).sum();
                Reference::random_sums::<T>(&shape, values, magnitudes, squares.div_ceil(matrix.values.len().max(1)))
            }
        };
        Ok(Self { precision, matrix, x, reference })
    }

    fn launch(&self, setup: &mut Setup, single: Launcher, double: Launcher) -> Result<()> {
        (if self.precision == Precision::F32 { single } else { double })(setup, &self.matrix, &self.x)
    }
}

impl Benchmark for Spmv {
    const NAME: &'static str = "spmv-csr";
    const ABOUT: &'static str = "The product of a sparse matrix and a vector: y = A x";
    const ASSETS: Assets = kernelmark_support::ASSETS;

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        args.cases()
    }

    fn generate(case: Case, seed: u64) -> Result<Self> {
        match case.precision {
            Precision::F32 => Self::new::<f32>(case, seed),
            Precision::F64 => Self::new::<f64>(case, seed),
        }
    }

    /// The bytes are those of CSR with 32-bit indices, whatever format a variant uses.
    fn work(&self) -> Work {
        let [rows, cols, entries] = [self.matrix.rows(), self.matrix.cols, self.matrix.values.len()].map(|n| n as f64);
        let value = self.precision.bytes();
        Work { flops: 2.0 * entries, bytes: (entries + rows) * (value + 4.0) + cols * value }
    }

    fn variants() -> Vec<Variant<Self>> {
        use kernels::{baseline, simd, sliced_ell, vector};
        vec![
            Variant::portable("baseline", |setup, spmv| spmv.launch(setup, baseline::<f32>, baseline::<f64>)),
            Variant::portable("vector", |setup, spmv| spmv.launch(setup, vector::<f32>, vector::<f64>)),
            Variant::portable("sliced-ell", |setup, spmv| spmv.launch(setup, sliced_ell::<f32>, sliced_ell::<f64>)),
            Variant::portable("simd", |setup, spmv| spmv.launch(setup, simd::<f32>, simd::<f64>)),
        ]
    }

    fn auto(&self, device: &DeviceInfo) -> Vec<&'static str> {
        match self.matrix.rows() >= 512 * device.compute_units && kernels::padding(&self.matrix, 32) < 1.3 {
            _ if device.is_cpu() => vec!["simd"],
            true => vec!["sliced-ell", "vector"],
            false => vec!["vector", "baseline"],
        }
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        match self.precision {
            Precision::F32 => self.reference.check(outputs.get::<f32>(0)),
            Precision::F64 => self.reference.check(outputs.get::<f64>(0)),
        }
    }

    fn inputs(&self) -> Vec<(&'static str, Array)> {
        let x = match self.precision {
            Precision::F32 => Array::f32(&[self.x.len()], kernels::rounded(&self.x)),
            Precision::F64 => Array::f64(&[self.x.len()], self.x.clone()),
        };
        vec![("x", x)]
    }

    fn output(&self, outputs: &Outputs) -> Array {
        match self.precision {
            Precision::F32 => Array::f32(&[self.matrix.rows()], outputs.get(0).to_vec()),
            Precision::F64 => Array::f64(&[self.matrix.rows()], outputs.get(0).to_vec()),
        }
    }
}
