//! What the table, the page and the plots all say about records: groups, ratios and numbers as text.

use bytesize::ByteSize;
use kernelmark_model::stats::geometric_mean;
use kernelmark_model::text::{distinct, figure};
use kernelmark_model::{AUTO, Kind, Record, Status};

pub(super) const BASELINE: &str = "baseline";
/// More cases than this get one table together, in place of one each.
pub(super) const FEW_CASES: usize = 4;
/// The most cases that each get a table and a plot of their totals, or a picture of their input.
pub(super) const DETAILED_CASES: usize = 40;

/// The records of each benchmark on each device.
pub(super) fn tasks(records: &[Record]) -> impl Iterator<Item = &[Record]> {
    records.chunk_by(|a, b| (&a.benchmark, a.device_index) == (&b.benchmark, b.device_index))
}

/// The records of each case within one of [`tasks`].
pub(super) fn cases(records: &[Record]) -> impl Iterator<Item = &[Record]> {
    records.chunk_by(|a, b| a.case == b.case)
}

/// Its variant's name as it ran, which gives it its role and its style.
pub(super) fn original(record: &Record) -> &str {
    record.renamed_from.as_ref().unwrap_or(&record.variant)
}

/// Whether a record's variant has that name, or had it.
pub(super) fn is(record: &Record, variant: &str) -> bool {
    record.variant == variant || original(record) == variant
}

pub(super) fn named<'a>(case: &'a [Record], variant: &str) -> Option<&'a Record> {
    case.iter().find(|record| is(record, variant))
}

/// The fastest of those that have a time. Of equal totals, that with the shorter launch wins.
pub(super) fn fastest<'a>(records: impl Iterator<Item = &'a Record>) -> Option<&'a Record> {
    let timed = records.filter_map(|record| Some((record, record.total_ms()?)));
    let launch = |record: &Record| record.median_ms().unwrap_or(0.0);
    timed.min_by(|a, b| a.1.total_cmp(&b.1).then(launch(a.0).total_cmp(&launch(b.0)))).map(|(record, _)| record)
}

/// The fastest variant that is not a peer.
pub(super) fn fastest_own(case: &[Record]) -> Option<&Record> {
    fastest(case.iter().filter(|record| record.kind != Kind::Peer))
}

/// The fastest variant of one kind.
pub(super) fn fastest_of(case: &[Record], kind: Kind) -> Option<&Record> {
    fastest(case.iter().filter(|record| record.kind == kind))
}

/// The timed records of the variant with the least time over all cases, of those admitted that ran the most cases.
/// `auto` stands for any variant that it chose throughout, since only noise tells them apart.
pub(super) fn best_variant(task: &[Record], admits: impl Fn(&Record) -> bool) -> Vec<&Record> {
    let timed = || task.iter().filter(|record| record.timing.is_some() && admits(record));
    let of = |name: &str| timed().filter(|record| is(record, name)).collect::<Vec<_>>();
    let mean =
        |records: &[&Record]| geometric_mean(records.iter().filter_map(|record| record.total_ms())).unwrap_or(0.0);
    let all = distinct(timed().map(|record| record.variant.as_str())).into_iter().map(of);
    let best = all.min_by(|a, b| b.len().cmp(&a.len()).then(mean(a).total_cmp(&mean(b)))).unwrap_or_default();
    let is_same =
        |auto: &Vec<&Record>| auto.iter().map(|own| own.concrete_variant()).eq(best.iter().map(|own| &own.variant));
    Some(of(AUTO)).filter(is_same).unwrap_or(best)
}

/// How many times faster `record` is than `other`.
pub(super) fn speedup(record: Option<&Record>, other: Option<&Record>) -> Option<f64> {
    Some(other?.total_ms()? / record?.total_ms()?)
}

/// Billions of its [units](Record::amount) a second, with the preparation where that counts.
pub(super) fn rate(record: &Record) -> Option<f64> {
    Some(record.amount() / record.amortised_ms()? / 1e6)
}

/// The launches after which `record` has won back its preparation from all our variants that prepare less; infinite if
/// one of those is as fast.
pub(super) fn repaid_in(record: &Record, case: &[Record]) -> Option<f64> {
    let rivals =
        case.iter().filter(|other| other.kind != Kind::Peer && other.concrete_variant() != record.concrete_variant());
    let against = |other: &Record| {
        let spent_ms = Some(record.costs.prepare_ms - other.costs.prepare_ms).filter(|ms| *ms > 0.0)?;
        Some((spent_ms / (other.median_ms()? - record.median_ms()?).max(0.0)).ceil())
    };
    rivals.filter_map(against).reduce(f64::max)
}

/// The names of the peers that have a time, in order.
pub(super) fn peers(task: &[Record]) -> Vec<&str> {
    let timed = task.iter().filter(|record| record.kind == Kind::Peer && record.timing.is_some());
    let mut names: Vec<_> = timed.map(|record| record.variant.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// The time of each stage of a launch that has several.
pub(super) fn stages(record: &Record) -> String {
    let stages = record.timing.iter().flat_map(|timing| &timing.stages);
    stages.map(|stage| format!("{} {}", stage.name, figure(stage.ms))).collect::<Vec<_>>().join(" + ")
}

/// Each kernel with its grid and its memory.
pub(super) fn kernels(record: &Record) -> String {
    let sizes = |[x, y, z]: [usize; 3]| format!("{x}x{y}x{z}");
    let bytes = |bytes: Option<u64>| bytes.map_or("?".into(), |bytes| bytes.to_string());
    let each = record.kernels.iter().map(|one| {
        let (global, local) = (sizes(one.global), one.local.map_or("any".into(), sizes));
        format!("{} {global}/{local} local={} private={}", one.name, bytes(one.local_bytes), bytes(one.private_bytes))
    });
    Vec::from_iter(each).join("; ")
}

/// The size of the workspace, if the variant ran and has one.
pub(super) fn workspace(record: &Record) -> Option<String> {
    let bytes = record.costs.workspace_bytes;
    (record.status == Status::Ok && bytes > 0).then(|| ByteSize(bytes).to_string())
}

/// The variant's name, with the choice of `auto`.
pub(super) fn label(record: &Record) -> String {
    record.chosen.as_ref().map_or(record.variant.clone(), |chosen| format!("{} ({chosen})", record.variant))
}

/// A variant's name with a word for its kind, unless it is portable.
pub(super) fn tagged(name: &str, kind: Kind) -> String {
    match kind {
        Kind::Opencl => name.to_owned(),
        Kind::OpenclPtx => format!("{name} [PTX]"),
        Kind::Peer => format!("{name} [peer]"),
    }
}

/// The name of each case. If `is_wanted`, the parts between commas that they all have, such as `n=1`, are given apart.
pub(super) fn short_names(records: &[Record], is_wanted: bool) -> (Vec<String>, Option<String>) {
    let names = Vec::from_iter(cases(records).map(|case| Vec::from_iter(case[0].case.split(','))));
    let mut shared = names.first().cloned().unwrap_or_default();
    shared.retain(|part| is_wanted && names.iter().all(|name| name.contains(part)));
    if names.iter().any(|name| name.iter().all(|part| shared.contains(part))) {
        shared.clear();
    }
    let own = |name: &Vec<&str>| Vec::from_iter(name.iter().copied().filter(|part| !shared.contains(part))).join(",");
    (names.iter().map(own).collect(), (!shared.is_empty()).then(|| shared.join(",")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timed(case: &str, variant: &str, kind: Kind, median_ms: f64) -> Record {
        Record { kind, ..kernelmark_model::fixtures::timed(case, variant, median_ms) }
    }

    #[test]
    fn preparation_is_repaid_against_every_variant_with_less() {
        let mut case = [9.0_f64, 4.0, 1.0, 5.0, 0.5, 2.0].map(|ms| timed("a", &ms.to_string(), Kind::Opencl, ms));
        (case[2].costs.prepare_ms, case[3].costs.prepare_ms, case[4].kind) = (10.0, 1.0, Kind::Peer);
        case[5].costs.prepare_ms = 3.0;
        let launches = case.each_ref().map(|record| repaid_in(record, &case));
        assert_eq!(launches, [None, None, Some(7.0), Some(f64::INFINITY), None, Some(2.0)]);
        assert!(crate::case::sheet(&case).markdown().contains("never"));
    }
}
