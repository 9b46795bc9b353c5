//! Needleman-Wunsch alignment of two proteins in OpenCL, checked and timed: the whole matrix of scores, from Rodinia's
//! small tiles to a pipeline of warps.

mod alignment;
mod blosum;
mod case;
mod fasta;
mod variants;

use case::{Args, Case};
use kernelmark_harness::check::{self, Expected, Verdict};
use kernelmark_harness::{Array, Assets, Benchmark, Extra, Outputs, Result, Variant, Work};

/// Two sequences, and the right matrix F.
pub struct Nw {
    /// The codes of the letters down the rows.
    a: Vec<u8>,
    /// Those across the columns.
    b: Vec<u8>,
    penalty: i32,
    reference: Vec<i32>,
}

impl Benchmark for Nw {
    const NAME: &'static str = "nw";
    const ABOUT: &'static str = "Needleman-Wunsch alignment of two proteins: the whole matrix of scores";
    const EXAMPLES: &'static [&'static str] =
        &["--size 8192 --variant baseline,auto", "--size 300x100000 --penalty 4", "--sequences a.fasta b.fasta"];
    const ASSETS: Assets = kernelmark_support::ASSETS;

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        args.cases()
    }

    fn generate(case: Case, seed: u64) -> Result<Self> {
        let (penalty, [a, b]) = (case.penalty as i32, case.sequences(seed));
        Ok(Self { reference: reference(&a, &b, penalty), a, b, penalty })
    }

    fn work(&self) -> Work {
        let [rows, columns] = self.shape();
        Work { flops: 0.0, bytes: (self.a.len() + self.b.len() + 4 * rows * columns) as f64 }
    }

    fn counted(&self) -> Option<(&'static str, usize)> {
        Some(("cells", self.a.len() * self.b.len()))
    }

    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("baseline", variants::baseline),
            Variant::portable("large-tiles", variants::large_tiles).left_out_of(&["quick", "default-cpu"]),
            Variant::portable("blocks", variants::blocks).left_out_of(&["default-cpu"]),
            Variant::ptx("pipeline", variants::pipeline),
            Variant::portable("simd", variants::simd),
        ]
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        check::exactly(&self.shape(), &self.reference, outputs.get(0))
    }

    fn smaller(&self, share: f64) -> Option<(Self, f64)> {
        let [a, b] = [&self.a, &self.b].map(|all| all[..(all.len() as f64 * share.sqrt()).ceil() as usize].to_vec());
        let share = (a.len() * b.len()) as f64 / (self.a.len() * self.b.len()) as f64;
        Some((Self { a, b, penalty: self.penalty, reference: Vec::new() }, share))
    }

    fn expected(&self, _: &Outputs) -> Vec<Expected> {
        vec![Expected::exactly(&self.reference)]
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        vec![("a", Array::vector(&self.a)), ("b", Array::vector(&self.b))]
    }

    fn output(&self, outputs: &Outputs) -> Array {
        Array::new(&self.shape(), outputs.get::<i32>(0).to_vec())
    }

    fn extras(&self) -> Vec<Extra<'_>> {
        vec![Extra::Files(Box::new(|outputs| alignment::files(self, outputs.get(0))))]
    }
}

impl Nw {
    /// The rows and columns of F.
    fn shape(&self) -> [usize; 2] {
        [self.a.len() + 1, self.b.len() + 1]
    }
}

/// F by its definition.
fn reference(a: &[u8], b: &[u8], penalty: i32) -> Vec<i32> {
    let mut f = vec![0; (a.len() + 1) * (b.len() + 1)];
    let (mut above, rest) = f.split_at_mut(b.len() + 1);
    above.iter_mut().zip(0..).for_each(|(cell, j)| *cell = -j * penalty);
    for (row, x) in rest.chunks_mut(b.len() + 1).zip(a) {
        let mut left = above[0] - penalty;
        row[0] = left;
        for ((cell, above), y) in row[1..].iter_mut().zip(above.windows(2)).zip(b) {
            left = (above[0] + blosum::score(*x, *y)).max(above[1] - penalty).max(left - penalty);
            *cell = left;
        }
        above = row;
    }
    f
}
