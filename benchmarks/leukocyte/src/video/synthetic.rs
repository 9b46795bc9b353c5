//! A seeded video of discs whose positions are known.

use super::{Video, avi};
use kernelmark_harness::{Error, Result, random};
use rand::Rng;
use rayon::prelude::*;
use std::io::{self, BufWriter, Write};

/// The rows and columns that each disc has to itself, and those around them all. 36 discs make 640 x 480.
const PLOT: [usize; 2] = [73, 100];
const FRINGE: [usize; 2] = [42, 40];
/// The pixels that a disc keeps from the sides of its plot, however long the video is.
const CLEARANCE: f64 = 4.0;

/// Bright and dark discs with a soft edge, on a noisy grey. Each goes round an ellipse of its own, or to and fro.
pub struct Scene {
    discs: Vec<Disc>,
    seed: u64,
}

struct Disc {
    centre: [f64; 2],
    radius: f64,
    contrast: f64,
    /// How far it goes to each side in x and in y, and the phase of each at the first frame.
    swings: [f64; 2],
    phases: [f64; 2],
    /// In radians a frame.
    pace: f64,
}

fn across(cells: usize) -> usize {
    (cells - 1).isqrt() + 1
}

/// The rows and columns of a frame with that many discs.
pub fn size(cells: usize) -> [usize; 2] {
    [cells.div_ceil(across(cells)) * PLOT[0] + FRINGE[0], across(cells) * PLOT[1] + FRINGE[1]]
}

impl Scene {
    /// That many discs, of radius 8 to 20, moving at up to 2 pixels a frame.
    pub fn new(cells: usize, seed: u64) -> Self {
        let disc = |index: usize| {
            let (mut rng, place) =
                (random::generator(seed, "disc", index), [index / across(cells), index % across(cells)]);
            let [y, x] = [0, 1].map(|axis| (place[axis] as f64 + 0.5) * PLOT[axis] as f64 + FRINGE[axis] as f64 / 2.0);
            let radius = rng.random_range(8.0..20.0);
            let swings =
                [PLOT[1], PLOT[0]].map(|side| (side as f64 / 2.0 - radius - CLEARANCE) * rng.random_range(0.3..1.0));
            Disc {
                centre: [x, y],
                radius,
                contrast: rng.random_range(35.0..100.0) * if rng.random() { 1.0 } else { -1.0 },
                swings,
                phases: swings.map(|_| rng.random_range(0.0..std::f64::consts::TAU)),
                pace: rng.random_range(0.2..2.0) / swings[0].hypot(swings[1]),
            }
        };
        Self { discs: (0..cells).map(disc).collect(), seed }
    }

    /// Each disc's x and y in a frame.
    pub fn truth(&self, frame: usize) -> Vec<[f64; 2]> {
        let swing = |disc: &Disc, axis: usize| disc.swings[axis] * (disc.phases[axis] + disc.pace * frame as f64).sin();
        self.discs.iter().map(|disc| [0, 1].map(|axis| disc.centre[axis] + swing(disc, axis))).collect()
    }

    /// A frame's grey levels, with the top row first.
    pub fn picture(&self, frame: usize) -> Vec<u8> {
        let ([rows, cols], truth, across) = (size(self.discs.len()), self.truth(frame), across(self.discs.len()));
        let mut levels = vec![0; rows * cols];
        levels.par_chunks_mut(cols).enumerate().for_each(|(y, row)| {
            let mut rng = random::generator(self.seed, "noise", frame * rows + y);
            for (x, level) in row.iter_mut().enumerate() {
                let [down, along] = [(0, y), (1, x)].map(|(axis, at)| at.saturating_sub(FRINGE[axis] / 2) / PLOT[axis]);
                let index = (down * across + along.min(across - 1)).min(truth.len() - 1);
                let outside = (x as f64 - truth[index][0]).hypot(y as f64 - truth[index][1]) - self.discs[index].radius;
                // Three uniform numbers add up to a bell of deviation 2.
                let noise: f64 = (0..3).map(|_| rng.random_range(-2.0..2.0)).sum();
                *level = (120.0 + self.discs[index].contrast / (1.0 + outside.exp()) + noise).round() as u8;
            }
        });
        levels
    }

    /// Its first frames in a temporary file, so that they are read as a user's would be.
    pub(crate) fn film(&self, frames: usize) -> Result<Video> {
        const NAME: &str = "the generated video";
        let file = tempfile::tempfile().map_err(Error::at(NAME))?;
        self.write_avi(frames, BufWriter::new(&file)).map_err(Error::at(NAME))?;
        avi::open(file, NAME)?.map_err(Error::Input)
    }

    /// Only what our reader needs of an AVI.
    fn write_avi(&self, frames: usize, mut out: impl Write) -> io::Result<()> {
        let [rows, cols] = size(self.discs.len()).map(|side| side as u32);
        let format = [40, cols, rows.wrapping_neg(), 8 << 16 | 1, 0, 0, 0, 0, 0, 0].map(u32::to_le_bytes).concat();
        out.write_all(&[b"RIFF\xff\xff\xff\xffAVI strh\x04\0\0\0vidsstrf\x28\0\0\0", &format[..]].concat())?;
        for frame in 0..frames {
            out.write_all(&[b"00db", &(rows * cols).to_le_bytes(), &self.picture(frame)[..]].concat())?;
        }
        out.flush()
    }
}
