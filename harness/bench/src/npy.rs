//! Reading NumPy's `.npy` files of real numbers, in either byte order and either layout.

use crate::{Error, Result};
use ndarray::{ArrayD, ShapeBuilder};
use npyz::{DType, NpyFile, Order, TypeChar};
use num_traits::{NumCast, ToPrimitive};
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::Path;

type Npy = NpyFile<BufReader<File>>;

fn with_file<T>(path: &Path, read: impl FnOnce(Npy) -> io::Result<T>) -> Result<T> {
    Npy::new(BufReader::new(File::open(path).map_err(Error::at(path))?)).and_then(read).map_err(|error| {
        let why = if error.kind() == ErrorKind::UnexpectedEof { "it is cut short".into() } else { error.to_string() };
        Error::Input(format!("{}: not a .npy file of real numbers ({why})", path.display()))
    })
}

fn shape(file: &NpyFile<impl Read>) -> Vec<usize> {
    file.shape().iter().map(|length| *length as usize).collect()
}

/// Its type as OpenCL C names it.
fn element(file: &NpyFile<impl Read>) -> io::Result<&'static str> {
    let kind = if let DType::Plain(kind) = file.dtype() { Some((kind.type_char(), kind.size_field())) } else { None };
    let names: &[_] = match kind {
        Some((TypeChar::Float, _)) => &["", "half", "float", "double"],
        Some((TypeChar::Int, _)) => &["char", "short", "int", "long"],
        Some((TypeChar::Uint, _)) => &["uchar", "ushort", "uint", "ulong"],
        Some((TypeChar::Bool, _)) => &["bool"],
        _ => &[],
    };
    let name = kind.and_then(|(_, bytes)| names.get(bytes.trailing_zeros() as usize));
    name.copied().ok_or_else(|| io::Error::other(format!("its type is {}", file.dtype().descr())))
}

/// The type of a file's elements as OpenCL C names it, and its shape.
pub fn header(path: &Path) -> Result<(&'static str, Vec<usize>)> {
    with_file(path, |file| Ok((element(&file)?, shape(&file))))
}

/// The array in a file, converted. An element that does not fit is an error.
pub fn read<T: NumCast>(path: &Path) -> Result<ArrayD<T>> {
    with_file(path, elements)
}

/// The same of a file whose header has been read.
pub fn elements<T: NumCast>(file: NpyFile<impl Read>) -> io::Result<ArrayD<T>> {
    fn all<S: npyz::Deserialize, N: ToPrimitive, T: NumCast>(
        file: NpyFile<impl Read>,
        number: fn(S) -> N,
    ) -> io::Result<Vec<T>> {
        let convert = |value: io::Result<S>| {
            T::from(number(value?)).ok_or_else(|| io::Error::other("an element is out of range"))
        };
        file.data().map_err(io::Error::other)?.map(convert).collect()
    }
    let shape = shape(&file).set_f(file.order() == Order::Fortran);
    let values = match element(&file)? {
        "half" => all(file, npyz::half::f16::to_f32),
        "float" => all(file, |value: f32| value),
        "double" => all(file, |value: f64| value),
        "bool" => all(file, |value: bool| value as u8),
        "char" => all(file, |value: i8| value),
        "short" => all(file, |value: i16| value),
        "int" => all(file, |value: i32| value),
        "long" => all(file, |value: i64| value),
        "uchar" => all(file, |value: u8| value),
        "ushort" => all(file, |value: u16| value),
        "uint" => all(file, |value: u32| value),
        _ => all(file, |value: u64| value),
    };
    ArrayD::from_shape_vec(shape, values?).map_err(io::Error::other)
}
