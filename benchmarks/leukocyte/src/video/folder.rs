//! Which files of a folder are frames.

use super::order;
use image::ImageFormat;
use kernelmark_harness::{Error, Result};
use kernelmark_images::{FORMATS, ImageFile};
use std::path::{Path, PathBuf};

/// Those of a format that cannot be read count too, so that they are refused and not passed over.
pub(super) fn has_image_extension(path: &Path) -> bool {
    let is_rare =
        |extension: &std::ffi::OsStr| ["jpe", "btf", "tf8"].iter().any(|rare| extension.eq_ignore_ascii_case(rare));
    ImageFormat::from_path(path).is_ok() || path.extension().is_some_and(is_rare)
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

/// The images in order, of which there is at least one, and what their user should know.
pub(super) fn list(folder: &Path) -> Result<(Vec<PathBuf>, Vec<String>)> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(Error::at(folder))?;
    paths.sort();
    let is_readable = |path: &Path| path.is_file() && ImageFile::open(path).and_then(|file| file.header(0)).is_ok();
    let (images, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| {
        !name(path).starts_with('.') && !path.is_dir() && (has_image_extension(path) || is_readable(path))
    });
    let stem = |path: &PathBuf| name(&if has_image_extension(path) { path.with_extension("") } else { path.clone() });
    let order = order::of(&Vec::from_iter(images.iter().map(stem)));
    let (shown, images) = (folder.display(), Vec::from_iter(order.indexes.iter().map(|index| images[*index].clone())));

    let (Some(first), Some(last)) = (images.first(), images.last()) else {
        return Err(Error::Input(format!("{shown} has no frames: no {FORMATS} files")));
    };
    if let Some(at) = order.tie {
        let [one, other] = [at, at + 1].map(|at| name(&images[at]));
        return Err(Error::Input(format!("{shown} has both {one} and {other}, which name the same frame")));
    }
    let passed_over = others.first().map(|example| {
        format!("{shown}: files passed over as hidden or not images: {}, such as {}", others.len(), name(example))
    });
    let mixed = (!order.is_one_series).then(|| {
        format!("{shown}: its images are not one numbered series, and are taken from {} to {}", name(first), name(last))
    });
    Ok((images, passed_over.into_iter().chain(mixed).collect()))
}
