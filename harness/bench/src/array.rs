//! Arrays in logical shape, and their `.npy` files.

use crate::{Error, Outputs, Result};
use kernelmark_device::Element;
use kernelmark_model::text::folder_name;
use ndarray::{ArrayD, Dimension};
use ndarray_npy::{WritableElement, WriteNpyError};
use std::path::{Path, PathBuf};

type Writer = Box<dyn Fn(&Path) -> Result<(), WriteNpyError>>;

/// An input or output as `--save-arrays` writes it: of floats, integers or complex numbers.
pub struct Array(Writer);

impl<T: WritableElement + 'static, D: Dimension + 'static> From<ndarray::Array<T, D>> for Array {
    fn from(array: ndarray::Array<T, D>) -> Self {
        Self(Box::new(move |path| ndarray_npy::write_npy(path, &array)))
    }
}

impl Array {
    /// Row-major `values` of the given shape.
    ///
    /// # Panics
    /// If the shape does not have as many elements as there are values.
    pub fn new<T: WritableElement + 'static>(shape: &[usize], values: Vec<T>) -> Self {
        ArrayD::from_shape_vec(shape, values).expect("the shape matches the values").into()
    }

    /// The same in single precision.
    pub fn f32(shape: &[usize], values: Vec<f32>) -> Self {
        Self::new(shape, values)
    }

    /// A copy of `values`, in one dimension.
    pub fn vector<T: WritableElement + Clone + 'static>(values: &[T]) -> Self {
        Self::new(&[values.len()], values.to_vec())
    }

    /// The first output as a vector, whatever its type.
    pub(crate) fn first_of(outputs: &Outputs) -> Self {
        fn of<T: Element + WritableElement>(outputs: &Outputs) -> Option<Array> {
            Some(outputs.get::<T>(0)).filter(|values| !values.is_empty()).map(Array::vector)
        }
        let types = [
            of::<f32>, of::<f64>, of::<i8>, of::<u8>, of::<i16>, of::<u16>, of::<i32>, of::<u32>, of::<i64>, of::<u64>,
        ];
        types.iter().find_map(|of| of(outputs)).unwrap_or_else(|| Self::vector::<f32>(&[]))
    }

    /// `root/case/name.npy`.
    pub fn path(root: &Path, case: &str, name: &str) -> PathBuf {
        root.join(folder_name(case)).join(format!("{name}.npy"))
    }

    /// Writes that file.
    pub fn save(&self, root: &Path, case: &str, name: &str) -> Result<()> {
        let path = Self::path(root, case, name);
        path.parent().iter().try_for_each(|folder| std::fs::create_dir_all(folder).map_err(Error::at(folder)))?;
        (self.0)(&path).map_err(|error| Error::at(&path)(std::io::Error::other(error)))
    }
}
