//! The parts of oneDNN 3's C API that a convolution needs. Declarations and constants are those of dnnl.h, dnnl_common.h
//! and their headers of types.

use kernelmark_bench::{Result, require};
use kernelmark_peers::{Library, Pointer, call, threads_in_words};
use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};
use std::rc::Rc;

const CPU: i32 = 1;
const IN_ORDER: u32 = 1;
const F32: i32 = 3;
const STRICT_MATH: i32 = 0;
const FORWARD_INFERENCE: i32 = 96;
const DIRECT: i32 = 1;
const QUERY_NAME: i32 = 8;
const RUNTIME_SEQUENTIAL: u32 = 1;
const RUNTIME_OPENMP: u32 = 2;

/// `dnnl_dims_t`.
type Dims = [i64; 12];

fn dims(sizes: &[usize]) -> Dims {
    std::array::from_fn(|index| sizes.get(index).map_or(0, |size| *size as i64))
}

/// `dnnl_version_t`.
#[repr(C)]
struct Version {
    numbers: [i32; 3],
    hash: *const c_char,
    /// Of the CPU and of the GPU.
    runtimes: [u32; 2],
}

/// `dnnl_format_tag_t`.
#[derive(Clone, Copy)]
pub(super) enum Format {
    /// Whichever the convolution prefers.
    Any = 1,
    Vector = 2,
    Nchw = 5,
    /// Weights, with their group first.
    Grouped = 6,
    Nhwc = 22,
    BlocksOf16 = 78,
    BlocksOf8 = 102,
}

/// A primitive's arguments, as `DNNL_ARG_*`. A reorder reads its source and writes its destination.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Source = 1,
    Destination = 17,
    Weights = 33,
    Bias = 41,
}

/// What is done to each output.
#[derive(Clone, Copy)]
pub(super) enum PostOp {
    Relu { slope: f32 },
    Clip { most: f32 },
}

/// An object of the library, which is destroyed with its last user.
#[derive(Clone)]
pub(super) struct Object(Rc<Owned>);

struct Owned {
    raw: Pointer,
    destroy: unsafe extern "C" fn(Pointer) -> i32,
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the object was created once, and this is the function for its type.
        unsafe { (self.destroy)(self.raw) };
    }
}

impl Object {
    /// What `create` puts in its argument, which is a `dnnl_KIND_t`.
    fn new(library: Library, kind: &str, create: impl FnOnce(*mut Pointer) -> Result<()>) -> Result<Self> {
        // SAFETY: each of these functions takes the object and returns a status.
        let (destroy, mut raw) = (unsafe { library.function(&format!("dnnl_{kind}_destroy")) }?, null_mut());
        create(&mut raw).map(|()| Self(Rc::new(Owned { raw, destroy })))
    }

    fn raw(&self) -> Pointer {
        self.0.raw
    }
}

/// Makes a `dnnl_KIND_t` by a function that returns it through its first parameter. It must stand where `call!` may.
macro_rules! create {
    ($library:expr, $kind:literal, $symbol:ident($($argument:expr => $type:ty),* $(,)?)) => {
        Object::new($library, $kind, |out| call!($library, $symbol(out => *mut Pointer, $($argument => $type),*)))
    };
}

/// A primitive with its arguments.
pub(super) struct Step {
    primitive: Object,
    arguments: Vec<Argument>,
    _memories: Vec<Object>,
}

/// `dnnl_exec_arg_t`.
#[repr(C)]
struct Argument(i32, Pointer);

/// The library with its engine for the CPU, and a stream. Objects must be given only where their own kind is asked for.
pub(super) struct Dnnl {
    library: Library,
    stream: Object,
    engine: Object,
    execute: unsafe extern "C" fn(Pointer, Pointer, i32, *const Argument) -> i32,
    wait: unsafe extern "C" fn(Pointer) -> i32,
    set_data: unsafe extern "C" fn(Pointer, Pointer) -> i32,
    /// Its version and threads.
    pub about: String,
}

impl Dnnl {
    /// With that many threads, if they are OpenMP's.
    pub fn open(threads: i32) -> Result<Self> {
        let library = Library::open("oneDNN", &["libdnnl.so.3", "libdnnl.3.dylib", "dnnl.dll"])?;
        // SAFETY: the types are those of the headers, and of omp.h; the version is static.
        unsafe {
            let Version { numbers: [major, minor, patch], runtimes: [runtime, _], .. } =
                *library.function::<unsafe extern "C" fn() -> *const Version>("dnnl_version")?();
            require!(major == 3, "this oneDNN is version {major}, not 3");
            let threads = match runtime {
                RUNTIME_SEQUENTIAL => threads_in_words(1),
                RUNTIME_OPENMP => {
                    library.function::<unsafe extern "C" fn(i32)>("omp_set_num_threads")?(threads);
                    threads_in_words(library.function::<unsafe extern "C" fn() -> i32>("omp_get_max_threads")?())
                }
                _ => "its own choice of threads".into(),
            };
            let engine = create!(library, "engine", dnnl_engine_create(CPU => i32, 0 => usize))?;
            Ok(Self {
                library,
                stream: create!(library, "stream", dnnl_stream_create(engine.raw() => Pointer, IN_ORDER => u32))?,
                engine,
                execute: library.function("dnnl_primitive_execute")?,
                wait: library.function("dnnl_stream_wait")?,
                set_data: library.function("dnnl_memory_set_data_handle")?,
                about: format!("oneDNN {major}.{minor}.{patch}, {threads}"),
            })
        }
    }

    /// The layout of a tensor of floats.
    pub fn layout(&self, shape: &[usize], format: Format) -> Result<Object> {
        // SAFETY: the types are those of the header.
        unsafe {
            create!(self.library, "memory_desc", dnnl_memory_desc_create_with_tag(
                shape.len() as i32 => i32, &dims(shape) => *const Dims, F32 => i32, format as i32 => i32,
            ))
        }
    }

    pub fn are_equal(&self, [one, other]: [&Object; 2]) -> Result<bool> {
        type Equal = unsafe extern "C" fn(Pointer, Pointer) -> i32;
        // SAFETY: the types are those of the header, and both are layouts.
        unsafe { Ok(self.library.function::<Equal>("dnnl_memory_desc_equal")?(one.raw(), other.raw()) != 0) }
    }

    /// A tensor with data of its own.
    pub fn allocate(&self, layout: &Object) -> Result<Object> {
        self.memory(layout, std::ptr::without_provenance_mut(usize::MAX))
    }

    /// A tensor on `data`, which is not touched before a step runs.
    pub fn memory(&self, layout: &Object, data: *mut f32) -> Result<Object> {
        // SAFETY: the types are those of the header.
        unsafe {
            create!(self.library, "memory", dnnl_memory_create(
                layout.raw() => Pointer, self.engine.raw() => Pointer, data => *mut f32,
            ))
        }
    }

    /// Puts a tensor on other data.
    pub fn point_at(&self, memory: &Object, data: *mut f32) -> Result<()> {
        // SAFETY: the object is a tensor, and the data is not touched.
        self.library.check("dnnl_memory_set_data_handle", unsafe { (self.set_data)(memory.raw(), data.cast()) })
    }

    /// The plan of a convolution in strict f32, from the layouts of its source, weights and destination. `steps` are the
    /// strides, the gaps between taps, and the padding before and after.
    pub fn plan_convolution(
        &self,
        [source, weights, destination]: [&Object; 3],
        bias: Option<&Object>,
        steps: [[usize; 2]; 4],
        post_op: Option<PostOp>,
    ) -> Result<Object> {
        let (library, [strides, gaps, before, after]) = (self.library, steps.map(|pair| dims(&pair)));
        let eltwise = post_op.map(|post_op| match post_op {
            PostOp::Relu { slope } => (32, slope, 0.0),
            PostOp::Clip { most } => (46, 0.0, most),
        });
        // SAFETY: the types are those of the header; the library copies what it is given; the bias is optional.
        unsafe {
            let post_ops = create!(library, "post_ops", dnnl_post_ops_create())?;
            if let Some((kind, alpha, beta)) = eltwise {
                call!(library, dnnl_post_ops_append_eltwise(
                    post_ops.raw() => Pointer, kind => i32, alpha => f32, beta => f32,
                ))?;
            }
            let options = create!(library, "primitive_attr", dnnl_primitive_attr_create())?;
            call!(library, dnnl_primitive_attr_set_fpmath_mode(options.raw() => Pointer, STRICT_MATH => i32))?;
            call!(library, dnnl_primitive_attr_set_post_ops(options.raw() => Pointer, post_ops.raw() => Pointer))?;
            create!(library, "primitive_desc", dnnl_convolution_forward_primitive_desc_create(
                self.engine.raw() => Pointer, FORWARD_INFERENCE => i32, DIRECT => i32, source.raw() => Pointer,
                weights.raw() => Pointer, bias.map_or(null_mut(), Object::raw) => Pointer, destination.raw() => Pointer,
                &strides => *const Dims, &gaps => *const Dims, &before => *const Dims, &after => *const Dims,
                options.raw() => Pointer,
            ))
        }
    }

    /// The layouts that a plan settled on for its source, weights and destination.
    pub fn layouts_of(&self, plan: &Object) -> Result<[Object; 3]> {
        type Query = unsafe extern "C" fn(Pointer, i32, i32) -> Pointer;
        // SAFETY: the types are those of the header; these are `dnnl_query_src_md`, `_weights_md` and `_dst_md`.
        let [source, weights, destination] = [129, 131, 133].map(|what| unsafe {
            let layout = self.library.function::<Query>("dnnl_primitive_desc_query_md")?(plan.raw(), what, 0);
            create!(self.library, "memory_desc", dnnl_memory_desc_clone(layout => Pointer))
        });
        Ok([source?, weights?, destination?])
    }

    /// The name of a plan's implementation.
    pub fn name_of(&self, plan: &Object) -> Result<String> {
        let mut name: *const c_char = null();
        // SAFETY: the types are those of the header; the name is a C string that lives as long as the plan.
        unsafe {
            call!(self.library, dnnl_primitive_desc_query(
                plan.raw() => Pointer, QUERY_NAME => i32, 0 => i32, &mut name => *mut *const c_char,
            ))?;
            Ok(CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }

    /// A plan's primitive on these tensors.
    pub fn step(&self, plan: &Object, tensors: &[(Role, &Object)]) -> Result<Step> {
        // SAFETY: the types are those of the header.
        let primitive = unsafe { create!(self.library, "primitive", dnnl_primitive_create(plan.raw() => Pointer)) }?;
        let (arguments, _memories) =
            tensors.iter().map(|&(role, memory)| (Argument(role as i32, memory.raw()), memory.clone())).unzip();
        Ok(Step { primitive, arguments, _memories })
    }

    /// The step that copies a tensor to another, each given with its layout.
    pub fn reorder(&self, [from, from_layout]: [&Object; 2], [to, to_layout]: [&Object; 2]) -> Result<Step> {
        let engine = self.engine.raw();
        // SAFETY: the types are those of the header; attributes are optional.
        let plan = unsafe {
            create!(self.library, "primitive_desc", dnnl_reorder_primitive_desc_create(
                from_layout.raw() => Pointer, engine => Pointer, to_layout.raw() => Pointer, engine => Pointer,
                null_mut() => Pointer,
            ))
        }?;
        self.step(&plan, &[(Role::Source, from), (Role::Destination, to)])
    }

    /// Runs the steps to their end.
    ///
    /// # Safety
    /// The data of each of their tensors must be alive, as large as its layout, and writable if it is a destination.
    pub unsafe fn run(&self, steps: &[Step]) -> Result<()> {
        for Step { primitive, arguments, .. } in steps {
            // SAFETY: the step keeps its objects alive, and the caller vouches for their data.
            let status = unsafe {
                (self.execute)(primitive.raw(), self.stream.raw(), arguments.len() as i32, arguments.as_ptr())
            };
            self.library.check("dnnl_primitive_execute", status)?;
        }
        // SAFETY: the object is a stream.
        self.library.check("dnnl_stream_wait", unsafe { (self.wait)(self.stream.raw()) })
    }
}
