//! Edge maps: generated from a seed, or read from a `.npy` file.

use kernelmark_harness::{Error, Result, random};
use ndarray::{Array2, ArrayD, ArrayViewD, Axis, Ix3};
use ndarray_npy::{ViewElement, ViewNpyError, ViewNpyExt};
use rand::Rng;
use std::io::Read;
use std::path::Path;

/// The gradient's length over a noisy picture of one cell, a disc of radius 10 near the middle.
pub(crate) fn generate(seed: u64, cell: usize, [rows, cols]: [usize; 2]) -> Array2<f64> {
    let mut rng = random::generator(seed, "cell", cell);
    let [y, x] = [rows, cols].map(|size| size as f64 * rng.random_range(0.4..0.6));
    let contrast = rng.random_range(15.0..40.0);
    let picture = Array2::from_shape_fn((rows + 2, cols + 2), |(i, j)| {
        let outside = (i as f64 - y).hypot(j as f64 - x) - 10.0;
        contrast / (1.0 + outside.exp()) + rng.random_range(-4.0..4.0)
    });
    Array2::from_shape_fn((rows, cols), |(i, j)| {
        (picture[(i + 1, j + 2)] - picture[(i + 1, j)]).hypot(picture[(i + 2, j + 1)] - picture[(i, j + 1)]) / 2.0
    })
}

/// The one map or the stack of maps in a file, and whether it was a stack.
pub(crate) fn read(path: &Path) -> Result<(Vec<Array2<f64>>, bool)> {
    let refuse = |why: String| Error::Input(format!("{}: {why}", path.display()));
    // The array is viewed in place, so a header cannot make us allocate more than the file holds.
    let mut file = std::fs::File::open(path).map_err(Error::at(path))?;
    let len = file.metadata().map_err(Error::at(path))?.len() as usize;
    let mut aligned = vec![0_u64; len.div_ceil(8)];
    let bytes = &mut bytemuck::cast_slice_mut(&mut aligned)[..len];
    file.read_exact(bytes).map_err(Error::at(path))?;
    let array = numbers(bytes).map_err(|error| refuse(format!("not a .npy file of real numbers ({error})")))?;

    let (shape, stacked) = (array.shape().to_vec(), array.ndim() == 3);
    let stack = if stacked { array } else { array.insert_axis(Axis(0)) }.into_dimensionality::<Ix3>().ok();
    let stack = stack.filter(|stack| !stack.is_empty());
    let stack =
        stack.ok_or_else(|| refuse(format!("the shape is {shape:?}, not rows x columns or a stack of those")))?;
    if let Some(((map, row, col), value)) =
        stack.indexed_iter().find(|(_, value)| value.is_nan() || value.abs() > 1e300)
    {
        return Err(refuse(format!("map {map} has {value:e} at row {row}, column {col}")));
    }
    Ok((stack.outer_iter().map(|map| map.to_owned()).collect(), stacked))
}

fn numbers(bytes: &[u8]) -> Result<ArrayD<f64>, ViewNpyError> {
    fn view<T: ViewElement + Copy>(bytes: &[u8], convert: fn(T) -> f64) -> Result<ArrayD<f64>, ViewNpyError> {
        ArrayViewD::<T>::view_npy(bytes).map(|array| array.mapv(convert))
    }
    let types: [fn(&[u8]) -> _; 7] = [
        |bytes| view::<f32>(bytes, f64::from),
        |bytes| view::<bool>(bytes, f64::from),
        |bytes| view::<u8>(bytes, f64::from),
        |bytes| view::<u16>(bytes, f64::from),
        |bytes| view::<i16>(bytes, f64::from),
        |bytes| view::<i32>(bytes, f64::from),
        |bytes| view::<i64>(bytes, |value| value as f64),
    ];
    let mut attempts = types.iter().map(|view| view(bytes));
    attempts
        .find(|attempt| !matches!(attempt, Err(ViewNpyError::WrongDescriptor(_))))
        .unwrap_or_else(|| view::<f64>(bytes, f64::from))
}
