//! MKL's inspector-executor product on CSR at its best: optimised or as it is, whichever is faster.

use crate::product::{Product, cost, trial_ms};
use bytemuck::Pod;
use kernelmark_bench::check::Real;
use kernelmark_bench::device::Aligned;
use kernelmark_bench::{Error, Result, Setup, require};
use kernelmark_peers::{Cleanup, Library, Pointer, call};
use num_complex::{Complex32, Complex64};
use std::ptr::null_mut;
use std::rc::Rc;
use std::time::Instant;

const INDEX_BASE_ZERO: i32 = 0;
const NON_TRANSPOSE: i32 = 10;
const MEMORY_AGGRESSIVE: i32 = 81;
/// `SPARSE_MATRIX_TYPE_GENERAL`, `SPARSE_FILL_MODE_FULL` and `SPARSE_DIAG_NON_UNIT`.
const GENERAL: Description = Description([20, 42, 50]);
/// So many products that any optimisation pays.
const MANY: i32 = 1_000_000;
/// How often each candidate is tried, in turns.
const TURNS: usize = 3;

/// `struct matrix_descr`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Description([i32; 3]);

type Create<N> = unsafe extern "C" fn(*mut Pointer, i32, i32, i32, *const u32, *const u32, *const u32, *const N) -> i32;
type Multiply<N> = unsafe extern "C" fn(i32, N, Pointer, Description, *const N, N, *mut N) -> i32;

/// A matrix and x in numbers of type `N`, and the library's functions for those.
struct Operands<N> {
    library: Library,
    create: Create<N>,
    multiply: Multiply<N>,
    starts: Aligned<u32>,
    columns: Aligned<u32>,
    values: Aligned<N>,
    x: Aligned<N>,
    one: N,
}

/// A `sparse_matrix_t`, and the arrays that it points to.
struct Handle<N> {
    pointer: Pointer,
    _cleanup: Cleanup,
    operands: Rc<Operands<N>>,
}

/// Tries the candidates, untimed, and makes the best this variant.
pub fn spmv<T: Real>(setup: &mut Setup, product: &Product<T>) -> Result<()> {
    match product.letter() {
        's' => search(setup, product, 1.0_f32),
        'd' => search(setup, product, 1.0_f64),
        'c' => search(setup, product, Complex32::ONE),
        _ => search(setup, product, Complex64::ONE),
    }
}

fn search<T: Real, N: Pod>(setup: &mut Setup, product: &Product<T>, one: N) -> Result<()> {
    let (library, about) = kernelmark_peers::mkl::open(setup)?;
    require!(product.pattern.entries() > 0, "the matrix has no entries");
    let (operands, iterations) = (Operands::new(library, product, one)?, setup.iterations());
    let expected = iterations.map(|count| count.min(MANY as u64) as i32).filter(|count| *count < MANY);
    let hints = Vec::from_iter([None, Some(MANY)].into_iter().chain(expected.map(Some)));
    let mut y = Aligned::new(&vec![N::zeroed(); product.pattern.rows()]);
    let mut costs = vec![f64::INFINITY; hints.len()];
    for index in (0..hints.len()).cycle().take(TURNS * hints.len()) {
        let start = Instant::now();
        let handle = operands.inspect(hints[index])?;
        let prepare_ms = start.elapsed().as_secs_f64() * 1e3;
        let product_ms = trial_ms(|launches| {
            let start = Instant::now();
            (0..launches).try_for_each(|_| handle.multiply(&mut y))?;
            Ok::<_, Error>(start.elapsed().as_secs_f64() * 1e3 / launches as f64)
        })?;
        costs[index] = costs[index].min(cost(iterations, prepare_ms, product_ms));
    }
    let (_, hint) = costs.into_iter().zip(hints).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are candidates");
    let handle = if hint.is_some() { setup.prepare(|| operands.inspect(hint)) } else { operands.inspect(None) }?;
    setup.describe(format!("{about}, {}", if hint.is_some() { "optimised" } else { "not optimised" }));
    // A call that failed would leave the output poisoned.
    setup.on_host(y.len() * product.parts, None, move |y: &mut [T]| drop(handle.multiply(bytemuck::cast_slice_mut(y))));
    Ok(())
}

impl<N: Pod> Operands<N> {
    fn new<T: Real>(library: Library, product: &Product<T>, one: N) -> Result<Rc<Self>> {
        let name = |function| format!("mkl_sparse_{}_{function}", product.letter());
        // SAFETY: these are their declarations in mkl_spblas.h, with `N` the type of that letter.
        let (create, multiply) = unsafe { (library.function(&name("create_csr"))?, library.function(&name("mv"))?) };
        let [starts, columns] = [product.pattern.starts, product.pattern.columns].map(Aligned::new);
        let [values, x] = [product.values, product.x].map(|parts| Aligned::new(bytemuck::cast_slice(parts)));
        Ok(Rc::new(Self { library, create, multiply, starts, columns, values, x, one }))
    }

    /// A handle, optimised for that many products if a number is given.
    fn inspect(self: &Rc<Self>, products: Option<i32>) -> Result<Handle<N>> {
        let (library, mut pointer, starts) = (self.library, null_mut(), &self.starts);
        let [rows, cols] = [starts.len() - 1, self.x.len()].map(|size| size as i32);
        let [starts, ends, columns] = [starts, &starts[1..], &self.columns].map(<[u32]>::as_ptr);
        // SAFETY: the types are those of mkl_spblas.h. Indices are below 2^31, none of these functions changes the
        // arrays, and the handle is destroyed once, before them.
        unsafe {
            let status =
                (self.create)(&mut pointer, INDEX_BASE_ZERO, rows, cols, starts, ends, columns, self.values.as_ptr());
            library.check("mkl_sparse_?_create_csr", status)?;
            let _cleanup = Cleanup(Box::new(move || call!(library, mkl_sparse_destroy(pointer => Pointer))));
            if let Some(products) = products {
                call!(library, mkl_sparse_set_mv_hint(
                    pointer => Pointer, NON_TRANSPOSE => i32, GENERAL => Description, products => i32,
                ))?;
                call!(library, mkl_sparse_set_memory_hint(pointer => Pointer, MEMORY_AGGRESSIVE => i32))?;
                call!(library, mkl_sparse_optimize(pointer => Pointer))?;
            }
            Ok(Handle { pointer, _cleanup, operands: self.clone() })
        }
    }
}

impl<N: Pod> Handle<N> {
    fn multiply(&self, y: &mut [N]) -> Result<()> {
        let Operands { library, multiply, starts, x, one, .. } = &*self.operands;
        assert_eq!(y.len() + 1, starts.len());
        // SAFETY: x has a number for each column, and y one for each row.
        let status =
            unsafe { multiply(NON_TRANSPOSE, *one, self.pointer, GENERAL, x.as_ptr(), N::zeroed(), y.as_mut_ptr()) };
        library.check("mkl_sparse_?_mv", status)
    }
}
