//! The command line of spmv-csr, and the cases that it names.

use crate::generators::{Generator, SPELLINGS};
use crate::market;
use kernelmark_harness::{Error, Footprint, Result};
use std::path::{Path, PathBuf};

/// y = A x.
#[derive(clap::Args)]
pub struct Args {
    /// A Matrix Market file (.mtx, .mtx.gz or SuiteSparse's .tar.gz), a folder of them, or a generator: stencil5:SIDE,
    /// stencil27:SIDE, random:ROWSxPER_ROW, power-law:ROWSxPER_ROW
    #[arg(value_name = "MATRIX")]
    matrices: Vec<String>,
    /// The type of the values and vectors
    #[arg(long, value_enum, default_value = "f64")]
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

pub(crate) enum Source {
    File(PathBuf),
    Generated(Generator),
}

/// One matrix in one precision.
pub struct Case {
    pub(crate) source: Source,
    pub(crate) precision: Precision,
}

impl Args {
    pub(crate) fn cases(self) -> Result<Vec<Case>> {
        let sources = self.matrices.iter().map(|matrix| sources(matrix)).collect::<Result<Vec<_>>>()?;
        Ok(sources.into_iter().flatten().map(|source| Case { source, precision: self.precision }).collect())
    }
}

fn sources(matrix: &str) -> Result<Vec<Source>> {
    let path = Path::new(matrix);
    if let Some(generator) = Generator::parse(matrix).filter(|parsed| parsed.is_ok() || !path.exists()) {
        return Ok(vec![Source::Generated(generator.map_err(Error::Input)?)]);
    } else if !path.exists() {
        return Err(Error::Input(format!("{matrix} is neither a file, a folder nor a generator ({SPELLINGS})")));
    } else if !path.is_dir() {
        return Ok(vec![Source::File(path.into())]);
    }
    let listing = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = listing.map_err(Error::at(path))?;
    files.retain(|file| file.is_file() && market::matrix_name(file).is_some_and(|name| !name.starts_with('.')));
    files.sort();
    match files.is_empty() {
        true => Err(Error::Input(format!("{matrix} has no .mtx, .mtx.gz or .tar.gz file"))),
        false => Ok(files.into_iter().map(Source::File).collect()),
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        let matrix = match &self.source {
            Source::File(path) => market::matrix_name(path)
                .filter(|name| !name.is_empty())
                .map_or_else(|| path.file_name().unwrap_or_default().display().to_string(), str::to_owned),
            Source::Generated(generator) => generator.to_string(),
        };
        matrix + if self.precision == Precision::F32 { ",f32" } else { "" }
    }

    fn arguments(&self) -> Vec<String> {
        let matrix = match &self.source {
            Source::File(path) if path.to_string_lossy().starts_with('-') => format!("./{}", path.display()),
            Source::File(path) => path.display().to_string(),
            Source::Generated(generator) => generator.to_string(),
        };
        [matrix].into_iter().chain((self.precision == Precision::F32).then(|| "--precision=f32".into())).collect()
    }

    /// A file's comes from its header. If that is bad, reading the file reports it when its turn comes.
    fn footprint(&self) -> Footprint {
        let ([rows, cols, entries], parts) = match &self.source {
            Source::File(path) => market::read_header(path)
                .map_or(([0; 3], 1), |header| ([header.rows, header.cols, header.entries()], header.parts())),
            Source::Generated(generator) => (generator.size(), 1),
        };
        let [rows, cols, entries, parts] = [rows, cols, entries, parts].map(|size| size as f64);
        let value = parts * self.precision.bytes();
        let buffers = vec![4.0 * rows, 4.0 * entries, value * entries, value * cols, value * rows];
        Footprint { buffers, host: parts * (36.0 * entries + 36.0 * rows + 16.0 * cols) }
    }
}
