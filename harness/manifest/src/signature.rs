//! A launch's arguments, made to fit the kernel's parameters.

use crate::element::{self, is_float, with_element};
use crate::expression::{Scope, spelled};
use crate::format::{Launch, Text};
use kernelmark_bench::device::{Argument, Parameter, Space, Value};
use kernelmark_bench::offer::Number;
use kernelmark_bench::{Error, Local, Result};
use num_traits::NumCast;
use std::collections::BTreeMap;

/// An argument as it is written.
pub(crate) enum Given {
    Buffer(Text),
    /// `local float[64]`, without its first word.
    Local(Text),
    /// An expression, and the type of any cast before it.
    Scalar(Option<&'static str>, Text),
}

impl Given {
    pub fn of(text: &Text, is_buffer: impl Fn(&str) -> bool, scope: &Scope) -> Self {
        let cast = text.text.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        if is_buffer(&text.text) {
            Self::Buffer(text.clone())
        } else if let Some(array) = text.text.trim_start_matches("__").strip_prefix("local ") {
            Self::Local(text.part(array))
        } else if let Some((Ok(element), rest)) =
            cast.map(|(name, rest)| (element::named(&text.part(name), scope), rest))
        {
            Self::Scalar(Some(element), text.part(rest))
        } else {
            Self::Scalar(None, text.clone())
        }
    }
}

/// The value of each. If one does not fit, the error has both lists side by side.
pub(crate) fn arguments(
    launch: &Launch,
    parameters: &[Option<Parameter>],
    scope: &Scope,
    buffers: &BTreeMap<&str, Value>,
) -> Result<Vec<Value>> {
    let (given, kernel) = (&launch.arguments, &launch.kernel.text);
    let fit = |(text, parameter): (&Text, &Option<Parameter>)| value(text, parameter.as_ref(), scope, buffers);
    let values = Vec::from_iter(given.iter().zip(parameters).map(fit));
    let misfit = |at: usize| values.get(at).and_then(|value| value.as_ref().ok()?.as_ref().err());
    if given.len() == parameters.len() && (0..given.len()).all(|at| misfit(at).is_none()) {
        return values.into_iter().filter_map(|value| value.map(Result::ok).transpose()).collect();
    }
    let own = |at: usize| match parameters.get(at) {
        Some(Some(parameter)) => format!("{parameter} {}", parameter.name),
        other => if other.is_some() { "?" } else { "(none)" }.into(),
    };
    let count = given.len().max(parameters.len());
    let width = (0..count).map(|at| own(at).len()).fold(10, usize::max);
    let line = |at: usize| {
        let why = misfit(at).map(|why| format!("    <- {why}")).unwrap_or_default();
        format!("\n  {:width$}  {}{why}", own(at), given.get(at).map_or("(none)", |text| &text.text))
    };
    Err(launch.listed.fault(format!(
        "the {} arguments do not fit the {} parameters of kernel {kernel}; list one for each, in its order\n  {:width$}  the manifest{}",
        given.len(),
        parameters.len(),
        "the kernel",
        String::from_iter((0..count).map(line))
    )))
}

/// The value or, within `Ok`, why it is not for that parameter.
fn value(
    text: &Text,
    parameter: Option<&Parameter>,
    scope: &Scope,
    buffers: &BTreeMap<&str, Value>,
) -> Result<Result<Value, String>> {
    let value = match Given::of(text, |name| buffers.contains_key(name), scope) {
        Given::Buffer(name) => buffer(text, buffers[&*name.text].clone(), parameter, scope)?,
        Given::Local(array) => {
            let (element, len) = element::flat_array(&array, scope)?;
            with_element!(element, T => Local::<T>::new(len).value())
        }
        Given::Scalar(..) if parameter.is_some_and(|parameter| parameter.space != Space::Value) => {
            let is_local = parameter.is_some_and(|parameter| parameter.space == Space::Local);
            return Ok(Err(format!(
                "a number, where {} is needed",
                if is_local { "\"local TYPE[SIZE]\"" } else { "a buffer" }
            )));
        }
        Given::Scalar(cast, expression) => {
            let own =
                parameter.and_then(|parameter| parameter.element().filter(|element| *element == parameter.declared));
            let Some(element) = cast.or(own) else {
                return Ok(Err(format!("its type is not known; write it, as in \"(int) {}\"", expression.text)));
            };
            match scope.evaluate(&expression)? {
                Number::Real(real) if !is_float(element) && real.fract() != 0.0 => {
                    return Ok(Err(format!("{real} is no whole number")));
                }
                number => scalar(&number, element).ok_or_else(|| {
                    text.skip(format!(
                        "`{}` is {}, which the kernel's {element} cannot hold",
                        text.text,
                        spelled(&number)
                    ))
                })?,
            }
        }
    };
    Ok(if parameter.is_none_or(|parameter| value.suits(parameter)) {
        Ok(value)
    } else {
        Err(format!("this is {}", value.parameter()))
    })
}

/// Indices may be taken with or without a sign. Where cases come in two precisions, a kernel may be for one.
fn buffer(text: &Text, value: Value, parameter: Option<&Parameter>, scope: &Scope) -> Result<Value, Error> {
    let (own, has_precisions) = (value.element(), matches!(scope.get("real"), Some(Number::Type(_))));
    match parameter.filter(|parameter| parameter.space == Space::Global).and_then(Parameter::element) {
        Some(wanted) if wanted.trim_start_matches('u') == own.trim_start_matches('u') => Ok(value.taken_as(wanted)),
        Some(wanted) if has_precisions && is_float(wanted) && is_float(own) => {
            Err(text.skip(format!("the kernel takes {wanted}, and this case is in {own}; see --precision")))
        }
        _ => Ok(value),
    }
}

fn scalar(number: &Number, element: &str) -> Option<Value> {
    with_element!(element, T => match *number {
        Number::Whole(whole) => <T as NumCast>::from(whole).map(|scalar| scalar.value()),
        Number::Real(real) => <T as NumCast>::from(real).map(|scalar| scalar.value()),
        Number::Type(_) => None,
    })
}
