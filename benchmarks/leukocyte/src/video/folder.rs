//! A folder of images as a video.

use super::{Frame, grey};
use image::ImageFormat;
use kernelmark_harness::{Error, Result};
use kernelmark_support::decode;
use std::path::{Path, PathBuf};

/// The images in natural order, in which frame2 comes before frame10, and the size of the first.
pub(super) fn list(folder: &Path) -> Result<(Vec<PathBuf>, [usize; 2])> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(Error::at(folder))?;
    // An image of a format that cannot be read stays in, so that it is refused and not passed over.
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    paths.retain(|path| ImageFormat::from_path(path).is_ok() && !is_hidden(path));
    paths.sort();
    paths.sort_by(|a, b| {
        alphanumeric_sort::compare_str(a.to_string_lossy().to_lowercase(), b.to_string_lossy().to_lowercase())
    });
    let none = || Error::Input(format!("{} has no frames: no PNG, JPEG or TIFF files", folder.display()));
    let ((cols, rows), _) = decode::header(paths.first().ok_or_else(none)?)?;
    Ok((paths, [rows as usize, cols as usize]))
}

pub(super) fn read(path: &Path, [rows, cols]: [usize; 2]) -> Result<Frame> {
    let refuse = |(width, height)| {
        Err(Error::Input(format!("{} is {width} x {height}, but the first frame is {cols} x {rows}", path.display())))
    };
    let (wanted, (stored, _)) = ((cols as u32, rows as u32), decode::header(path)?);
    if stored != wanted {
        return refuse(stored);
    }
    match decode::pixels(path)?.into_rgb16() {
        image if image.dimensions() != wanted => refuse(image.dimensions()),
        image => Ok(Frame::from_shape_fn((rows, cols), |(y, x)| {
            grey(image[(x as u32, y as u32)].0.map(|level| f32::from(level) / 257.0))
        })),
    }
}
