//! A picture that grows downwards as things are drawn on it, and becomes an SVG at the end.

use super::style::{INK, Style};
use super::text::{self, LINE, SIZE};
use kernelmark_model::Kind;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::io;

pub(super) const WIDTH: i32 = 960;
pub(super) const MARGIN: i32 = 14;
/// The last column that anything may reach.
pub(super) const RIGHT: i32 = WIDTH - MARGIN;

pub(super) type Point = (i32, i32);

enum Element {
    Text(String, Point, TextStyle<'static>),
    Line(Vec<Point>, ShapeStyle),
    Area(Vec<Point>, RGBColor),
}

pub(super) struct Picture {
    elements: Vec<Element>,
    /// The first row that is still free.
    pub y: i32,
}

impl Picture {
    /// `subject` is what was measured, and `place` where.
    pub fn new(subject: &str, place: &str) -> Self {
        let mut picture = Self { elements: Vec::new(), y: 58 };
        picture.text(&text::fit(subject, 17.0, RIGHT - MARGIN), (MARGIN, 20), 17.0, HPos::Left);
        picture.label(place, (MARGIN, 42), HPos::Left, RIGHT - MARGIN);
        picture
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

    /// Text that reads upwards, centred on a point.
    pub fn upright_label(&mut self, text: &str, at: Point) {
        let font = Self::font(SIZE, HPos::Center).transform(FontTransform::Rotate270);
        self.elements.push(Element::Text(text.to_owned(), at, font));
    }

    /// A line of larger text on the next free row.
    pub fn heading(&mut self, text: &str, [left, right]: [i32; 2]) {
        self.text(&text::fit(text, 14.0, right - left), (left, self.y + 14), 14.0, HPos::Left);
        self.y += 30;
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
        let fill = if style.kind == Kind::Peer { WHITE } else { style.colour };
        self.elements.push(Element::Area(corners.clone(), fill));
        match style.kind {
            Kind::Opencl => {}
            Kind::OpenclPtx => self.outline(corners, BLACK, 2),
            Kind::Peer => self.outline(corners, style.colour, 2),
        }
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
        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, (WIDTH as u32, (self.y + 6) as u32)).into_drawing_area();
        let draw = |element: &Element| match element {
            Element::Text(text, at, font) => area.draw_text(text, font, *at),
            Element::Line(points, style) => area.draw(&PathElement::new(&points[..], *style)),
            Element::Area(points, colour) => area.draw(&Polygon::new(&points[..], colour.filled())),
        };
        let drawn =
            area.fill(&WHITE).and_then(|()| self.elements.iter().try_for_each(draw)).and_then(|()| area.present());
        drop(area);
        drawn.map(|()| svg).map_err(io::Error::other)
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
