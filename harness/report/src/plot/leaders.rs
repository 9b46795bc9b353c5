//! The cases and the variants that stand for the rest, where a plot has no room for all.

use crate::view::{self, BASELINE};
use kernelmark_model::text::distinct;
use kernelmark_model::{AUTO, Kind, Record};

pub(super) fn timed(case: &[Record]) -> usize {
    case.iter().filter(|record| record.timing.is_some()).count()
}

/// The case with the most work, of those on which that `share` as many variants were timed as on any.
pub(super) fn largest_case(task: &[Record], share: f64) -> Option<&[Record]> {
    let most = view::cases(task).map(timed).max().filter(|most| *most > 0)?;
    let work = |case: &[Record]| case.iter().map(Record::amount).fold(0.0, f64::max);
    view::cases(task)
        .filter(|case| timed(case) as f64 >= share * most as f64)
        .max_by(|a, b| work(a).total_cmp(&work(b)))
}

/// The names of all variants if those were `named`, and otherwise of the baseline, the peers, the best portable variant, a
/// user's own and `auto`.
pub(super) fn variants(records: &[Record], named: bool) -> Vec<&str> {
    let best = |admits: &dyn Fn(&Record) -> bool| view::best_variant(records, admits).first().map(|own| &*own.variant);
    let has_auto = view::named(records, AUTO).is_some();
    let portable = best(&|record| record.kind == Kind::Opencl && !view::is(record, AUTO));
    let ptx = best(&|record| record.kind == Kind::OpenclPtx && !has_auto);
    let leads = |record: &&Record| {
        let has_role = [BASELINE, AUTO].iter().any(|role| view::is(record, role)) || record.kind == Kind::Peer;
        named || has_role || record.manifest.is_some() || [portable, ptx].contains(&Some(&record.variant))
    };
    distinct(records.iter().filter(|record| record.timing.is_some()).filter(leads).map(|record| &*record.variant))
}
