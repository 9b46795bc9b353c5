//! Many cases in one plot: the leading variants of one benchmark, or the fastest of each of two.

use super::axis::Axis;
use super::leaders;
use super::marks::{self, Mark, Row};
use super::picture::{Medium, Picture};
use super::style::{DIAMOND, FAINT, INK, SQUARE, Style, Styles};
use super::text;
use crate::view;
use kernelmark_model::text::distinct;
use kernelmark_model::{Kind, Record};
use std::collections::HashMap;

/// What the rows of some cases are called.
pub(crate) struct Names {
    /// Whether they are numbers.
    pub are_numbers: bool,
    short: HashMap<String, String>,
    /// What they leave out.
    preface: Option<String>,
}

impl Names {
    /// Their names without what all share or, in a paper that has no room for those, their numbers in its table.
    pub fn new(records: &[Record], medium: Medium) -> Self {
        let (mut names, shared) = view::short_names(records, true);
        let mut preface = shared.map(|parts| format!("All with {parts}"));
        let are_numbers = medium.is_paper() && text::widest(names.iter(), i32::MAX) > medium.room_for_names();
        if are_numbers {
            names = (1..=names.len()).map(|number| number.to_string()).collect();
            preface = Some("Cases are numbered as in the table of cases".into());
        }
        Self { are_numbers, short: view::cases(records).map(|case| case[0].case.clone()).zip(names).collect(), preface }
    }

    pub fn of(&self, case: &[Record]) -> &String {
        &self.short[&case[0].case]
    }

    pub(super) fn introduce(&self, picture: &mut Picture) {
        self.preface.iter().for_each(|preface| picture.remark(preface, picture.columns()));
    }
}

fn mark(picture: &Picture, record: &Record, styles: &Styles) -> Option<Mark> {
    Some(Mark {
        name: picture.tagged(&record.variant, record.kind),
        style: styles.of(record),
        value: view::rate(record)?,
    })
}

/// With every variant if those were `named`.
pub(super) fn draw(picture: &mut Picture, cases: &[&[Record]], names: &Names, named: bool, styles: &Styles) {
    names.introduce(picture);
    let row = |case: &&[Record]| {
        let shown = leaders::variants(case, named).into_iter().filter_map(|name| view::named(case, name));
        let marks = shown.filter_map(|record| mark(picture, record, styles)).collect();
        let winner = view::fastest(case.iter()).map(|record| record.concrete_variant().to_owned());
        Row { name: names.of(case).clone(), marks, cells: vec![winner.unwrap_or_default()] }
    };
    let (rows, axis) = (Vec::from_iter(cases.iter().map(row)), Axis::of_rates(cases.iter().flat_map(|case| *case)));
    marks::draw(picture, &rows, &[[String::new(), "winner".into()]], &axis);
}

/// The cases that two benchmarks both have times for, each as the records of one and of the other.
pub(super) fn shared<'a>(one: &'a [Record], other: &'a [Record]) -> Vec<[&'a [Record]; 2]> {
    let rivals: HashMap<_, _> = view::cases(other).map(|case| (&case[0].arguments, case)).collect();
    let pair = |case: &'a [Record]| Some([case, *rivals.get(&case[0].arguments)?]);
    view::cases(one).filter_map(pair).filter(|pair| pair.iter().all(|case| view::fastest_own(case).is_some())).collect()
}

pub(super) fn draw_rivals(picture: &mut Picture, cases: &[[&[Record]; 2]], names: &Names, styles: &Styles) {
    names.introduce(picture);
    let row = |pair: &[&[Record]; 2]| {
        let peers = || pair.iter().flat_map(|case| *case).filter(|record| record.kind == Kind::Peer);
        let each = distinct(peers().map(|peer| &peer.variant));
        let fastest = each.into_iter().filter_map(|name| view::fastest(peers().filter(|peer| peer.variant == *name)));
        let mut marks: Vec<_> = fastest.filter_map(|peer| mark(picture, peer, styles)).collect();
        let best = pair.map(view::fastest_own);
        for (record, shape) in best.iter().flatten().zip([SQUARE, DIAMOND]) {
            // A paper does not tell kinds apart.
            let kind = if picture.medium.is_paper() { Kind::Opencl } else { record.kind };
            let name = picture.tagged(&format!("{}, fastest variant", record.benchmark), kind);
            let style = Style { colour: if kind == Kind::Opencl { INK } else { FAINT }, shape, kind };
            marks.extend(view::rate(record).map(|value| Mark { name, style, value }));
        }
        let cells = best.map(|record| record.and_then(view::workspace).unwrap_or("none".into()));
        Row { name: names.of(pair[0]).clone(), marks, cells: cells.into() }
    };
    let (rows, headings) =
        (Vec::from_iter(cases.iter().map(row)), cases[0].map(|case| [case[0].benchmark.clone(), "workspace".into()]));
    marks::draw(picture, &rows, &headings, &Axis::of_rates(cases.iter().flatten().flat_map(|case| *case)));
}
