//! Steps in time, each of which reads what the one before it wrote.

use kernelmark_bench::device::Element;
use kernelmark_bench::{Buffer, Error, Result, Setup};

/// The seconds that a reference may be expected to take. A worker that is silent for twice as long is ended.
const PATIENCE: f64 = 300.0;

/// Refuses steps that the host could not check in time. `rate` is the cells that one core updates in a second.
pub fn within_reach(cells: usize, steps: usize, rate: f64) -> Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let most = (PATIENCE * rate * cores as f64 / cells as f64) as usize;
    match steps <= most.max(1) {
        true => Ok(()),
        false => Err(Error::Input(format!(
            "{steps} steps of {cells} cells would take this host too long to check; its limit is --steps {}",
            most.max(1)
        ))),
    }
}

/// Declares `steps` steps from `first` to `last`, in launches of at most `depth` steps, and at least one launch.
///
/// `launch` is given the steps of one launch and the buffers to read and to write. Those alternate between `last` and a
/// workspace of `len` elements, so `first` is only read. The launches in the middle are declared once, and repeated.
pub fn advance<T: Element>(
    setup: &mut Setup,
    [steps, depth]: [usize; 2],
    ([first, last], len): ([&Buffer<T>; 2], usize),
    launch: impl Fn(&mut Setup, usize, [&Buffer<T>; 2]) -> Result<()>,
) -> Result<()> {
    if steps <= depth {
        return launch(setup, steps, [first, last]);
    }
    let (spare, middle) = (&setup.scratch(len)?, steps.div_ceil(depth) - 2);
    let (odd, even) = if middle % 2 == 0 { (spare, last) } else { (last, spare) };
    launch(setup, depth, [first, odd])?;
    setup.repeat(middle / 2, |setup| {
        launch(setup, depth, [odd, even])?;
        launch(setup, depth, [even, odd])
    })?;
    if middle % 2 == 1 {
        launch(setup, depth, [odd, even])?;
    }
    launch(setup, steps - (middle + 1) * depth, [spare, last])
}
