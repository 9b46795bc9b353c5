//! A kernel with its arguments checked and set.

use super::buffer::{ELEMENT_NAMES, Memory};
use super::handle::{Event, Handle, failed};
use super::{Buffer, Device, Element, Grid, Image, Program};
use crate::{Error, Result, require};
use cl3::error_codes as codes;
use cl3::kernel as cl;
use std::cell::{OnceCell, RefCell};
use std::ffi::CString;
use std::marker::PhantomData;
use std::ptr::{null, null_mut};
use std::rc::{Rc, Weak};

/// What a kernel can be given: a [`Buffer`], an [`Image`], a [`Local`] or one [`Element`].
pub trait Argument {
    #[doc(hidden)]
    fn value(&self) -> Value;
}

/// An array in local memory, whose length is given at the launch.
pub struct Local<T>(usize, PhantomData<T>);

impl<T: Element> Local<T> {
    /// Of that many elements.
    pub fn new(len: usize) -> Self {
        // OpenCL has no empty ones.
        Self(len.max(1), PhantomData)
    }
}

/// An argument, and the type of its elements.
pub struct Value(Content, &'static str);

enum Content {
    Scalar(Vec<u8>),
    Buffer(Rc<Memory>),
    Image(Rc<Handle>),
    /// Of that many bytes.
    Local(usize),
}

impl<T: Element> Argument for T {
    fn value(&self) -> Value {
        Value(Content::Scalar(bytemuck::bytes_of(self).to_vec()), T::NAME)
    }
}

impl<T: Element> Argument for Buffer<T> {
    fn value(&self) -> Value {
        Value(Content::Buffer(self.memory.clone()), T::NAME)
    }
}

impl<T: Element> Argument for Local<T> {
    fn value(&self) -> Value {
        Value(Content::Local(self.0.saturating_mul(size_of::<T>())), T::NAME)
    }
}

impl Argument for Image {
    fn value(&self) -> Value {
        Value(Content::Image(self.0.clone()), "image2d_t")
    }
}

/// A kernel of a built program, which all its launches share.
pub(super) struct Function {
    handle: Handle,
    /// The type of each parameter. A program built from a binary may not know them; the driver still checks their sizes.
    parameters: Vec<Option<String>>,
    /// The arguments that are set.
    given: RefCell<Weak<Vec<Value>>>,
}

impl Function {
    pub fn new(program: &Handle, name: &str) -> Result<Self> {
        let action = format!("setting up kernel {name}");
        let c_name = CString::new(name).map_err(|error| Error::Input(error.to_string()))?;
        let handle = cl::create_kernel(program.raw(), &c_name).map_err(failed(&action))?;
        let handle = Handle::new(handle, cl::release_kernel);
        let count = u32::from(cl::get_kernel_info(handle.raw(), cl::CL_KERNEL_NUM_ARGS).map_err(failed(&action))?);
        let declared = |index| {
            let ask = |what| cl::get_kernel_arg_info(handle.raw(), index, what).ok();
            let is_local = u32::from(ask(cl::CL_KERNEL_ARG_ADDRESS_QUALIFIER)?) == cl::CL_KERNEL_ARG_ADDRESS_LOCAL;
            Some(format!("{}{}", if is_local { LOCAL } else { "" }, String::from(ask(cl::CL_KERNEL_ARG_TYPE_NAME)?)))
        };
        Ok(Self { parameters: (0..count).map(declared).collect(), handle, given: RefCell::default() })
    }
}

const LOCAL: &str = "local ";

/// One launch, ready to be queued any number of times. Its program need not be built before the first.
pub struct Kernel {
    pub(super) name: String,
    program: Program,
    function: OnceCell<Rc<Function>>,
    grid: Grid,
    arguments: Rc<Vec<Value>>,
}

impl Kernel {
    /// Or a skip, if the device has no room for its groups.
    pub fn new(
        device: &Device,
        program: &Program,
        name: &str,
        grid: Grid,
        arguments: &[&dyn Argument],
    ) -> Result<Self> {
        grid.fit(&device.info)?;
        let values: Vec<_> = arguments.iter().map(|argument| argument.value()).collect();
        let add = |sum: u64, value: &Value| {
            if let Content::Local(bytes) = value.0 { sum.saturating_add(bytes as u64) } else { sum }
        };
        let (local, limit) = (values.iter().fold(0, add), device.info.local_memory);
        require!(local <= limit, "needs {local} bytes of local memory, and the device has {limit}");
        Ok(Self {
            name: name.into(),
            program: program.clone(),
            function: OnceCell::new(),
            grid,
            arguments: Rc::new(values),
        })
    }

    /// Its function, if that takes these arguments.
    fn function(&self, device: &Device) -> Result<&Function> {
        if let Some(function) = self.function.get() {
            return Ok(function);
        }
        let (name, function) = (&self.name, self.program.function(device, &self.name)?);
        let (takes, given) = (function.parameters.len(), self.arguments.len());
        if takes != given {
            return Err(Error::Driver(format!("kernel {name} takes {takes} arguments, not {given}")));
        }
        for (index, (value, declared)) in self.arguments.iter().zip(&function.parameters).enumerate() {
            if let Some(declared) = declared.as_ref().filter(|declared| !value.suits(declared)) {
                let (space, pointer) =
                    (if value.is_local() { LOCAL } else { "" }, if value.is_pointer() { "*" } else { "" });
                let given = format!("{space}{}{pointer}", value.1);
                return Err(Error::Driver(format!("argument {index} of kernel {name} is {declared}, not {given}")));
            }
        }
        Ok(self.function.get_or_init(|| function))
    }

    /// Queues the launch. An event costs the device microseconds, so there is one only if `timed`.
    pub(super) fn enqueue(&self, device: &Device, timed: bool) -> Result<Option<Event>> {
        let function = self.function(device)?;
        let is_set = function.given.take().as_ptr() == Rc::as_ptr(&self.arguments);
        // A buffer can have a stand-in in one launch and none in the next.
        for (index, value) in (0..).zip(&*self.arguments).filter(|(_, value)| !is_set || value.is_pointer()) {
            value
                .set(&function.handle, index)
                .map_err(|code| failed(&format!("setting up kernel {}", self.name))(code))?;
        }
        function.given.replace(Rc::downgrade(&self.arguments));
        let (global, local) =
            (self.grid.global.as_ptr(), self.grid.local.as_ref().map_or(null(), |local| local.as_ptr()));
        let mut event = null_mut();
        let wanted = if timed { &raw mut event } else { null_mut() };
        let (queue, kernel) = (device.queue.raw(), function.handle.raw());
        // opencl3 has no launch without an event, so this calls the library that it loaded.
        let status = cl3::load_library().as_ref().ok().and_then(|library| {
            library.clEnqueueNDRangeKernel(queue, kernel, 3, null(), global, local, 0, null(), wanted)
        });
        match status.unwrap_or(codes::DLOPEN_FUNCTION_NOT_AVAILABLE) {
            codes::CL_SUCCESS => Ok(timed.then(|| Event::new(event))),
            code => Err(self.refusal(device, function, code)),
        }
    }

    /// The kernel's own group limit is consulted only after a refusal: NVIDIA reports 256 for kernels that run 1024.
    fn refusal(&self, device: &Device, function: &Function, code: i32) -> Error {
        let limit = cl::get_kernel_work_group_info(function.handle.raw(), device.id, cl::CL_KERNEL_WORK_GROUP_SIZE);
        let (name, size, limit) = (&self.name, self.grid.group_size(), limit.map_or(usize::MAX, usize::from));
        match code {
            codes::CL_INVALID_WORK_GROUP_SIZE | codes::CL_OUT_OF_RESOURCES if size > limit => Error::Unsupported(
                format!("needs work-groups of {size}, and the device allows {limit} for kernel {name}"),
            ),
            _ => failed(&format!("launching kernel {name}"))(code),
        }
    }
}

impl Value {
    fn set(&self, kernel: &Handle, index: u32) -> Result<(), i32> {
        let kernel = kernel.raw();
        // SAFETY: the call copies a scalar's bytes or a live `cl_mem`; a local array has a size and no value; and a shared
        // pointer is into a live allocation of `clSVMAlloc`.
        unsafe {
            let set_object = |object: *mut std::ffi::c_void| {
                cl::set_kernel_arg(kernel, index, size_of_val(&object), (&raw const object).cast())
            };
            match &self.0 {
                Content::Scalar(bytes) => cl::set_kernel_arg(kernel, index, bytes.len(), bytes.as_ptr().cast()),
                Content::Local(bytes) => cl::set_kernel_arg(kernel, index, *bytes, null()),
                Content::Image(image) => set_object(image.raw()),
                Content::Buffer(memory) => match memory.shared_pointer() {
                    Some(pointer) => cl::set_kernel_arg_svm_pointer(kernel, index, pointer),
                    None => set_object(memory.raw()),
                },
            }
        }
    }

    fn is_local(&self) -> bool {
        matches!(self.0, Content::Local(_))
    }

    fn is_pointer(&self) -> bool {
        matches!(self.0, Content::Buffer(_) | Content::Local(_))
    }

    /// Whether this fits a parameter of the declared type. An array may be taken as vectors, and a typedef as anything.
    fn suits(&self, declared: &str) -> bool {
        let pointee =
            declared.trim_start_matches(LOCAL).trim_end_matches(|c: char| c == '*' || c == ' ' || c.is_ascii_digit());
        (declared.starts_with(LOCAL), declared.ends_with('*')) == (self.is_local(), self.is_pointer())
            && (pointee == self.1 || !ELEMENT_NAMES.contains(&pointee))
    }
}
