//! A kernel with its arguments checked and set, and its launch grid.

use super::buffer::{ELEMENT_NAMES, Memory};
use super::handle::{Event, Handle, failed};
use super::{Buffer, Device, DeviceInfo, Element, Image, Program};
use crate::{Error, Result, require};
use cl3::error_codes as codes;
use cl3::kernel as cl;
use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::rc::Rc;

/// A launch as whole work-groups, so that the global size always divides by the local one.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    groups: [usize; 3],
    local: [usize; 3],
}

impl Grid {
    /// That many groups of that size, in up to three dimensions.
    pub fn groups<const D: usize>(groups: [usize; D], local: [usize; D]) -> Self {
        let pad = |sizes: [usize; D]| std::array::from_fn(|axis| sizes.get(axis).map_or(1, |size| (*size).max(1)));
        Self { groups: pad(groups), local: pad(local) }
    }

    /// Enough groups for at least that many work-items; the kernel must ignore the rest.
    pub fn covering<const D: usize>(items: [usize; D], local: [usize; D]) -> Self {
        Self::groups(std::array::from_fn(|axis| items[axis].div_ceil(local[axis])), local)
    }

    fn group_size(&self) -> usize {
        self.local.iter().product()
    }

    fn fit(&self, device: &DeviceInfo) -> Result<()> {
        let (size, limit, shape) = (self.group_size(), device.max_group, &device.max_group_shape);
        require!(size <= limit, "needs work-groups of {size}, and the device allows {limit}");
        let fits = self.local.iter().zip(shape).all(|(size, limit)| size <= limit);
        require!(fits, "needs work-groups of {:?}, and the device allows {shape:?}", self.local);
        Ok(())
    }
}

/// What a kernel can be given: a [`Buffer`], an [`Image`] or one [`Element`].
pub trait Argument {
    #[doc(hidden)]
    fn value(&self) -> Value;
}

/// A scalar's bytes or a buffer's memory, and its type.
pub struct Value {
    bytes: Vec<u8>,
    element: &'static str,
    memory: Option<Rc<Memory>>,
    /// The image whose handle is in `bytes`.
    _image: Option<Rc<Handle>>,
}

impl<T: Element> Argument for T {
    fn value(&self) -> Value {
        Value { bytes: bytemuck::bytes_of(self).to_vec(), element: T::NAME, memory: None, _image: None }
    }
}

impl<T: Element> Argument for Buffer<T> {
    fn value(&self) -> Value {
        Value { bytes: Vec::new(), element: T::NAME, memory: Some(self.memory.clone()), _image: None }
    }
}

impl Argument for Image {
    fn value(&self) -> Value {
        let bytes = self.0.raw().expose_provenance().to_ne_bytes().to_vec();
        Value { bytes, element: "image2d_t", memory: None, _image: Some(self.0.clone()) }
    }
}

/// One launch, ready to be queued any number of times.
pub(crate) struct Kernel {
    pub name: String,
    handle: Handle,
    grid: Grid,
    arguments: Vec<Value>,
}

impl Kernel {
    pub fn new(
        device: &Device,
        program: &Program,
        name: &str,
        grid: Grid,
        arguments: &[&dyn Argument],
    ) -> Result<Self> {
        grid.fit(&device.info)?;
        let action = format!("setting up kernel {name}");
        let c_name = CString::new(name).map_err(|error| Error::Input(error.to_string()))?;
        let handle = cl::create_kernel(program.handle.raw(), &c_name).map_err(failed(&action))?;
        let handle = Handle::new(handle, cl::release_kernel);
        let takes = u32::from(cl::get_kernel_info(handle.raw(), cl::CL_KERNEL_NUM_ARGS).map_err(failed(&action))?);
        if takes as usize != arguments.len() {
            return Err(Error::Driver(format!("kernel {name} takes {takes} arguments, not {}", arguments.len())));
        }
        let values: Vec<_> = arguments.iter().map(|argument| argument.value()).collect();
        for (index, value) in (0..).zip(&values) {
            // A program built from a binary may not know its argument types. The driver still checks their sizes.
            if let Ok(declared) =
                cl::get_kernel_arg_info(handle.raw(), index, cl::CL_KERNEL_ARG_TYPE_NAME).map(String::from)
                && !value.suits(&declared)
            {
                let given = format!("{}{}", value.element, if value.memory.is_some() { "*" } else { "" });
                return Err(Error::Driver(format!("argument {index} of kernel {name} is {declared}, not {given}")));
            }
            value.set(&handle, index).map_err(failed(&action))?;
        }
        Ok(Self { name: name.to_owned(), handle, grid, arguments: values })
    }

    /// Queues the launch. An event costs the device microseconds, so there is one only if `timed`.
    pub(super) fn enqueue(&self, device: &Device, timed: bool) -> Result<Option<Event>> {
        let Grid { groups, local } = self.grid;
        let global: [usize; 3] = std::array::from_fn(|axis| groups[axis] * local[axis]);
        for (index, buffer) in (0..).zip(&self.arguments).filter(|(_, value)| value.memory.is_some()) {
            buffer.set(&self.handle, index).map_err(failed("setting a kernel's buffer"))?;
        }
        let mut event = null_mut();
        let wanted = if timed { &raw mut event } else { null_mut() };
        let (queue, kernel) = (device.queue.raw(), self.handle.raw());
        // opencl3 has no launch without an event, so this calls the library that it loaded.
        let status = cl3::load_library().as_ref().ok().and_then(|library| {
            library.clEnqueueNDRangeKernel(queue, kernel, 3, null(), global.as_ptr(), local.as_ptr(), 0, null(), wanted)
        });
        match status.unwrap_or(codes::DLOPEN_FUNCTION_NOT_AVAILABLE) {
            codes::CL_SUCCESS => Ok(timed.then(|| Event::new(event))),
            code => Err(self.refusal(device, code)),
        }
    }

    /// The kernel's own group limit is consulted only after a refusal: NVIDIA reports 256 for kernels that run 1024.
    fn refusal(&self, device: &Device, code: i32) -> Error {
        let limit = cl::get_kernel_work_group_info(self.handle.raw(), device.id, cl::CL_KERNEL_WORK_GROUP_SIZE);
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
        if let Some(pointer) = self.memory.as_ref().and_then(|memory| memory.shared_pointer()) {
            // SAFETY: it points into a live allocation of `clSVMAlloc`.
            return unsafe { cl::set_kernel_arg_svm_pointer(kernel.raw(), index, pointer) };
        }
        let buffer = self.memory.as_ref().map(|memory| memory.raw().expose_provenance().to_ne_bytes());
        let bytes = buffer.as_ref().map_or(&self.bytes[..], |buffer| buffer);
        // SAFETY: the bytes are a scalar or a live `cl_mem`, as the kernel declares, and are copied by the call.
        unsafe { cl::set_kernel_arg(kernel.raw(), index, bytes.len(), bytes.as_ptr().cast()) }
    }

    /// Whether this fits a parameter of the declared type. A buffer may be taken as vectors, and a typedef as anything.
    fn suits(&self, declared: &str) -> bool {
        let pointee = declared.trim_end_matches(|c: char| c == '*' || c == ' ' || c.is_ascii_digit());
        declared.ends_with('*') == self.memory.is_some()
            && (pointee == self.element || !ELEMENT_NAMES.contains(&pointee))
    }
}
