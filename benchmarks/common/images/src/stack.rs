//! How many pages a TIFF has, and what they run along. ImageJ, OME, tifffile and MetaMorph each say so in their own way.

use crate::Decoded;
use tiff_reader::{Ifd, TiffFile};

const NEW_SUBFILE_TYPE: u16 = 254;
const IS_THUMBNAIL: u32 = 1;
const DESCRIPTION: u16 = 270;
const UNCOMPRESSED: u16 = 1;
/// MetaMorph's tag with one entry for each page.
const UIC2: u16 = 33629;

pub(crate) struct Stack {
    pub pages: usize,
    pub is_cut_short: bool,
    /// The declared lengths above 1.
    pub axes: Vec<usize>,
    /// The directory of each page or, with a `stride`, of them all.
    directories: Vec<usize>,
    /// The bytes from one page to the next where they share a directory, as ImageJ's do in a file of over 4 GB.
    stride: Option<u64>,
}

impl Stack {
    pub fn of(file: &TiffFile) -> Decoded<Self> {
        let is_page = |ifd: &Ifd| {
            ifd.tag(NEW_SUBFILE_TYPE).and_then(|tag| tag.value.as_u32()).is_none_or(|kind| kind & IS_THUMBNAIL == 0)
        };
        let mut directories: Vec<_> = (0..file.ifd_count()).filter(|index| is_page(&file.ifds()[*index])).collect();
        directories.resize(directories.len().max(1), 0);
        let first = file.ifd(directories[0])?;
        let (declared, mut axes) = declaration(first);
        axes.retain(|length| *length > 1);

        let strips = first.strip_offsets().zip(first.strip_byte_counts());
        let shared = strips.filter(|_| directories.len() == 1 && declared > 1 && first.compression() == UNCOMPRESSED);
        let layout = first.raster_layout()?;
        let row = (layout.width * layout.samples_per_pixel * usize::from(layout.bits_per_sample)).div_ceil(8);
        let stride = (row as u64).saturating_mul(layout.height as u64);
        let pages = shared.as_ref().map_or(directories.len(), |(offsets, _)| {
            let room = file.source().len().saturating_sub(offsets.first().copied().unwrap_or(0));
            ((room / stride) as usize).clamp(1, declared)
        });
        Ok(Self { pages, is_cut_short: pages < declared, axes, directories, stride: shared.map(|_| stride) })
    }

    /// A page's directory, and how many bytes further on its pixels are than that says.
    pub fn place(&self, page: usize) -> Option<(usize, u64)> {
        (page < self.pages).then(|| match self.stride {
            Some(stride) => (self.directories[0], page as u64 * stride),
            None => (self.directories[page], 0),
        })
    }
}

/// The pages that the first one says this file has, and the lengths of their axes.
fn declaration(first: &Ifd) -> (usize, Vec<usize>) {
    let text = first.tag(DESCRIPTION).and_then(|tag| tag.value.as_str()).unwrap_or_default();
    let after = |key: &str| text.split_once(key).map_or("", |(_, rest)| rest);
    let number = |key| after(key).split(|c: char| !c.is_ascii_digit()).next().and_then(|n| n.parse().ok()).unwrap_or(1);
    let samples = usize::from(first.samples_per_pixel().max(1));
    if text.starts_with("ImageJ=") {
        (number("\nimages="), ["\nchannels=", "\nslices=", "\nframes="].map(number).into())
    } else if text.contains("<OME") {
        // Its sizes may be of many files together.
        (1, vec![number("SizeC=\"") / samples, number("SizeZ=\""), number("SizeT=\"")])
    } else if let Some((shape, _)) = after("{\"shape\": [").split_once(']') {
        let mut axes: Vec<usize> = shape.split(',').filter_map(|length| length.trim().parse().ok()).collect();
        axes.retain(|length| *length > 1);
        let of_a_page = [first.height() as usize, first.width() as usize, samples].into_iter().filter(|side| *side > 1);
        axes.truncate(axes.len().saturating_sub(of_a_page.count()));
        (axes.iter().fold(1, |pages, length| length.saturating_mul(pages)), axes)
    } else {
        (first.tag(UIC2).map_or(1, |tag| tag.count as usize), Vec::new())
    }
}
