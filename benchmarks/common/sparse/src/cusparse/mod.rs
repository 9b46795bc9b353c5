//! cuSPARSE at its best: the fastest of its ways to multiply, on CSR or on any of its formats.

mod calls;
mod formats;

use crate::product::{Product, cost, trial_ms};
use calls::{Handle, Method, Operands};
use formats::Format;
use kernelmark_bench::check::Real;
use kernelmark_bench::measure::Runner;
use kernelmark_bench::record::Costs;
use kernelmark_bench::{Error, Result, Setup, require};
use kernelmark_peers::{Cuda, CudaRunner, Library, Memory, Output};
use std::rc::Rc;
use std::time::Instant;

const HEIGHTS: [usize; 5] = [32, 8, 16, 64, 128];
const SIDES: [usize; 8] = [2, 3, 4, 5, 6, 7, 8, 16];

/// A method on a format, ready to launch.
struct Candidate {
    name: String,
    runner: CudaRunner,
    costs: Costs,
    /// What the search minimises.
    cost: f64,
    passes: bool,
}

struct Search<'a, T> {
    cuda: Rc<Cuda>,
    handle: Rc<Handle>,
    product: &'a Product<'a, T>,
    iterations: Option<u64>,
    /// With zeros after it, for blocks that reach past the last column.
    x: Memory,
    best: Option<Candidate>,
    tried: usize,
    /// The candidates that were the fastest so far and failed the check.
    wrong: Vec<String>,
}

/// Tries both algorithms for CSR, untimed, and makes the better this variant.
pub fn on_csr<T: Real>(setup: &mut Setup, product: &Product<T>) -> Result<()> {
    spmv(setup, product, &[Format::Csr], false)
}

/// The same for every format and method.
pub fn on_any_format<T: Real>(setup: &mut Setup, product: &Product<T>) -> Result<()> {
    let sliced = HEIGHTS.map(|height| Format::Sliced { height });
    let blocks = SIDES.map(|side| [false, true].map(|by_column| Format::Blocks { side, by_column }));
    spmv(setup, product, &[&[Format::Csr], &sliced[..], blocks.as_flattened()].concat(), true)
}

fn spmv<T: Real>(setup: &mut Setup, product: &Product<T>, formats: &[Format], with_op: bool) -> Result<()> {
    let cuda = Cuda::open(setup.device())?;
    require!(product.pattern.entries() > 0, "the matrix has no entries");
    cuda.with_library("cuSPARSE", &["libcusparse.so.12", "cusparse64_12.dll"], |library| {
        let start = Instant::now();
        let mut search = Search::new(cuda.clone(), library, product, setup.iterations())?;
        let mut refusal = None;
        for format in formats {
            let methods = Method::all_for(*format, search.handle.version, with_op, search.iterations.is_some());
            refusal = refusal.or(search.try_format(*format, &methods).err());
            // A fault on the card is no refusal.
            cuda.finish()?;
        }
        let Search { handle, x, best, tried, wrong, .. } = search;
        let none = || refusal.unwrap_or(Error::Unsupported("has no method for this matrix".into()));
        let Candidate { name, mut runner, costs, .. } = best.ok_or_else(none)?;
        let wrong = if wrong.is_empty() { String::new() } else { format!("; wrong: {}", wrong.join(", ")) };
        let version = handle.version;
        let version = format!("{}.{}.{}", version / 1000, version / 100 % 10, version % 100);
        setup.describe(format!("{version}, {name}, the best of {tried}{wrong}"));
        runner.held.push(x);
        let build_ms = start.elapsed().as_secs_f64() * 1e3 - costs.upload_ms - costs.prepare_ms;
        setup.on_runner(runner, Costs { build_ms, ..costs });
        Ok(())
    })
}

impl<'a, T: Real> Search<'a, T> {
    fn new(cuda: Rc<Cuda>, library: Library, product: &'a Product<T>, iterations: Option<u64>) -> Result<Self> {
        let zeros = vec![T::round_from(0.0); SIDES[SIDES.len() - 1] * product.parts];
        let (handle, x) = (Handle::open(library)?, cuda.upload(bytemuck::cast_slice(&[product.x, &zeros].concat()))?);
        Ok(Self { cuda, handle, product, iterations, x, best: None, tried: 0, wrong: Vec::new() })
    }

    /// Keeps the best of these methods if it is the best so far. The error is that of the first that was refused.
    fn try_format(&mut self, format: Format, methods: &[Method]) -> Result<()> {
        let &Product { pattern, values, parts, .. } = self.product;
        let Some(arrays) = format.convert(pattern, values, parts) else { return Ok(()) };
        let words: [&[f32]; 3] = [
            bytemuck::cast_slice(&arrays.starts),
            bytemuck::cast_slice(&arrays.columns),
            bytemuck::cast_slice(&arrays.values),
        ];
        let start = Instant::now();
        let held = words.iter().map(|words| self.cuda.upload(words)).collect::<Result<Vec<_>>>()?;
        let upload_ms = start.elapsed().as_secs_f64() * 1e3;
        let prepare_ms =
            if format == Format::Csr { 0.0 } else { self.copy_ms(held.iter().map(|held| held.len).sum())? };
        let operands = Operands {
            format,
            sizes: [pattern.rows(), pattern.cols, pattern.entries(), arrays.columns.len()].map(|size| size as i64),
            addresses: [&held[0], &held[1], &held[2], &self.x].map(|memory| memory.at(0)),
            letter: self.product.letter(),
        };
        let (mut won, mut refusal) = (false, None);
        for method in methods {
            match self.try_method(operands, *method, Costs { prepare_ms, upload_ms, ..Costs::default() }) {
                Ok(wins) => won |= wins,
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        if let Some(best) = self.best.as_mut().filter(|_| won) {
            best.runner.held.extend(held);
        }
        refusal.map_or(Ok(()), Err)
    }

    /// The time to copy that many words on the card, which no conversion to a format of that size could beat.
    fn copy_ms(&self, words: usize) -> Result<f64> {
        let (from, to) = (self.cuda.allocate(words)?, self.cuda.allocate(words)?);
        let copy = || self.cuda.time(1, |_| self.cuda.copy(&from, to.at(0)));
        copy().and_then(|_| copy())
    }

    /// Whether it is now the best. If all fail the check, that is the fastest, which the harness reports as wrong.
    fn try_method(&mut self, operands: Operands, method: Method, mut costs: Costs) -> Result<bool> {
        let (Product { pattern, parts, reference, .. }, cuda) = (self.product, self.cuda.clone());
        let [len, padded] = [1, operands.format.side()].map(|side| parts * pattern.rows().next_multiple_of(side));
        let output = Output::padded::<T>(&cuda, len, padded - len)?;
        // The first preparation loads the library's kernels.
        let prepare = || calls::prepare::<T>(&cuda, &self.handle, operands, method, output.address());
        let calls::Prepared { launch, workspace, prepare_ms } = prepare().map(drop).and_then(|()| prepare())?;
        costs.prepare_ms += prepare_ms;
        costs.workspace_bytes = 4 * workspace.len as u64;
        let mut runner = CudaRunner { cuda, launch, held: vec![workspace], output };
        let cost = cost(self.iterations, costs.prepare_ms, trial_ms(|launches| runner.run(launches))?);
        self.tried += 1;
        if self.best.as_ref().is_some_and(|best| best.passes && best.cost <= cost) {
            return Ok(false);
        }
        let result = runner.poison().and_then(|()| runner.run(1)).and_then(|_| runner.read_back())?;
        let passes = result.overrun.is_none() && reference.check(result.outputs.get::<T>(0)).is_ok();
        let name = method.name(operands.format);
        self.wrong.extend((!passes).then(|| name.clone()));
        let wins = passes || self.best.as_ref().is_none_or(|best| !best.passes && cost < best.cost);
        if wins {
            self.best = Some(Candidate { name, runner, costs, cost, passes });
        }
        Ok(wins)
    }
}
