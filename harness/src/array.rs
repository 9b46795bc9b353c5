//! Arrays in logical shape, and their `.npy` files.

use crate::{Error, Result};
use ndarray::{Array1, ArrayD};
use num_complex::{Complex, Complex32, Complex64};
use std::path::{Path, PathBuf};

/// An input or output as `--save-arrays` writes it.
#[derive(Clone, Debug)]
pub enum Array {
    /// Single precision.
    F32(ArrayD<f32>),
    /// Double precision.
    F64(ArrayD<f64>),
    /// Pairs in single precision.
    Complex32(ArrayD<Complex32>),
    /// Pairs in double precision.
    Complex64(ArrayD<Complex64>),
}

impl Array {
    /// Row-major `values` of the given shape.
    ///
    /// # Panics
    /// If the shape does not have as many elements as there are values.
    pub fn f32(shape: &[usize], values: Vec<f32>) -> Self {
        Self::F32(ArrayD::from_shape_vec(shape, values).expect("the shape matches the values"))
    }

    /// The same as [`Array::f32`] in double precision.
    pub fn f64(shape: &[usize], values: Vec<f64>) -> Self {
        Self::F64(ArrayD::from_shape_vec(shape, values).expect("the shape matches the values"))
    }

    /// A complex vector, from real and imaginary parts in turn.
    pub fn paired(self) -> Self {
        fn pairs<T: Copy>(parts: ArrayD<T>) -> ArrayD<Complex<T>> {
            let (real, imaginary) = (parts.iter().step_by(2), parts.iter().skip(1).step_by(2));
            Array1::from_iter(real.zip(imaginary).map(|(re, im)| Complex::new(*re, *im))).into_dyn()
        }
        match self {
            Self::F32(parts) => Self::Complex32(pairs(parts)),
            Self::F64(parts) => Self::Complex64(pairs(parts)),
            complex => complex,
        }
    }

    /// Writes `root/case/name.npy`.
    pub(crate) fn save(&self, root: &Path, case: &str, name: &str) -> Result<()> {
        let folder = root.join(folder_name(case));
        std::fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        let path = folder.join(format!("{name}.npy"));
        match self {
            Self::F32(array) => ndarray_npy::write_npy(&path, array),
            Self::F64(array) => ndarray_npy::write_npy(&path, array),
            Self::Complex32(array) => ndarray_npy::write_npy(&path, array),
            Self::Complex64(array) => ndarray_npy::write_npy(&path, array),
        }
        .map_err(|error| Error::at(&path)(std::io::Error::other(error)))
    }
}

/// A case's name as one harmless path component, short enough for any file system.
pub(crate) fn folder_name(case: &str) -> PathBuf {
    let keep = |(index, c): (usize, char)| match c {
        '.' if index > 0 => c,
        _ if c.is_alphanumeric() || "-+=,".contains(c) => c,
        _ => '_',
    };
    let name: String = case.chars().enumerate().map(keep).collect();
    let start = (name.len().saturating_sub(200)..).find(|&index| name.is_char_boundary(index)).unwrap_or(0);
    name[start..].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_names_cannot_leave_the_folder() {
        assert_eq!(folder_name("../../etc"), Path::new("_._.._etc"));
        assert_eq!(folder_name("n=1,c=3 a.mtx"), Path::new("n=1,c=3_a.mtx"));
        assert_eq!(folder_name(&"é".repeat(300)).as_os_str().len(), 200);
    }
}
