//! What `scipy.sparse.save_npz` writes: a zip archive of the arrays `format`, `shape`, `data` and those of the format.
//!
//! | format | arrays | `data` |
//! | --- | --- | --- |
//! | `csr`, `csc` | `indptr`, `indices` | entries |
//! | `bsr` | the same, of blocks | blocks x height x width |
//! | `coo` | `row` and `col`, or both as `coords` | entries |
//! | `dia` | `offsets` | diagonals x columns. Zeros there are padding, as SciPy takes them |

mod array;

use super::assemble::{self, Batch, Entry};
use super::source::Zip;
use super::{Fault, Size};
use crate::matrix::Matrix;
use array::Array;
use npyz::TypeChar;
use rayon::prelude::*;

/// The values that a thread takes at a time.
const CHUNK: usize = 1 << 16;

/// Where the values of `data` are in the matrix: as the headers of arrays, and then as their elements.
enum Layout<I> {
    Compressed {
        starts: I,
        indices: I,
        by_columns: bool,
        block: [usize; 2],
    },
    Coordinates {
        rows: I,
        cols: I,
    },
    /// All rows and then all columns.
    Joined {
        coords: I,
    },
    Diagonals {
        offsets: I,
        length: usize,
    },
}

pub(super) fn is_npz(zip: &Zip) -> bool {
    !zip.is_empty() && zip.file_names_raw().all(|name| name.ends_with(b".npy"))
}

pub(super) fn read_size(zip: &mut Zip) -> Result<Size, Fault> {
    Ok(headers(zip)?.0)
}

pub(super) fn read(zip: &mut Zip) -> Result<Matrix, Fault> {
    let (size, data, layout) = headers(zip)?;
    let (layout, values) = (layout.read(zip, size)?, data.numbers(zip)?);
    let fault = |cause| data.fault(cause);
    match size.parts {
        1 => assemble::matrix::<1>(size, layout.batches(size, values).map_err(fault)?),
        _ => assemble::matrix::<2>(size, layout.batches(size, values).map_err(fault)?),
    }
}

fn headers(zip: &mut Zip) -> Result<(Size, Array, Layout<Array>), Fault> {
    if zip.index_for_name("format.npy").is_none() {
        return Err(Fault::Whole(
            "this .npz has no array `format`, so it is NumPy's and not a sparse matrix; save the matrix with \
             scipy.sparse.save_npz(FILE, scipy.sparse.csr_matrix(A))"
                .into(),
        ));
    }
    let (format, shape, data) =
        (Array::find(zip, "format")?.word(zip)?, Array::find(zip, "shape")?, Array::find(zip, "data")?);
    if shape.len() != 2 {
        return Err(shape.fault(format!("a matrix has 2 dimensions, and this array has {}", shape.len())));
    }
    let (shape, entries) = (shape.integers(zip)?, data.len());
    let size = Size { rows: shape[0], cols: shape[1], entries, parts: 1 + usize::from(data.kind == TypeChar::Complex) };
    let Size { rows, cols, .. } = size.checked().map_err(Fault::Whole)?;

    let has_coords = zip.index_for_name("coords.npy").is_some();
    let mut find = |name, shape: &[usize]| Array::find(zip, name)?.expect_shape(shape);
    let mut compressed = |lines: usize, count, by_columns, block| {
        let (starts, indices) = (find("indptr", &[lines + 1])?, find("indices", &[count])?);
        Ok::<_, Fault>(Layout::Compressed { starts, indices, by_columns, block })
    };
    let layout = match (format.as_str(), &data.shape[..]) {
        ("csr", [_]) => compressed(rows, entries, false, [1, 1])?,
        ("csc", [_]) => compressed(cols, entries, true, [1, 1])?,
        ("bsr", &[count, height, width]) if rows.is_multiple_of(height) && cols.is_multiple_of(width) => {
            compressed(rows / height, count, false, [height, width])?
        }
        ("coo", [_]) if has_coords => Layout::Joined { coords: find("coords", &[2, entries])? },
        ("coo", [_]) => Layout::Coordinates { rows: find("row", &[entries])?, cols: find("col", &[entries])? },
        ("dia", &[count, length]) => Layout::Diagonals { offsets: find("offsets", &[count])?, length },
        ("csr" | "csc" | "bsr" | "coo" | "dia", shape) => {
            return Err(data.fault(format!("its shape {shape:?} does not suit a {format} matrix of {rows} x {cols}")));
        }
        _ => return Err(Fault::Whole(format!("the format {format:?} is not csr, csc, bsr, coo or dia"))),
    };
    Ok((size, data, layout))
}

impl Layout<Array> {
    /// Every position that results is in the matrix.
    fn read(self, zip: &mut Zip, size: Size) -> Result<Layout<Vec<i32>>, Fault> {
        let within = |array: &Array, indices: &[i32], limit: usize| match indices
            .iter()
            .find(|index| !(0..limit as i32).contains(index))
        {
            Some(index) => Err(array.fault(format!("the index {index} is outside 0..{}", limit - 1))),
            None => Ok(()),
        };
        let mut indices_below = |array: &Array, limit| {
            array.integers(zip).and_then(|indices| within(array, &indices, limit).map(|()| indices))
        };
        Ok(match self {
            Self::Compressed { starts: pointers, indices: array, by_columns, block } => {
                let (starts, indices): (Vec<i32>, _) = (pointers.integers(zip)?, array.integers(zip)?);
                let used = starts[starts.len() - 1] as usize;
                if starts[0] != 0 || !starts.is_sorted() || used > indices.len() {
                    return Err(pointers.fault(format!("it must rise from 0 to at most {}", indices.len())));
                }
                within(&array, &indices[..used], if by_columns { size.rows } else { size.cols / block[1] })?;
                Layout::Compressed { starts, indices, by_columns, block }
            }
            Self::Coordinates { rows, cols } => {
                Layout::Coordinates { rows: indices_below(&rows, size.rows)?, cols: indices_below(&cols, size.cols)? }
            }
            Self::Joined { coords: array } => {
                let coords = array.integers(zip)?;
                within(&array, &coords[..size.entries], size.rows)?;
                within(&array, &coords[size.entries..], size.cols)?;
                Layout::Joined { coords }
            }
            Self::Diagonals { offsets, length } => Layout::Diagonals { offsets: offsets.integers(zip)?, length },
        })
    }
}

impl Layout<Vec<i32>> {
    /// The position of a value of `data`, unless it is spare. `line` is a compressed row or column not after its own,
    /// and becomes that.
    fn position(&self, size: Size, index: usize, line: &mut usize) -> Option<[usize; 2]> {
        match self {
            Self::Compressed { starts, indices, by_columns, block: [height, width] } => {
                let (block, inner) = (index / (height * width), index % (height * width));
                if *starts.get(*line + 1)? as usize <= block {
                    *line += starts[*line + 1..].partition_point(|start| *start as usize <= block);
                    starts.get(*line + 1)?;
                }
                let (along, across) = (*line * height + inner / width, indices[block] as usize * width + inner % width);
                Some(if *by_columns { [across, along] } else { [along, across] })
            }
            Self::Coordinates { rows, cols } => Some([rows[index] as usize, cols[index] as usize]),
            Self::Joined { coords } => Some([coords[index] as usize, coords[size.entries + index] as usize]),
            Self::Diagonals { offsets, length } => {
                let col = index % length;
                let row = col.checked_add_signed(-(offsets[index / length] as isize))?;
                (row < size.rows && col < size.cols).then_some([row, col])
            }
        }
    }

    fn batches<const PARTS: usize>(self, size: Size, values: Vec<f64>) -> Result<Vec<Batch<PARTS>>, String> {
        let batch = |(chunk, values): (usize, &[[f64; PARTS]])| {
            let (mut entries, mut line) = (Vec::with_capacity(values.len()), 0);
            for (index, &value) in (chunk * CHUNK..).zip(values) {
                let is_padding = matches!(self, Self::Diagonals { .. }) && value == [0.0; PARTS];
                match self.position(size, index, &mut line) {
                    Some([row, col]) if value.iter().any(|part| !part.is_finite()) => {
                        return Err(format!("the value at [{row}, {col}] is not a finite number"));
                    }
                    Some([row, col]) if !is_padding => entries.push(Entry { row: row as u32, col: col as u32, value }),
                    _ => {}
                }
            }
            Ok(Batch::new(size, &entries))
        };
        let batches: Vec<_> = values.as_chunks().0.par_chunks(CHUNK).enumerate().map(batch).collect();
        batches.into_iter().collect()
    }
}
