//! Cases as rows of marks on one logarithmic axis.

use super::{Canvas, Drawn, colour, font, shorten, write};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

const ROW: u32 = 24;
const LEGEND: u32 = 30;
const AXIS: u32 = 50;
/// The width of a column of text to the right of the axis.
const COLUMN: i32 = 86;

pub(super) type Shape = &'static [(i32, i32)];
pub(super) const SQUARE: Shape = &[(-4, -4), (4, -4), (4, 4), (-4, 4)];
pub(super) const DIAMOND: Shape = &[(0, -6), (6, 0), (0, 6), (-6, 0)];
pub(super) const UPRIGHT: Shape = &[(-2, -10), (2, -10), (2, 10), (-2, 10)];
const TRIANGLES: [Shape; 3] = [&[(0, -6), (6, 5), (-6, 5)], &[(0, 6), (6, -5), (-6, -5)], &[(-5, -6), (6, 0), (-5, 6)]];

/// One kind of mark, with its GFLOP/s in each row.
pub(super) struct Series {
    pub name: String,
    pub style: (RGBColor, Shape),
    pub rates: Vec<Option<f64>>,
    /// Its workspace in each row, or nothing for no such column.
    pub workspaces: Vec<String>,
}

pub(super) fn peer_styles() -> impl Iterator<Item = (RGBColor, Shape)> {
    colour::PEERS.into_iter().zip(TRIANGLES).cycle()
}

pub(super) fn height(rows: usize) -> u32 {
    2 * LEGEND + ROW * rows as u32 + AXIS
}

pub(super) fn draw(canvas: &Canvas, names: &[&str], mut series: Vec<Series>) -> Drawn {
    series.retain(|series| series.rates.iter().any(Option::is_some));
    let columns: Vec<_> = series.iter().filter(|series| !series.workspaces.is_empty()).collect();
    let names: Vec<_> = names.iter().map(|name| shorten(name, 60)).collect();
    let labels = 24 + 7 * names.iter().map(|name| name.chars().count()).max().unwrap_or(0) as i32;
    let rates = || series.iter().flat_map(|series| series.rates.iter().flatten().copied()).filter(|rate| *rate > 0.0);
    let (low, high) = (rates().reduce(f64::min).unwrap_or(1.0), rates().reduce(f64::max).unwrap_or(1.0));
    let decades = (low / 1.1).log10().floor()..(high * 1.1).log10().ceil();
    let rows = names.len() as f64;
    let mut chart = ChartBuilder::on(canvas)
        .margin_top(2 * LEGEND)
        .margin_left(labels)
        .margin_right(40 + COLUMN * columns.len() as i32)
        .x_label_area_size(AXIS)
        .build_cartesian_2d((10_f64.powf(decades.start)..10_f64.powf(decades.end)).log_scale(), 0.0..rows)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .bold_line_style(BLACK.mix(0.12))
        .light_line_style(BLACK.mix(0.04))
        .x_labels(8)
        .x_label_formatter(&|rate| format!("{}", *rate as f32))
        .label_style(("sans-serif", 14))
        .x_desc("GFLOP/s at the median time (logarithmic)")
        .draw()?;
    let (area, span) = (chart.plotting_area(), chart.x_range());
    for (index, name) in names.into_iter().enumerate() {
        let y = rows - index as f64 - 0.5;
        area.draw(&PathElement::new([(span.start, y), (span.end, y)], BLACK.mix(0.12)))?;
        area.draw(&(EmptyElement::at((span.start, y)) + Text::new(name, (-8, 0), font(14, HPos::Right))))?;
        for (column, series) in (1..).zip(&columns) {
            let text = Text::new(series.workspaces[index].clone(), (COLUMN * column, 0), font(14, HPos::Right));
            area.draw(&(EmptyElement::at((span.end, y)) + text))?;
        }
        for series in &series {
            if let Some(rate) = series.rates[index].filter(|rate| *rate > 0.0) {
                area.draw(&(EmptyElement::at((rate, y)) + Polygon::new(series.style.1, series.style.0.filled())))?;
            }
        }
    }
    for (column, series) in (1..).zip(&columns) {
        let mark = Polygon::new(series.style.1, series.style.0.filled());
        let heading = Text::new("workspace", (-10, 0), font(13, HPos::Right));
        let (x, y) = chart.backend_coord(&(span.end, rows));
        let at = (x + COLUMN * column - 4, y - 12 - canvas.get_base_pixel().1);
        canvas.draw(&(EmptyElement::at(at) + mark + heading))?;
    }
    let mut x = 20;
    for series in &series {
        canvas.draw(&(EmptyElement::at((x, 12)) + Polygon::new(series.style.1, series.style.0.filled())))?;
        write(canvas, &series.name, (x + 12, 12), 15, HPos::Left)?;
        x += 44 + 7 * series.name.len() as i32;
    }
    Ok(())
}
