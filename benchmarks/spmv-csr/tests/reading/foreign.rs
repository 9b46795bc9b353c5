//! Files of other formats: their refusals, and the conversions in those.

use crate::{assert_refused, entries, gzip, read_as, run_in, zip};
use kernelmark_sparse::files;

const BOEING: &str = "\
Default title                                                           0
             3             1             1             1
RUA                        3             3             4             0
(40I2)          (40I2)          (4E10.2)
 1 2 3 5
 2 1 2 3
  5.00E+00  7.00E+00  2.00E+00  9.00E+00
";

/// A name, a text, its format, and the sum of its matrix, whose pattern is that of [[0, 7, 0], [5, 0, 2], [0, 0, 9]].
const TEXTS: [(&str, &str, &str, f64); 7] = [
    ("a.dat", BOEING, "a Harwell-Boeing", 23.0),
    ("it's a.txt", "# from to\n0\t1\n1\t0\n1\t2\n2\t2\n", "an edge list", 4.0),
    ("a.csv", "source,target,weight\r\n0,1,7\r\n1,0,5\r\n1,2,2\r\n2,2,9\r\n", "an edge list", 23.0),
    ("b.csv", "0;0.5;0\n5;0;2\n0;0;9\n", "a dense table", 16.5),
    ("a.graph", "% a note\n3 2\n2\n1 3\n3\n", "a METIS graph", 4.0),
    ("a.gr", "c a note\np sp 3 4\na 1 2 7\na 2 1 5\na 2 3 2\na 3 3 9\n", "a DIMACS graph", 23.0),
    ("b.txt", "% asym unweighted\n0 1\n1 0\n1 2\n2 2", "an edge list", 4.0),
];

#[test]
fn a_known_format_is_named() {
    for (name, text, format, _) in TEXTS {
        assert_refused(name, text.as_bytes(), &format!("line 1: no %%MatrixMarket banner; this looks like {format}"));
        assert_refused(&format!("{name}.gz"), &gzip(text.as_bytes()), "unpack it, and convert it");
    }
    for (bytes, format) in [
        (&b"\xfd7zXZ\0"[..], "xz -dk "),
        (b"\x28\xb5\x2f\xfd", "zstd -d "),
        (b"\xff\xfe%\0%\0", "UTF-16"),
        (b"\x93NUMPY", "a dense NumPy array"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"MATLAB 7.3 MAT-file", "HDF5"),
        (b"MATLAB 5.0 MAT-file", "a MATLAB file"),
        (b"* a note\nNAME A\nROWS\n N COST\n", "MPS"),
        (b"\n<!DOCTYPE html>\n", "a web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (&gzip(&zip(&[])), "unpack it once"),
    ] {
        assert_refused("m.tar.gz", bytes, format);
    }
    assert_refused("m.mtx", b"\n2 2 1\n1 1 0.5\n", "line 2: no %%MatrixMarket banner; this looks like the rest of");
    for text in ["nonsense", "1 2\n1 2 3\n", "a b\nc d\n", "# only\n"] {
        assert!(!read_as("m.txt", text.as_bytes()).unwrap_err().contains("looks like"), "{text}");
    }
}

#[test]
#[ignore = "needs SciPy"]
fn scipy_conversions_in_refusals_give_the_matrix() {
    const SCRIPT: &str = r#"
import numpy as np, scipy.io, scipy.sparse as sp
a = np.array([[0, 7, 0], [5, 0, 2], [0, 0, 9.0]])
np.save("a.npy", a)
scipy.io.savemat("a.mat", {"b": a[0], "A": sp.csc_matrix(a)})
scipy.io.savemat("b.mat", {"Problem": {"name": "b", "A": sp.csc_matrix(a)}})
"#;
    let folder = tempfile::tempdir().unwrap();
    run_in(folder.path(), "python3", SCRIPT);
    let written =
        TEXTS.map(|(name, text, _, sum)| std::fs::write(folder.path().join(name), text).map(|()| (name, sum)));
    for (name, sum) in
        written.into_iter().map(Result::unwrap).chain(["a.npy", "a.mat", "b.mat"].map(|name| (name, 23.0)))
    {
        let refusal = files::read(&folder.path().join(name)).unwrap_err().to_string();
        run_in(folder.path(), "sh", refusal.split_once(" with: ").unwrap().1);
        let matrix = files::read(&folder.path().join(format!("{name}.npz"))).unwrap();
        let (positions, values): (Vec<_>, Vec<_>) = entries(&matrix).into_iter().unzip();
        assert_eq!((positions, values.iter().sum()), (vec![[0, 1], [1, 0], [1, 2], [2, 2]], sum), "{name}");
    }
}
