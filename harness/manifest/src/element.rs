//! Types of elements, which a manifest names and Rust must know.

use crate::expression::Scope;
use crate::format::Text;
use kernelmark_bench::Result;
use kernelmark_bench::device::ELEMENT_NAMES;
use kernelmark_bench::offer::Number;

/// Evaluates `$body` with `$T` as the type of that name.
macro_rules! with_element {
    ($name:expr, $T:ident => $body:expr) => {
        with_element!($name, $T => $body; "float" f32, "double" f64, "char" i8, "uchar" u8, "short" i16, "ushort" u16, "int" i32, "uint" u32, "long" i64; u64)
    };
    ($name:expr, $T:ident => $body:expr; $($text:literal $type:ty),*; $last:ty) => {
        match $name {
            $($text => {
                type $T = $type;
                $body
            })*
            _ => {
                type $T = $last;
                $body
            }
        }
    };
}
pub(crate) use with_element;

pub(crate) fn is_float(element: &str) -> bool {
    matches!(element, "float" | "double")
}

/// The type that is named, directly or by a name in the scope.
pub(crate) fn named(text: &Text, scope: &Scope) -> Result<&'static str> {
    if let Some(Number::Type(element)) = scope.get(&text.text) {
        return Ok(element);
    }
    let name = text.text.replace("unsigned ", "u");
    let found = ELEMENT_NAMES.iter().copied().find(|element| *element == name);
    found.ok_or_else(|| text.fault(format!("`{name}` is no type; use one of {}", ELEMENT_NAMES.join(", "))))
}

/// The type and the sizes in `float[m][n]`.
pub(crate) fn array(text: &Text) -> Result<(Text, Vec<Text>)> {
    let (element, sizes) = text.text.strip_suffix(']').and_then(|rest| rest.split_once('[')).ok_or_else(|| {
        text.fault(format!("`{}` is no array; write its type and its size, as in \"float[m * n]\"", text.text))
    })?;
    Ok((text.part(element), sizes.split("][").map(|size| text.part(size)).collect()))
}

/// That type, and the elements that the sizes make.
pub(crate) fn flat_array(text: &Text, scope: &Scope) -> Result<(&'static str, usize)> {
    let (element, sizes) = array(text)?;
    let len = sizes.iter().try_fold(1, |len: usize, size| scope.size(size).map(|size| len.saturating_mul(size)))?;
    Ok((named(&element, scope)?, len))
}
