//! Comparison plots as SVG, and as PNG with an embedded font.

mod bars;
mod marks;
mod overview;
mod rivals;
mod sketch;

use super::view;
use crate::array::folder_name;
use crate::entry::AUTO;
use crate::record::{Kind, Record};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use resvg::{tiny_skia, usvg};
use std::io;

const WIDTH: u32 = 960;
const TITLE_HEIGHT: u32 = 40;
/// The bars and the cases on one picture. More go on further pictures.
const BARS_PER_PAGE: usize = 48;
const CASES_PER_PAGE: usize = 40;

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<io::Error>>;

/// One picture.
pub(super) struct Plot {
    /// Its file name without an extension.
    pub name: String,
    /// The index of its benchmark and device in [`view::tasks`].
    pub task: usize,
    pub svg: String,
}

/// For each benchmark and device: the variants of each case as bars, an overview if there are several cases, and a
/// comparison with any earlier benchmark that ran the same ones.
pub(super) fn plots(records: &[Record]) -> io::Result<Vec<Plot>> {
    let mut plots = Vec::new();
    for (index, task) in view::tasks(records).enumerate() {
        let cases: Vec<_> =
            view::cases(task).filter(|case| case.iter().any(|record| record.timing.is_some())).collect();
        let Record { benchmark, device, device_index, .. } = &task[0];
        let mut add = |subject: &[&str], kind: &str, page: usize, height: u32, draw: &dyn Fn(&Canvas) -> Drawn| {
            let page = if page == 0 { String::new() } else { format!("-{}", page + 1) };
            let name = format!("{}-device{device_index}-{kind}{page}", folder_name(&subject.join("+")).display());
            let title = format!("{} on {device}", subject.join(" and "));
            picture(&title, height, draw).map(|svg| plots.push(Plot { name, task: index, svg }))
        };
        let peers = view::peers(task);
        for rival in view::tasks(records).take(index) {
            for (page, cases) in rivals::shared_cases(rival, task).chunks(CASES_PER_PAGE).enumerate() {
                let draw = |canvas: &Canvas| rivals::draw(canvas, cases, &peers);
                add(&[&rival[0].benchmark, benchmark], "cases", page, marks::height(cases.len()), &draw)?;
            }
        }
        for (page, some) in cases.chunks(CASES_PER_PAGE).enumerate().filter(|_| cases.len() > 1) {
            add(&[benchmark], "cases", page, marks::height(some.len()), &|canvas| {
                overview::draw(canvas, some, &peers)
            })?;
        }
        let per_page = cases.first().map_or(1, |case| (BARS_PER_PAGE / bars::rows(case)).max(1));
        for (page, cases) in cases.chunks(per_page).enumerate() {
            add(&[benchmark], "variants", page, bars::height(cases), &|canvas| bars::draw(canvas, cases))?;
        }
    }
    Ok(plots)
}

fn picture(title: &str, height: u32, draw: &dyn Fn(&Canvas) -> Drawn) -> io::Result<String> {
    let mut svg = String::new();
    let paint = |root: Canvas| {
        root.fill(&WHITE)?;
        write(&root, &shorten(title, 85), (12, 20), 22, HPos::Left)?;
        draw(&root.split_vertically(TITLE_HEIGHT).1)?;
        root.present()
    };
    paint(SVGBackend::with_string(&mut svg, (WIDTH, TITLE_HEIGHT + height)).into_drawing_area())
        .map_err(io::Error::other)?;
    Ok(svg)
}

impl Plot {
    /// The picture at one and a half times its size.
    pub fn png(&self) -> io::Result<Vec<u8>> {
        const SCALE: f32 = 1.5;
        let mut options = usvg::Options::default();
        options
            .fontdb_mut()
            .load_font_source(usvg::fontdb::Source::Binary(std::sync::Arc::new(dejavu::sans::regular())));
        options.fontdb_mut().set_sans_serif_family("DejaVu Sans");
        let tree = usvg::Tree::from_str(&self.svg, &options).map_err(io::Error::other)?;
        let size = tree.size().to_int_size().scale_by(SCALE);
        let pixels = size.and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()));
        let mut pixels = pixels.ok_or_else(|| io::Error::other("the plot is too large"))?;
        resvg::render(&tree, tiny_skia::Transform::from_scale(SCALE, SCALE), &mut pixels.as_mut());
        pixels.encode_png().map_err(io::Error::other)
    }
}

/// Colours from Okabe and Ito's palette, which stay apart with any kind of colour blindness.
mod colour {
    use plotters::style::RGBColor;
    pub const BASELINE: RGBColor = RGBColor(140, 140, 140);
    pub const AUTO: RGBColor = RGBColor(0, 114, 178);
    pub const PORTABLE: RGBColor = RGBColor(86, 180, 233);
    pub const PTX: RGBColor = RGBColor(0, 158, 115);
    pub const PEERS: [RGBColor; 3] = [RGBColor(230, 159, 0), RGBColor(213, 94, 0), RGBColor(204, 121, 167)];
}

fn colour_of(record: &Record) -> RGBColor {
    match (record.variant.as_str(), record.kind) {
        (view::BASELINE, _) => colour::BASELINE,
        (AUTO, _) => colour::AUTO,
        (_, Kind::Opencl) => colour::PORTABLE,
        (_, Kind::OpenclPtx) => colour::PTX,
        (_, Kind::Peer) => colour::PEERS[0],
    }
}

fn font(size: u32, anchor: HPos) -> TextStyle<'static> {
    TextStyle::from(("sans-serif", size).into_font()).pos(Pos::new(anchor, VPos::Center))
}

fn write(canvas: &Canvas, text: &str, at: (i32, i32), size: u32, anchor: HPos) -> Drawn {
    canvas.draw_text(text, &font(size, anchor), at)
}

/// At most `limit` characters of a name: its two ends.
fn shorten(name: &str, limit: usize) -> String {
    let chars: Vec<_> = view::printable(name).chars().collect();
    match chars.len() > limit {
        true => chars[..limit / 2].iter().chain(&['…']).chain(&chars[chars.len() - limit / 2 + 1..]).collect(),
        false => chars.iter().collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::view::tests::timed;

    #[test]
    fn any_name_stays_text_and_is_drawn() {
        let name = "<script>&\u{1b}\"x";
        let records = [timed(name, "auto", Kind::Opencl, 1.0), timed("b", "auto", Kind::Opencl, 1.0)];
        for plot in plots(&records).unwrap() {
            assert!(plot.svg.contains("&lt;script&gt;&amp;"), "{}", plot.svg);
            let blank = Plot { name: String::new(), task: 0, svg: plot.svg.replace("sans-serif", "none") };
            assert_ne!(plot.png().unwrap(), blank.png().unwrap(), "the embedded font is not used");
        }
    }

    #[test]
    fn many_cases_go_on_several_pages() {
        let records: Vec<_> = (0..100).map(|case| timed(&format!("case{case}."), "auto", Kind::Opencl, 1.0)).collect();
        let plots = plots(&records).unwrap();
        assert_eq!(plots.iter().filter(|plot| plot.name.contains("cases")).count(), 3);
        assert_eq!(plots.iter().filter(|plot| plot.svg.contains("case99.")).count(), 2);
    }
}
