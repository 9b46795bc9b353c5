//! The application: detect in the first frame, then follow each cell through the others. One frame is in memory at a
//! time.

use super::check::FrameCheck;
use super::detect::{Peak, Region};
use super::snake::{Snake, Window};
use super::{Style, Threads, plane, spline};
use crate::imgvf::reference::normalise;
use crate::video::Video;
use kernelmark_harness::device::Application;
use kernelmark_harness::{Outputs, Result};
use ndarray::{Array2, ArrayView2, ArrayView3, s};

/// The frames whose mean y a snake is pulled towards.
const RECENT_FRAMES: usize = 10;
/// The most frames whose fields are kept, to be compared with the reference's.
const CHECKED_FRAMES: usize = 4;

/// The parts that run on the device, or in f64 on the host.
pub(super) trait Engine {
    /// The threads for the other parts.
    const THREADS: Threads;
    /// The scores of a band of the frame and their dilation, as the stages `gicov` and `dilation`.
    fn score(&self, application: &mut Application, band: ArrayView2<f32>) -> Result<[Array2<f64>; 2]>;
    /// The field and the sweep count of each normalised edge map.
    fn solve(&self, application: &mut Application, images: &[Array2<f64>]) -> Result<Vec<(Array2<f64>, usize)>>;
}

/// What to track.
pub(super) struct Task {
    pub video: Video,
    /// After the first.
    pub frames: usize,
    pub style: Style,
    pub region: Region,
    pub frame_check: FrameCheck,
}

/// The outputs of [`Task::run`].
pub(super) struct Tracked<'a> {
    /// x, y and the mean radius, by frame and cell.
    pub tracks: ArrayView3<'a, f64>,
    /// x, y and the score of each cell's peak.
    pub peaks: &'a [f64],
    pub scores: &'a [f64],
    pub dilated: &'a [f64],
    /// Of each cell in each of the checked frames.
    pub fields: &'a [f64],
    pub sweeps: &'a [u32],
}

impl<'a> Tracked<'a> {
    pub fn of(outputs: &'a Outputs, frames: usize) -> Self {
        let [tracks, peaks, scores, dilated, fields] = [0, 1, 2, 3, 4].map(|index| outputs.get(index));
        let tracks = ArrayView3::from_shape((frames + 1, peaks.len() / 3, 3), tracks).expect("the pipeline made them");
        Self { tracks, peaks, scores, dilated, fields, sweeps: outputs.get(5) }
    }

    /// Each cell's x and y in a frame.
    pub fn centres(&self, frame: usize) -> Vec<[f64; 2]> {
        self.tracks.slice(s![frame, .., ..]).outer_iter().map(|cell| [cell[0], cell[1]]).collect()
    }
}

impl Task {
    /// The first and the last tracked frame, and some evenly between.
    pub fn checked_frames(&self) -> Vec<usize> {
        let count = self.frames.min(CHECKED_FRAMES);
        (0..count).map(|index| 1 + index * (self.frames - 1) / (count - 1).max(1)).collect()
    }

    /// The x and y that each peak's track starts from.
    pub fn starts(&self, peaks: &[Peak], band: ArrayView2<f32>, threads: Threads) -> Vec<[f64; 2]> {
        if self.style != Style::Rodinia {
            return peaks.iter().map(|peak| [peak.x as f64, peak.y as f64]).collect();
        }
        let slopes = plane::gradient(band.mapv(f64::from).view());
        let top = self.region.band.start;
        threads.map(peaks.len(), |cell| spline::start(&peaks[cell], &slopes, top))
    }

    pub fn run<E: Engine>(&self, engine: &E, application: &mut Application) -> Result<Outputs> {
        let mut frames = self.video.frames();
        let mut next_frame = |application: &mut Application| {
            let frame = frames.next().ok_or_else(|| self.video.shrunk())?();
            application.end_stage("reading");
            frame
        };
        let first = next_frame(application)?;
        let band = first.slice(s![self.region.band.clone(), ..]);
        let [scores, dilated] = engine.score(application, band)?;
        let peaks = self.region.peaks(&self.style, &scores, &dilated);
        let mut snakes: Vec<_> = self.starts(&peaks, band, E::THREADS).into_iter().map(Snake::at).collect();
        application.end_stage("selection");

        let state = |snake: &Snake| [snake.centre[0], snake.centre[1], snake.radius()];
        let (mut tracks, cells): (Vec<_>, _) = (snakes.iter().map(state).collect(), snakes.len());
        let (checked, mut fields, mut sweeps) = (self.checked_frames(), Vec::<f64>::new(), Vec::new());
        let style = &self.style;
        for index in 1..=self.frames {
            let frame = next_frame(application)?;
            let windows: Vec<_> = snakes.iter().map(|snake| Window::around(snake.centre, self.video.size)).collect();
            let images = E::THREADS.map(cells, |cell| normalise(&windows[cell].edges(&frame)));
            application.end_stage("windows");
            let solved = engine.solve(application, &images)?;
            if checked.contains(&index) {
                fields.extend(solved.iter().flat_map(|(field, _)| field));
                sweeps.extend(solved.iter().map(|(_, sweeps)| *sweeps as u32));
            }
            application.end_stage("imgvf");
            application.check(|| self.frame_check.check(index, &images, &solved))?;
            snakes = E::THREADS.map(cells, |cell| {
                let recent = index.saturating_sub(RECENT_FRAMES)..index;
                let row =
                    recent.clone().map(|frame| tracks[frame * cells + cell][1]).sum::<f64>() / recent.len() as f64;
                snakes[cell].evolved(&solved[cell].0, &windows[cell], row, style)
            });
            tracks.extend(snakes.iter().map(state));
            application.end_stage("snakes");
        }
        let peaks = peaks.iter().flat_map(|peak| [peak.x as f64, peak.y as f64, peak.score]).collect();
        let [scores, dilated] = [scores, dilated].map(|plane| plane.into_raw_vec_and_offset().0);
        let planes = [tracks.into_flattened(), peaks, scores, dilated, fields];
        Ok(planes.into_iter().fold(Outputs::default(), Outputs::with).with(sweeps))
    }
}
