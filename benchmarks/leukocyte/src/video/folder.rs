//! A folder of images as a video.

use super::{Frame, grey};
use image::{DynamicImage, ImageFormat};
use kernelmark_harness::{Error, Result};
use kernelmark_images as decode;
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

/// Whether an image can be a frame of that size, by its header.
pub(super) fn suits(path: &Path, [rows, cols]: [usize; 2]) -> Result<()> {
    let why = match decode::header(path)?.0 {
        _ if decode::has_more_pages(path)? => "has several pages; save each as a file".to_owned(),
        size if size == (cols as u32, rows as u32) => return Ok(()),
        (width, height) => format!("is {width} x {height}, but the first frame is {cols} x {rows}"),
    };
    Err(Error::Input(format!("{} {why}", path.display())))
}

pub(super) fn read(path: &Path, size: [usize; 2]) -> Result<Frame> {
    suits(path, size)?;
    // Floats may have any range, which matters to neither detection nor tracking.
    let levels = match decode::pixels(path)? {
        image @ (DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_)) => {
            image.into_rgb32f().pixels().map(|pixel| 255.0 * grey(pixel.0)).collect()
        }
        image => image.into_rgb16().pixels().map(|pixel| grey(pixel.0.map(|level| f32::from(level) / 257.0))).collect(),
    };
    let frame = Frame::from_shape_vec(size, levels).ok().filter(|frame| frame.iter().all(|level| level.abs() < 1e15));
    frame.ok_or_else(|| {
        Error::Input(format!("{} has pixels that are not finite numbers of ordinary size", path.display()))
    })
}
