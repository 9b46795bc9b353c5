//! Rodinia's design, in which the host waits for the sums in every step.

use crate::{LEAST_Q0, Srad};
use kernelmark_harness::device::Queue;
use kernelmark_harness::{Defines, Grid, Result, Setup, require};

/// Rodinia stores columns where this stores rows, which is the same work on the transposed picture.
pub fn launch(setup: &mut Setup, problem: &Srad) -> Result<()> {
    let ([rows, columns], pixels) = (problem.case.shape.map(|side| side as u32), problem.picture.len());
    let (steps, rate, count, group) = (problem.case.steps, problem.rate(), pixels as u32, setup.group_size(256));
    require!(group > 1, "needs work-groups of 2, and the device allows 1");
    let (picture, result) = (setup.input(&problem.picture)?, setup.output::<f32>(pixels)?);
    let mut table =
        |len: u32, by| setup.input(&Vec::from_iter((0..len).map(|at: u32| at.saturating_add_signed(by).min(len - 1))));
    let [above, below, left, right] = [table(rows, -1)?, table(rows, 1)?, table(columns, -1)?, table(columns, 1)?];
    let mut array = || setup.scratch::<f32>(pixels);
    let [j, sums, squares, c] = [array()?, array()?, array()?, array()?];
    let [north, south, west, east] = [array()?, array()?, array()?, array()?];
    let totals = setup.scratch::<f32>(2)?;
    let program = setup.program("srad/baseline.cl", &Defines::new().with("GROUP", group))?;
    let grid = move |items| Grid::covering([items], [group]);

    setup.steer("steps", move |queue| {
        // The means of the deviations from `shift`, and of their squares.
        let moments = |queue: &mut Queue, shift: f32| -> Result<[f32; 2]> {
            queue.launch(&program, "prepare", grid(pixels), &[&count, &shift, &j, &sums, &squares])?;
            let mut stride = 1;
            while stride < pixels.max(2) {
                let terms = pixels.div_ceil(stride);
                queue.launch(
                    &program,
                    "reduce",
                    grid(terms),
                    &[&(terms as u32), &(stride as u32), &sums, &squares, &totals],
                )?;
                stride *= group;
            }
            Ok(queue.read(&totals)?.map(|total| total / pixels as f32))
        };
        queue.launch(&program, "expose", grid(pixels), &[&count, &picture, &j])?;
        let [mut mean, _] = moments(queue, 0.0)?;
        for _ in 0..steps {
            let [offset, square] = moments(queue, mean)?;
            mean += offset;
            let q0 = ((square - offset * offset) / (mean * mean)).max(LEAST_Q0);
            queue.launch(
                &program,
                "measure",
                grid(pixels),
                &[&rows, &columns, &q0, &above, &below, &left, &right, &j, &north, &south, &west, &east, &c],
            )?;
            queue.launch(
                &program,
                "update",
                grid(pixels),
                &[&rows, &columns, &rate, &below, &right, &north, &south, &west, &east, &c, &j],
            )?;
        }
        queue.launch(&program, "compress", grid(pixels), &[&count, &j, &result])
    });
    Ok(())
}
