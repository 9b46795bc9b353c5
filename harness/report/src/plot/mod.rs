//! Plots as SVG, and as PNG or PDF with an embedded font.

mod accuracy;
mod axis;
mod bars;
mod cases;
mod devices;
mod energy;
mod frame;
mod gallery;
mod grid;
mod history;
mod iterations;
mod leaders;
mod marks;
mod pdf;
mod picture;
mod preview;
mod profile;
mod published;
mod roofline;
mod sizes;
mod stages;
mod style;
mod sweep;
#[cfg(test)]
mod tests;
mod text;
mod tuning;

pub(super) use cases::Names;
pub(super) use gallery::plots;
pub(super) use picture::Medium;
pub use style::Styles;

use kernelmark_model::Record;
use kernelmark_model::stats::quantile;
use resvg::{tiny_skia, usvg};
use std::io;

/// What a plot shows. The page has those of a benchmark in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Section {
    History,
    Devices,
    Sizes,
    Rivals,
    Iterations,
    Energy,
    Ladder,
    Cases,
    Grid,
    Profile,
    Stages,
    Tuning,
    Variants,
    Roofline,
    Accuracy,
    /// With the study of this index.
    Study(usize),
}

/// One picture.
pub(super) struct Plot {
    /// Its file name without an extension.
    pub name: String,
    pub section: Section,
    /// The benchmark and the number of the unit that it is of, unless it is of several.
    pub benchmark: Option<String>,
    pub unit: Option<usize>,
    /// What it shows, in a few phrases.
    pub caption: Vec<String>,
    pub svg: String,
}

/// Whether a plot's file could have this name.
pub(super) fn could_be_named(file: &str) -> bool {
    file.contains("-device") || file.starts_with("published-")
}

/// The [rate](crate::view::rate) at the slower and at the faster quartile of a record's samples.
fn quartile_rates(record: &Record) -> Option<[f64; 2]> {
    let samples = &record.timing.as_ref()?.samples_ms;
    Some([0.75, 0.25].map(|share| record.amount() / record.amortised(quantile(samples, share)) / 1e6))
}

impl Plot {
    fn tree(&self) -> io::Result<usvg::Tree> {
        let mut options = usvg::Options::default();
        options
            .fontdb_mut()
            .load_font_source(usvg::fontdb::Source::Binary(std::sync::Arc::new(dejavu::sans::regular())));
        options.fontdb_mut().set_sans_serif_family("DejaVu Sans");
        usvg::Tree::from_str(&self.svg, &options).map_err(io::Error::other)
    }

    /// The picture at one and a half times its size.
    pub fn png(&self) -> io::Result<Vec<u8>> {
        const SCALE: f32 = 1.5;
        let tree = self.tree()?;
        let size = tree.size().to_int_size().scale_by(SCALE);
        let pixels = size.and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()));
        let mut pixels = pixels.ok_or_else(|| io::Error::other("the plot is too large"))?;
        resvg::render(&tree, tiny_skia::Transform::from_scale(SCALE, SCALE), &mut pixels.as_mut());
        pixels.encode_png().map_err(io::Error::other)
    }
}
