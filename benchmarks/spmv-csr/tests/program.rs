//! What a run of the program leaves behind.

use kernelmark_harness::record::{Run, Status};
use std::process::Command;

#[test]
fn a_folder_runs_past_a_file_too_large_and_its_results_show_each_matrix() {
    let home = tempfile::tempdir().unwrap();
    let (path, banner) = (|name| home.path().join(name), "%%MatrixMarket matrix coordinate complex general");
    std::fs::write(path("a.mtx"), format!("{banner}\n2000000000 2000000000 1\n1 1 1 0\n")).unwrap();
    std::fs::write(path("b.mtx"), format!("{banner}\n2 3 2\n1 1 1 0\n1 3 0 1\n")).unwrap();
    // PoCL then claims one gigabyte, however large the machine is.
    let output = Command::new(env!("CARGO_BIN_EXE_spmv-csr"))
        .args(". --quick --variant baseline,simd --out out --save-arrays arrays".split(' '))
        .env("POCL_MEMORY_LIMIT", "1")
        .current_dir(&home)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let records = Run::read(&path("out/results.json")).unwrap().records;
    assert!(records[0].status == Status::Skipped && records[0].reason.starts_with("too large"));
    assert_eq!(
        (records[2].status, &records[2].preview().unwrap().map),
        (Status::Ok, &["909", "000"].map(String::from).to_vec())
    );
    assert!(std::fs::read_to_string(path("out/report.html")).unwrap().contains("2 x 3, 2 entries"));
    let x = std::fs::read(path("arrays/b/x.npy")).unwrap();
    assert!(String::from_utf8_lossy(&x).contains("'<c16', 'fortran_order': False, 'shape': (3,)"));
}
