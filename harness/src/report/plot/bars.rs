//! A panel for each case, with a bar for each variant.

use super::{Canvas, Drawn, colour_of, font, shorten, sketch, write};
use crate::measure::quantile;
use crate::record::{Kind, Record, spelling};
use crate::report::view::{self, figure};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

const ROW: u32 = 22;
const HEADING: u32 = 36;
const AXIS: u32 = 46;
const LABELS: i32 = 230;

/// What is above a case's bars.
fn top(case: &[Record]) -> u32 {
    HEADING + sketch::of(case).map_or(0, |_| sketch::HEIGHT)
}

fn panel_height(case: &[Record]) -> u32 {
    top(case) + ROW * case.len() as u32 + AXIS
}

/// The height of a case, in bars.
pub(super) fn rows(case: &[Record]) -> usize {
    (panel_height(case) / ROW) as usize
}

pub(super) fn height(cases: &[&[Record]]) -> u32 {
    cases.iter().map(|case| panel_height(case)).sum()
}

pub(super) fn draw(canvas: &Canvas, cases: &[&[Record]]) -> Drawn {
    let mut rest = canvas.clone();
    for case in cases {
        let panel;
        (panel, rest) = rest.split_vertically(panel_height(case));
        draw_case(&panel, case)?;
    }
    Ok(())
}

fn draw_case(panel: &Canvas, case: &[Record]) -> Drawn {
    write(panel, &shorten(&case[0].case, 90), (LABELS, 22), 17, HPos::Left)?;
    if let Some(sketch) = sketch::of(case) {
        sketch::draw(&panel.split_vertically(HEADING).1, sketch, LABELS)?;
    }
    // The room to the right of the longest bar is for its label.
    let (rows, reach) = (case.len() as f64, 1.45 * case.iter().filter_map(Record::gflops).fold(1e-9, f64::max));
    let mut chart = ChartBuilder::on(panel)
        .margin_top(top(case))
        .margin_left(LABELS)
        .margin_right(30)
        .x_label_area_size(AXIS)
        .build_cartesian_2d(0.0..reach, 0.0..rows)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .x_labels(8)
        .x_label_formatter(&|rate| format!("{}", *rate as f32))
        .label_style(("sans-serif", 14))
        .x_desc("GFLOP/s at the median time; whiskers span the quartiles")
        .draw()?;
    let area = chart.plotting_area();
    for (index, record) in case.iter().enumerate() {
        let y = rows - index as f64 - 0.5;
        let text = |text: String, x: f64, offset: i32, anchor| {
            area.draw(&(EmptyElement::at((x, y)) + Text::new(text, (offset, 0), font(15, anchor))))
        };
        let mark = match record.kind {
            Kind::Opencl => "",
            Kind::OpenclPtx => " [PTX]",
            Kind::Peer => " [peer]",
        };
        text(shorten(&view::label(record), 26) + mark, 0.0, -8, HPos::Right)?;
        let (Some(rate), Some(timing)) = (record.gflops(), &record.timing) else {
            text(shorten(&format!("{}: {}", spelling(record.status), record.reason), 95), 0.0, 6, HPos::Left)?;
            continue;
        };
        let [low, high] =
            [0.75, 0.25].map(|share| (rate * timing.median_ms / quantile(&timing.samples_ms, share)).min(reach));
        area.draw(&Rectangle::new([(0.0, y - 0.38), (rate, y + 0.38)], colour_of(record).filled()))?;
        area.draw(&PathElement::new([(low, y), (high, y)], BLACK))?;
        let speedup =
            view::speedup(Some(record), view::named(case, view::BASELINE)).filter(|_| record.variant != view::BASELINE);
        let speedup = speedup.map(|ratio| format!("  ({}x baseline)", figure(ratio))).unwrap_or_default();
        text(figure(rate) + &speedup, high.min(rate * 1.08), 6, HPos::Left)?;
    }
    Ok(())
}
