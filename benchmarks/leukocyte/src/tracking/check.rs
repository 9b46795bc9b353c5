//! The check of a tracked video.
//!
//! Tracks are not compared with the reference's, since a small difference can end a track a frame sooner, or move the
//! stop of one of Rodinia's snakes. Instead, what the device computed is compared with f64 on the same inputs: all the
//! scores, and each frame's windows, fields and snakes from the variant's own state before it. Solving a frame's fields
//! takes about a second, so that is done for a few, and the rest get a cheap check.

use super::fields::Solved;
use super::follow::distance;
use super::pipeline::Tracked;
use super::{Style, Threads, Tracking, detect};
use crate::imgvf::{self, Rule};
use crate::video::synthetic::Scene;
use kernelmark_harness::check::{Mismatch, Reference, Verdict};
use kernelmark_harness::device::digest;
use kernelmark_harness::{Error, Outputs};
use ndarray::Array2;
use rayon::prelude::*;
use std::cell::RefCell;
use std::collections::HashSet;

/// How far a track of a generated video may be from its disc, in pixels.
const TRUTH_TOLERANCE: f64 = 1.0;

/// The error allowed in a score. Its variance is a difference of sums, which loses more the higher the score.
fn score_tolerance(score: f64) -> f64 {
    2e-5 * (1.0 + score.abs()).powi(3)
}

fn about(subject: String) -> impl FnOnce(Mismatch) -> Mismatch {
    move |why| Mismatch(format!("{subject} {why}"))
}

pub(super) fn digest_of(solved: &[Solved]) -> u32 {
    let of = |plane: &Array2<f64>| digest(plane.as_standard_layout().as_slice().unwrap_or_default());
    digest(Vec::from_iter(solved.iter().map(|one| [of(&one.edges), of(&one.field), one.sweeps as u32])).as_flattened())
}

/// The check of each frame as it goes by.
pub(super) struct FrameCheck {
    rule: Rule,
    /// The frames that have passed, each with a digest. Later launches mostly repeat them.
    passed: RefCell<HashSet<(usize, u32)>>,
}

impl FrameCheck {
    pub fn new(rule: Rule) -> Self {
        Self { rule, passed: RefCell::default() }
    }

    /// Checks `each` of that many cells, unless the frame of that number has passed with that digest.
    pub fn check(
        &self,
        (frame, digest): (usize, u32),
        cells: usize,
        each: impl Fn(usize, Rule) -> Result<(), Mismatch> + Sync,
    ) -> Result<(), Error> {
        if !self.passed.borrow().contains(&(frame, digest)) {
            let rule = self.rule;
            let fault = (0..cells).into_par_iter().find_map_first(|cell| each(cell, rule).err());
            fault.map_or(Ok(()), Err).map_err(about(format!("in frame {frame},"))).map_err(Error::Wrong)?;
            self.passed.borrow_mut().insert((frame, digest));
        }
        Ok(())
    }
}

impl Tracking {
    pub fn check(&self, outputs: &Outputs) -> Verdict {
        let tracked = Tracked::of(outputs, self.task.frames);
        let (scoring, frames) = (self.check_scores(&tracked)?, self.task.checked_frames());
        let solutions = self.solve(tracked.samples().iter().map(|[edges, _]| edges.to_owned()).collect());
        let (solutions, len): (Vec<_>, _) =
            (solutions.iter().map(|solution| &**solution).collect(), tracked.fields.len());
        let fields = imgvf::check(&solutions, &[len], tracked.fields, tracked.sweeps);
        let fields = fields.map_err(about(format!("in the fields of frames {frames:?},")))?;
        // Rodinia's tracks are not meant to be right, and another rule of IMGVF may lose a cell for good reason.
        if let Some(scene) =
            self.scene.as_ref().filter(|_| self.task.style != Style::Rodinia && self.rule == Rule::default())
        {
            self.check_truth(scene, &tracked)?;
        }
        Ok(if frames.is_empty() { scoring } else { fields })
    }

    fn check_scores(&self, tracked: &Tracked) -> Verdict {
        // Where the lowest and the highest are as strong as f32 can tell, either may win.
        let expected = self.extremes.iter().zip(tracked.scores).map(|([low, high], actual)| {
            match detect::strongest([*low, *high]) {
                best if (low + high).abs() > score_tolerance(best) => best,
                _ if *actual < 0.0 => *low,
                _ => *high,
            }
        });
        let (expected, shape): (Vec<_>, _) = (expected.collect(), self.extremes.shape());
        let tolerances = expected.iter().copied().map(score_tolerance).collect();
        let accuracy =
            Reference::within(shape, expected, tolerances).check(tracked.scores).map_err(about("in GICOV,".into()))?;

        let scores = Array2::from_shape_fn(self.extremes.dim(), |(y, x)| tracked.scores[y * shape[1] + x]);
        let dilated = detect::dilate(&scores, Threads::All).into_raw_vec_and_offset().0;
        let exactly = Reference::within(shape, dilated, vec![0.0; scores.len()]);
        exactly.check(tracked.dilated).map(|_| accuracy).map_err(about("in the dilation,".into()))
    }

    /// Every track must start at a disc of its own and stay with it to the last frame, and every disc in the region must
    /// have one.
    fn check_truth(&self, scene: &Scene, tracked: &Tracked) -> Result<(), Mismatch> {
        let (cells, rows) = (Vec::from_iter(tracked.cells()), &self.task.region.rows);
        let first = scene.truth(0);
        let nearest = |[x, y, _]: [f64; 3]| {
            (0..first.len()).min_by(|a, b| distance(first[*a], [x, y]).total_cmp(&distance(first[*b], [x, y])))
        };
        let discs: Vec<_> = cells.iter().filter_map(|(track, _)| nearest(*track.first()?)).collect();
        for (disc, [x, y]) in first.iter().enumerate() {
            let (found, is_inside) =
                (discs.iter().filter(|other| **other == disc).count(), rows.start as f64 + 2.0..rows.end as f64 - 3.0);
            if found > 1 || (found == 0 && is_inside.contains(y)) {
                return Err(Mismatch(format!("the disc at ({x:.1}, {y:.1}) was found {found} times")));
            }
        }
        for frame in 0..=self.task.frames {
            let truth = scene.truth(frame);
            for (cell, ((track, _), disc)) in cells.iter().zip(&discs).enumerate() {
                let fault = match track.get(frame).map(|[x, y, _]| distance([*x, *y], truth[*disc])) {
                    Some(miss) if miss <= TRUTH_TOLERANCE => continue,
                    Some(miss) => format!("is {miss:.2} pixels from its disc"),
                    None => "has lost its disc".into(),
                };
                return Err(Mismatch(format!("in frame {frame}, cell {cell} {fault}")));
            }
        }
        Ok(())
    }
}
