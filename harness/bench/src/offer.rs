//! What a benchmark offers to a kernel that its user describes in a manifest.

use crate::{Result, Setup};
use kernelmark_device::{Argument, Element, Value};
use std::borrow::Cow;

/// What a name stands for in a manifest's expressions.
#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    /// A size, or 0 or 1 for no or yes.
    Whole(i64),
    /// Any other.
    Real(f64),
    /// A type's name in OpenCL C, such as that of the case's precision.
    Type(&'static str),
}

impl From<usize> for Number {
    fn from(size: usize) -> Self {
        Self::Whole(size as i64)
    }
}

impl From<bool> for Number {
    fn from(yes: bool) -> Self {
        Self::Whole(yes.into())
    }
}

impl From<f32> for Number {
    fn from(real: f32) -> Self {
        Self::Real(real.into())
    }
}

/// A buffer that is made only if it is wanted.
pub struct OfferedBuffer<'a> {
    /// What manifests call it.
    pub name: String,
    /// Outputs are always made, in their order.
    pub is_output: bool,
    /// Makes it.
    pub declare: Box<Declare<'a>>,
}

type Declare<'a> = dyn Fn(&mut Setup) -> Result<Value> + 'a;

/// The sizes and buffers of one problem.
#[derive(Default)]
pub struct Offer<'a> {
    /// By name.
    pub numbers: Vec<(String, Number)>,
    /// Its inputs and outputs.
    pub buffers: Vec<OfferedBuffer<'a>>,
    /// For each way in which this case is unusual, the names that tell of it. A manifest must use one to get the case.
    pub unusual: Vec<Vec<String>>,
}

impl<'a> Offer<'a> {
    /// Adds a number that any kernel may ignore.
    pub fn number(mut self, name: &str, value: impl Into<Number>) -> Self {
        self.numbers.push((name.into(), value.into()));
        self
    }

    /// Adds one that a kernel may ignore only while it has its `usual` value.
    pub fn option<T: Into<Number> + PartialEq>(self, name: &str, value: T, usual: T) -> Self {
        self.unusual_if(value != usual, &[name]).number(name, value)
    }

    /// Keeps the case from manifests that use none of these names, if it is `so`.
    pub fn unusual_if(mut self, so: bool, names: &[&str]) -> Self {
        self.unusual.extend(so.then(|| names.iter().map(|name| name.to_string()).collect()));
        self
    }

    /// Adds any buffer.
    pub fn buffer(mut self, name: &str, is_output: bool, declare: impl Fn(&mut Setup) -> Result<Value> + 'a) -> Self {
        self.buffers.push(OfferedBuffer { name: name.into(), is_output, declare: Box::new(declare) });
        self
    }

    /// See [`Setup::input`].
    pub fn input<T: Element>(self, name: &str, values: impl Into<Cow<'a, [T]>>) -> Self {
        let values = values.into();
        self.buffer(name, false, move |setup| Ok(setup.input(&values)?.value()))
    }

    /// See [`Setup::output`] and, with `initial`, [`Setup::in_out`].
    pub fn output<T: Element>(self, name: &str, len: usize, initial: Option<&'a [T]>) -> Self {
        self.buffer(name, true, move |setup| match initial {
            Some(initial) => Ok(setup.in_out(initial)?.value()),
            None => Ok(setup.output::<T>(len)?.value()),
        })
    }
}
