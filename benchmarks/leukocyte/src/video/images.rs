//! The pages of image files as a video.

use super::{Frame, Frames, Storage, Video};
use kernelmark_harness::{Error, Result};
use kernelmark_images::ImageFile;
use std::path::{Path, PathBuf};

/// Each file, and its pages that can be used.
struct Images(Vec<(PathBuf, usize)>);

/// There is at least one path. Files that begin after frame `last` are not looked at.
pub(super) fn open(name: String, paths: Vec<PathBuf>, last: Option<usize>) -> Result<Video> {
    let (cols, rows) = ImageFile::open(&paths[0])?.header(0)?.size;
    let (size, mut files, mut count, mut fault) = ([rows as usize, cols as usize], Vec::new(), 0, None);
    for path in paths {
        let mut pages = 0;
        fault = count_pages(&path, size, &mut pages).err().map(|why| why.to_string());
        files.push((path, pages));
        count += pages;
        if fault.is_some() || last.is_some_and(|last| count > last) {
            break;
        }
    }
    Ok(Video { name, size, count, fault, notes: Vec::new(), storage: Box::new(Images(files)) })
}

/// Adds to `pages` until one cannot be a frame of that size.
fn count_pages(path: &Path, size: [usize; 2], pages: &mut usize) -> Result<()> {
    let file = ImageFile::open(path)?;
    if let Some(axes) = file.interleaving() {
        let axes = Vec::from_iter(axes.iter().map(usize::to_string)).join(" x ");
        return Err(refusal(path, format!("has {axes} channels, slices or times; save one channel and slice alone")));
    }
    (0..file.pages()).try_for_each(|page| suits(path, &file, page, size).map(|()| *pages += 1))?;
    if file.is_cut_short() { Err(refusal(path, "is cut short".into())) } else { Ok(()) }
}

fn suits(path: &Path, file: &ImageFile, page: usize, [rows, cols]: [usize; 2]) -> Result<()> {
    let ((width, height), place) = (file.header(page)?.size, format!(" on page {}", page + 1));
    let place = if page > 0 { &place } else { "" };
    let why = format!("is {width} x {height}{place}, but the first frame is {cols} x {rows}");
    if (width, height) == (cols as u32, rows as u32) { Ok(()) } else { Err(refusal(path, why)) }
}

fn refusal(path: &Path, why: String) -> Error {
    Error::Input(format!("{} {why}", path.display()))
}

impl Storage for Images {
    fn frames<'a>(&'a self, video: &'a Video, first: usize) -> Frames<'a> {
        let pages = self.0.iter().flat_map(|(path, pages)| (0..*pages).map(move |page| (path, page)));
        let mut open = None;
        Box::new(pages.skip(first).map(move |(path, page)| {
            let file = open.take().filter(|_| page > 0).map_or_else(|| ImageFile::open(path), Ok)?;
            let file = open.insert(file);
            suits(path, file, page, video.size)?;
            Frame::of(file.measurements(page)?)
                .ok_or_else(|| refusal(path, "has pixels that are not finite numbers of ordinary size".into()))
        }))
    }
}
