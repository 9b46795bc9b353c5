//! The whole application on a video.

mod check;
mod detect;
mod engines;
mod fields;
mod files;
mod film;
mod follow;
mod pictures;
mod pipeline;
mod plane;
mod rodinia;

pub(crate) use film::{Film, Footage, Style};

use crate::imgvf::kernels::Builder;
use crate::imgvf::reference::{Solution, normalise};
use crate::imgvf::{self, Batch, Rule, WINDOW};
use crate::video::synthetic::Scene;
use crate::video::{Frame, Video};
use check::FrameCheck;
use detect::{MARGIN, POINTS, Peak, RADII, THRESHOLD};
use fields::Fields;
use follow::device::Follower;
use follow::outline::LARGEST_SIDE;
use kernelmark_harness::{Array, Error, Outputs, Result, Setup, Work, note};
use ndarray::Array2;
use pipeline::{Task, Tracked};
use rayon::prelude::*;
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
    /// The cells that the reference finds.
    cells: usize,
    /// The reference's fields in the first tracked frame.
    first_fields: Vec<Rc<Solution>>,
    /// Its fields, by the bits of their edge maps. Variants that agree on one share it.
    solutions: RefCell<HashMap<Array2<u64>, Rc<Solution>>>,
    /// The discs of a generated video.
    scene: Option<Scene>,
    work: Work,
}

impl Tracking {
    pub fn new(film: &Film, rule: Rule, seed: u64) -> Result<Self> {
        let (video, scene) = match &film.footage {
            Footage::File(path) => (Video::open_up_to(path, Some(film.frames))?, None),
            Footage::Synthetic(cells) => {
                let scene = Scene::new(*cells, seed);
                (scene.film(film.frames + 1)?, Some(scene))
            }
        };
        let region = film.region(&video.name, video.size)?;
        video.notes.iter().for_each(|text| note!("note: {text}"));
        let (style, frame_check) = (film.style.clone(), FrameCheck::new(rule));
        let mut task = Task { video, frames: film.frames, style, region, largest_side: LARGEST_SIDE, frame_check };
        let first = task.video.frame(0)?;
        let extremes = detect::extreme_scores(task.band(&first).view(), Threads::All);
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
        } else if film.has_one_frame {
            note!("note: {name} has one frame, which is too few to track in, so its cells are only detected");
        }
        let (edges, lifetimes) =
            if task.frames > 0 { first_windows(&task, &first, &peaks)? } else { Default::default() };
        // In f32, a peak may be a pixel off, and its window a size larger.
        task.largest_side = edges.iter().map(|edges| edges.nrows() + 2).max().unwrap_or(LARGEST_SIDE);

        let (task, cells, (first_fields, solutions, work)) = (Rc::new(task), peaks.len(), Default::default());
        let mut tracking = Self { task, rule, extremes, cells, first_fields, solutions, scene, work };
        tracking.first_fields = tracking.solve(edges);
        Ok(Self { work: tracking.nominal_work(&lifetimes), ..tracking })
    }

    /// The reference's fields of edge maps that are within 0..1.
    fn solve(&self, edges: Vec<Array2<f64>>) -> Vec<Rc<Solution>> {
        let (mut known, rule) = (self.solutions.borrow_mut(), self.rule);
        let keys = Vec::from_iter(edges.iter().map(|edges| edges.mapv(f64::to_bits)));
        let missing = Vec::from_iter(keys.iter().zip(edges).filter(|(key, _)| !known.contains_key(*key)));
        let solved: Vec<_> =
            missing.into_par_iter().map(|(key, edges)| (key, Solution::of_normalised(edges, rule))).collect();
        known.extend(solved.into_iter().map(|(key, solution)| (key.clone(), Rc::new(solution))));
        keys.iter().map(|key| known[key].clone()).collect()
    }

    /// That of GICOV, and of IMGVF as if each cell had its first window in every frame that it has one: later windows
    /// depend on the variant's own tracks.
    fn nominal_work(&self, lifetimes: &[usize]) -> Work {
        let ((rows, cols), Task { frames, video, .. }) = (self.extremes.dim(), &*self.task);
        let points = (rows - 2 * MARGIN) * (cols - 2 * MARGIN) * POINTS * RADII.len();
        let sweeping =
            self.first_fields.iter().zip(lifetimes).map(|(field, frames)| *frames as f64 * imgvf::flops(field));
        Work {
            flops: FLOPS_PER_POINT * points as f64 + sweeping.sum::<f64>(),
            bytes: ((frames + 1) * video.size[0] * video.size[1]) as f64,
        }
    }

    pub fn work(&self) -> Work {
        self.work
    }

    /// The solver's launch in the first tracked frame.
    pub fn first_batch(&self) -> Option<Batch> {
        (self.task.frames > 0).then(|| Batch::of(self.first_fields.clone(), self.rule))
    }

    pub fn on_device(&self, setup: &mut Setup, builder: Builder) -> Result<()> {
        let (task, is_rodinias) = (self.task.clone(), self.task.style == Style::Rodinia);
        // A score near the threshold may make a cell in f32 and none in f64.
        let capacity = if task.frames > 0 { self.cells + self.cells / 16 + 4 } else { 1 };
        let largest = if is_rodinias { WINDOW } else { [task.largest_side; 2] };
        let fields = Fields::new(setup, builder, self.rule, capacity, largest)?;
        let follower = (!is_rodinias).then(|| Follower::new(setup, task.video.size, &fields)).transpose()?;
        let engine = engines::Device::new(setup, self.extremes.dim().into(), fields, follower)?;
        setup.describe(format!("cells: {}", self.cells));
        setup.works_through("frames", task.frames)?;
        setup.as_application(move |application| task.run(&engine, application));
        Ok(())
    }

    pub fn on_host(&self, setup: &mut Setup) -> Result<()> {
        let (task, engine) = (self.task.clone(), engines::Host(self.rule));
        setup.works_through("frames", task.frames)?;
        setup.as_application(move |application| task.run(&engine, application));
        Ok(())
    }

    /// The first frame, if it can still be read.
    pub fn inputs(&self) -> Vec<(&str, Array)> {
        Vec::from_iter(self.task.video.frame(0).map(|frame| ("frame", frame.levels().into())))
    }

    /// The cells that a variant found, and those of them whose tracks end before the video does.
    pub fn cells(&self, outputs: &Outputs) -> [usize; 2] {
        let ends = Vec::from_iter(Tracked::of(outputs, self.task.frames).cells().map(|(_, end)| end));
        [ends.len(), ends.iter().flatten().count()]
    }

    pub fn output(&self, outputs: &Outputs) -> Array {
        Tracked::of(outputs, self.task.frames).tracks.to_owned().into()
    }
}

/// The edge map of each cell in the first tracked frame, and the frames in which it has one.
fn first_windows(task: &Task, first: &Frame, peaks: &[Peak]) -> Result<(Vec<Array2<f64>>, Vec<usize>)> {
    let second = task.video.frame(1)?;
    if task.style == Style::Rodinia {
        let starts = rodinia::starts(peaks, task.band(first).view(), task.region.band.start, Threads::All);
        let edges = |start| normalise(&rodinia::Window::around(start, second.size()).edges(&second));
        return Ok((starts.into_iter().map(edges).collect(), vec![task.frames; peaks.len()]));
    }
    let cast = task.cast(first, peaks, Threads::All);
    let edges = cast.members.iter().map(|member| member.cell.window(&second, &member.state).edges).collect();
    Ok((edges, follow::lifetimes(task, cast)?))
}
