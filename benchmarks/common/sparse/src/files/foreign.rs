//! Well-known files that are not read, and how to make a matrix of each.

use super::stream::Stream;
use super::{Fault, archive, market, unpacked_name};
use std::path::Path;

/// What a file is.
#[derive(Clone, Copy)]
enum Format {
    HarwellBoeing,
    /// With the text between the numbers if that is no space, and the lines of headings.
    Edges(Option<char>, usize),
    Table(Option<char>, usize),
    Metis,
    Dimacs,
    Mps,
    Matlab,
    Hdf5,
    Npy,
    Xz,
    Zstd,
    Utf16,
    Nested,
    WebPage,
    LfsPointer,
    Bannerless,
}

enum Remedy {
    /// An expression of the file's name `f` that gives the matrix, after any statements that it needs.
    Python(String, &'static str),
    /// With `FILE` for the file.
    Command(&'static str),
    Advice(&'static str),
}

/// Why a file that is not Matrix Market is refused, if its format is known.
pub(super) fn refusal(path: &Path, stream: &Stream) -> Option<Fault> {
    if market::has_banner(&stream.start) {
        return None;
    }
    let file = (!stream.is_packed).then_some(path);
    if let Some(format) = Format::by_mark(&stream.start) {
        return Some(Fault::Whole(format!("this is {}", format.with_remedy(file))));
    }
    let (format, line) = Format::by_text(path, stream)?;
    Some(Fault::AtLine(line, format!("no %%MatrixMarket banner; this looks like {}", format.with_remedy(file))))
}

/// Whether a file is neither Matrix Market nor of any known format but lines of numbers.
pub(super) fn may_be_numbers(path: &Path, stream: &Stream) -> bool {
    !market::has_banner(&stream.start)
        && Format::by_mark(&stream.start).is_none()
        && matches!(Format::by_text(path, stream), None | Some((Format::Edges(..) | Format::Table(..), _)))
}

/// What an archive's member is, if its name tells.
pub(super) fn by_name(member: &Path) -> Option<String> {
    let name = member.to_string_lossy();
    Some(format!("{} looks like {}", name.escape_debug(), Format::by_name(member)?.with_remedy(None)))
}

/// The last ending of a name, other than a compressor's.
fn ending(path: &Path) -> Option<String> {
    Some(unpacked_name(path)?.rsplit_once('.')?.1.to_ascii_lowercase())
}

/// Such as RSA: real, symmetric and assembled.
fn is_boeing_type(word: &str) -> bool {
    word.len() == 3 && word.to_ascii_lowercase().chars().zip(["rcpiq", "suhzr", "ae"]).all(|(c, set)| set.contains(c))
}

impl Format {
    fn by_mark(start: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(start).trim_start_matches('\u{feff}').trim_start().to_lowercase();
        Some(match start {
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Zstd,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Self::Utf16,
            [0x1f, 0x8b, ..] => Self::Nested,
            _ if archive::is_zip(start) || archive::is_tar(start) => Self::Nested,
            _ if start.starts_with(b"\x93NUMPY") => Self::Npy,
            _ if start.starts_with(b"\x89HDF") || start.starts_with(b"MATLAB 7.3") => Self::Hdf5,
            _ if start.starts_with(b"MATLAB 5.0") => Self::Matlab,
            _ if text.starts_with("version https://git-lfs") => Self::LfsPointer,
            _ if ["<!doctype", "<html", "<?xml"].iter().any(|tag| text.starts_with(tag)) => Self::WebPage,
            _ => return None,
        })
    }

    fn by_name(path: &Path) -> Option<Self> {
        Some(match ending(path)?.as_str() {
            "rb" | "hb" => Self::HarwellBoeing,
            "graph" | "metis" => Self::Metis,
            "mps" => Self::Mps,
            _ => return None,
        })
    }

    /// With the first line that is not blank.
    fn by_text(path: &Path, stream: &Stream) -> Option<(Self, usize)> {
        let text = String::from_utf8_lossy(&stream.start);
        let mut lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().map(str::trim).collect();
        lines.truncate(lines.len().saturating_sub(usize::from(!stream.is_short())));
        let format = Self::by_name(path).or_else(|| Self::by_lines(path, &lines))?;
        Some((format, 1 + lines.iter().take_while(|line| line.is_empty()).count()))
    }

    fn by_lines(path: &Path, lines: &[&str]) -> Option<Self> {
        let first_word = |line: usize| lines.get(line).and_then(|line| line.split_whitespace().next());
        if first_word(2).is_some_and(is_boeing_type) && lines.get(3).is_some_and(|line| line.starts_with('(')) {
            return Some(Self::HarwellBoeing);
        } else if lines.contains(&"ROWS") && lines.iter().any(|line| line.starts_with("NAME")) {
            return Some(Self::Mps);
        } else if lines.iter().any(|line| line.starts_with("p sp ")) {
            return Some(Self::Dimacs);
        }
        let is_data = |line: &&&str| !line.is_empty() && !line.starts_with(['#', '%']);
        let separator = [',', ';'].into_iter().find(|c| lines.iter().rfind(is_data).is_some_and(|l| l.contains(*c)));
        let numbers = |line: &&str| -> Option<Vec<f64>> {
            let words = line.split(|c: char| c.is_whitespace() || Some(c) == separator);
            words.filter(|word| !word.is_empty()).map(|word| word.parse().ok()).collect()
        };
        let first = lines.iter().position(|line| is_data(&line))?;
        let headings = if numbers(&lines[first]).is_none() { first + 1 } else { 0 };
        let rows: Vec<_> = lines[headings..].iter().filter(is_data).map(numbers).collect::<Option<_>>()?;
        let are_indices = |row: &[f64]| row.iter().all(|index| index.fract() == 0.0 && *index >= 0.0);
        let width = rows.last()?.len();
        if ending(path).is_some_and(|ending| ending == "mtx") {
            (headings == 0 && rows[0].len() == 3 && are_indices(&rows[0])).then_some(Self::Bannerless)
        } else if rows.iter().any(|row| row.len() != width) {
            None
        } else if (2..=4).contains(&width) && rows.iter().all(|row| are_indices(&row[..2])) {
            Some(Self::Edges(separator, headings))
        } else {
            Some(Self::Table(separator, headings))
        }
    }

    /// Its name and what to do. A command names the file, if that can be used as it is.
    fn with_remedy(self, file: Option<&Path>) -> String {
        let quoted = file.and_then(|file| shlex::try_quote(file.to_str()?).ok());
        let (word, convert) = match &quoted {
            Some(word) => (word.as_ref(), "convert it"),
            None => ("FILE", "unpack it, and convert it"),
        };
        match self.describe() {
            (name, Remedy::Advice(advice)) => format!("{name}; {advice}"),
            (name, Remedy::Command(command)) => format!("{name}; {convert} with: {}", command.replace("FILE", word)),
            (name, Remedy::Python(statements, matrix)) => format!(
                "{name}; {convert} to .npz with: python3 -c 'import sys, numpy as np, scipy.sparse as sp; \
                 f = sys.argv[1]; {statements}sp.save_npz(f + \".npz\", sp.csr_matrix({matrix}))' {word}"
            ),
        }
    }

    fn describe(self) -> (&'static str, Remedy) {
        let python = |statements: &str, matrix| Remedy::Python(statements.into(), matrix);
        let table = |separator: Option<char>, headings: usize| {
            let separator = separator.map_or("None".into(), |c| format!("\"{c}\""));
            format!(
                r##"t = np.loadtxt(f, comments=["#", "%"], delimiter={separator}, skiprows={headings}, ndmin=2); "##
            )
        };
        match self {
            Self::HarwellBoeing => (
                "a Harwell-Boeing or Rutherford-Boeing file (SciPy takes the type RUA, R's Matrix::readHB also RSA, \
                 and SuiteSparse has its matrices in Matrix Market too)",
                python("import scipy.io; ", "scipy.io.hb_read(f)"),
            ),
            Self::Edges(separator, headings) => (
                "an edge list",
                Remedy::Python(
                    table(separator, headings) + "i, j = t.T[:2].astype(int); n = max(i.max(), j.max()) + 1; ",
                    "(t[:, 2] if t.shape[1] > 2 else np.ones(len(t)), (i, j)), shape=(n, n)",
                ),
            ),
            Self::Table(separator, headings) => ("a dense table", Remedy::Python(table(separator, headings), "t")),
            Self::Metis => (
                "a METIS graph",
                python(
                    r#"h, *t = [l.split() for l in open(f) if l[0] != "%"]; n = int(h[0]); assert not int((h + [0])[2]), "it has weights"; e = np.array([(i, int(j) - 1) for i in range(n) for j in t[i]]); "#,
                    "(np.ones(len(e)), e.T), shape=(n, n)",
                ),
            ),
            Self::Dimacs => (
                "a DIMACS graph",
                python(
                    r#"i, j, w = np.loadtxt(f, int, comments=["c", "p"], usecols=(1, 2, 3), ndmin=2).T; n = max(i.max(), j.max()); "#,
                    "(w, (i - 1, j - 1)), shape=(n, n)",
                ),
            ),
            Self::Mps => (
                "a linear program in MPS",
                python(
                    "import highspy; h = highspy.Highs(); h.readModel(f); p = h.getLp(); a = p.a_matrix_; ",
                    "sp.csc_matrix((a.value_, a.index_, a.start_), shape=(p.num_row_, p.num_col_))",
                ),
            ),
            Self::Matlab => (
                "a MATLAB file",
                python(
                    r#"import scipy.io; d = scipy.io.loadmat(f, simplify_cells=True); "#,
                    r#"next(a for a in d.get("Problem", d).values() if sp.issparse(a))"#,
                ),
            ),
            Self::Hdf5 => (
                "HDF5, as from AnnData, 10x Genomics or MATLAB's -v7.3",
                Remedy::Advice(
                    "load its matrix and save that with scipy.sparse.save_npz, as in \
                     save_npz(\"X.npz\", csr_matrix(anndata.read_h5ad(FILE).X))",
                ),
            ),
            Self::Npy => ("a dense NumPy array", python("", "np.load(f)")),
            Self::Xz => ("compressed by xz", Remedy::Command("xz -dk FILE")),
            Self::Zstd => ("compressed by zstd", Remedy::Command("zstd -d FILE")),
            Self::Utf16 => ("text in UTF-16", Remedy::Command("iconv -f UTF-16 -t UTF-8 FILE > FILE.utf8")),
            Self::Nested => ("an archive or an .npz that was packed again", Remedy::Advice("unpack it once")),
            Self::WebPage => {
                ("a web page", Remedy::Advice("download the matrix again, from a link to the file itself"))
            }
            Self::LfsPointer => ("a Git LFS pointer", Remedy::Advice("`git lfs pull` gets the file itself")),
            Self::Bannerless => (
                "the rest of such a file",
                Remedy::Advice("begin it with a line such as `%%MatrixMarket matrix coordinate real general`"),
            ),
        }
    }
}
