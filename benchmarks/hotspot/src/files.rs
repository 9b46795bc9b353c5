//! Files of temperatures or powers: the numbers of a square grid, row by row.

use kernelmark_harness::{Error, Result};
use kernelmark_rodinia::Numbers;
use std::path::{Path, PathBuf};

/// No temperature can then grow past 2^64, which `resident` relies on.
const LARGEST: f32 = 1e9;

/// A square grid as a file has it.
struct Square {
    side: usize,
    values: Vec<f32>,
}

/// The cells along each side of a file's grid.
pub fn side(temperature: &Path) -> Result<usize> {
    Ok(Square::read(temperature, "temperature")?.side)
}

/// The temperature and the power of n x n cells.
pub fn read([temperature, power]: &[PathBuf; 2], n: usize) -> Result<[Vec<f32>; 2]> {
    let squares = [Square::read(temperature, "temperature")?, Square::read(power, "power")?];
    let ([side, other], [temperature, power]) = (squares.each_ref().map(|it| it.side), [temperature, power]);
    let has = format!("{} has {side} x {side} cells", temperature.display());
    if side != other {
        Err(Error::Input(format!("{has}, but {} has {other} x {other}", power.display())))
    } else if !n.is_multiple_of(side) {
        Err(Error::Input(format!("{has}, so --size must be a multiple of {side}, and {n} is not")))
    } else {
        Ok(squares.map(|square| square.enlarged(n)))
    }
}

impl Square {
    /// A line has one number, a whole row or the whole grid; or a cell's index and its number, as in Rodinia's output.
    fn read(path: &Path, what: &str) -> Result<Self> {
        let (mut file, what) = (Numbers::open(path)?, format!("a {what} within ±{LARGEST:e}"));
        let (mut values, mut width, mut misnumbered) = (Vec::new(), 0, None);
        while width == 0 || !file.is_at_end() {
            let start = values.len();
            while values.len() == start || !file.is_at_end_of_line() {
                values.push(file.take(&what, |value: &f32| value.abs() <= LARGEST)?);
            }
            let found = values.len() - start;
            if start == 0 {
                width = found;
            } else if found != width {
                return Err(
                    file.fault(format!("expected as many numbers as on the first line, {width}, found {found}"))
                );
            }
            if width == 2 && values[start] != (start / 2) as f32 {
                misnumbered.get_or_insert_with(|| file.fault(format!("expected the index {} and a number", start / 2)));
            }
        }
        // Of all grids, only that of four cells has two numbers on a line.
        if width == 2 && values.len() != 4 {
            misnumbered.map_or(Ok(()), Err)?;
            (values, width) = (values.into_iter().skip(1).step_by(2).collect(), 1);
        }
        let (count, side) = (values.len(), values.len().isqrt());
        if side * side == count && [1, side, count].contains(&width) {
            return Ok(Self { side, values });
        }
        let rows = if width == 1 { count.to_string() } else { format!("{} rows of {width}", count / width) };
        Err(file.fault(format!("the file ends after {rows} cells, which is no square")))
    }

    /// With each cell repeated as a block.
    fn enlarged(&self, n: usize) -> Vec<f32> {
        let block = n / self.side;
        (0..n * n).map(|at| self.values[at / n / block * self.side + at % n / block]).collect()
    }
}
