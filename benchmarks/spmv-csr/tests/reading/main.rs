//! Matrix files as people have them.

mod archives;
mod foreign;
mod market;
mod npz;

use kernelmark_sparse::files;
use kernelmark_sparse::matrix::Matrix;
use std::io::{Cursor, Write};
use std::path::Path;
use std::process::Command;

const BANNER: &str = "%%MatrixMarket matrix coordinate real general\n";

/// What the header says must hold for a matrix that is read.
fn read_as(name: &str, bytes: &[u8]) -> Result<Matrix, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    let matrix = files::read(&path).map_err(|error| error.to_string())?;
    let (size, pattern) = (files::read_size(&path).unwrap(), matrix.pattern());
    assert_eq!([size.rows, size.cols, size.parts], [pattern.rows(), pattern.cols, matrix.parts()]);
    assert!(size.entries >= pattern.entries());
    Ok(matrix)
}

#[track_caller]
fn assert_refused(name: &str, bytes: &[u8], cause: &str) {
    let error = read_as(name, bytes).unwrap_err();
    assert!(error.contains(name) && error.contains(cause), "{error}");
}

/// The row, column and value of each entry of a real matrix.
fn entries(matrix: &Matrix) -> Vec<([usize; 2], f64)> {
    let pattern = matrix.pattern();
    let positions =
        (0..pattern.rows()).flat_map(|row| pattern.row(row).map(move |at| [row, pattern.columns[at] as usize]));
    positions.zip(matrix.values().iter().copied()).collect()
}

/// Nothing is made smaller, so that a test can find what it wants to damage.
fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    gzip.write_all(bytes).and_then(|()| gzip.finish()).unwrap()
}

/// Likewise.
fn zip(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in members {
        let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip.start_file(*path, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn run_in(folder: &Path, program: &str, script: &str) {
    let output = Command::new(program).args(["-c", script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
}
