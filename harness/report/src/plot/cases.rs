//! Many cases in one plot: the leading variants of one benchmark, or the fastest of each of two.

use super::marks::{self, Mark, Row};
use super::picture::Picture;
use super::style::{DIAMOND, FAINT, INK, SQUARE, Style, Styles, tagged};
use super::{RATE, leading};
use crate::view;
use kernelmark_model::text::distinct;
use kernelmark_model::{AUTO, Kind, Record};
use std::collections::HashMap;

fn mark(record: &Record, styles: &Styles, lane: i32) -> Option<Mark> {
    Some(Mark { name: tagged(&record.variant, record.kind), style: styles.of(record), value: record.gflops()?, lane })
}

pub(super) fn draw(picture: &mut Picture, cases: &[&[Record]], styles: &Styles) {
    let row = |case: &&[Record]| {
        let lane = |record: &Record| match (record.variant.as_str(), record.kind) {
            (view::BASELINE, _) | (_, Kind::Peer) => 0,
            (AUTO, _) => -6,
            _ => 6,
        };
        let marks = leading(case).into_iter().filter_map(|record| mark(record, styles, lane(record)));
        let chosen = case.iter().find_map(|record| record.chosen.clone());
        Row { name: case[0].case.clone(), marks: marks.collect(), cells: vec![chosen.unwrap_or_default()] }
    };
    let heading =
        if cases.iter().flat_map(|case| *case).any(|record| record.chosen.is_some()) { "auto is" } else { "" };
    marks::draw(picture, &cases.iter().map(row).collect::<Vec<_>>(), &[[String::new(), heading.into()]], RATE);
}

/// The cases that two benchmarks both have times for, each as the records of one and of the other.
pub(super) fn shared<'a>(one: &'a [Record], other: &'a [Record]) -> Vec<[&'a [Record]; 2]> {
    let rivals: HashMap<_, _> = view::cases(other).map(|case| (&case[0].arguments, case)).collect();
    let pair = |case: &'a [Record]| Some([case, *rivals.get(&case[0].arguments)?]);
    view::cases(one).filter_map(pair).filter(|pair| pair.iter().all(|case| view::fastest_own(case).is_some())).collect()
}

pub(super) fn draw_rivals(picture: &mut Picture, cases: &[[&[Record]; 2]], styles: &Styles) {
    let row = |pair: &[&[Record]; 2]| {
        let peers = || pair.iter().flat_map(|case| *case).filter(|record| record.kind == Kind::Peer);
        let names = distinct(peers().map(|peer| &peer.variant));
        let fastest = names.into_iter().filter_map(|name| view::fastest(peers().filter(|peer| peer.variant == *name)));
        let mut marks: Vec<_> = fastest.filter_map(|peer| mark(peer, styles, 0)).collect();
        let best = pair.map(view::fastest_own);
        for (record, (shape, lane)) in best.iter().flatten().zip([(SQUARE, -6), (DIAMOND, 6)]) {
            let name = tagged(&format!("{}, fastest variant", record.benchmark), record.kind);
            let colour = if record.kind == Kind::Opencl { INK } else { FAINT };
            let style = Style { colour, shape, kind: record.kind };
            marks.extend(record.gflops().map(|value| Mark { name, style, value, lane }));
        }
        let cells = best.map(|record| record.and_then(view::workspace).unwrap_or("none".into()));
        Row { name: pair[0][0].case.clone(), marks, cells: cells.into() }
    };
    let headings = cases[0].map(|case| [case[0].benchmark.clone(), "workspace".into()]);
    marks::draw(picture, &cases.iter().map(row).collect::<Vec<_>>(), &headings, RATE);
}
