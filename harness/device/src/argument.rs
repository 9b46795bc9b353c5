//! What kernels are given, and what they take.

use super::buffer::{ELEMENT_NAMES, Memory};
use super::handle::Handle;
use super::recipe::Operand;
use super::{Buffer, Device, Element, Image};
use crate::Result;
use cl3::kernel as cl;
use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;
use std::ptr::null;
use std::rc::Rc;

/// What a kernel can be given: a [`Buffer`], an [`Image`], a [`Local`] or one [`Element`].
pub trait Argument {
    /// The same with its type erased.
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
#[derive(Clone)]
pub struct Value(Content, &'static str);

#[derive(Clone)]
enum Content {
    Scalar(Vec<u8>),
    Buffer(Rc<Memory>),
    Image(Image),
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
        Value(Content::Image(self.clone()), "image2d_t")
    }
}

impl Value {
    pub(super) fn set(&self, kernel: &Handle, index: u32) -> Result<(), i32> {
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
                Content::Image(image) => set_object(image.handle.raw()),
                Content::Buffer(memory) => match memory.shared_pointer() {
                    Some(pointer) => cl::set_kernel_arg_svm_pointer(kernel, index, pointer),
                    None => set_object(memory.raw()),
                },
            }
        }
    }

    /// The bytes of local memory that it takes.
    pub(super) fn local_bytes(&self) -> usize {
        if let Content::Local(bytes) = self.0 { bytes } else { 0 }
    }

    pub(super) fn memory(self) -> Option<Rc<Memory>> {
        if let Content::Buffer(memory) = self.0 { Some(memory) } else { None }
    }

    pub(super) fn is_pointer(&self) -> bool {
        matches!(self.0, Content::Buffer(_) | Content::Local(_))
    }

    pub(super) fn is_shared(&self) -> bool {
        matches!(&self.0, Content::Buffer(memory) if memory.shared_pointer().is_some())
    }

    /// The name of its elements' type in OpenCL C.
    pub fn element(&self) -> &'static str {
        self.1
    }

    /// The same, for a kernel that takes its elements as another type.
    pub fn taken_as(self, element: &'static str) -> Self {
        Self(self.0, element)
    }

    /// The parameter that it is for, with no name.
    pub fn parameter(&self) -> Parameter {
        let space = match self.0 {
            Content::Scalar(_) | Content::Image(_) => Space::Value,
            Content::Buffer(_) => Space::Global,
            Content::Local(_) => Space::Local,
        };
        Parameter { name: String::new(), space, declared: self.1.into() }
    }

    /// Whether this fits a parameter. An array may be taken as vectors, and a typedef as anything.
    pub fn suits(&self, parameter: &Parameter) -> bool {
        parameter.space == self.parameter().space && parameter.element().is_none_or(|element| element == self.1)
    }

    /// `index_of` gives a buffer's place in the recipe.
    pub(super) fn operand(&self, device: &Device, index_of: &dyn Fn(&Rc<Memory>) -> usize) -> Result<Operand> {
        Ok(match &self.0 {
            Content::Scalar(bytes) => Operand::Scalar(self.1, bytes.clone()),
            Content::Buffer(memory) => Operand::Buffer(index_of(memory)),
            Content::Image(image) => Operand::Image(image.read(device)?),
            Content::Local(bytes) => Operand::Local(*bytes),
        })
    }
}

impl Argument for Value {
    fn value(&self) -> Value {
        self.clone()
    }
}

/// What a parameter points to.
#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    /// Nothing: it is a scalar, a vector or an image.
    Value,
    /// Global or constant memory.
    Global,
    /// Local memory.
    Local,
}

/// A kernel's parameter.
#[derive(Clone)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// What it points to.
    pub space: Space,
    /// Its type as the kernel spells it, without any `*`.
    pub declared: String,
}

impl Parameter {
    /// A program built from a binary may not know it.
    pub(super) fn of(kernel: &Handle, index: u32) -> Option<Self> {
        let ask = |what| cl::get_kernel_arg_info(kernel.raw(), index, what).ok();
        let declared = String::from(ask(cl::CL_KERNEL_ARG_TYPE_NAME)?).replace("unsigned ", "u");
        let space = match u32::from(ask(cl::CL_KERNEL_ARG_ADDRESS_QUALIFIER)?) {
            cl::CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Local,
            _ if declared.ends_with('*') => Space::Global,
            _ => Space::Value,
        };
        let name = ask(cl::CL_KERNEL_ARG_NAME).map(String::from).unwrap_or_default();
        Some(Self { name, space, declared: declared.trim_end_matches(['*', ' ']).into() })
    }

    /// The [`Element`] that it is made of, unless a typedef hides that.
    pub fn element(&self) -> Option<&'static str> {
        let bare = self.declared.trim_end_matches(|c: char| c.is_ascii_digit());
        ELEMENT_NAMES.iter().copied().find(|name| *name == bare)
    }
}

impl Display for Parameter {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let [before, after] = match self.space {
            Space::Value => ["", ""],
            Space::Global => ["", "*"],
            Space::Local => ["local ", "*"],
        };
        write!(out, "{before}{}{after}", self.declared)
    }
}
