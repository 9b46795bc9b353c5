//! One benchmark on several devices.

use super::bars::{self, Bar};
use super::picture::{MARGIN, Picture, RIGHT};
use super::style::{Style, Styles, UPRIGHT, tagged};
use crate::record::Record;
use crate::report::view::{self, figure, geometric_mean};

/// A device's label, and its fastest record of each case.
pub(super) type Entrant<'a> = (&'a str, Vec<&'a Record>);

/// A bar for each device, over the cases that all of them ran or, if there are none, over its own.
pub(super) fn draw(picture: &mut Picture, all: &[Entrant], page: &[Entrant], styles: &Styles) {
    let is_shared =
        |record: &Record| all.iter().all(|(_, others)| others.iter().any(|other| other.arguments == record.arguments));
    let shared: Vec<_> = all[0].1.iter().filter(|record| is_shared(record)).collect();
    let heading = match shared[..] {
        [] => "They share no case, so each bar is over other cases".into(),
        [record] => record.case.clone(),
        _ => format!("The {} cases that all of them ran", shared.len()),
    };
    picture.heading(&heading, [MARGIN, RIGHT]);
    let counted = |(_, records): &Entrant<'_>| -> Vec<Record> {
        let counts =
            |record: &&&Record| shared.is_empty() || shared.iter().any(|other| other.arguments == record.arguments);
        records.iter().filter(counts).map(|record| (*record).clone()).collect()
    };
    let bar = |entrant: &Entrant| {
        let records = counted(entrant);
        let rate = geometric_mean(records.iter().filter_map(Record::gflops)).unwrap_or(0.0);
        let (style, which) = match view::distinct(records.iter().map(|record| (&record.variant, record.kind)))[..] {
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
