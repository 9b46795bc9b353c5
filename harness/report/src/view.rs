//! What the table, the page and the plots all say about records: groups, ratios and numbers as text.

use bytesize::ByteSize;
use kernelmark_model::stats::geometric_mean;
use kernelmark_model::text::{distinct, figure, printable};
use kernelmark_model::{AUTO, Kind, Record, Status};
use std::collections::BTreeMap;

pub(super) const BASELINE: &str = "baseline";

/// The records of each benchmark on each device.
pub(super) fn tasks(records: &[Record]) -> impl Iterator<Item = &[Record]> {
    records.chunk_by(|a, b| (&a.benchmark, a.device_index) == (&b.benchmark, b.device_index))
}

/// The records of each case within one of [`tasks`].
pub(super) fn cases(records: &[Record]) -> impl Iterator<Item = &[Record]> {
    records.chunk_by(|a, b| a.case == b.case)
}

pub(super) fn named<'a>(case: &'a [Record], variant: &str) -> Option<&'a Record> {
    case.iter().find(|record| record.variant == variant)
}

/// The fastest of those that have a time.
pub(super) fn fastest<'a>(records: impl Iterator<Item = &'a Record>) -> Option<&'a Record> {
    let timed = records.filter_map(|record| Some((record, record.total_ms()?)));
    timed.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(record, _)| record)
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
    let of = |name: &str| timed().filter(|record| record.variant == name).collect::<Vec<_>>();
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

/// `auto` against the baseline and each peer over all cases, a sentence each, and then the times of [`wholes`].
pub fn summary(task: &[Record]) -> Vec<String> {
    let against = |other: &str| {
        let ratios: Vec<_> = cases(task).filter_map(|case| speedup(named(case, AUTO), named(case, other))).collect();
        let worst = figure(ratios.iter().copied().reduce(f64::min)?);
        let mean = figure(geometric_mean(ratios.iter().copied())?);
        // What holds for all of a peer's rows, such as "as shipped", belongs with the ratio.
        let mut details: Vec<_> =
            cases(task).filter_map(|case| named(case, other)).map(|record| &record.detail).collect();
        details.dedup();
        let other = match details[..] {
            [detail] if !detail.is_empty() => format!("{other} [{detail}]"),
            _ => other.to_owned(),
        };
        Some(match ratios.len() {
            1 => format!("auto is {mean}x {other} on one case"),
            count => format!("auto is {mean}x {other} (geometric mean of {count} cases; worst {worst}x)"),
        })
    };
    [BASELINE].into_iter().chain(peers(task)).filter_map(against).chain(wholes(task)).collect()
}

/// For each job that cases are parts of, such as a network: its time with every variant that ran all of them.
fn wholes(task: &[Record]) -> Vec<String> {
    let mut wholes = BTreeMap::<_, Vec<_>>::new();
    for case in cases(task) {
        case[0].part.iter().for_each(|part| wholes.entry(&part.of).or_default().push((case, f64::from(part.count))));
    }
    let sentence = |(name, parts): (&String, Vec<(&[Record], f64)>)| {
        let time = |Record { variant, .. }: &Record| {
            let ms = parts.iter().map(|(case, count)| Some(named(case, variant)?.total_ms()? * count));
            Some(format!("{} ms with {variant}", figure(ms.sum::<Option<f64>>()?)))
        };
        let (times, count): (Vec<_>, f64) =
            (parts[0].0.iter().filter_map(time).collect(), parts.iter().map(|p| p.1).sum());
        (!times.is_empty() && parts[0].0[0].part.as_ref()?.total as f64 == count)
            .then(|| format!("all {count} parts of {} take {}", printable(name), times.join(", ")))
    };
    wholes.into_iter().filter_map(sentence).collect()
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

/// What a total is the time of.
pub(super) fn preparation_and(launches: u64) -> String {
    format!("preparation + {launches} launch{}", if launches == 1 { "" } else { "es" })
}

/// A share as a whole percentage, or with one decimal where it is small.
pub(super) fn percent(share: f64) -> String {
    format!("{:.*}%", usize::from(share < 0.095), 100.0 * share)
}

/// The variant's name, with the choice of `auto`.
pub(super) fn label(record: &Record) -> String {
    record.chosen.as_ref().map_or(record.variant.clone(), |chosen| format!("{} ({chosen})", record.variant))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timed(case: &str, variant: &str, kind: Kind, median_ms: f64) -> Record {
        Record { kind, ..kernelmark_model::fixtures::timed(case, variant, median_ms) }
    }

    #[test]
    fn the_summary_is_a_geometric_mean_over_cases_where_both_ran() {
        let task = [
            timed("a", "auto", Kind::Opencl, 1.0),
            timed("a", "cublas", Kind::Peer, 8.0),
            timed("b", "auto", Kind::Opencl, 2.0),
            timed("b", "cublas", Kind::Peer, 1.0),
            timed("c", "auto", Kind::Opencl, 2.0),
        ];
        assert_eq!(summary(&task), ["auto is 2.00x cublas (geometric mean of 2 cases; worst 0.500x)"]);
    }

    #[test]
    fn a_whole_weights_its_parts_and_needs_them_all() {
        let part = |case, variant, ms, count| Record {
            part: Some(kernelmark_model::Part { of: "net".into(), count, total: 5 }),
            ..timed(case, variant, Kind::Opencl, ms)
        };
        let other = timed("c", "x", Kind::Opencl, 100.0);
        let task = [part("a", "x", 1.0, 3), part("a", "y", 1.0, 3), part("b", "x", 5.0, 2), other];
        assert_eq!(summary(&task), ["all 5 parts of net take 13.0 ms with x"]);
        assert_eq!(summary(&task[..2]), [""; 0]);
    }

    #[test]
    fn preparation_is_repaid_against_every_variant_with_less() {
        let mut case = [9.0_f64, 4.0, 1.0, 5.0, 0.5, 2.0].map(|ms| timed("a", &ms.to_string(), Kind::Opencl, ms));
        (case[2].costs.prepare_ms, case[3].costs.prepare_ms, case[4].kind) = (10.0, 1.0, Kind::Peer);
        case[5].costs.prepare_ms = 3.0;
        let launches = case.each_ref().map(|record| repaid_in(record, &case));
        assert_eq!(launches, [None, None, Some(7.0), Some(f64::INFINITY), None, Some(2.0)]);
        assert!(crate::case::sheet(&case).terminal().contains("never"));
    }

    #[test]
    fn figures_keep_three_digits() {
        assert_eq!([0.012_345, 1.0, 51_234.5, 0.0].map(figure), ["0.0123", "1.00", "51234", "0"]);
    }
}
