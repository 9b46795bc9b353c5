//! GICOV, dilation and IMGVF on the device, and in f64 on one thread of the host.

use super::detect::{self, POINTS};
use super::pipeline::Engine;
use super::plane::direction;
use super::{MAX_CELLS, Threads};
use crate::imgvf::kernels::{Builder, Solver, Workload, pack};
use crate::imgvf::{Rule, WINDOW, reference};
use kernelmark_harness::device::{Application, Program};
use kernelmark_harness::{Buffer, Defines, Grid, Result, Setup};
use ndarray::{Array2, ArrayView2};

pub(super) struct Host(pub Rule);

impl Engine for Host {
    const THREADS: Threads = Threads::One;

    fn score(&self, application: &mut Application, band: ArrayView2<f32>) -> Result<[Array2<f64>; 2]> {
        let scores = detect::extreme_scores(band, Threads::One).mapv(detect::strongest);
        application.end_stage("gicov");
        let dilated = detect::dilate(&scores, Threads::One);
        application.end_stage("dilation");
        Ok([scores, dilated])
    }

    fn solve(&self, application: &mut Application, images: &[Array2<f64>]) -> Result<Vec<(Array2<f64>, usize)>> {
        let solved = images.iter().map(|image| reference::solve(image, &self.0, |_, _| {}));
        Ok(solved.inspect(|_| application.end_stage("imgvf")).collect())
    }
}

pub(super) struct Device {
    detection: Program,
    /// The pixels of a work-item of the detection, and the work-items of its groups.
    lanes: usize,
    group: usize,
    /// The band, its two gradients, the scores and their dilation.
    planes: [Buffer<f32>; 5],
    offsets: Buffer<i32>,
    normals: Buffer<f32>,
    solver: Solver,
    /// The windows that fit in these: their images and fields, and their table and sweep counts.
    capacity: usize,
    pixels: [Buffer<f32>; 2],
    tables: [Buffer<u32>; 2],
}

impl Device {
    /// For a band of that size, in which about that many cells will be found.
    pub fn new(
        setup: &mut Setup,
        builder: Builder,
        rule: Rule,
        [rows, cols]: [usize; 2],
        cells: usize,
    ) -> Result<Self> {
        let capacity = cells.min(MAX_CELLS);
        let workload = Workload { sizes: vec![WINDOW; capacity], may_be_smaller: true, rule };
        let (lanes, group) = if setup.device().is_cpu() { (8, 1) } else { (1, setup.group_size(128)) };
        let mut plane = || setup.scratch(rows * cols);
        Ok(Self {
            planes: [plane()?, plane()?, plane()?, plane()?, plane()?],
            solver: workload.build(setup, builder)?,
            detection: setup.program("leukocyte/detect.cl", &Defines::new().with("LANES", lanes))?,
            offsets: setup.input(&detect::offsets(cols))?,
            normals: setup
                .input(&(0..POINTS).flat_map(|k| direction(k, POINTS)).map(|part| part as f32).collect::<Vec<_>>())?,
            pixels: [setup.scratch(workload.pixels())?, setup.scratch(workload.pixels())?],
            tables: [setup.scratch(3 * capacity)?, setup.scratch(capacity)?],
            lanes,
            group,
            capacity,
        })
    }
}

fn widened(shape: (usize, usize), values: &[f32]) -> Array2<f64> {
    Array2::from_shape_vec(shape, values.iter().copied().map(f64::from).collect())
        .expect("there is a value for each pixel")
}

impl Engine for Device {
    const THREADS: Threads = Threads::All;

    fn score(&self, application: &mut Application, band: ArrayView2<f32>) -> Result<[Array2<f64>; 2]> {
        let ([frame, gx, gy, scores, dilated], rows, cols) =
            (&self.planes, &(band.nrows() as i32), &(band.ncols() as i32));
        let read = |application: &Application, plane| {
            application.read(plane, band.len()).map(|values| widened(band.dim(), &values))
        };
        let grid = Grid::covering([band.ncols().div_ceil(self.lanes), band.nrows()], [self.group, 1]);
        application.write(frame, band.as_standard_layout().as_slice().unwrap_or_default())?;
        let flat = Grid::covering([band.len()], [self.group * self.lanes]);
        application.launch(&self.detection, "gradient", flat, &[frame, gx, gy, rows, cols])?;
        application.launch(
            &self.detection,
            "gicov",
            grid,
            &[gx, gy, &self.offsets, &self.normals, scores, rows, cols],
        )?;
        let signed = read(application, scores)?;
        application.end_stage("gicov");
        application.launch(&self.detection, "dilate", grid, &[scores, dilated, rows, cols])?;
        let largest = read(application, dilated)?;
        application.end_stage("dilation");
        Ok([signed, largest])
    }

    fn solve(&self, application: &mut Application, images: &[Array2<f64>]) -> Result<Vec<(Array2<f64>, usize)>> {
        let (([image, field], [table, sweeps]), mut solved) = ((&self.pixels, &self.tables), Vec::new());
        for images in images.chunks(self.capacity) {
            let (pixels, windows) = pack(images);
            application.write(image, &pixels)?;
            application.write(table, &windows)?;
            self.solver.launch(images.len(), [image, table, field, sweeps], |program, kernel, grid, arguments| {
                application.launch(program, kernel, grid, arguments)
            })?;
            let (fields, counts) = (application.read(field, pixels.len())?, application.read(sweeps, images.len())?);
            for ((image, window), count) in images.iter().zip(windows.chunks(3)).zip(counts) {
                solved.push((widened(image.dim(), &fields[window[0] as usize..][..image.len()]), count as usize));
            }
        }
        Ok(solved)
    }
}
