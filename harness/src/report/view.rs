//! What the table, the page and the plots all say about records: groups, ratios and numbers as text.

use crate::entry::AUTO;
use crate::record::{Kind, Record, Status, spelling};
use bytesize::ByteSize;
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
    let timed = records.filter_map(|record| Some((record, record.median_ms()?)));
    timed.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(record, _)| record)
}

/// The fastest variant of one kind.
pub(super) fn fastest_of(case: &[Record], kind: Kind) -> Option<&Record> {
    fastest(case.iter().filter(|record| record.kind == kind))
}

/// How many times faster `record` is than `other`.
pub(super) fn speedup(record: Option<&Record>, other: Option<&Record>) -> Option<f64> {
    Some(other?.median_ms()? / record?.median_ms()?)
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
pub(super) fn summary(task: &[Record]) -> Vec<String> {
    let against = |other: &str| {
        let ratios: Vec<_> = cases(task).filter_map(|case| speedup(named(case, AUTO), named(case, other))).collect();
        let worst = figure(ratios.iter().copied().reduce(f64::min)?);
        let mean = figure((ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp());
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
            let ms = parts.iter().map(|(case, count)| Some(named(case, variant)?.median_ms()? * count));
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

/// The size of the workspace, if the variant ran and has one.
pub(super) fn workspace(record: &Record) -> Option<String> {
    let bytes = record.costs.workspace_bytes;
    (record.status == Status::Ok && bytes > 0).then(|| ByteSize(bytes).to_string())
}

/// A number with three significant digits, or all those before the point.
pub(super) fn figure(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).clamp(0.0, 9.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

/// Text from outside with its control characters, which terminals obey and XML forbids, made visible.
pub(super) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

/// The variant's name, with the choice of `auto`.
pub(super) fn label(record: &Record) -> String {
    record.chosen.as_ref().map_or(record.variant.clone(), |chosen| format!("{} ({chosen})", record.variant))
}

/// The headings of [`cells`]. The first three and the last two are text, the rest numbers.
pub(super) const COLUMNS: [&str; 16] = [
    "variant",
    "kind",
    "status",
    "median ms",
    "spread",
    "GFLOP/s",
    "GB/s",
    "frames/s",
    "x baseline",
    "x peer",
    "max error",
    "prepare ms",
    "repaid in",
    "workspace",
    "stages, ms",
    "note",
];

/// One row of a case's table. `x peer` is against the fastest peer.
pub(super) fn cells(record: &Record, case: &[Record]) -> [String; 16] {
    let number = |value: Option<f64>| value.map(figure).unwrap_or_default();
    let spread = record.timing.as_ref().and_then(|timing| timing.spread);
    let note = match record.status {
        Status::Ok => {
            let marks = [
                (record.tuned, "tuned"),
                (record.modified, "modified kernel"),
                (record.transform_bound, "looser bound"),
                (true, record.detail.as_str()),
            ];
            let marks = marks.into_iter().filter(|(applies, text)| *applies && !text.is_empty());
            marks.map(|(_, text)| text).collect::<Vec<_>>().join(", ")
        }
        _ => record.reason.lines().next().unwrap_or_default().to_owned(),
    };
    [
        label(record),
        spelling(record.kind),
        spelling(record.status),
        number(record.median_ms()),
        spread.map(|spread| format!("{:.1}%", 100.0 * spread)).unwrap_or_default(),
        number(record.gflops()),
        number(record.gbps()),
        number(record.frame_rate()),
        number(speedup(Some(record), named(case, BASELINE))),
        number(speedup(Some(record), fastest_of(case, Kind::Peer))),
        record.accuracy.map(|accuracy| format!("{:.1e}", accuracy.max_error)).unwrap_or_default(),
        number(record.median_ms().and(Some(record.costs.prepare_ms)).filter(|ms| *ms > 0.0)),
        repaid_in(record, case).map(|count| count.to_string().replace("inf", "never")).unwrap_or_default(),
        workspace(record).unwrap_or_default(),
        printable(&stages(record)),
        printable(&note),
    ]
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::Work;
    use crate::measure::{Timer, Timing};

    pub fn timed(case: &str, variant: &str, kind: Kind, median_ms: f64) -> Record {
        let (timer, samples_ms) = (Timer::OpenclEvents, vec![median_ms]);
        let timing = Timing { timer, median_ms, min_ms: median_ms, spread: None, batch: 1, samples_ms, stages: vec![] };
        let (case, variant, work) = (case.into(), variant.into(), Work { flops: 1e9, bytes: 1e6 });
        Record { case, variant, kind, work, status: Status::Ok, timing: Some(timing), ..Record::default() }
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
            part: Some(crate::record::Part { of: "net".into(), count, total: 5 }),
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
        assert!(cells(&case[3], &case).contains(&"never".into()));
    }

    #[test]
    fn figures_keep_three_digits() {
        assert_eq!([0.012_345, 1.0, 51_234.5, 0.0].map(figure), ["0.0123", "1.00", "51234", "0"]);
    }
}
