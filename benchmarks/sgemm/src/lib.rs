//! Single-precision matrix multiplication in OpenCL, checked and timed: a ladder of kernels from one work-item per
//! element to tensor cores, beside cuBLAS, CLBlast, OpenBLAS and MKL.

mod case;
mod families;
mod inputs;

use case::{Args, Case};
use inputs::{GAP, Inputs, elements, gaps};
use kernelmark_gemm::peers::{HostGemm, cblas, clblast, cublas};
use kernelmark_gemm::product::{Product, product};
use kernelmark_gemm::{self as gemm, Gemm, Launcher, Layout, Shape, ladder};
use kernelmark_harness::check::{Expected, Mismatch, Reference, Verdict};
use kernelmark_harness::{Array, Assets, Benchmark, Error, Offer, Outputs, Result, Setup, Variant, Work};
use rayon::prelude::*;

/// The operands of one product, and the right answer.
pub struct Sgemm {
    case: Case,
    seed: u64,
    a: Vec<f32>,
    b: Vec<f32>,
    /// None if beta is zero: C is then poisoned, which shows that it is not read.
    c: Option<Vec<f32>>,
    reference: Reference,
}

impl Benchmark for Sgemm {
    const NAME: &'static str = "sgemm";
    const ABOUT: &'static str = "Single-precision matrix multiplication: C = alpha op(A) op(B) + beta C";
    const EXAMPLES: &'static [&'static str] = &[
        "--size 4096 --variant baseline,auto,cublas",
        "--size 35x8457x2560 --trans TN --beta 1",
        "--set deepbench --variant auto,cublas",
    ];
    const ASSETS: Assets = kernelmark_support::ASSETS;

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        args.cases()
    }

    fn generate(case: Case, seed: u64) -> Result<Self> {
        let problem = Self::without_reference(case, seed);
        Ok(Self { reference: reference(&case, &problem.a, &problem.b, problem.c.as_deref())?, ..problem })
    }

    fn work(&self) -> Work {
        let [m, n, k] = self.case.shape.sizes().map(|size| size as f64);
        let passes_over_c = if self.c.is_some() { 2.0 } else { 1.0 };
        Work { flops: 2.0 * m * n * k, bytes: 4.0 * (m * k + k * n + passes_over_c * m * n) }
    }

    /// BLAS does not read A and B if alpha is zero, nor C if beta is one as well.
    fn avoidable_work(&self) -> Work {
        if self.case.shape.alpha == 0.0 { self.work() } else { Work::default() }
    }

    fn exact_twin(&self) -> Option<Self> {
        self.case.has_long_sums().then(|| Self::generate(self.case.exact(), self.seed).ok())?
    }

    fn smaller(&self, share: f64) -> Option<(Self, f64)> {
        let smaller = Self::without_reference(self.case.smaller(share), self.seed);
        let share = smaller.work().flops / self.work().flops;
        Some((smaller, share))
    }

    fn variants() -> Vec<Variant<Self>> {
        // PoCL takes a second to build each kernel, and ten for CLBlast's.
        let extra = |variant: Variant<Self>| variant.left_out_of(&["quick"]);
        vec![
            Variant::portable("naive", |setup, problem| problem.launch(setup, ladder::naive)),
            extra(Variant::portable("coalesced", |setup, problem| problem.launch(setup, ladder::coalesced))),
            Variant::portable("baseline", |setup, problem| problem.launch(setup, ladder::baseline)),
            extra(Variant::portable("local-tile", |setup, problem| problem.launch(setup, ladder::local_tile))),
            extra(Variant::portable("register-1d", |setup, problem| problem.launch(setup, ladder::register_1d))),
            extra(Variant::portable("register-2d", |setup, problem| problem.launch(setup, ladder::register_2d))),
            extra(Variant::portable("vector", |setup, problem| problem.launch(setup, ladder::vector))),
            Variant::portable("warp-tile", |setup, problem| problem.launch(setup, ladder::warp_tile)),
            extra(Variant::portable("split-k", |setup, problem| problem.launch(setup, gemm::split_k))),
            extra(Variant::portable("skinny", |setup, problem| problem.launch(setup, gemm::skinny))),
            Variant::portable("packed", |setup, problem| problem.launch(setup, gemm::packed)),
            Variant::ptx("tensor", |setup, problem| problem.launch(setup, gemm::tensor)),
            extra(Variant::ptx("tensor-f16", |setup, problem| problem.launch(setup, gemm::tensor_f16))),
            extra(Variant::ptx("tensor-warp", |setup, problem| problem.launch(setup, gemm::tensor_warp))),
            Variant::peer("cublas", |setup, problem| cublas::sgemm(setup, &problem.on_host())),
            Variant::opencl_peer("clblast", |setup, problem: &Self| clblast::sgemm(setup, &problem.on_host()))
                .left_out_of(&["quick", "default-cpu"]),
            Variant::peer("openblas", |setup, problem| cblas::openblas(setup, &problem.on_host())),
            extra(Variant::peer("mkl", |setup, problem| cblas::mkl(setup, &problem.on_host()))),
        ]
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        let (c, layout) = (outputs.get::<f32>(0), &self.case.shape.c);
        match gaps(layout).find(|&index| c[index].to_bits() != GAP.to_bits()) {
            Some(index) => Err(Mismatch(format!("wrote {:e} at index {index}, in a gap of C", c[index]))),
            None => self.reference.check(&elements(c, layout)),
        }
    }

    fn expected(&self, _: &Outputs) -> Vec<Expected> {
        let c = &self.case.shape.c;
        vec![Expected::Near(self.reference.scattered(c.buffer_len(), |at| c.index(at / c.cols, at % c.cols)))]
    }

    fn offer(&self) -> Result<Offer<'_>> {
        let (Shape { a, b, c, alpha, beta }, [m, n, k]) = (self.case.shape, self.case.shape.sizes());
        let mut offer = Offer::default().number("m", m).number("n", n).number("k", k);
        offer = offer.option("alpha", alpha, 1.0).option("beta", beta, 0.0).option("col_major", c.column_major, false);
        offer = offer.option("trans_a", self.case.is_transposed(&a), false);
        offer = offer.option("trans_b", self.case.is_transposed(&b), false);
        for (name, layout) in [("a", a), ("b", b), ("c", c)] {
            offer = offer.option(&format!("ld{name}"), layout.ld, layout.lines().1);
            offer = offer.option(&format!("offset_{name}"), layout.offset, 0);
        }
        Ok(offer.input("a", &self.a).input("b", &self.b).output("c", c.buffer_len(), self.c.as_deref()))
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        let Case { shape, inputs } = self.case;
        let stored = |buffer, layout: Layout| {
            array(buffer, if self.case.is_transposed(&layout) { layout.transposed() } else { layout })
        };
        let c = inputs.matrix(self.seed, "c", &shape.c);
        vec![("a", stored(&self.a, shape.a)), ("b", stored(&self.b, shape.b)), ("c", array(&c, shape.c))]
    }

    fn output(&self, outputs: &Outputs) -> Array {
        array(outputs.get(0), self.case.shape.c)
    }
}

impl Sgemm {
    fn without_reference(case @ Case { shape, inputs }: Case, seed: u64) -> Self {
        let (a, b) = (inputs.matrix(seed, "a", &shape.a), inputs.matrix(seed, "b", &shape.b));
        let c = (shape.beta != 0.0).then(|| inputs.matrix(seed, "c", &shape.c));
        Self { case, seed, a, b, c, reference: Reference::default() }
    }

    fn launch(&self, setup: &mut Setup, launcher: Launcher) -> Result<()> {
        let (shape, a, b) = (self.case.shape, setup.input(&self.a)?, setup.input(&self.b)?);
        let c = match &self.c {
            Some(initial) => setup.in_out(initial)?,
            None => setup.output(shape.c.buffer_len())?,
        };
        launcher(setup, &Gemm::new(shape, [a, b, c]))
    }

    fn on_host(&self) -> HostGemm<'_> {
        HostGemm { shape: self.case.shape, a: &self.a, b: &self.b, c: self.c.as_deref() }
    }
}

fn array(buffer: &[f32], layout: Layout) -> Array {
    Array::f32(&[layout.rows, layout.cols], elements(buffer, &layout).into_owned())
}

fn reference(Case { shape, inputs }: &Case, a: &[f32], b: &[f32], c: Option<&[f32]>) -> Result<Reference> {
    let (Shape { alpha, beta, .. }, [m, n, k]) = (*shape, shape.sizes());
    // BLAS does not read A and B if alpha is zero.
    let terms = if alpha == 0.0 { 0 } else { k };
    let Product { mut values, mut magnitudes } =
        product([m, n, terms], |row, i| a[shape.a.index(row, i)], |i, col| b[shape.b.index(i, col)]);
    values.par_iter_mut().zip(&mut magnitudes).enumerate().for_each(|(index, (value, magnitude))| {
        let old = c.map_or(0.0, |c| f64::from(beta) * f64::from(c[shape.c.index(index / n, index % n)]));
        *value = f64::from(alpha) * *value + old;
        *magnitude = f64::from(alpha.abs()) * *magnitude + old.abs();
    });
    if magnitudes.par_iter().any(|magnitude| magnitude.is_finite() && *magnitude > f64::from(f32::MAX) / 2.0) {
        return Err(Error::Input("with these inputs, this alpha or beta could overflow f32".into()));
    }
    let exact = alpha.fract() == 0.0 && beta.fract() == 0.0 && 9.0 * k as f32 * alpha.abs() + 3.0 * beta.abs() < 1.6e7;
    // With random signs, a partial sum grows only as the root of its terms, so it stays below 2^24 for any K.
    Ok(match *inputs == Inputs::Telling || *inputs == Inputs::Integers && exact {
        true => Reference::within(&[m, n], values, vec![0.0; m * n]),
        false => Reference::random_sums::<f32>(&[m, n], values, magnitudes, k),
    })
}
