//! The application: detect in the first frame, then follow each cell through the others. At most two frames are in
//! memory at a time.

use super::check::FrameCheck;
use super::detect::{Peak, Region};
use super::engines::Engine;
use super::fields::Solved;
use super::follow::{self, Cast, End, outline};
use super::{Style, Threads, rodinia};
use crate::video::{Frame, Video};
use kernelmark_harness::device::Application;
use kernelmark_harness::{Outputs, Result};
use ndarray::{Array2, ArrayView2, ArrayView3, Axis};

/// The most frames whose fields are kept, to be compared with the reference's.
const CHECKED_FRAMES: usize = 4;

/// What to track.
pub(super) struct Task {
    pub video: Video,
    /// After the first.
    pub frames: usize,
    pub style: Style,
    pub region: Region,
    /// The side of the largest window that there is room for.
    pub largest_side: usize,
    pub frame_check: FrameCheck,
}

/// What following cells gives.
pub(super) struct Tracks {
    /// x, y and the radius, by frame and cell. They are NaN once a track has ended.
    pub places: Vec<[f64; 3]>,
    pub ends: Vec<Option<End>>,
    /// The windows of the checked frames.
    pub samples: Vec<Solved>,
}

impl Tracks {
    pub fn new(cells: usize) -> Self {
        Self { places: Vec::new(), ends: vec![None; cells], samples: Vec::new() }
    }

    /// With the number, the centre and the radius of each cell that it has.
    pub fn add_frame(&mut self, cells: impl Iterator<Item = (usize, [f64; 2], f64)>) {
        let start = self.places.len();
        self.places.resize(start + self.ends.len(), [f64::NAN; 3]);
        cells.for_each(|(cell, [x, y], radius)| self.places[start + cell] = [x, y, radius]);
    }
}

/// The outputs of [`Task::run`].
pub(super) struct Tracked<'a> {
    /// [`Tracks::places`].
    pub tracks: ArrayView3<'a, f64>,
    /// x, y and the score of each cell's peak.
    pub peaks: &'a [f64],
    pub scores: &'a [f64],
    pub dilated: &'a [f64],
    /// Of [`Tracks::samples`].
    edges: &'a [f64],
    pub fields: &'a [f64],
    pub sweeps: &'a [u32],
    sizes: &'a [u32],
    ends: &'a [u32],
}

impl<'a> Tracked<'a> {
    pub fn of(outputs: &'a Outputs, frames: usize) -> Self {
        let [tracks, peaks, scores, dilated, edges, fields] = [0, 1, 2, 3, 4, 5].map(|index| outputs.get(index));
        let [sweeps, sizes, ends] = [6, 7, 8].map(|index| outputs.get(index));
        let tracks = ArrayView3::from_shape((frames + 1, peaks.len() / 3, 3), tracks).expect("the pipeline made them");
        Self { tracks, peaks, scores, dilated, edges, fields, sweeps, sizes, ends }
    }

    /// Each cell's x, y and radius in the frames before its end, and that end.
    pub fn cells(&self) -> impl Iterator<Item = (Vec<[f64; 3]>, Option<End>)> {
        self.tracks.axis_iter(Axis(1)).zip(self.ends).map(|(track, end)| {
            let places = track.outer_iter().map(|place| [place[0], place[1], place[2]]);
            let end = match *end as usize {
                0 => None,
                1 => Some(End::Lost),
                2 => Some(End::Left),
                code => Some(End::Merged(code - 3)),
            };
            (places.take_while(|[x, ..]| !x.is_nan()).collect(), end)
        })
    }

    /// The edge map and the field of each sample.
    pub fn samples(&self) -> Vec<[ArrayView2<'a, f64>; 2]> {
        let mut rest = [self.edges, self.fields];
        let sample = |size: &[u32]| {
            let (rows, cols) = (size[0] as usize, size[1] as usize);
            let planes =
                rest.map(|values| ArrayView2::from_shape((rows, cols), values).expect("the pipeline made them"));
            rest = rest.map(|values| &values[rows * cols..]);
            planes
        };
        self.sizes.chunks(2).map(sample).collect()
    }
}

fn outputs(tracks: Tracks, peaks: &[Peak], planes: [Array2<f64>; 2]) -> Outputs {
    let Tracks { places, ends, samples } = tracks;
    let peaks = peaks.iter().flat_map(|peak| [peak.x as f64, peak.y as f64, peak.score]).collect();
    let [scores, dilated] = planes.map(|plane| plane.into_raw_vec_and_offset().0);
    let joined = |plane: fn(&Solved) -> &Array2<f64>| samples.iter().flat_map(plane).copied().collect();
    let floats = [places.into_flattened(), peaks, scores, dilated, joined(|of| &of.edges), joined(|of| &of.field)];
    let code = |end| match end {
        None => 0,
        Some(End::Lost) => 1,
        Some(End::Left) => 2,
        Some(End::Merged(other)) => 3 + other as u32,
    };
    let sizes = samples.iter().flat_map(|sample| sample.edges.shape()).map(|side| *side as u32).collect();
    let integers =
        [samples.iter().map(|sample| sample.sweeps as u32).collect(), sizes, ends.into_iter().map(code).collect()];
    integers.into_iter().fold(floats.into_iter().fold(Outputs::default(), Outputs::with), Outputs::with::<u32>)
}

impl Task {
    /// The first and the last tracked frame, and some evenly between.
    pub fn checked_frames(&self) -> Vec<usize> {
        let count = self.frames.min(CHECKED_FRAMES);
        (0..count).map(|index| 1 + index * (self.frames - 1) / (count - 1).max(1)).collect()
    }

    pub fn is_checked(&self, frame: usize) -> bool {
        self.checked_frames().contains(&frame)
    }

    pub fn band(&self, first: &Frame) -> Array2<f32> {
        first.part(self.region.band.clone(), 0..self.video.size[1])
    }

    /// The cells at these peaks of the first frame.
    pub fn cast(&self, first: &Frame, peaks: &[Peak], threads: Threads) -> Cast {
        let mut found = threads.map(peaks.len(), |cell| outline::fit(first, &peaks[cell]));
        found.iter_mut().for_each(|(cell, _)| cell.side = cell.side.min(self.largest_side));
        Cast::new(found, self.video.size)
    }

    pub fn run<E: Engine>(&self, engine: &E, application: &mut Application) -> Result<Outputs> {
        let mut reader = self.video.reader(0);
        let mut read = |application: &mut Application| reader().inspect(|_| application.end_stage("reading"));
        let first = read(application)?;
        let band = self.band(&first);
        let planes = engine.score(application, band.view())?;
        let peaks = self.region.peaks(&self.style, &planes[0], &planes[1]);
        let tracks = if self.style == Style::Rodinia {
            let starts = rodinia::starts(&peaks, band.view(), self.region.band.start, E::THREADS);
            drop((first, band));
            application.end_stage("selection");
            rodinia::track(self, (engine, application), starts, read)?
        } else {
            let cast = self.cast(&first, &peaks, E::THREADS);
            drop((first, band));
            application.end_stage("selection");
            follow::track(self, (engine, application), cast, read)?
        };
        Ok(outputs(tracks, &peaks, planes))
    }
}
