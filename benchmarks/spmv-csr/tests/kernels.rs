//! Every kernel on awkward matrices, in both precisions.

use kernelmark_harness::InProcess;
use spmv_csr::Spmv;
use std::path::{Path, PathBuf};

fn all_pass(matrix: &str) -> Vec<String> {
    let harness = InProcess::new::<Spmv>().unwrap();
    let [single, double] = ["f32", "f64"]
        .map(|precision| harness.passing(&format!("'{matrix}' --precision {precision}"), &harness.variants()));
    assert!(["baseline", "vector", "auto"].iter().all(|name| single.contains(&name.to_string())), "{matrix}");
    assert_eq!(single, double);
    single
}

fn write(folder: &Path, body: &str) -> String {
    let path = folder.join("matrix.mtx");
    std::fs::write(&path, format!("%%MatrixMarket matrix coordinate real general\n{body}")).unwrap();
    path.display().to_string()
}

#[test]
fn generated_matrices() {
    // The random one has columns too far from their rows for 16 bits.
    for matrix in ["stencil5:37", "stencil27:9", "random:40001x3"] {
        assert!(all_pass(matrix).contains(&"sliced-ell".into()));
    }
    all_pass("power-law:3001x9");
}

#[test]
fn empty_rows_no_entries_and_cancellation() {
    let folder = tempfile::tempdir().unwrap();
    for body in ["2 3 0", "70 2 2\n1 2 4\n69 1 -1", "1 90 3\n1 1 1e20\n1 45 1\n1 90 -1e20"] {
        all_pass(&write(folder.path(), body));
    }
}

#[test]
fn values_too_large_for_f32_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let line = format!("'{}' --precision f32", write(folder.path(), "2 1 1\n2 1 1e60"));
    let error = InProcess::new::<Spmv>().unwrap().run(&line, &["auto"]).unwrap_err();
    assert!(error.to_string().contains("row 2 overflows a float"));
}

#[test]
#[ignore = "needs KERNELMARK_CORPUS"]
fn corpus_matrices() {
    let folder = PathBuf::from(std::env::var_os("KERNELMARK_CORPUS").unwrap()).join("matrices/real");
    for name in
        ["bcsstk13", "zenios", "adder_dcop_05", "Erdos971", "lp_e226", "rajat01", "plsk1919", "well1033_b", "Journals"]
    {
        all_pass(&folder.join(format!("{name}.mtx")).display().to_string());
    }
    all_pass(&folder.join("well1033.tar.gz").display().to_string());
}
