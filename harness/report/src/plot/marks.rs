//! Rows of marks on one logarithmic axis, with columns of text beside them.

use super::axis::{OVERHANG, Scale};
use super::picture::{MARGIN, Picture, RIGHT, tint};
use super::style::{FAINT, Style};
use super::text::{self, SIZE};
use plotters::style::text_anchor::HPos;

pub(super) struct Mark {
    /// Its name in the legend.
    pub name: String,
    pub style: Style,
    pub value: f64,
    /// How many pixels below the row's middle it is, so that marks of like value do not hide each other.
    pub lane: i32,
}

pub(super) struct Row {
    pub name: String,
    pub marks: Vec<Mark>,
    /// One for each heading.
    pub cells: Vec<String>,
}

/// Each heading has two lines.
pub(super) fn draw(picture: &mut Picture, rows: &[Row], headings: &[[String; 2]], unit: &str) {
    const ROW: i32 = 28;
    let marks = || rows.iter().flat_map(|row| &row.marks);
    picture.legend(marks().map(|mark| (mark.name.clone(), mark.style)), [MARGIN, RIGHT]);
    let width = |(at, heading): (usize, &[String; 2])| {
        14 + text::widest(rows.iter().map(|row| &row.cells[at]).chain(heading), 110)
    };
    let widths: Vec<_> = headings.iter().enumerate().map(width).collect();
    let left = MARGIN + OVERHANG.max(10 + text::widest(rows.iter().map(|row| &row.name), 390));
    let scale = Scale::logarithmic(marks().map(|mark| mark.value), [left, RIGHT - OVERHANG.max(widths.iter().sum())]);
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
    for y in (top..).step_by(ROW as usize).take(rows.len()).step_by(2) {
        picture.block((MARGIN - 4, y), (RIGHT + 4, y + ROW), tint(FAINT, 0.35));
    }
    scale.draw_below(picture, ROW * rows.len() as i32, unit);
    for (y, row) in (top + ROW / 2..).step_by(ROW as usize).zip(rows) {
        picture.label(&row.name, (left - 10, y), HPos::Right, left - 10 - MARGIN);
        write_cells(picture, y, &mut row.cells.iter());
        row.marks.iter().for_each(|mark| picture.mark((scale.at(mark.value), y + mark.lane), mark.style));
    }
}
