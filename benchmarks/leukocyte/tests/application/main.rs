//! The whole application.

mod avi;
mod reading;
mod stacks;
mod tracking;
mod truth;

use kernelmark_harness::InProcess;
use kernelmark_harness::record::Status;
use leukocyte::Leukocyte;
use std::path::PathBuf;
use tempfile::TempDir;

/// The files of a run that passed its check.
struct Files(TempDir);

impl Files {
    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn table(&self, name: &str) -> Vec<Vec<f64>> {
        table(&self.text(name))
    }
}

/// The numbers on each line but the first.
fn table(text: &str) -> Vec<Vec<f64>> {
    text.lines().skip(1).map(|line| line.split(',').filter_map(|field| field.parse().ok()).collect()).collect()
}

/// The files, or why the case was refused.
fn track(line: &str, variant: &str) -> Result<Files, String> {
    let (folder, mut harness) = (tempfile::tempdir().unwrap(), InProcess::new::<Leukocyte>().unwrap());
    harness.folder = Some(folder.path().into());
    match harness.run(line, &[variant]).map_err(|error| error.to_string())?.remove(0) {
        record if record.status == Status::Ok => Ok(Files(folder)),
        record => Err(record.reason),
    }
}

fn corpus(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("KERNELMARK_CORPUS").unwrap()).join("leukocyte").join(path)
}
