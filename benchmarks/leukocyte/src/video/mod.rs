//! Videos, read one frame at a time: uncompressed AVI, or a folder of images.

mod avi;
mod folder;
pub mod synthetic;

use avi::Avi;
use kernelmark_harness::{Error, Result};
use kernelmark_images as decode;
use ndarray::Array2;
use std::fs::File;
use std::path::{Path, PathBuf};

/// Grey levels from 0 to 255, with the top row first.
pub type Frame = Array2<f32>;

/// The most pixels in a frame, which the kernels index in 32 bits.
const MAX_PIXELS: usize = 1 << 30;

/// A video whose frames have been counted.
pub struct Video {
    /// For messages.
    pub name: String,
    /// The rows and columns of a frame.
    pub size: [usize; 2],
    /// The frames that can be used.
    pub count: usize,
    /// Why there are no more, if there should be.
    pub fault: Option<String>,
    storage: Storage,
}

enum Storage {
    Avi(Avi),
    Images(Vec<PathBuf>),
}

impl Video {
    /// An AVI file or a folder.
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let video = match path.is_dir() {
            true => {
                let (mut paths, size) = folder::list(path)?;
                let unsuited = (paths.iter().enumerate())
                    .find_map(|(index, path)| Some((index, folder::suits(path, size).err()?)));
                paths.truncate(unsuited.as_ref().map_or(usize::MAX, |(index, _)| *index));
                let fault = unsuited.map(|(_, why)| why.to_string());
                Self { name, size, count: paths.len(), fault, storage: Storage::Images(paths) }
            }
            false if decode::header(path).is_ok() => {
                return Err(Error::Input(format!("{name} is an image; name a folder with one file for each frame")));
            }
            false => Self::of_avi(File::open(path).map_err(Error::at(path))?, name)?,
        };
        match video.size {
            [rows, cols] if rows * cols > MAX_PIXELS => Err(Error::Input(format!(
                "{}: frames of {cols} x {rows} are over the limit of {MAX_PIXELS} pixels",
                video.name
            ))),
            _ => Ok(video),
        }
    }

    fn of_avi(file: File, name: String) -> Result<Self> {
        let avi = Avi::open(file, &name)?;
        Ok(Self {
            name,
            size: avi.size(),
            count: avi.count,
            fault: avi.is_cut.then(|| "the file is cut short".into()),
            storage: Storage::Avi(avi),
        })
    }

    /// The frames from the first on. Each is a function that reads it, so those that are passed over cost little.
    pub fn frames(&self) -> Box<dyn Iterator<Item = Box<dyn FnOnce() -> Result<Frame> + '_>> + '_> {
        match &self.storage {
            Storage::Avi(avi) => Box::new(avi.places().map(move |place| -> Box<dyn FnOnce() -> _> {
                Box::new(move || place.and_then(|place| avi.read(place)).map_err(Error::at(&self.name)))
            })),
            Storage::Images(paths) => Box::new(
                paths.iter().map(|path| -> Box<dyn FnOnce() -> _> { Box::new(|| folder::read(path, self.size)) }),
            ),
        }
    }

    /// One frame, counted from 0.
    pub fn frame(&self, index: usize) -> Result<Frame> {
        self.frames().nth(index).ok_or_else(|| self.shrunk())?()
    }

    pub(crate) fn shrunk(&self) -> Error {
        Error::Input(format!("{} has lost frames since it was opened", self.name))
    }
}

/// The grey of a colour, by the weights of ITU-R BT.601. It is exact for a grey.
fn grey([red, green, blue]: [f32; 3]) -> f32 {
    green + 0.299 * (red - green) + 0.114 * (blue - green)
}
