//! The edge maps of a frame's windows and their fields, on the device and on the host.

use crate::imgvf::kernels::{Builder, Solver, Workload, pack, table};
use crate::imgvf::{self, Rule};
use kernelmark_harness::check::Mismatch;
use kernelmark_harness::device::Application;
use kernelmark_harness::{Buffer, Error, Result, Setup};
use ndarray::Array2;

/// One window.
#[derive(Clone)]
pub(super) struct Solved {
    /// Within 0..1.
    pub edges: Array2<f64>,
    pub field: Array2<f64>,
    pub sweeps: usize,
}

impl Solved {
    /// The cheap check of the field.
    pub fn check(&self, cell: usize, rule: Rule) -> Result<(), Mismatch> {
        imgvf::rest::check(&self.edges, &self.field, self.sweeps, rule)
            .map_err(|why| Mismatch(format!("the field of cell {cell}, {why}")))
    }
}

pub(super) fn widened(shape: [usize; 2], values: &[f32]) -> Array2<f64> {
    Array2::from_shape_vec(shape, values.iter().copied().map(f64::from).collect())
        .expect("there is a value for each pixel")
}

/// An IMGVF kernel and its buffers.
pub(super) struct Fields {
    solver: Solver,
    /// The windows that there is room for, and their pixels.
    pub capacity: usize,
    pub pixels: usize,
    pub table: Buffer<u32>,
    pub edges: Buffer<f32>,
    pub field: Buffer<f32>,
    sweeps: Buffer<u32>,
}

impl Fields {
    /// With room for that many windows, of up to that size.
    pub fn new(setup: &mut Setup, builder: Builder, rule: Rule, capacity: usize, size: [usize; 2]) -> Result<Self> {
        let workload = Workload { sizes: vec![size; capacity], may_be_smaller: true, rule };
        let pixels = workload.pixels();
        Ok(Self {
            solver: workload.build(setup, builder)?,
            table: setup.scratch(3 * capacity)?,
            edges: setup.scratch(pixels)?,
            field: setup.scratch(pixels)?,
            sweeps: setup.scratch(capacity)?,
            capacity,
            pixels,
        })
    }

    /// Gives the device the table of windows of these sizes.
    pub fn lay_out(&self, application: &Application, sizes: impl ExactSizeIterator<Item = [usize; 2]>) -> Result<()> {
        if sizes.len() > self.capacity {
            return Err(Error::Wrong(Mismatch(format!("in GICOV, {} cells were found, far too many", sizes.len()))));
        }
        application.write(&self.table, &table(sizes))
    }

    /// Starts on the first windows of the table.
    pub fn queue(&self, application: &mut Application, windows: usize) -> Result<()> {
        let buffers = [&self.edges as _, &self.table as _, &self.field as _, &self.sweeps as _];
        self.solver.launch(windows, buffers, |program, kernel, grid, arguments| {
            application.queue("imgvf", program, kernel, grid, arguments)
        })?;
        application.end_stage("imgvf");
        Ok(())
    }

    /// The start of `edges` or `field`, as windows of these sizes.
    pub fn planes(application: &Application, buffer: &Buffer<f32>, sizes: &[[usize; 2]]) -> Result<Vec<Array2<f64>>> {
        let all = application.read(buffer, sizes.iter().map(|[rows, cols]| rows * cols).sum())?;
        let plane =
            |(size, window): (&[usize; 2], &[u32])| widened(*size, &all[window[0] as usize..][..size[0] * size[1]]);
        Ok(sizes.iter().zip(table(sizes.iter().copied()).chunks(3)).map(plane).collect())
    }

    /// Reads what the device has made of these edge maps.
    pub fn fetch(&self, application: &Application, edges: Vec<Array2<f64>>) -> Result<Vec<Solved>> {
        let sizes = Vec::from_iter(edges.iter().map(|edges| edges.dim().into()));
        let fields = Self::planes(application, &self.field, &sizes)?.into_iter();
        let solved = edges.into_iter().zip(fields.zip(application.read(&self.sweeps, sizes.len())?));
        Ok(solved.map(|(edges, (field, sweeps))| Solved { edges, field, sweeps: sweeps as usize }).collect())
    }

    /// Solves edge maps from the host.
    pub fn solve(&self, application: &mut Application, edges: Vec<Array2<f64>>) -> Result<Vec<Solved>> {
        self.lay_out(application, edges.iter().map(|edges| edges.dim().into()))?;
        application.write(&self.edges, &pack(&edges))?;
        application.end_stage("transfers");
        self.queue(application, edges.len())?;
        application.wait()?;
        self.fetch(application, edges).inspect(|_| application.end_stage("transfers"))
    }
}
