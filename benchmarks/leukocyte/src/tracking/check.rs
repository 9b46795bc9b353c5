//! The check of a tracked video.
//!
//! Tracks are not compared with the reference's. A snake's stop test turns a difference of 1e-6 in a field into one of
//! 0.5 pixels now and then, and the two would drift apart. Instead, what the device computed is compared with f64 on
//! the same inputs: all the scores, and the fields of the windows that the variant's own tracks chose. Solving
//! takes over a second a frame, so that is done for a few, and every frame gets a cheap check as it goes by.

use super::pipeline::Tracked;
use super::{Style, Threads, Tracking, detect};
use crate::imgvf::{self, Rule};
use crate::video::synthetic::Scene;
use kernelmark_harness::Outputs;
use kernelmark_harness::check::{Mismatch, Reference, Verdict};
use kernelmark_harness::device::digest;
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

/// The cheap check of each frame's fields.
pub(super) struct FrameCheck {
    rule: Rule,
    /// The frames that have passed, each with a digest. Later launches mostly repeat them.
    passed: RefCell<HashSet<(usize, u32)>>,
}

impl FrameCheck {
    pub fn new(rule: Rule) -> Self {
        Self { rule, passed: RefCell::default() }
    }

    pub fn check(&self, frame: usize, images: &[Array2<f64>], solved: &[(Array2<f64>, usize)]) -> Result<(), Mismatch> {
        let of = |plane: &Array2<f64>| digest(plane.as_standard_layout().as_slice().unwrap_or_default());
        let (rule, cells) = (self.rule, || images.par_iter().zip(solved));
        let digests: Vec<_> = cells().map(|(image, (field, sweeps))| [of(image), of(field), *sweeps as u32]).collect();
        let key = (frame, digest(digests.as_flattened()));
        if !self.passed.borrow().contains(&key) {
            let fault = cells().enumerate().find_map_first(|(cell, (image, (field, sweeps)))| {
                let subject = format!("in frame {frame}, the field of cell {cell},");
                imgvf::rest::check(image, field, *sweeps, rule).map_err(about(subject)).err()
            });
            fault.map_or(Ok(()), Err)?;
            self.passed.borrow_mut().insert(key);
        }
        Ok(())
    }
}

impl Tracking {
    pub fn check(&self, outputs: &Outputs) -> Verdict {
        let tracked = Tracked::of(outputs, self.task.frames);
        let scoring = self.check_scores(&tracked)?;
        let (frames, mut solutions) = (self.task.checked_frames(), Vec::new());
        for frame in &frames {
            solutions
                .extend(self.solve(*frame, &tracked.centres(frame - 1)).map_err(|error| Mismatch(error.to_string()))?);
        }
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

    /// Every track must start at a disc of its own and stay with it, and every disc in the region must have one.
    fn check_truth(&self, scene: &Scene, tracked: &Tracked) -> Result<(), Mismatch> {
        let distance = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).hypot(a[1] - b[1]);
        let (first, rows) = (scene.truth(0), &self.task.region.rows);
        let nearest =
            |start| (0..first.len()).min_by(|a, b| distance(first[*a], start).total_cmp(&distance(first[*b], start)));
        let discs: Vec<_> = tracked.centres(0).into_iter().filter_map(nearest).collect();
        for (disc, [x, y]) in first.iter().enumerate() {
            let (found, is_inside) =
                (discs.iter().filter(|other| **other == disc).count(), rows.start as f64 + 2.0..rows.end as f64 - 3.0);
            if found > 1 || (found == 0 && is_inside.contains(y)) {
                return Err(Mismatch(format!("the disc at ({x:.1}, {y:.1}) was found {found} times")));
            }
        }
        let (last, truth) = (self.task.frames, scene.truth(self.task.frames));
        let misses = tracked.centres(last).into_iter().zip(discs).map(|(centre, disc)| distance(centre, truth[disc]));
        match misses.enumerate().find(|(_, miss)| last > 0 && (miss.is_nan() || *miss > TRUTH_TOLERANCE)) {
            Some((cell, miss)) => Err(Mismatch(format!("cell {cell} ends {miss:.2} pixels from its disc"))),
            None => Ok(()),
        }
    }
}
