//! Sparse matrix-vector products in OpenCL, checked and timed, on Matrix Market files and generated matrices.

mod case;
mod collection;
mod fetch;
mod preview;
mod relatives;
mod variants;

use case::{Args, Case, Precision, Source};
use kernelmark_harness::check::{Expected, Real, Reference, Verdict};
use kernelmark_harness::record::Preview;
use kernelmark_harness::{
    Arithmetic, Array, Assets, Benchmark, DeviceInfo, Offer, Outputs, Result, Subcommand, Variant, Work, random,
};
use kernelmark_sparse::matrix::Matrix;
use kernelmark_sparse::{cusparse, files, mkl};
use ndarray_npy::WritableElement;
use num_complex::Complex;
use rand::Rng;
use rayon::prelude::*;
use variants::{Operands, balanced, cpu, csr, peers, segments, sliced, tiles};

/// The default sets that leave out the variants which are seldom the fastest. A CPU's leaves out three more.
const SHORT_RUNS: &[&str] = &["quick", "default-cpu"];

/// A matrix and a vector, already rounded to the case's precision, and the right answer.
pub struct Spmv {
    precision: Precision,
    matrix: Matrix,
    x: Vec<f64>,
    reference: Reference,
}

/// A variant's set-up, from a function that is generic over the precision.
macro_rules! in_either_precision {
    ($launcher:path) => {
        |setup, Spmv { precision, matrix, x, .. }| match precision {
            Precision::F32 => $launcher(setup, &Operands::<f32>::new(matrix, x)),
            Precision::F64 => $launcher(setup, &Operands::<f64>::new(matrix, x)),
        }
    };
}

/// The same for a library.
macro_rules! library {
    ($set_up:path) => {
        |setup, spmv: &Spmv| match spmv.precision {
            Precision::F32 => peers::library::<f32>(setup, spmv, $set_up),
            Precision::F64 => peers::library::<f64>(setup, spmv, $set_up),
        }
    };
}

#[cfg(test)]
fn generated(text: &str) -> Matrix {
    kernelmark_sparse::generators::Generator::parse(text).unwrap().unwrap().generate(1)
}

impl Spmv {
    fn new<T: Real>(case: Case, seed: u64) -> Result<Self> {
        let (source, precision) = (case.matrix.source, case.precision);
        let mut matrix = match &source {
            Source::File(path) => files::read(path)?,
            Source::Generated(generator) => generator.generate(seed),
        };
        let parts = matrix.parts();
        let mut x = random::values(seed, "x", matrix.pattern().cols * parts, |rng| rng.random_range(-1.0..1.0));
        matrix.values_mut().par_iter_mut().chain(&mut x).for_each(|value| *value = T::round_from(*value).into());
        let (pattern, (values, magnitudes)) = (matrix.pattern(), matrix.multiply(&x));
        let shape = &[pattern.rows(), 2][..parts];
        let reference = match source {
            Source::File(path) => {
                if let Some(index) = magnitudes.iter().position(|sum| !T::round_from(2.0 * sum).into().is_finite()) {
                    let (row, values) = (index / parts, matrix.values());
                    let size = |entry: &usize| values[entry * parts..][..parts].iter().map(|v| v.abs().to_bits()).max();
                    let col = pattern.row(row).max_by_key(size).map_or(0, |largest| pattern.columns[largest]);
                    let cause = format!("row {} overflows a {}", row + 1, T::NAME);
                    return Err(files::refusal(&path, [row as u32, col], cause));
                }
                // The bound for any data would pass a long row of zeros. The signs of x are random, so errors
                // grow only as the root of its length.
                let terms = |index: usize| parts * pattern.row(index / parts).len();
                Reference::any_sums::<T>(shape, values, magnitudes, |index| {
                    terms(index).min(8 * terms(index).isqrt() + 32)
                })
            }
            Source::Generated(_) => {
                // A row counts in the norm of y as its length does, so this is the length of a typical term's row.
                let squares: usize = (0..pattern.rows()).map(|row| pattern.row(row).len().pow(2)).sum();
                Reference::random_sums::<T>(shape, values, magnitudes, squares.div_ceil(pattern.entries().max(1)))
            }
        };
        Ok(Self { precision, matrix, x, reference })
    }

    /// A vector's parts as a real or a complex array.
    fn numbers<T: Real + WritableElement>(&self, parts: &[T]) -> Array
    where
        Complex<T>: WritableElement,
    {
        match self.matrix.parts() {
            1 => Array::vector(parts),
            _ => Array::vector(&Vec::from_iter(parts.chunks(2).map(|pair| Complex::new(pair[0], pair[1])))),
        }
    }
}

impl Benchmark for Spmv {
    const NAME: &'static str = "spmv-csr";
    const ABOUT: &'static str = "The product of a sparse matrix and a vector: y = A x";
    const EXAMPLES: &'static [&'static str] =
        &["matrix.mtx", "stencil27:128 --precision f32", "--set large --variant auto,cusparse"];
    const ASSETS: Assets = kernelmark_support::ASSETS;

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        args.cases()
    }

    fn defaults_for(device: &DeviceInfo) -> Option<(&'static [&'static str], &'static str)> {
        (!device.f64).then_some((&["--precision=f32"], "has no f64"))
    }

    fn generate(case: Case, seed: u64) -> Result<Self> {
        match case.precision {
            Precision::F32 => Self::new::<f32>(case, seed),
            Precision::F64 => Self::new::<f64>(case, seed),
        }
    }

    /// The bytes are those of CSR with 32-bit indices, whatever format a variant uses.
    fn work(&self) -> Work {
        let (pattern, parts) = (self.matrix.pattern(), self.matrix.parts() as f64);
        let [rows, cols, entries] = [pattern.rows(), pattern.cols, pattern.entries()].map(|n| n as f64);
        let value = parts * self.precision.bytes();
        Work { flops: 2.0 * parts * parts * entries, bytes: (entries + rows) * (value + 4.0) + cols * value }
    }

    /// Much of x may be in columns that have no entry.
    fn avoidable_work(&self) -> Work {
        Work { flops: 0.0, bytes: self.x.len() as f64 * self.precision.bytes() }
    }

    fn exact_twin(&self) -> Option<Self> {
        relatives::could_hide_a_term(&self.matrix, &self.x, self.reference.tolerances()).then(|| {
            let (matrix, x) = relatives::in_whole_numbers(&self.matrix);
            let (shape, (sums, _)) = (&[matrix.pattern().rows(), 2][..matrix.parts()], matrix.multiply(&x));
            let tolerances = vec![0.0; sums.len()];
            Self { precision: self.precision, reference: Reference::within(shape, sums, tolerances), matrix, x }
        })
    }

    fn smaller(&self, share: f64) -> Option<(Self, f64)> {
        let (matrix, size) = (relatives::thinned(&self.matrix, share), |matrix: &Matrix| {
            (matrix.pattern().entries() + matrix.pattern().rows()) as f64
        });
        let share = Some(size(&matrix) / size(&self.matrix)).filter(|share| *share <= 0.5)?;
        Some((Self { precision: self.precision, matrix, x: self.x.clone(), reference: Reference::default() }, share))
    }

    fn arithmetic(&self) -> Arithmetic {
        if self.precision == Precision::F32 { Arithmetic::F32 } else { Arithmetic::F64 }
    }

    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("baseline", in_either_precision!(csr::baseline)),
            Variant::portable("image", in_either_precision!(csr::image)).left_out_of(SHORT_RUNS),
            Variant::portable("vector", in_either_precision!(csr::vector)),
            Variant::portable("adaptive", in_either_precision!(balanced::adaptive)).left_out_of(&["default-cpu"]),
            Variant::portable("merge-path", in_either_precision!(balanced::merge_path)).left_out_of(SHORT_RUNS),
            Variant::portable("segments", in_either_precision!(segments::segments)).left_out_of(&["default-cpu"]),
            Variant::portable("panels", in_either_precision!(segments::panels)).left_out_of(SHORT_RUNS),
            Variant::portable("sliced-ell", in_either_precision!(sliced::sliced_ell)),
            Variant::ptx("sliced-keep", in_either_precision!(sliced::sliced_keep)),
            Variant::portable("tiles", in_either_precision!(tiles::tiles)).left_out_of(&["default-cpu"]),
            Variant::portable("simd", in_either_precision!(cpu::simd)),
            Variant::portable("simd-ell", in_either_precision!(cpu::simd_ell)),
            Variant::peer("cusparse", library!(cusparse::on_csr)),
            Variant::peer("cusparse-best", library!(cusparse::on_any_format)),
            Variant::peer("mkl", library!(mkl::spmv)),
            Variant::peer("sprs", in_either_precision!(peers::sprs)),
        ]
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        match self.precision {
            Precision::F32 => self.reference.check(outputs.get::<f32>(0)),
            Precision::F64 => self.reference.check(outputs.get::<f64>(0)),
        }
    }

    fn expected(&self, _: &Outputs) -> Vec<Expected> {
        vec![Expected::Near(self.reference.clone())]
    }

    fn offer(&self) -> Result<Offer<'_>> {
        Ok(match self.precision {
            Precision::F32 => Operands::<f32>::new(&self.matrix, &self.x).offer(),
            Precision::F64 => Operands::<f64>::new(&self.matrix, &self.x).offer(),
        })
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        let x = match self.precision {
            Precision::F32 => self.numbers(&variants::rounded::<f32>(&self.x)),
            Precision::F64 => self.numbers(&self.x),
        };
        vec![("x", x)]
    }

    fn output(&self, outputs: &Outputs) -> Array {
        match self.precision {
            Precision::F32 => self.numbers::<f32>(outputs.get(0)),
            Precision::F64 => self.numbers::<f64>(outputs.get(0)),
        }
    }

    fn preview(&self) -> Option<Preview> {
        Some(preview::of(self.matrix.pattern()))
    }

    fn subcommands() -> Vec<Subcommand> {
        vec![fetch::command()]
    }
}
