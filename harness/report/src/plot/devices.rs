//! One benchmark on several devices.

use super::bars::{self, Bar};
use super::picture::{MARGIN, Picture, RIGHT};
use super::style::{Style, Styles, UPRIGHT, tagged};
use kernelmark_model::Record;
use kernelmark_model::stats::geometric_mean;
use kernelmark_model::text::{distinct, figure};
use std::collections::HashSet;

/// A device's label, and its fastest record of each case.
pub(super) type Entrant<'a> = (&'a str, Vec<&'a Record>);

/// A bar for each device, over the cases that all of them ran or, if there are none, over its own.
pub(super) fn draw(picture: &mut Picture, all: &[Entrant], page: &[Entrant], styles: &Styles) {
    let cases: Vec<HashSet<_>> =
        all.iter().map(|(_, records)| records.iter().map(|record| &record.arguments).collect()).collect();
    let is_shared = |record: &Record| cases.iter().all(|cases| cases.contains(&record.arguments));
    let shared: Vec<_> = all[0].1.iter().filter(|record| is_shared(record)).collect();
    let heading = match shared[..] {
        [] => "They share no case, so each bar is over other cases".into(),
        [record] => record.case.clone(),
        _ => format!("The {} cases that all of them ran", shared.len()),
    };
    picture.heading(&heading, [MARGIN, RIGHT]);
    let bar = |entrant: &Entrant| {
        let records: Vec<_> = entrant.1.iter().filter(|record| shared.is_empty() || is_shared(record)).collect();
        let rate = geometric_mean(records.iter().filter_map(|record| record.gflops())).unwrap_or(0.0);
        let (style, which) = match distinct(records.iter().map(|record| (&record.variant, record.kind)))[..] {
            [(variant, kind)] => (styles.named(variant, kind), tagged(variant, kind)),
            _ => (Style::ink(UPRIGHT), "several variants".into()),
        };
        Bar {
            name: entrant.0.into(),
            value: Some((rate, style)),
            whisker: None,
            note: format!("{} with {which}", figure(rate)),
        }
    };
    bars::draw(picture, &page.iter().map(bar).collect::<Vec<_>>(), 0, "GFLOP/s, geometric mean");
}
