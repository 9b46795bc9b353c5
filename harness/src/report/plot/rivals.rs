//! Benchmarks that ran the same cases on one device: the fastest variant of each, its workspace, and the peers.

use super::marks::{self, DIAMOND, SQUARE, Series};
use super::{Canvas, Drawn, colour};
use crate::record::{Kind, Record};
use crate::report::view;

/// The cases that two benchmarks both have times for, each as the records of one and of the other.
pub(super) fn shared_cases<'a>(one: &'a [Record], other: &'a [Record]) -> Vec<[&'a [Record]; 2]> {
    let is_same = |a: &Record, b: &Record| (a.device_index, &a.arguments) == (b.device_index, &b.arguments);
    let pair = |case: &'a [Record]| Some([case, view::cases(other).find(|rival| is_same(&case[0], &rival[0]))?]);
    view::cases(one).filter_map(pair).filter(|pair| pair.iter().all(|case| fastest_own(case).is_some())).collect()
}

fn fastest_own(case: &[Record]) -> Option<&Record> {
    view::fastest(case.iter().filter(|record| record.kind != Kind::Peer))
}

pub(super) fn draw(canvas: &Canvas, cases: &[[&[Record]; 2]], peers: &[&str]) -> Drawn {
    let mut all = Vec::new();
    for (peer, style) in peers.iter().zip(marks::peer_styles()) {
        let best =
            cases.iter().map(|pair| view::fastest(pair.iter().filter_map(|case| view::named(case, peer)))?.gflops());
        all.push(Series { name: peer.to_string(), style, rates: best.collect(), workspaces: Vec::new() });
    }
    for (side, style) in [(colour::PORTABLE, SQUARE), (colour::AUTO, DIAMOND)].into_iter().enumerate() {
        let best = || cases.iter().map(|pair| fastest_own(pair[side]));
        all.push(Series {
            name: format!("{}, fastest variant", cases[0][side][0].benchmark),
            style,
            rates: best().map(|record| record?.gflops()).collect(),
            workspaces: best().map(|record| record.and_then(view::workspace).unwrap_or("none".into())).collect(),
        });
    }
    marks::draw(canvas, &cases.iter().map(|pair| pair[0][0].case.as_str()).collect::<Vec<_>>(), all)
}
