//! The guide shows this program as it is, and the program works.

use std::process::Command;

#[test]
fn the_guide_shows_all_of_it_in_seventy_lines() {
    let (guide, program) = (include_str!("../../../docs/adding-a-benchmark.md"), include_str!("../src/main.rs"));
    assert!(guide.contains(program) && guide.contains(include_str!("../kernels/saxpy.cl")));
    assert!(program.lines().count() <= 70);
}

#[test]
fn it_passes_and_a_wrong_kernel_does_not() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("saxpy.cl"), include_str!("../kernels/saxpy.cl").replace("+=", "=")).unwrap();
    for (arguments, status) in [(&["--quick"][..], 0), (&["--length", "7", "--check", "--kernel-dir", "."], 1)] {
        let output = Command::new(env!("CARGO_BIN_EXE_saxpy")).args(arguments).current_dir(&folder).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
