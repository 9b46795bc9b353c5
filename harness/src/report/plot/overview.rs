//! One benchmark on all its cases: the baseline, `auto`, the best portable variant and each peer.

use super::marks::{self, DIAMOND, SQUARE, Series, UPRIGHT};
use super::{Canvas, Drawn, colour};
use crate::entry::AUTO;
use crate::record::{Kind, Record};
use crate::report::view;

pub(super) fn draw(canvas: &Canvas, cases: &[&[Record]], peers: &[&str]) -> Drawn {
    let series = |name: &str, style, rate: &dyn Fn(&[Record]) -> Option<f64>| Series {
        name: name.to_owned(),
        style,
        rates: cases.iter().map(|case| rate(case)).collect(),
        workspaces: Vec::new(),
    };
    let named = |name: &str, style| series(name, style, &|case| view::named(case, name)?.gflops());
    let mut all = vec![
        named(view::BASELINE, (colour::BASELINE, SQUARE)),
        series("best portable", (colour::PORTABLE, UPRIGHT), &|case| view::fastest_of(case, Kind::Opencl)?.gflops()),
    ];
    all.extend(peers.iter().zip(marks::peer_styles()).map(|(peer, style)| named(peer, style)));
    all.push(named(AUTO, (colour::AUTO, DIAMOND)));
    marks::draw(canvas, &cases.iter().map(|case| case[0].case.as_str()).collect::<Vec<_>>(), all)
}
