//! The command line of spmv-csr, and the cases that it names.

use crate::collection::Listed;
use kernelmark_harness::{Error, Footprint, Result};
use kernelmark_sparse::files;
use kernelmark_sparse::generators::{Generator, SPELLINGS};
use kernelmark_sparse::named::{self, Named};

/// y = A x.
#[derive(clap::Args)]
pub struct Args {
    /// A Matrix Market file (.mtx, also in .gz, .bz2, .tar.gz or .zip), SciPy's .npz, a folder of them, the Group/name of
    /// a fetched matrix,
    /// or a generator: stencil5:SIDE, stencil7:SIDE, stencil27:SIDE, fem:SIDExBLOCK, banded:ROWSxWIDTH,
    /// random:ROWSxPER_ROW, power-law:ROWSxPER_ROW, hubs:ROWSxPER_ROW, wide:ROWSxCOLUMNSxPER_ROW, dense:SIDE
    #[arg(value_name = "MATRIX")]
    matrices: Vec<String>,
    /// The type of the values and vectors [default: f64, or f32 on a device without it]
    #[arg(long, value_enum, default_value = "f64", hide_default_value = true)]
    precision: Precision,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Precision {
    F32,
    F64,
}

impl Precision {
    pub fn bytes(self) -> f64 {
        if self == Self::F32 { 4.0 } else { 8.0 }
    }
}

pub(crate) type Source = named::Source<Generator>;

/// One matrix in one precision.
pub struct Case {
    pub(crate) matrix: Named<Generator>,
    pub(crate) precision: Precision,
}

impl Args {
    pub(crate) fn cases(self) -> Result<Vec<Case>> {
        let matrices = self.matrices.iter().map(|word| matrices(word)).collect::<Result<Vec<_>>>()?;
        Ok(matrices.into_iter().flatten().map(|matrix| Case { matrix, precision: self.precision }).collect())
    }
}

fn matrices(word: &str) -> Result<Vec<Named<Generator>>> {
    if let Some(matrices) = named::by(word, Generator::parse, &[])? {
        Ok(matrices)
    } else if let Some(listed) = Listed::parse(word) {
        let advice = format!("`spmv-csr fetch {word}` downloads it from SuiteSparse, and `fetch SET` a whole set");
        match listed.archive()? {
            archive if archive.exists() => {
                Ok(vec![Named { source: Source::File(archive), word: word.into(), in_folder: false }])
            }
            _ => Err(Error::Input(format!("{word} is neither a file, a folder nor a fetched matrix; {advice}"))),
        }
    } else {
        Err(Error::Input(format!("{word} is neither a file, a folder nor a generator ({SPELLINGS})")))
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        self.matrix.name(&[]) + if self.precision == Precision::F32 { ",f32" } else { "" }
    }

    fn arguments(&self) -> Vec<String> {
        let precision = (self.precision == Precision::F32).then(|| "--precision=f32".into());
        [self.matrix.word.clone()].into_iter().chain(precision).collect()
    }

    fn is_one_of_many(&self) -> bool {
        self.matrix.in_folder
    }

    /// A file's comes from its header. If that is bad, reading the file reports it when its turn comes.
    fn footprint(&self) -> Footprint {
        let ([rows, cols, entries], parts) = match &self.matrix.source {
            Source::File(path) => {
                files::read_size(path).map_or(([0; 3], 1), |size| ([size.rows, size.cols, size.entries], size.parts))
            }
            Source::Generated(generator) => (generator.size(), 1),
        };
        let [rows, cols, entries, parts] = [rows, cols, entries, parts].map(|size| size as f64);
        let value = parts * self.precision.bytes();
        let buffers = vec![4.0 * rows, 4.0 * entries, value * entries, value * cols, value * rows];
        Footprint { buffers, host: parts * (36.0 * entries + 56.0 * rows + 24.0 * cols) }
    }
}
