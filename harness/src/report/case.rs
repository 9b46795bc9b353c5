//! The table of one case.

use super::sheet::Sheet;
use super::view::{self, BASELINE, figure};
use crate::record::{Kind, Record, Status, spelling};

/// A time within this factor of an empty kernel's says more about launching than about the kernel.
const NEAR_THE_FLOOR: f64 = 2.0;

/// `x peer` is against the fastest peer.
pub(super) fn sheet(case: &[Record]) -> Sheet {
    let number = |value: Option<f64>| value.map(figure).unwrap_or_default();
    let row = |record: &Record| {
        let spread = record.timing.as_ref().and_then(|timing| timing.spread);
        let share = record.share_of_roof().zip(record.roof);
        let cells = [
            view::label(record),
            spelling(record.kind),
            spelling(record.status),
            number(record.median_ms()),
            spread.map(|spread| format!("{:.1}%", 100.0 * spread)).unwrap_or_default(),
            number(record.gflops()),
            number(record.gbps()),
            number(record.frame_rate()),
            share.map(|(share, roof)| format!("{} {}", view::percent(share), spelling(roof.limit))).unwrap_or_default(),
            number(view::speedup(Some(record), view::named(case, BASELINE))),
            number(view::speedup(Some(record), view::fastest_of(case, Kind::Peer))),
            record.accuracy.map(|accuracy| format!("{:.1e}", accuracy.max_error)).unwrap_or_default(),
            number(record.median_ms().and(Some(record.costs.prepare_ms)).filter(|ms| *ms > 0.0)),
            view::repaid_in(record, case).map(|count| count.to_string().replace("inf", "never")).unwrap_or_default(),
            view::workspace(record).unwrap_or_default(),
            view::stages(record),
            note(record),
        ];
        (cells, record.status.is_failure())
    };
    let headings = [
        "variant",
        "kind",
        "status",
        "#median ms",
        "#spread",
        "#GFLOP/s",
        "#GB/s",
        "#frames/s",
        "#of roof",
        "#x baseline",
        "#x peer",
        "#max error",
        "#prepare ms",
        "#repaid in",
        "#workspace",
        "stages, ms",
        "note",
    ];
    Sheet::new(headings, case.iter().map(row))
}

fn note(record: &Record) -> String {
    if record.status != Status::Ok {
        return record.reason.lines().next().unwrap_or_default().to_owned();
    }
    let is_launch = record.roof.zip(record.median_ms()).is_some_and(|(roof, ms)| ms < NEAR_THE_FLOOR * roof.launch_ms);
    let marks = [
        (record.tuned, "tuned"),
        (record.modified, "modified kernel"),
        (true, &record.build_options),
        (record.transform_bound, "looser bound"),
        (record.timing.as_ref().is_some_and(|timing| timing.clock_fault.is_some()), "by the host's clock"),
        (is_launch, "near the launch floor"),
        (true, &record.detail),
    ];
    let marks = marks.into_iter().filter(|(applies, text)| *applies && !text.is_empty());
    marks.map(|(_, text)| text).collect::<Vec<_>>().join(", ")
}

/// The case's warnings. Those with the same cause and cure are one sentence.
pub(super) fn warnings(case: &[Record]) -> Vec<String> {
    let all = case.iter().flat_map(|record| {
        record.warnings.iter().map(move |text| (record, text.split_once(": ").unwrap_or((text, ""))))
    });
    let sentence = |advice: &str| {
        let same = all.clone().filter(|(_, (_, other))| *other == advice);
        let findings: Vec<_> = same.map(|(record, (finding, _))| format!("{} ({finding})", record.variant)).collect();
        format!("{}: {advice}", findings.join(", "))
    };
    view::distinct(all.clone().map(|(_, (_, advice))| advice)).into_iter().map(sentence).collect()
}
