//! A picture that grows downwards as things are drawn on it, and becomes an SVG at the end.

use super::style::{INK, Style};
use super::text::{self, LINE, SIZE};
use crate::view;
use kernelmark_model::{Kind, Record};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::io;

pub(super) const MARGIN: i32 = 14;
/// Marks nearer than the first hide each other, and are moved in steps of the second, if they are no more than the third.
const HIDDEN: i32 = 5;
const APART: i32 = 8;
const MOST_APART: usize = 200;

/// What a picture is made for.
#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    /// The page.
    Screen,
    /// A paper, at a width of so many points. It has no titles, and its text is of 7.5 points at any width.
    Paper(f64),
}

impl Medium {
    const POINTS_IN_A_PIXEL: f64 = 7.5 / SIZE;

    pub(super) fn width(self) -> i32 {
        match self {
            Self::Screen => 960,
            Self::Paper(points) => (points / Self::POINTS_IN_A_PIXEL) as i32,
        }
    }

    /// The most room for the names of rows.
    pub(super) fn room_for_names(self) -> i32 {
        self.width() * 4 / 9
    }

    pub(super) fn is_paper(self) -> bool {
        self != Self::Screen
    }

    /// Whether there is room only for what matters most.
    pub(super) fn is_narrow(self) -> bool {
        self.width() < 640
    }
}

pub(super) type Point = (i32, i32);

enum Element {
    Text(String, Point, TextStyle<'static>),
    Line(Vec<Point>, ShapeStyle),
    Area(Vec<Point>, RGBColor),
}

pub(super) struct Picture {
    pub medium: Medium,
    elements: Vec<Element>,
    /// Text at an angle, which plotters cannot draw, as SVG.
    slanted: String,
    /// Its titles, headings and remarks, which a paper has in the caption alone.
    pub caption: Vec<String>,
    /// Whether any mark is beside its value.
    pub has_moved_marks: bool,
    /// The first row that is still free.
    pub y: i32,
}

impl Picture {
    /// `subject` is what was measured, and `place` where.
    pub fn new(medium: Medium, subject: &str, place: &str) -> Self {
        let caption = vec![subject.into(), place.into()];
        let mut picture =
            Self { medium, elements: Vec::new(), slanted: String::new(), caption, has_moved_marks: false, y: 4 };
        if !medium.is_paper() {
            let room = picture.right() - MARGIN;
            picture.text(&text::fit(subject, 17.0, room), (MARGIN, 20), 17.0, HPos::Left);
            picture.label(place, (MARGIN, 42), HPos::Left, room);
            picture.y = 58;
        }
        picture
    }

    /// The first and the last column that anything may reach.
    pub fn columns(&self) -> [i32; 2] {
        let margin = if self.medium.is_paper() { 2 } else { MARGIN };
        [margin, self.medium.width() - margin]
    }

    pub fn right(&self) -> i32 {
        self.columns()[1]
    }

    /// A variant's name with its kind, which a paper leaves to its author.
    pub fn tagged(&self, name: &str, kind: Kind) -> String {
        if self.medium.is_paper() { name.into() } else { view::tagged(name, kind) }
    }

    /// The same for a record, with the choice of `auto`.
    pub fn name_of(&self, record: &Record) -> String {
        if self.medium.is_paper() { record.variant.clone() } else { view::tagged(&view::label(record), record.kind) }
    }

    fn font(size: f64, anchor: HPos) -> TextStyle<'static> {
        // Plotters divides sizes by this.
        ("sans-serif", size * 1.24).into_font().color(&INK).pos(Pos::new(anchor, VPos::Center))
    }

    fn text(&mut self, text: &str, at: Point, size: f64, anchor: HPos) {
        if !text.is_empty() {
            self.elements.push(Element::Text(text.to_owned(), at, Self::font(size, anchor)));
        }
    }

    /// Text of the usual size, shortened to fit in `room`.
    pub fn label(&mut self, text: &str, at: Point, anchor: HPos, room: i32) {
        self.text(&text::fit(text, SIZE, room), at, SIZE, anchor);
    }

    /// The same in smaller text, centred.
    pub fn small_label(&mut self, text: &str, at: Point, room: i32) {
        self.text(&text::fit(text, 10.0, room), at, 10.0, HPos::Center);
    }

    /// Text that reads upwards.
    pub fn upright_label(&mut self, text: &str, at: Point, anchor: HPos, room: i32) {
        let font = Self::font(SIZE, anchor).transform(FontTransform::Rotate270);
        self.elements.push(Element::Text(text::fit(text, SIZE, room), at, font));
    }

    /// Words and figures of our own, which begin at one point and run above the line to another.
    pub fn label_along(&mut self, text: &str, (x, y): Point, towards: Point) {
        let degrees = f64::from(towards.1 - y).atan2(f64::from(towards.0 - x)).to_degrees();
        self.slanted += &format!(
            "<text x=\"{x}\" y=\"{}\" transform=\"rotate({degrees:.1} {x} {y})\" font-family=\"sans-serif\" font-size=\"{SIZE}\">{text}</text>\n",
            y - 5
        );
    }

    /// A line of larger text on the next free row.
    pub fn heading(&mut self, text: &str, [left, right]: [i32; 2]) {
        self.caption.push(text.into());
        if !self.medium.is_paper() {
            self.text(&text::fit(text, 14.0, right - left), (left, self.y + 14), 14.0, HPos::Left);
            self.y += 30;
        }
    }

    /// Text on as many of the next rows as it takes.
    pub fn remark(&mut self, text: &str, [left, right]: [i32; 2]) {
        self.caption.push(text.into());
        for line in text::lines(text, right - left).iter().filter(|_| !self.medium.is_paper()).collect::<Vec<_>>() {
            self.label(line, (left, self.y + 4), HPos::Left, right - left);
            self.y += LINE;
        }
    }

    pub fn line(&mut self, points: impl Into<Vec<Point>>, colour: RGBColor, width: u32) {
        self.elements.push(Element::Line(points.into(), colour.stroke_width(width)));
    }

    pub fn block(&mut self, from: Point, to: Point, colour: RGBColor) {
        self.elements.push(Element::Area(corners(from, to), colour));
    }

    pub fn frame(&mut self, from: Point, to: Point, colour: RGBColor, width: u32) {
        self.outline(corners(from, to), colour, width);
    }

    fn outline(&mut self, corners: Vec<Point>, colour: RGBColor, width: u32) {
        self.line([&corners[..], &corners[..2]].concat(), colour, width);
    }

    pub fn bar(&mut self, (left, top): Point, (right, bottom): Point, style: Style) {
        let (from, to, height) = ((left, top), (right.max(left + 1), bottom), bottom - top);
        match style.kind {
            Kind::Opencl => self.block(from, to, style.colour),
            Kind::OpenclPtx => {
                self.block(from, to, style.colour);
                for x in (left..right - height / 2).step_by(9) {
                    self.line([(x, bottom), (x + height / 2, top)], WHITE, 1);
                }
            }
            Kind::Peer => {
                self.block(from, to, tint(style.colour, 0.12));
                self.frame(from, to, style.colour, 2);
            }
        }
    }

    pub fn mark(&mut self, (x, y): Point, style: Style) {
        let corners: Vec<_> = style.shape.iter().map(|(across, down)| (x + across, y + down)).collect();
        if style.kind == Kind::Opencl {
            self.outline(corners.clone(), WHITE, 2);
        }
        let fill = if style.kind == Kind::Peer { WHITE } else { style.colour };
        self.elements.push(Element::Area(corners.clone(), fill));
        match style.kind {
            Kind::Opencl => {}
            Kind::OpenclPtx => self.outline(corners, BLACK, 2),
            Kind::Peer => self.outline(corners, style.colour, 2),
        }
    }

    /// Marks, of which one that would hide another is moved by up to `reach` such steps, and tied to its place.
    pub fn marks_apart(&mut self, marks: &[(Point, Style)], (across, down): Point, reach: i32) {
        let mut placed = Vec::<(Point, Style)>::new();
        for &((x, y), style) in marks {
            let is_free = |at: &Point| {
                placed
                    .iter()
                    .all(|(other, its)| *its == style || (at.0 - other.0).abs().max((at.1 - other.1).abs()) >= HIDDEN)
            };
            let steps = (0..=reach).flat_map(|step| [step, -step]).filter(|_| marks.len() <= MOST_APART);
            let at =
                steps.map(|step| (x + APART * step * across, y + APART * step * down)).find(is_free).unwrap_or((x, y));
            if at != (x, y) && across != 0 {
                self.line([(x, y), at], INK, 1);
            }
            self.has_moved_marks |= at != (x, y) && across != 0;
            placed.push((at, style));
        }
        placed.into_iter().for_each(|(at, style)| self.mark(at, style));
    }

    /// Each distinct entry's mark and name, on as many of the next rows as that takes.
    pub fn legend(&mut self, entries: impl Iterator<Item = (String, Style)>, [left, right]: [i32; 2]) {
        let (mut x, mut shown) = (left, Vec::new());
        for entry in entries {
            if shown.contains(&entry) {
                continue;
            }
            let width = 18 + text::width(&entry.0, SIZE).min(right - left - 18);
            if x + width > right {
                (x, self.y) = (left, self.y + LINE + 2);
            }
            self.mark((x + 6, self.y + 10), entry.1);
            self.label(&entry.0, (x + 18, self.y + 10), HPos::Left, width - 18);
            x += width + 16;
            shown.push(entry);
        }
        self.y += LINE + 10;
    }

    pub fn svg(&self) -> io::Result<String> {
        let (mut svg, width, height) =
            (String::new(), self.medium.width(), self.y + if self.medium.is_paper() { 0 } else { 6 });
        let area = SVGBackend::with_string(&mut svg, (width as u32, height as u32)).into_drawing_area();
        let draw = |element: &Element| match element {
            Element::Text(text, at, font) => area.draw_text(text, font, *at),
            Element::Line(points, style) => area.draw(&PathElement::new(&points[..], *style)),
            Element::Area(points, colour) => area.draw(&Polygon::new(&points[..], colour.filled())),
        };
        let drawn =
            area.fill(&WHITE).and_then(|()| self.elements.iter().try_for_each(draw)).and_then(|()| area.present());
        drop(area);
        drawn.map_err(io::Error::other)?;
        svg.insert_str(svg.rfind("</svg>").unwrap_or(0), &self.slanted);
        if let Medium::Paper(points) = self.medium {
            let tall = points * f64::from(height) / f64::from(width);
            let (pixels, size) = (
                format!("width=\"{width}\" height=\"{height}\""),
                format!("width=\"{points:.2}pt\" height=\"{tall:.2}pt\""),
            );
            svg = svg.replacen(&pixels, &size, 1);
        }
        Ok(svg)
    }
}

fn corners((left, top): Point, (right, bottom): Point) -> Vec<Point> {
    vec![(left, top), (right, top), (right, bottom), (left, bottom)]
}

/// That share of a colour, and the rest white.
pub(super) fn tint(RGBColor(red, green, blue): RGBColor, share: f64) -> RGBColor {
    let [red, green, blue] = [red, green, blue].map(|part| 255 - (f64::from(255 - part) * share) as u8);
    RGBColor(red, green, blue)
}
