//! LU decomposition without pivoting in OpenCL, checked and timed: from Rodinia's tiles to tensor cores, beside cuSOLVER
//! and MKL.

mod case;
mod elimination;
mod gpu;
mod matrix;
mod packed;
mod peers;
mod residual;
mod tiles;

use case::{Args, Case, Inputs};
use kernelmark_harness::check::{Expected, Verdict};
use kernelmark_harness::{Array, Assets, Benchmark, Buffer, Error, Outputs, Result, Setup, Variant, Work};
use matrix::Matrix;
use residual::Bound;

/// A matrix to factor.
pub struct Lud {
    a: Matrix,
    bound: Bound,
}

impl Benchmark for Lud {
    const NAME: &'static str = "lud";
    const ABOUT: &'static str = "LU decomposition without pivoting: A = L U, in place";
    const EXAMPLES: &'static [&'static str] =
        &["--size 8192 --variant baseline,auto,cusolver", "--size 1000 --inputs rodinia", "--matrix 2048.dat"];
    const ASSETS: Assets = kernelmark_support::ASSETS;

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        args.cases()
    }

    fn generate(case: Case, seed: u64) -> Result<Self> {
        Ok(match case {
            Case::Generated(n, Inputs::Random) => Self::random(n, seed),
            Case::Generated(n, Inputs::Rodinia) => Self { a: Matrix::rodinia(n), bound: Bound::AnyData },
            Case::File(_, path) => {
                let a = Matrix::read(&path)?;
                elimination::examine_pivots(&a).map_err(|why| Error::Input(format!("{}: {why}", path.display())))?;
                Self { a, bound: Bound::AnyData }
            }
        })
    }

    fn work(&self) -> Work {
        let n = self.a.n as f64;
        Work { flops: 2.0 * n.powi(3) / 3.0, bytes: 8.0 * n * n }
    }

    fn smaller(&self, share: f64) -> Option<(Self, f64)> {
        let smaller = Self::random((self.a.n as f64 * share.cbrt()).ceil() as usize, 0);
        let share = smaller.work().flops / self.work().flops;
        Some((smaller, share))
    }

    fn variants() -> Vec<Variant<Self>> {
        let extra = |variant: Variant<Self>| variant.left_out_of(&["quick"]);
        vec![
            Variant::portable("baseline", |setup, problem| problem.launch(setup, tiles::baseline)),
            // PoCL takes seconds to build these two, which are shaped for GPUs.
            Variant::portable("bands", |setup, problem: &Self| problem.launch(setup, tiles::bands))
                .left_out_of(&["quick", "default-cpu"]),
            Variant::portable("blocked", |setup, problem: &Self| problem.launch(setup, gpu::blocked))
                .left_out_of(&["default-cpu"]),
            extra(Variant::ptx("tensor", |setup, problem| problem.launch(setup, gpu::tensor))),
            Variant::portable("packed", |setup, problem| problem.launch(setup, packed::packed)),
            extra(Variant::peer("cusolver", |setup, problem| peers::cusolver(setup, &problem.a))),
            extra(Variant::peer("mkl", |setup, problem| peers::mkl(setup, &problem.a))),
        ]
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        residual::check(&self.a, outputs.get(0), self.bound)
    }

    fn expected(&self, _: &Outputs) -> Vec<Expected> {
        match self.bound {
            Bound::RandomSigns => vec![Expected::Near(elimination::random_reference(&self.a))],
            Bound::AnyData => Vec::new(),
        }
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        vec![("a", Array::f32(&[self.a.n; 2], self.a.values.clone()))]
    }

    fn output(&self, outputs: &Outputs) -> Array {
        Array::f32(&[self.a.n; 2], outputs.get(0).to_vec())
    }
}

impl Lud {
    fn random(n: usize, seed: u64) -> Self {
        Self { a: Matrix::random(n, seed), bound: Bound::RandomSigns }
    }

    fn launch(&self, setup: &mut Setup, factor: fn(&mut Setup, &Buffer<f32>, usize) -> Result<()>) -> Result<()> {
        let a = setup.in_out(&self.a.values)?;
        factor(setup, &a, self.a.n)
    }
}
