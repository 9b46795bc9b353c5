//! Videos, read one frame at a time: an uncompressed AVI, a TIFF stack, a folder of images, or whatever ffmpeg reads.

mod avi;
mod ffmpeg;
mod folder;
mod frame;
mod images;
mod order;
pub mod synthetic;

pub use frame::Frame;

use kernelmark_harness::{Error, Result};
use kernelmark_images::ImageFile;
use std::fs::File;
use std::path::Path;

/// The most pixels in a frame, which the kernels index in 32 bits.
const MAX_PIXELS: usize = 1 << 30;

type Frames<'a> = Box<dyn Iterator<Item = Result<Frame>> + 'a>;

trait Storage {
    /// The frames of a `video` from number `first` on.
    fn frames<'a>(&'a self, video: &'a Video, first: usize) -> Frames<'a>;
}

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
    /// What its user should know of how it is read.
    pub notes: Vec<String>,
    storage: Box<dyn Storage>,
}

impl Video {
    /// A file or a folder.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_up_to(path, None)
    }

    /// The same, but its frames need not be counted beyond number `last`.
    pub(crate) fn open_up_to(path: &Path, last: Option<usize>) -> Result<Self> {
        let name = path.display().to_string();
        let video = if path.is_dir() {
            let (paths, notes) = folder::list(path)?;
            Self { notes, ..images::open(name, paths, last)? }
        } else if path.metadata().map_err(Error::at(path))?.len() == 0 {
            return Err(Error::Input(format!("{name} is empty")));
        } else {
            match ImageFile::open(path)? {
                file if file.pages() > 1 || file.is_cut_short() => images::open(name, vec![path.into()], last)?,
                file if file.is_tiff() || folder::has_image_extension(path) && file.header(0).is_ok() => {
                    return Err(Error::Input(format!("{name} is one image; name a folder of them, or a TIFF stack")));
                }
                _ => match avi::open(File::open(path).map_err(Error::at(path))?, &name)? {
                    Ok(video) => video,
                    Err(why) => ffmpeg::open(path, &why, last)?,
                },
            }
        };
        match video.size {
            [rows, cols] if rows * cols > MAX_PIXELS => Err(Error::Input(format!(
                "{}: frames of {cols} x {rows} are over the limit of {MAX_PIXELS} pixels",
                video.name
            ))),
            _ => Ok(video),
        }
    }

    /// A function that gives the next frame each time, starting with number `first`.
    pub fn reader(&self, first: usize) -> impl FnMut() -> Result<Frame> {
        let (mut frames, name) = (self.storage.frames(self, first), &self.name);
        move || frames.next().ok_or_else(|| Error::Input(format!("{name} has lost frames since it was opened")))?
    }

    /// One frame, counted from 0.
    pub fn frame(&self, index: usize) -> Result<Frame> {
        self.reader(index)()
    }
}
