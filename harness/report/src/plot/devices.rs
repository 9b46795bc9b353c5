//! One benchmark on several devices.

use super::axis::Axis;
use super::bars::{self, Bar};
use super::picture::Picture;
use super::style::{Style, Styles, UPRIGHT};
use crate::view;
use kernelmark_model::Record;
use kernelmark_model::stats::geometric_mean;
use kernelmark_model::text::distinct;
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
    picture.heading(&heading, picture.columns());
    let axis = Axis::of_rates(all.iter().flat_map(|(_, records)| records.iter().copied()));
    let bar = |entrant: &Entrant| {
        let records: Vec<_> = entrant.1.iter().filter(|record| shared.is_empty() || is_shared(record)).collect();
        let rate = geometric_mean(records.iter().filter_map(|record| view::rate(record))).unwrap_or(0.0);
        let (style, which) = match distinct(records.iter().map(|record| (&record.variant, record.kind)))[..] {
            [(variant, kind)] => (styles.of(records[0]), picture.tagged(variant, kind)),
            _ => (Style::ink(UPRIGHT), "several variants".into()),
        };
        Bar {
            name: entrant.0.into(),
            value: Some((rate, style)),
            whisker: None,
            note: axis.figure(rate)
                + &if picture.medium.is_narrow() { String::new() } else { format!(" with {which}") },
        }
    };
    let bars = Vec::from_iter(page.iter().map(bar));
    bars::draw(picture, &bars, 0, &axis.noting("(geometric mean)"));
}
