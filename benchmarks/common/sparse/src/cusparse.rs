//! cuSPARSE at its best on CSR: the faster of its two algorithms, each preprocessed.

use kernelmark_bench::check::Real;
use kernelmark_bench::record::Costs;
use kernelmark_bench::{Result, Setup, require};
use kernelmark_peers::{Cleanup, Cuda, CudaRunner, Launch, Library, Memory, Output, Pointer, call};
use std::ptr::null_mut;
use std::rc::Rc;
use std::time::Instant;

/// `cusparseSpMVAlg_t`.
const ALGORITHMS: [(&str, i32); 2] = [("CSR_ALG1", 2), ("CSR_ALG2", 3)];
const INDEX_32I: i32 = 2;
const INDEX_BASE_ZERO: i32 = 0;
const NON_TRANSPOSE: i32 = 0;
/// The launches for trying one algorithm.
const TRIAL: usize = 16;

/// A sparse matrix with 32-bit indices from 0, and the vector that it multiplies.
pub struct HostCsr<'a, T> {
    /// Where each row begins, and where the last one ends.
    pub starts: &'a [u32],
    /// The column of each entry.
    pub columns: &'a [u32],
    /// The value of each entry.
    pub values: &'a [T],
    /// A number for each column.
    pub x: &'a [T],
    /// Whether each number is a real part followed by an imaginary one.
    pub complex: bool,
}

/// The product on the card.
#[derive(Clone, Copy)]
struct Operands {
    /// Rows, columns and entries.
    sizes: [i64; 3],
    /// Of the starts, the columns, the values, x and y.
    addresses: [u64; 5],
    /// `cudaDataType`.
    data_type: i32,
}

/// One algorithm, ready to launch.
struct Prepared {
    version: i32,
    launch: Launch,
    workspace: Memory,
    prepare_ms: f64,
}

/// Tries both algorithms, untimed, and makes the faster this variant.
pub fn spmv<T: Real>(setup: &mut Setup, csr: &HostCsr<T>) -> Result<()> {
    let cuda = Cuda::open(setup.device())?;
    require!(!csr.columns.is_empty(), "the matrix has no entries");
    let files = ["libcusparse.so.12", "cusparse64_12.dll"];
    cuda.with_library("cuSPARSE", &files, |library| search(setup, cuda.clone(), library, csr))
}

fn search<T: Real>(setup: &mut Setup, cuda: Rc<Cuda>, library: Library, csr: &HostCsr<T>) -> Result<()> {
    let (rows, parts, double) = (csr.starts.len() - 1, 1 + usize::from(csr.complex), size_of::<T>() == 8);
    assert_eq!(csr.values.len(), parts * csr.columns.len());

    let start = Instant::now();
    let arrays: [&[f32]; 4] = [
        bytemuck::cast_slice(csr.starts),
        bytemuck::cast_slice(csr.columns),
        bytemuck::cast_slice(csr.values),
        bytemuck::cast_slice(csr.x),
    ];
    let mut held = arrays.iter().map(|words| cuda.upload(words)).collect::<Result<Vec<_>>>()?;
    let output = if double { Output::of_doubles(&cuda, rows * parts) } else { Output::new(&cuda, rows * parts, None) }?;
    let upload_ms = start.elapsed().as_secs_f64() * 1e3;
    let operands = Operands {
        sizes: [rows, csr.x.len() / parts, csr.columns.len()].map(|size| size as i64),
        addresses: std::array::from_fn(|index| held.get(index).map_or(output.address(), |memory| memory.at(0))),
        data_type: i32::from(double) + 4 * i32::from(csr.complex),
    };

    let trial = |(name, algorithm)| -> Result<_> {
        let prepared = prepare::<T>(&cuda, library, operands, algorithm)?;
        let batch = |launches| cuda.time(launches, |_| (prepared.launch)(output.address()));
        Ok((batch(2).and_then(|_| batch(TRIAL))?, name, prepared))
    };
    let (first, second) = (trial(ALGORITHMS[0])?, trial(ALGORITHMS[1])?);
    let (_, name, Prepared { version, launch, workspace, prepare_ms }) =
        if first.0 <= second.0 { first } else { second };
    setup.describe(format!("{}.{}.{}, {name}", version / 1000, version / 100 % 10, version % 100));
    let build_ms = start.elapsed().as_secs_f64() * 1e3 - upload_ms - prepare_ms;
    let costs =
        Costs { build_ms, prepare_ms, upload_ms, workspace_bytes: 4 * workspace.len as u64, ..Costs::default() };
    held.push(workspace);
    setup.on_runner(CudaRunner { cuda, launch, held, output }, costs);
    Ok(())
}

/// Preprocessing is kept in the matrix's descriptor and in the workspace, so each algorithm has its own of both.
fn prepare<T: Real>(cuda: &Cuda, library: Library, operands: Operands, algorithm: i32) -> Result<Prepared> {
    let Operands { sizes: [rows, cols, entries], addresses: [starts, columns, values, x, y], data_type } = operands;
    let [mut handle, mut matrix, mut input, mut output] = [null_mut(); 4];
    let (mut version, mut bytes) = (0, 0_usize);
    let [one, zero] = [1.0, 0.0].map(|real| Aligned([real, 0.0].map(T::round_from)));
    // SAFETY: the types are those of cusparse.h, and `one` and `zero` are numbers of `data_type`. The closure owns the
    // handle and the descriptors, and the runner that holds the closure also holds the memory.
    unsafe {
        call!(library, cusparseCreate(&mut handle => *mut Pointer))?;
        let mut owned = vec![Cleanup(Box::new(move || call!(library, cusparseDestroy(handle => Pointer))))];
        call!(library, cusparseGetVersion(handle => Pointer, &mut version => *mut i32))?;
        call!(library, cusparseCreateCsr(
            &mut matrix => *mut Pointer, rows => i64, cols => i64, entries => i64, starts => u64, columns => u64,
            values => u64, INDEX_32I => i32, INDEX_32I => i32, INDEX_BASE_ZERO => i32, data_type => i32,
        ))?;
        owned.push(Cleanup(Box::new(move || call!(library, cusparseDestroySpMat(matrix => Pointer)))));
        for (vector, len, address) in [(&mut input, cols, x), (&mut output, rows, y)] {
            call!(library, cusparseCreateDnVec(vector => *mut Pointer, len => i64, address => u64, data_type => i32))?;
            let vector = *vector;
            owned.push(Cleanup(Box::new(move || call!(library, cusparseDestroyDnVec(vector => Pointer)))));
        }
        // The three functions differ only in their last parameter.
        macro_rules! product {
            ($function:ident, $last:expr => $type:ty) => {
                call!(library, $function(
                    handle => Pointer, NON_TRANSPOSE => i32, &one => *const Aligned<T>, matrix => Pointer,
                    input => Pointer, &zero => *const Aligned<T>, output => Pointer, data_type => i32,
                    algorithm => i32, $last => $type,
                ))
            };
        }
        product!(cusparseSpMV_bufferSize, &mut bytes => *mut usize)?;
        let workspace = cuda.allocate(bytes / 4 + 1)?;
        let buffer = workspace.at(0);
        let prepare_ms = cuda.time(1, |_| product!(cusparseSpMV_preprocess, buffer => u64))?;
        // Nothing is restored between launches, so the output is always `y`.
        let launch = move |_| {
            let _owned = &owned;
            product!(cusparseSpMV, buffer => u64)
        };
        Ok(Prepared { version, launch: Box::new(launch), workspace, prepare_ms })
    }
}

/// A real or complex number, aligned as `cuDoubleComplex` is.
#[repr(C, align(16))]
struct Aligned<T>([T; 2]);
