//! The table of one case.

use super::sheet::Sheet;
use super::view::{self, BASELINE};
use kernelmark_model::text::{distinct, figure, spelling};
use kernelmark_model::{Doubt, Kind, Record, Status};

/// A time within this factor of an empty kernel's says more about launching than about the kernel.
const NEAR_THE_FLOOR: f64 = 2.0;

/// A row for each record. `x peer` is against the fastest peer.
pub fn sheet(case: &[Record]) -> Sheet {
    let number = |value: Option<f64>| value.map(figure).unwrap_or_default();
    let items = case.iter().find_map(Record::items).map_or("", |(name, _)| name);
    let rate = format!("#{items}/s");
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
            number(record.rate_of(items)),
            share.map(|(share, roof)| format!("{} {}", view::percent(share), spelling(roof.limit))).unwrap_or_default(),
            number(view::speedup(Some(record), view::named(case, BASELINE))),
            number(view::speedup(Some(record), view::fastest_of(case, Kind::Peer))),
            record.accuracy.map(|accuracy| format!("{:.1e}", accuracy.max_error)).unwrap_or_default(),
            number(record.median_ms().and(Some(record.costs.prepare_ms)).filter(|ms| *ms > 0.0)),
            view::repaid_in(record, case).map(|count| count.to_string().replace("inf", "never")).unwrap_or_default(),
            number(record.search.as_ref().map(|search| search.ms)),
            number(record.cold_build.as_ref().map(|timing| timing.min_ms)),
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
        &rate,
        "#of roof",
        "#x baseline",
        "#x peer",
        "#max error",
        "#prepare ms",
        "#repaid in",
        "#search ms",
        "#build ms",
        "#workspace",
        "stages, ms",
        "note",
    ];
    Sheet::new(headings, case.iter().map(row))
}

fn note(record: &Record) -> String {
    if record.status != Status::Ok {
        return record.short_reason().to_owned();
    }
    let is_launch = record.roof.zip(record.median_ms()).is_some_and(|(roof, ms)| ms < NEAR_THE_FLOOR * roof.launch_ms);
    let marks = [
        (true, &*kernelmark_model::spell(&record.chosen_params)),
        (record.tuned, "tuned"),
        (record.manifest.is_some(), &*kernelmark_model::spell(&record.params)),
        (record.modified, "modified kernel"),
        (true, &record.build_options),
        (record.looser_bound, "looser bound"),
        (record.timing.as_ref().is_some_and(|timing| timing.clock_fault.is_some()), "by the host's clock"),
        (is_launch, "near the launch floor"),
        (true, &record.detail),
    ];
    let marks = marks.into_iter().filter(|(applies, text)| *applies && !text.is_empty());
    marks.map(|(_, text)| text).collect::<Vec<_>>().join(", ")
}

/// The case's warnings. Those of the same doubt are one sentence.
pub fn warnings(case: &[Record]) -> Vec<String> {
    let all = case.iter().flat_map(|record| record.warnings.iter().map(move |warning| (record, warning)));
    let sentence = |doubt: Doubt| {
        let same = all.clone().filter(|(_, warning)| warning.doubt == doubt);
        let findings: Vec<_> =
            same.map(|(record, warning)| format!("{} ({})", record.variant, warning.finding)).collect();
        doubt.given(findings.join(", ")).to_string()
    };
    distinct(all.clone().map(|(_, warning)| warning.doubt)).into_iter().map(sentence).collect()
}
