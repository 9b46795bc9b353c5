//! The command line of nw, and the cases that it names.

use crate::{blosum, fasta};
use kernelmark_harness::{Error, Footprint, Result, random};
use kernelmark_rodinia::{size, stem};
use rand::Rng;
use std::path::PathBuf;

/// The most letters of a sequence.
const LONGEST: usize = 1 << 22;
/// How far past the last row or column a kernel may compute.
const OVERHANG: usize = 256;
/// Rodinia's penalty.
const PENALTY: u32 = 10;

/// Global alignment of two proteins.
#[derive(clap::Args)]
pub struct Args {
    /// Random sequences of N and M letters; one number is both. Repeatable
    #[arg(long, value_name = "NxM", value_parser = size::shape)]
    size: Vec<[usize; 2]>,
    /// Two FASTA files with a sequence each, or one with both
    #[arg(long, value_name = "FASTA", num_args = 1..=2)]
    sequences: Vec<PathBuf>,
    /// What each letter of a gap costs
    #[arg(long, value_name = "N", default_value_t = PENALTY, allow_negative_numbers = true, value_parser = penalty)]
    penalty: u32,
}

fn penalty(text: &str) -> Result<u32, &'static str> {
    text.trim().parse().map_err(|_| "expected a whole number from 0 up, which is subtracted for each letter of a gap")
}

/// Two sequences and a penalty.
pub struct Case {
    lengths: [usize; 2],
    /// The files and what they hold, unless the sequences are random.
    read: Option<(Vec<PathBuf>, [Vec<u8>; 2])>,
    pub(crate) penalty: u32,
}

impl Args {
    pub(crate) fn cases(self) -> Result<Vec<Case>> {
        let Self { size, sequences: files, penalty } = self;
        let read = match &files[..] {
            [] => None,
            [both] => Some(fasta::read(both)?),
            [a, b] => Some([fasta::read(a)?, fasta::read(b)?].map(|[codes]| codes)),
            _ => return Err(Error::Input("--sequences names one pair, so it can be given only once".into())),
        };
        let read = read.map(|pair| Case { lengths: pair.each_ref().map(Vec::len), read: Some((files, pair)), penalty });
        let random = size.into_iter().map(|lengths| Case { lengths, read: None, penalty });
        random.chain(read).map(Case::within_limits).collect()
    }
}

impl Case {
    fn within_limits(self) -> Result<Self> {
        let [n, m] = self.lengths;
        if n.max(m) > LONGEST {
            return Err(Error::Input(format!("a sequence may have {LONGEST} letters, not {}", n.max(m))));
        }
        // The fast kernels' cells grow by up to the best score and two penalties for each pair of letters.
        let most = i32::MAX as usize / (n + m + OVERHANG) - (blosum::BEST as usize).div_ceil(2);
        if self.penalty as usize > most {
            let why = format!("with {n} and {m} letters, a penalty above {most} could overflow i32");
            return Err(Error::Input(why));
        }
        Ok(self)
    }

    pub(crate) fn sequences(self, seed: u64) -> [Vec<u8>; 2] {
        let draw = |name, len| random::values(seed, name, len, |rng| rng.random_range(0..blosum::AMINO_ACIDS));
        self.read.map_or_else(|| [draw("a", self.lengths[0]), draw("b", self.lengths[1])], |(_, pair)| pair)
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        let name = match (&self.read, self.lengths) {
            (Some((files, _)), _) => Vec::from_iter(files.iter().map(|file| stem(file))).join("-"),
            (None, [n, m]) if n == m => n.to_string(),
            (None, [n, m]) => format!("{n}x{m}"),
        };
        if self.penalty == PENALTY { name } else { format!("{name} p={}", self.penalty) }
    }

    fn arguments(&self) -> Vec<String> {
        let mut arguments = vec![format!("--penalty={}", self.penalty)];
        match (&self.read, self.lengths) {
            (None, [n, m]) => arguments.push(format!("--size={n}x{m}")),
            (Some((files, _)), _) => {
                arguments.extend(files.iter().map(|file| format!("--sequences={}", file.display())))
            }
        }
        arguments
    }

    /// F and the baseline's scores. The host has those, the reference and what is read back.
    fn footprint(&self) -> Footprint {
        let matrix = 4.0 * self.lengths.iter().map(|len| *len as f64 + 1.0).product::<f64>();
        Footprint { buffers: vec![matrix; 2], host: 3.0 * matrix }
    }
}
