//! The calls of cusparse.h that prepare and launch a product.

use super::formats::Format;
use kernelmark_bench::Result;
use kernelmark_bench::check::Real;
use kernelmark_peers::{Cleanup, Cuda, Launch, Library, Memory, Pointer, call};
use std::ptr::null_mut;
use std::rc::Rc;

const INDEX_32I: i32 = 2;
const INDEX_BASE_ZERO: i32 = 0;
const NON_TRANSPOSE: i32 = 0;
/// `cusparseSpMVAlg_t`.
const CSR_ALGORITHMS: [(&str, i32); 2] = [("CSR_ALG1", 2), ("CSR_ALG2", 3)];
const SELL_ALGORITHM: (&str, i32) = ("SELL_ALG1", 5);
const BSR_ALGORITHM: (&str, i32) = ("BSR_ALG1", 6);
/// The version in CUDA 13.3, from which `cusparseSpMVOp`'s functions have a parameter for the algorithm.
const OP_HAS_ALGORITHMS: i32 = 12800;

/// The library, and its context on the card.
pub(super) struct Handle {
    library: Library,
    pointer: Pointer,
    pub version: i32,
    _cleanup: Cleanup,
}

impl Handle {
    pub fn open(library: Library) -> Result<Rc<Self>> {
        let (mut pointer, mut version) = (null_mut(), 0);
        // SAFETY: the types are those of cusparse.h, and the handle is destroyed once.
        unsafe {
            call!(library, cusparseCreate(&mut pointer => *mut Pointer))?;
            let _cleanup = Cleanup(Box::new(move || call!(library, cusparseDestroy(pointer => Pointer))));
            call!(library, cusparseGetVersion(pointer => Pointer, &mut version => *mut i32))?;
            Ok(Rc::new(Self { library, pointer, version, _cleanup }))
        }
    }
}

/// A matrix and x on the card.
#[derive(Clone, Copy)]
pub(super) struct Operands {
    pub format: Format,
    /// Rows, columns, entries, and the column indices that the format stores.
    pub sizes: [i64; 4],
    /// Of the starts, the columns, the values and x.
    pub addresses: [u64; 4],
    /// `s`, `d`, `c` or `z`.
    pub letter: char,
}

/// A function that multiplies.
#[derive(Clone, Copy)]
pub(super) enum Method {
    /// `cusparseSpMV`.
    Generic { algorithm: (&'static str, i32), preprocess: bool },
    /// `cusparseSpMVOp`, with a `cusparseSpMVOpAlg_t` if it takes one.
    Op(Option<i32>),
    /// `cusparse?bsrmv`, which is deprecated.
    Bsrmv,
}

impl Method {
    /// Leaving out preprocessing can pay only if it is `counted`.
    pub fn all_for(format: Format, version: i32, with_op: bool, counted: bool) -> Vec<Self> {
        let ops = if version >= OP_HAS_ALGORITHMS { vec![Some(1), Some(2)] } else { vec![None] };
        let (algorithms, others) = match format {
            Format::Csr => (&CSR_ALGORITHMS[..], ops.into_iter().filter(|_| with_op).map(Self::Op).collect()),
            Format::Sliced { .. } => (&[SELL_ALGORITHM][..], vec![]),
            Format::Blocks { .. } => (&[BSR_ALGORITHM][..], vec![Self::Bsrmv]),
        };
        // The other formats may have no preprocessing, and refuse it.
        let choices = &[true, false][..1 + usize::from(counted || format != Format::Csr)];
        let generic = |&algorithm| choices.iter().map(move |&preprocess| Self::Generic { algorithm, preprocess });
        algorithms.iter().flat_map(generic).chain(others).collect()
    }

    pub fn name(self, format: Format) -> String {
        let function = match self {
            Self::Generic { algorithm: (name, _), preprocess: false } if format == Format::Csr => {
                format!("{name} without preprocessing")
            }
            Self::Generic { algorithm: (name, _), .. } => name.into(),
            Self::Op(None) => "SpMVOp".into(),
            Self::Op(Some(algorithm)) => format!("SPMVOP_ALG{algorithm}"),
            Self::Bsrmv => "bsrmv".into(),
        };
        if format == Format::Csr { function } else { format!("{function} on {format}") }
    }
}

/// One method, ready to launch. Nothing is restored between launches, so the output is always the same.
pub(super) struct Prepared {
    pub launch: Launch,
    pub workspace: Memory,
    pub prepare_ms: f64,
}

/// A real or complex number, aligned as `cuDoubleComplex` is.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Scalar<T>([T; 2]);

fn one_and_zero<T: Real>() -> [Scalar<T>; 2] {
    [1.0, 0.0].map(|real| Scalar([real, 0.0].map(T::round_from)))
}

/// What the library made for one method, destroyed in the reverse order and before the handle.
struct Owned(Vec<Cleanup>, Rc<Handle>);

impl Owned {
    /// # Safety
    /// `destroy` must name the function that takes only `object` and frees it.
    unsafe fn push(&mut self, destroy: &'static str, object: Pointer) {
        let library = self.1.library;
        // SAFETY: the caller vouches for the function, and it is called once.
        let free = move || unsafe {
            library.function::<unsafe extern "C" fn(Pointer) -> i32>(destroy).map(|free| free(object))
        };
        self.0.insert(0, Cleanup(Box::new(move || free().map(drop))));
    }
}

/// Preprocessing is kept in the matrix's descriptor and in the workspace, so each method has its own of both.
pub(super) fn prepare<T: Real>(
    cuda: &Cuda,
    handle: &Rc<Handle>,
    operands: Operands,
    method: Method,
    y: u64,
) -> Result<Prepared> {
    let owned = Owned(Vec::new(), handle.clone());
    match method {
        Method::Generic { algorithm, preprocess } => generic::<T>(cuda, owned, operands, y, algorithm.1, preprocess),
        Method::Op(algorithm) => op::<T>(cuda, owned, operands, y, algorithm),
        Method::Bsrmv => bsrmv::<T>(cuda, owned, operands, y),
    }
}

impl Operands {
    /// `cudaDataType`.
    fn data_type(&self) -> i32 {
        i32::from("dz".contains(self.letter)) + 4 * i32::from("cz".contains(self.letter))
    }

    /// The side of a block, and the rows and columns of blocks.
    fn in_blocks(&self) -> [i64; 3] {
        let side = self.format.side() as i64;
        [side, (self.sizes[0] + side - 1) / side, (self.sizes[1] + side - 1) / side]
    }

    /// The descriptors of the matrix, x and y.
    fn describe(&self, owned: &mut Owned, y: u64) -> Result<[Pointer; 3]> {
        let Self { format, sizes: [.., entries, stored], addresses: [starts, columns, values, x], .. } = *self;
        let (library, data_type, [side, rows, cols]) = (owned.1.library, self.data_type(), self.in_blocks());
        let [mut matrix, mut input, mut output] = [null_mut(); 3];
        // The three formats differ only in the sizes before their arrays, and the order after them.
        macro_rules! create {
            ($function:ident, [$($size:expr),*] $(, $order:expr)?) => {
                call!(library, $function(
                    &mut matrix => *mut Pointer, rows => i64, cols => i64, $($size => i64,)* starts => u64, columns => u64,
                    values => u64, INDEX_32I => i32, INDEX_32I => i32, INDEX_BASE_ZERO => i32, data_type => i32,
                    $($order => i32)?
                ))
            };
        }
        // SAFETY: the types are those of cusparse.h, and the runner that holds the descriptors also holds the memory.
        unsafe {
            match format {
                Format::Csr => create!(cusparseCreateCsr, [entries]),
                Format::Sliced { height } => create!(cusparseCreateSlicedEll, [entries, stored, height as i64]),
                // `CUSPARSE_ORDER_COL` is 1 and `CUSPARSE_ORDER_ROW` 2.
                Format::Blocks { by_column, .. } => {
                    create!(cusparseCreateBsr, [stored, side, side], 2 - i32::from(by_column))
                }
            }?;
            owned.push("cusparseDestroySpMat", matrix);
            for (vector, len, address) in [(&mut input, cols * side, x), (&mut output, rows * side, y)] {
                call!(library, cusparseCreateDnVec(vector => *mut Pointer, len => i64, address => u64, data_type => i32))?;
                owned.push("cusparseDestroyDnVec", *vector);
            }
        }
        Ok([matrix, input, output])
    }
}

fn generic<T: Real>(
    cuda: &Cuda,
    mut owned: Owned,
    operands: Operands,
    y: u64,
    algorithm: i32,
    preprocess: bool,
) -> Result<Prepared> {
    let (library, handle, data_type) = (owned.1.library, owned.1.pointer, operands.data_type());
    let ([matrix, input, output], [one, zero]) = (operands.describe(&mut owned, y)?, one_and_zero::<T>());
    // The three functions differ only in their last parameter.
    macro_rules! product {
        ($function:ident, $last:expr => $type:ty) => {
            call!(library, $function(
                handle => Pointer, NON_TRANSPOSE => i32, &one => *const Scalar<T>, matrix => Pointer,
                input => Pointer, &zero => *const Scalar<T>, output => Pointer, data_type => i32,
                algorithm => i32, $last => $type,
            ))
        };
    }
    let mut bytes = 0_usize;
    // SAFETY: the types are those of cusparse.h, `one` and `zero` are numbers of `data_type`, and the closure owns the
    // handle and the descriptors.
    unsafe {
        product!(cusparseSpMV_bufferSize, &mut bytes => *mut usize)?;
        let workspace = cuda.allocate(bytes / 4 + 1)?;
        let buffer = workspace.at(0);
        let prepare_ms =
            if preprocess { cuda.time(1, |_| product!(cusparseSpMV_preprocess, buffer => u64))? } else { 0.0 };
        let launch = move |_| {
            let _owned = &owned;
            product!(cusparseSpMV, buffer => u64)
        };
        Ok(Prepared { launch: Box::new(launch), workspace, prepare_ms })
    }
}

fn op<T: Real>(cuda: &Cuda, mut owned: Owned, operands: Operands, y: u64, algorithm: Option<i32>) -> Result<Prepared> {
    let (library, handle, data_type) = (owned.1.library, owned.1.pointer, operands.data_type());
    let ([matrix, input, output], [one, zero]) = (operands.describe(&mut owned, y)?, one_and_zero::<T>());
    macro_rules! with_operands {
        ($function:ident, [$($first:tt)*], [$($last:tt)*]) => {
            match algorithm {
                Some(algorithm) => with_operands!(@ $function, [$($first)*], [algorithm => i32, $($last)*]),
                None => with_operands!(@ $function, [$($first)*], [$($last)*]),
            }
        };
        (@ $function:ident, [$($first:tt)*], [$($last:tt)*]) => {
            call!(library, $function(
                handle => Pointer, $($first)* NON_TRANSPOSE => i32, matrix => Pointer, input => Pointer,
                output => Pointer, output => Pointer, data_type => i32, $($last)*
            ))
        };
    }
    let (mut bytes, [mut descriptor, mut plan]) = (0_usize, [null_mut(); 2]);
    // SAFETY: as in `generic`. The one version whose `createDescr` takes no workspace has no `bufferSize` either.
    unsafe {
        with_operands!(cusparseSpMVOp_bufferSize, [], [&mut bytes => *mut usize])?;
        let workspace = cuda.allocate(bytes / 4 + 1)?;
        let prepare_ms = cuda.time(1, |_| {
            with_operands!(cusparseSpMVOp_createDescr, [&mut descriptor => *mut Pointer,], [workspace.at(0) => u64])?;
            owned.push("cusparseSpMVOp_destroyDescr", descriptor);
            call!(library, cusparseSpMVOp_createPlan(
                handle => Pointer, descriptor => Pointer, &mut plan => *mut Pointer, null_mut() => Pointer, 0 => usize,
            ))?;
            owned.push("cusparseSpMVOp_destroyPlan", plan);
            Ok(())
        })?;
        let launch = move |_| {
            let _owned = &owned;
            call!(library, cusparseSpMVOp(
                handle => Pointer, plan => Pointer, &one => *const Scalar<T>, &zero => *const Scalar<T>,
                input => Pointer, output => Pointer, output => Pointer,
            ))
        };
        Ok(Prepared { launch: Box::new(launch), workspace, prepare_ms })
    }
}

fn bsrmv<T: Real>(cuda: &Cuda, mut owned: Owned, operands: Operands, y: u64) -> Result<Prepared> {
    type Bsrmv<T> =
        unsafe extern "C" fn(Pointer, i32, i32, i32, i32, i32, &T, Pointer, u64, u64, u64, i32, u64, &T, u64) -> i32;
    let Operands { format, sizes: [.., blocks], addresses: [starts, columns, values, x], letter } = operands;
    let (library, handle, [one, zero]) = (owned.1.library, owned.1.pointer, one_and_zero::<T>());
    let ([side, rows, cols], blocks) = (operands.in_blocks().map(|size| size as i32), blocks as i32);
    // `CUSPARSE_DIRECTION_ROW` is 0 and `CUSPARSE_DIRECTION_COLUMN` 1.
    let direction = i32::from(matches!(format, Format::Blocks { by_column: true, .. }));
    let (name, mut general) = (format!("cusparse{}bsrmv", letter.to_ascii_uppercase()), null_mut());
    // SAFETY: as in `generic`. A new descriptor is that of a general matrix with indices from 0.
    unsafe {
        let multiply = library.function::<Bsrmv<Scalar<T>>>(&name)?;
        call!(library, cusparseCreateMatDescr(&mut general => *mut Pointer))?;
        owned.push("cusparseDestroyMatDescr", general);
        let launch = move |_| {
            let _owned = &owned;
            #[rustfmt::skip]
            let status = multiply(
                handle, direction, NON_TRANSPOSE, rows, cols, blocks, &one, general, values, starts, columns, side, x, &zero, y,
            );
            library.check(&name, status)
        };
        Ok(Prepared { launch: Box::new(launch), workspace: cuda.allocate(1)?, prepare_ms: 0.0 })
    }
}
