//! The whole application on a video.

mod check;
mod detect;
mod engines;
mod files;
mod film;
mod pictures;
mod pipeline;
mod plane;
mod snake;
mod spline;

pub(crate) use film::{Film, Footage, Style};

use crate::imgvf::kernels::Builder;
use crate::imgvf::reference::Solution;
use crate::imgvf::{self, Batch, Rule};
use crate::video::Video;
use crate::video::synthetic::Scene;
use check::FrameCheck;
use detect::{MARGIN, POINTS, RADII, THRESHOLD};
use kernelmark_harness::{Array, Error, Outputs, Result, Setup, Work, note};
use ndarray::{Array2, s};
use pipeline::{Task, Tracked};
use rayon::prelude::*;
use snake::Window;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// The operations counted for one point of one circle: three for the outward gradient, and three for its two sums.
const FLOPS_PER_POINT: f64 = 6.0;

/// The check takes about 0.7 MB for each.
const MAX_CELLS: usize = 4096;

/// The threads that host code may use.
#[derive(Clone, Copy, PartialEq)]
enum Threads {
    One,
    All,
}

impl Threads {
    fn map<T: Send>(self, count: usize, each: impl Fn(usize) -> T + Sync) -> Vec<T> {
        if self == Self::One { (0..count).map(each).collect() } else { (0..count).into_par_iter().map(&each).collect() }
    }
}

/// A video, and what its check needs.
pub(crate) struct Tracking {
    task: Rc<Task>,
    rule: Rule,
    /// The reference's lowest and highest score of each pixel of the band.
    extremes: Array2<[f64; 2]>,
    /// Where the reference's tracks start.
    starts: Vec<[f64; 2]>,
    /// The reference's fields, by frame and window. Variants that agree on a window share one.
    solutions: RefCell<HashMap<(usize, Window), Rc<Solution>>>,
    /// The discs of a generated video.
    scene: Option<Scene>,
    work: Work,
}

impl Tracking {
    pub fn new(film: &Film, rule: Rule, seed: u64) -> Result<Self> {
        let (video, scene) = match &film.footage {
            Footage::File(path) => (Video::open(path)?, None),
            Footage::Synthetic(cells) => {
                let scene = Scene::new(*cells, seed);
                (scene.film(film.frames + 1)?, Some(scene))
            }
        };
        let region = film.region(&video.name, video.size)?;
        let task =
            Task { video, frames: film.frames, style: film.style.clone(), region, frame_check: FrameCheck::new(rule) };
        let first = task.video.frame(0)?;
        let band = first.slice(s![task.region.band.clone(), ..]);
        let extremes = detect::extreme_scores(band, Threads::All);
        let scores = extremes.mapv(detect::strongest);
        let peaks = task.region.peaks(&task.style, &scores, &detect::dilate(&scores, Threads::All));
        let (name, rows) = (&task.video.name, &task.region.rows);
        let place = format!("in rows {}-{} of its first frame", rows.start, rows.end - 1);
        if peaks.is_empty() {
            return Err(Error::Input(format!(
                "{name} has no cells {place}: no circle of radius 8 to 20 scores above {THRESHOLD}"
            )));
        } else if peaks.len() > MAX_CELLS && task.frames > 0 {
            let cells = peaks.len();
            return Err(Error::Input(format!(
                "{name} has {cells} cells {place}, and {MAX_CELLS} can be tracked; use --rows"
            )));
        } else if task.video.count == 1 && scene.is_none() {
            note!("note: {name} has one frame, which is too few to track in, so its cells are only detected");
        }
        let starts = task.starts(&peaks, band, Threads::All);
        let (solutions, work) = Default::default();
        let tracking = Self { task: Rc::new(task), rule, extremes, starts, solutions, scene, work };
        Ok(Self { work: tracking.nominal_work()?, ..tracking })
    }

    /// The reference's fields in a frame, for cells that were at `centres` in the one before.
    fn solve(&self, frame: usize, centres: &[[f64; 2]]) -> Result<Vec<Rc<Solution>>> {
        let (mut known, rule) = (self.solutions.borrow_mut(), self.rule);
        let keys: Vec<_> =
            centres.iter().map(|centre| (frame, Window::around(*centre, self.task.video.size))).collect();
        let missing: Vec<_> = keys.iter().filter(|key| !known.contains_key(key)).collect();
        if !missing.is_empty() {
            let picture = self.task.video.frame(frame)?;
            let solved =
                Threads::All.map(missing.len(), |index| Solution::new(&missing[index].1.edges(&picture), rule));
            known.extend(missing.into_iter().cloned().zip(solved.into_iter().map(Rc::new)));
        }
        Ok(keys.iter().map(|key| known[key].clone()).collect())
    }

    /// That of GICOV, and of IMGVF as if every frame were the first: later windows depend on the variant's own tracks.
    fn nominal_work(&self) -> Result<Work> {
        let ((rows, cols), Task { frames, video, .. }) = (self.extremes.dim(), &*self.task);
        let points = (rows - 2 * MARGIN) * (cols - 2 * MARGIN) * POINTS * RADII.len();
        let solutions = if *frames > 0 { self.solve(1, &self.starts)? } else { Vec::new() };
        let sweeping = *frames as f64 * solutions.iter().map(|solution| imgvf::flops(solution)).sum::<f64>();
        Ok(Work {
            flops: FLOPS_PER_POINT * points as f64 + sweeping,
            bytes: ((frames + 1) * video.size[0] * video.size[1]) as f64,
        })
    }

    pub fn work(&self) -> Work {
        self.work
    }

    /// The solver's launch in the first tracked frame.
    pub fn first_batch(&self) -> Option<Batch> {
        Some(Batch::of((self.task.frames > 0).then(|| self.solve(1, &self.starts).ok())??, self.rule))
    }

    pub fn on_device(&self, setup: &mut Setup, builder: Builder) -> Result<()> {
        let engine = engines::Device::new(setup, builder, self.rule, self.extremes.dim().into(), self.starts.len())?;
        let task = self.task.clone();
        setup.describe(format!("cells: {}", self.starts.len()));
        setup.works_through("frames", task.frames);
        setup.as_application(move |application| task.run(&engine, application));
        Ok(())
    }

    pub fn on_host(&self, setup: &mut Setup) {
        let (task, engine) = (self.task.clone(), engines::Host(self.rule));
        setup.works_through("frames", task.frames);
        setup.as_application(move |application| task.run(&engine, application));
    }

    /// The first frame, if it can still be read.
    pub fn inputs(&self) -> Vec<(&str, Array)> {
        Vec::from_iter(self.task.video.frame(0).map(|frame| ("frame", frame.into())))
    }

    /// The cells that a variant found.
    pub fn cells(&self, outputs: &Outputs) -> usize {
        Tracked::of(outputs, self.task.frames).centres(0).len()
    }

    pub fn output(&self, outputs: &Outputs) -> Array {
        Tracked::of(outputs, self.task.frames).tracks.to_owned().into()
    }
}
