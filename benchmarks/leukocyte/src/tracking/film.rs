//! A video as a case: what is known of it before any frame is read.

use super::detect::Region;
use crate::video::{Video, synthetic};
use kernelmark_harness::{Error, Footprint, Result};
use std::ops::RangeInclusive;
use std::path::PathBuf;

const SYNTHETIC_FRAMES: usize = 10;
/// The most that a generated video may take in the temporary folder.
const SYNTHETIC_BYTES: usize = 1 << 32;

pub(crate) enum Footage {
    File(PathBuf),
    /// Of that many cells.
    Synthetic(usize),
}

/// How cells are found and followed.
#[derive(Clone, PartialEq)]
pub(crate) enum Style {
    /// In the whole frame or those rows, each from its peak.
    Mended { rows: Option<RangeInclusive<usize>> },
    /// With Rodinia's faults.
    Rodinia,
}

pub(crate) struct Film {
    pub footage: Footage,
    /// Those to track, after the first.
    pub frames: usize,
    pub style: Style,
    /// Whether it is a file with nothing to track in.
    pub(super) has_one_frame: bool,
    size: [usize; 2],
}

impl Film {
    /// Refuses a video that cannot give these `frames`, or all of its own.
    pub fn new(footage: Footage, frames: Option<usize>, style: Style) -> Result<Self> {
        let wanted = frames;
        let (name, size, frames) = match &footage {
            Footage::File(path) => {
                let video = Video::open_up_to(path, frames)?;
                let frames = frames_of(&video, frames).map_err(|why| Error::Input(format!("{} {why}", video.name)))?;
                (video.name, video.size, frames)
            }
            Footage::Synthetic(cells) => {
                let (size, frames) = (synthetic::size(*cells), frames.unwrap_or(SYNTHETIC_FRAMES));
                let most = SYNTHETIC_BYTES / size[0] / size[1] - 1;
                if frames > most {
                    return Err(Error::Input(format!(
                        "a generated video of {cells} cells has at most --frames {most}"
                    )));
                }
                ("the generated video".into(), size, frames)
            }
        };
        let film = Self { footage, frames, style, has_one_frame: frames == 0 && wanted.is_none(), size };
        film.region(&name, size).map(|_| film)
    }

    pub(super) fn region(&self, name: &str, size: [usize; 2]) -> Result<Region> {
        Region::new(&self.style, size).map_err(|why| Error::Input(format!("{name}: {why}")))
    }

    pub fn footprint(&self) -> Footprint {
        let plane = 4.0 * self.size[0] as f64 * self.size[1] as f64;
        Footprint { buffers: vec![plane; 6], host: 24.0 * plane }
    }
}

fn frames_of(video: &Video, wanted: Option<usize>) -> Result<usize, String> {
    let (count, fault) = (video.count, video.fault.as_ref().map(|why| format!(" ({why})")).unwrap_or_default());
    match (count.checked_sub(1), wanted) {
        (None, _) => Err(format!("has no frame that can be used{fault}")),
        (Some(most), Some(frames)) if frames <= most => Ok(frames),
        (Some(most), None) if fault.is_empty() => Ok(most),
        (Some(most), _) => Err(format!(
            "has too few frames{fault}: {count}, of which the first is for finding the cells. The most is --frames {most}"
        )),
    }
}
