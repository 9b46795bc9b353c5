//! The parts of the application that run on the device, or in f64 on one thread of the host.

use super::Threads;
use super::detect::{self, POINTS};
use super::fields::{Fields, Solved, widened};
use super::follow::Member;
use super::follow::device::Follower;
use super::follow::snake::State;
use super::plane::direction;
use crate::imgvf::{Rule, reference};
use crate::video::Frame;
use kernelmark_harness::device::{Application, Program};
use kernelmark_harness::{Buffer, Defines, Grid, Result, Setup};
use ndarray::{Array2, ArrayView2};

/// A frame's snakes, and a function that fetches their windows for the check.
type Followed<'a> = (Vec<State>, Box<dyn FnOnce(&Application) -> Result<Vec<Solved>> + 'a>);
type Meanwhile<'a> = &'a mut dyn FnMut(&mut Application) -> Result<()>;

pub(super) trait Engine {
    /// The threads for the other parts.
    const THREADS: Threads;
    /// The scores of a band of the frame and their dilation, as the stages `gicov` and `dilation`.
    fn score(&self, application: &mut Application, band: ArrayView2<f32>) -> Result<[Array2<f64>; 2]>;
    /// The fields of edge maps that are within 0..1.
    fn solve(&self, application: &mut Application, edges: Vec<Array2<f64>>) -> Result<Vec<Solved>>;
    /// Follows cells into a frame, and says whether they are others than in the last call. The host does `meanwhile`.
    fn follow(
        &self,
        application: &mut Application,
        frame: &Frame,
        members: (&[Member], bool),
        meanwhile: Meanwhile,
    ) -> Result<Followed<'_>>;
}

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

    fn solve(&self, application: &mut Application, edges: Vec<Array2<f64>>) -> Result<Vec<Solved>> {
        let solved = edges.into_iter().map(|edges| {
            let (field, sweeps) = reference::solve(&edges, &self.0, |_, _| {});
            application.end_stage("imgvf");
            Solved { edges, field, sweeps }
        });
        Ok(solved.collect())
    }

    fn follow(
        &self,
        application: &mut Application,
        frame: &Frame,
        (members, _): (&[Member], bool),
        meanwhile: Meanwhile,
    ) -> Result<Followed<'_>> {
        meanwhile(application)?;
        let windows = Vec::from_iter(members.iter().map(|member| member.cell.window(frame, &member.state)));
        application.end_stage("windows");
        let solved = self.solve(application, windows.iter().map(|window| window.edges.clone()).collect())?;
        let moved = |at: usize| members[at].cell.moved(&members[at].state, &windows[at], &solved[at].field);
        let states = (0..members.len()).map(moved).collect();
        application.end_stage("snakes");
        Ok((states, Box::new(|_| Ok(solved))))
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
    fields: Fields,
    /// Rodinia's tracking needs none.
    follower: Option<Follower>,
}

impl Device {
    /// For a band of that size.
    pub fn new(
        setup: &mut Setup,
        [rows, cols]: [usize; 2],
        fields: Fields,
        follower: Option<Follower>,
    ) -> Result<Self> {
        let (lanes, group) = if setup.device().is_cpu() { (8, 1) } else { (1, setup.group_size(128)) };
        let mut plane = || setup.scratch(rows * cols);
        Ok(Self {
            planes: [plane()?, plane()?, plane()?, plane()?, plane()?],
            detection: setup.program("leukocyte/detect.cl", &Defines::new().with("LANES", lanes))?,
            offsets: setup.input(&detect::offsets(cols))?,
            normals: setup
                .input(&(0..POINTS).flat_map(|k| direction(k, POINTS)).map(|part| part as f32).collect::<Vec<_>>())?,
            lanes,
            group,
            fields,
            follower,
        })
    }
}

impl Engine for Device {
    const THREADS: Threads = Threads::All;

    fn score(&self, application: &mut Application, band: ArrayView2<f32>) -> Result<[Array2<f64>; 2]> {
        let ([frame, gx, gy, scores, dilated], rows, cols) =
            (&self.planes, &(band.nrows() as i32), &(band.ncols() as i32));
        let read = |application: &Application, plane| {
            application.read(plane, band.len()).map(|values| widened(band.dim().into(), &values))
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

    fn solve(&self, application: &mut Application, edges: Vec<Array2<f64>>) -> Result<Vec<Solved>> {
        self.fields.solve(application, edges)
    }

    fn follow(
        &self,
        application: &mut Application,
        frame: &Frame,
        (members, is_new): (&[Member], bool),
        meanwhile: Meanwhile,
    ) -> Result<Followed<'_>> {
        let (fields, follower) = (&self.fields, self.follower.as_ref().expect("it was made for this style"));
        if is_new {
            follower.load(application, fields, members)?;
        }
        follower.begin(application, fields, members, frame)?;
        meanwhile(application)?;
        let sizes = Vec::from_iter(members.iter().map(|member| [member.cell.side; 2]));
        let fetch = move |application: &Application| {
            fields.fetch(application, Fields::planes(application, &fields.edges, &sizes)?)
        };
        Ok((follower.finish(application)?, Box::new(fetch)))
    }
}
