//! The command line of spmv-csr, and the cases that it names.

use crate::collection::Listed;
use kernelmark_harness::{Error, Footprint, Result};
use kernelmark_sparse::files;
use kernelmark_sparse::generators::{Generator, SPELLINGS};
use std::path::{Path, PathBuf};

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

pub(crate) enum Source {
    File(PathBuf),
    Generated(Generator),
}

/// One matrix in one precision.
pub struct Case {
    pub(crate) source: Source,
    pub(crate) precision: Precision,
    /// What names this matrix alone on a command line.
    word: String,
    in_folder: bool,
}

impl Args {
    pub(crate) fn cases(self) -> Result<Vec<Case>> {
        let cases = self.matrices.iter().map(|matrix| cases(matrix, self.precision)).collect::<Result<Vec<_>>>()?;
        Ok(cases.into_iter().flatten().collect())
    }
}

fn cases(matrix: &str, precision: Precision) -> Result<Vec<Case>> {
    let (path, one) = (Path::new(matrix), |source, word| Case { source, precision, word, in_folder: false });
    let file = |path: PathBuf| {
        let guard = if path.to_string_lossy().starts_with('-') { "./" } else { "" };
        one(Source::File(path.clone()), format!("{guard}{}", path.display()))
    };
    if let Some(generator) = Generator::parse(matrix).filter(|parsed| parsed.is_ok() || !path.exists()) {
        let generator = generator.map_err(Error::Input)?;
        Ok(vec![one(Source::Generated(generator), generator.to_string())])
    } else if path.is_dir() {
        Ok(files_in(path)?.into_iter().map(|path| Case { in_folder: true, ..file(path) }).collect())
    } else if path.is_file() {
        Ok(vec![file(path.into())])
    } else if path.exists() {
        Err(Error::Input(format!(
            "{matrix} is a pipe or a device, and a matrix is read more than once; save it as a file"
        )))
    } else if let Some(listed) = Listed::parse(matrix) {
        let advice = format!("`spmv-csr fetch {matrix}` downloads it from SuiteSparse, and `fetch SET` a whole set");
        match listed.archive()? {
            archive if archive.exists() => Ok(vec![one(Source::File(archive), matrix.into())]),
            _ => Err(Error::Input(format!("{matrix} is neither a file, a folder nor a fetched matrix; {advice}"))),
        }
    } else {
        Err(Error::Input(format!("{matrix} is neither a file, a folder nor a generator ({SPELLINGS})")))
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = listing.map_err(Error::at(folder))?;
    // A broken link or a name that is not UTF-8 stays in, to be reported when its turn comes.
    let is_named = |file: &Path| {
        files::matrix_name(Path::new(&*file.to_string_lossy())).is_some_and(|name| !name.starts_with('.'))
    };
    files.retain(|file| (file.is_file() || !file.exists()) && is_named(file));
    files.sort();
    match files.is_empty() {
        true => {
            Err(Error::Input(format!("{} has no .mtx file, .npz file or archive directly in it", folder.display())))
        }
        false => Ok(files),
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        let matrix = match &self.source {
            Source::File(path) => files::matrix_name(path)
                .filter(|name| !name.is_empty())
                .map_or_else(|| path.file_name().unwrap_or_default().display().to_string(), str::to_owned),
            Source::Generated(generator) => generator.to_string(),
        };
        matrix + if self.precision == Precision::F32 { ",f32" } else { "" }
    }

    fn arguments(&self) -> Vec<String> {
        let precision = (self.precision == Precision::F32).then(|| "--precision=f32".into());
        [self.word.clone()].into_iter().chain(precision).collect()
    }

    fn is_one_of_many(&self) -> bool {
        self.in_folder
    }

    /// A file's comes from its header. If that is bad, reading the file reports it when its turn comes.
    fn footprint(&self) -> Footprint {
        let ([rows, cols, entries], parts) = match &self.source {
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
