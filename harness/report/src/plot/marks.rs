//! Rows of marks on one logarithmic axis, with columns of text beside them.

use super::axis::{Axis, OVERHANG, Scale};
use super::picture::{Picture, tint};
use super::style::{FAINT, Style};
use super::text::{self, SIZE};
use plotters::style::text_anchor::HPos;

pub(super) struct Mark {
    /// Its name in the legend.
    pub name: String,
    pub style: Style,
    pub value: f64,
}

pub(super) struct Row {
    pub name: String,
    pub marks: Vec<Mark>,
    /// One for each heading.
    pub cells: Vec<String>,
}

/// Each heading has two lines. A narrow picture has no columns of text.
pub(super) fn draw(picture: &mut Picture, rows: &[Row], headings: &[[String; 2]], axis: &Axis) {
    let ([margin, right], is_narrow) = (picture.columns(), picture.medium.is_narrow());
    let (height, headings) = if is_narrow { (24, &[][..]) } else { (28, headings) };
    let marks = || rows.iter().flat_map(|row| &row.marks);
    picture.legend(marks().map(|mark| (mark.name.clone(), mark.style)), [margin, right]);
    let width = |(at, heading): (usize, &[String; 2])| {
        14 + text::widest(rows.iter().map(|row| &row.cells[at]).chain(heading), 110)
    };
    let widths: Vec<_> = headings.iter().enumerate().map(width).collect();
    let left =
        margin + OVERHANG.max(10 + text::widest(rows.iter().map(|row| &row.name), picture.medium.room_for_names()));
    let scale = Scale::logarithmic(marks().map(|mark| mark.value), [left, right - OVERHANG.max(widths.iter().sum())]);
    let write_cells = |picture: &mut Picture, y: i32, cells: &mut dyn Iterator<Item = &String>| {
        let mut x = scale.ends[1];
        for (cell, width) in cells.zip(&widths) {
            x += width;
            picture.label(cell, (x, y), HPos::Right, width - 14);
        }
    };
    for line in (0..2).filter(|line| headings.iter().any(|heading| text::width(&heading[*line], SIZE) > 0)) {
        write_cells(picture, picture.y + 6, &mut headings.iter().map(|heading| &heading[line]));
        picture.y += text::LINE;
    }
    let top = picture.y;
    for y in (top..).step_by(height as usize).take(rows.len()).step_by(2) {
        picture.block((margin, y), (right, y + height), tint(FAINT, 0.35));
    }
    scale.draw_below(picture, height * rows.len() as i32, axis);
    for (y, row) in (top + height / 2..).step_by(height as usize).zip(rows) {
        picture.label(&row.name, (left - 10, y), HPos::Right, left - 10 - margin);
        write_cells(picture, y, &mut row.cells.iter());
        let marks = Vec::from_iter(row.marks.iter().map(|mark| ((scale.at(mark.value), y), mark.style)));
        picture.marks_apart(&marks, (0, 1), 1);
    }
}
