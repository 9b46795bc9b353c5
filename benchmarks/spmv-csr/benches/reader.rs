//! The reader beside matrix-market-rs, on the file that `KERNELMARK_MATRIX` names or else on a made-up one of 100 MB.
//! Ours goes on to build CSR, while matrix-market-rs stops at a list of entries.

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use kernelmark_harness::random;
use matrix_market_rs::MtxData;
use rand::Rng;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use tempfile::NamedTempFile;

const SIDE: usize = 200_000;
const ENTRIES: usize = 3_000_000;

/// Entries at random places and in no order, which is the hardest for building CSR.
fn made_up() -> io::Result<NamedTempFile> {
    let (mut file, mut rng) = (BufWriter::new(NamedTempFile::new()?), random::generator(1, "file", 0));
    writeln!(file, "%%MatrixMarket matrix coordinate real general\n{SIDE} {SIDE} {ENTRIES}")?;
    for _ in 0..ENTRIES {
        let [row, col] = [(); 2].map(|()| rng.random_range(1..=SIDE));
        writeln!(file, "{row} {col} {:.17}", rng.random_range(-1.0..1.0))?;
    }
    Ok(file.into_inner()?)
}

fn read(criterion: &mut Criterion) {
    let own = made_up().expect("a temporary file can be written");
    let path = std::env::var_os("KERNELMARK_MATRIX").map_or(own.path().to_owned(), PathBuf::from);
    let bytes = path.metadata().expect("the file exists").len();
    let mut group = criterion.benchmark_group("read");
    group.sample_size(10).sampling_mode(SamplingMode::Flat).throughput(Throughput::BytesDecimal(bytes));
    group.bench_function("kernelmark", |bencher| bencher.iter(|| kernelmark_sparse::files::read(&path).unwrap()));
    group.bench_function("matrix-market-rs", |bencher| bencher.iter(|| MtxData::<f64>::from_file(&path).unwrap()));
}

criterion_group!(benches, read);
criterion_main!(benches);
