//! All cases on one logarithmic axis, with a mark for the baseline, `auto`, the best portable variant and each peer.

use super::{Canvas, Drawn, colour, font, shorten, write};
use crate::entry::AUTO;
use crate::record::{Kind, Record};
use crate::report::view;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

const ROW: u32 = 24;
const LEGEND: u32 = 30;
const AXIS: u32 = 50;

const SQUARE: &[(i32, i32)] = &[(-4, -4), (4, -4), (4, 4), (-4, 4)];
const DIAMOND: &[(i32, i32)] = &[(0, -6), (6, 0), (0, 6), (-6, 0)];
const UPRIGHT: &[(i32, i32)] = &[(-2, -10), (2, -10), (2, 10), (-2, 10)];
const TRIANGLES: [&[(i32, i32)]; 3] =
    [&[(0, -6), (6, 5), (-6, 5)], &[(0, 6), (6, -5), (-6, -5)], &[(-5, -6), (6, 0), (-5, 6)]];

struct Series<'a> {
    name: &'a str,
    colour: RGBColor,
    shape: &'static [(i32, i32)],
    rates: Vec<Option<f64>>,
}

pub(super) fn height(cases: &[&[Record]]) -> u32 {
    LEGEND + ROW * cases.len() as u32 + AXIS
}

fn series<'a>(cases: &[&[Record]], peers: &[&'a str]) -> Vec<Series<'a>> {
    let named = |name: &'a str, colour, shape| Series {
        name,
        colour,
        shape,
        rates: cases.iter().map(|case| view::named(case, name)?.gflops()).collect(),
    };
    let portable = cases.iter().map(|case| view::fastest(case, Kind::Opencl)?.gflops()).collect();
    let mut all = vec![
        named(view::BASELINE, colour::BASELINE, SQUARE),
        Series { name: "best portable", colour: colour::PORTABLE, shape: UPRIGHT, rates: portable },
    ];
    let styles = colour::PEERS.into_iter().zip(TRIANGLES).cycle();
    all.extend(peers.iter().zip(styles).map(|(peer, (colour, shape))| named(peer, colour, shape)));
    all.push(named(AUTO, colour::AUTO, DIAMOND));
    all.retain(|series| series.rates.iter().any(Option::is_some));
    all
}

pub(super) fn draw(canvas: &Canvas, cases: &[&[Record]], peers: &[&str]) -> Drawn {
    let series = series(cases, peers);
    let names: Vec<_> = cases.iter().map(|case| shorten(&case[0].case, 60)).collect();
    let labels = 24 + 7 * names.iter().map(|name| name.chars().count()).max().unwrap_or(0) as i32;
    let rates = || series.iter().flat_map(|series| series.rates.iter().flatten().copied()).filter(|rate| *rate > 0.0);
    let (low, high) = (rates().reduce(f64::min).unwrap_or(1.0), rates().reduce(f64::max).unwrap_or(1.0));
    let decades = (low / 1.1).log10().floor()..(high * 1.1).log10().ceil();
    let rows = cases.len() as f64;
    let mut chart = ChartBuilder::on(canvas)
        .margin_top(LEGEND)
        .margin_left(labels)
        .margin_right(40)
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
        for series in &series {
            if let Some(rate) = series.rates[index].filter(|rate| *rate > 0.0) {
                area.draw(&(EmptyElement::at((rate, y)) + Polygon::new(series.shape, series.colour.filled())))?;
            }
        }
    }
    let mut x = 20;
    for series in &series {
        canvas.draw(&(EmptyElement::at((x, 12)) + Polygon::new(series.shape, series.colour.filled())))?;
        write(canvas, series.name, (x + 12, 12), 15, HPos::Left)?;
        x += 44 + 7 * series.name.len() as i32;
    }
    Ok(())
}
