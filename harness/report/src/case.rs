//! Tables with a row for each record, and what is said below them.

use super::quantity::{Measure, largest, percent, time};
use super::sheet::{Column, Need, Sheet, Tone};
use super::view::{self, BASELINE};
use crate::contest::Contest;
use bytesize::ByteSize;
use kernelmark_model::text::{distinct, figure, spelling};
use kernelmark_model::{Cause, Clock, Doubt, Kind, Record, Status};

/// A time within this factor of an empty kernel's says more about launching than about the kernel.
const NEAR_THE_FLOOR: f64 = 2.0;

/// A record, and all those of its case.
pub(crate) type Entry<'a> = (&'a Record, &'a [Record]);

/// Those of a case that were not skipped.
pub(crate) fn sheet(case: &[Record]) -> Sheet {
    let entries = Vec::from_iter(case.iter().filter(|record| record.status != Status::Skipped).map(|own| (own, case)));
    let names = entries.iter().map(|(record, _)| view::tagged(&view::label(record), record.kind));
    Sheet::of([Column::text("variant", names)].into_iter().chain(measurements(&entries)), entries.iter().map(tone))
}

pub(crate) fn tone((record, case): &Entry) -> Tone {
    let contest = Contest::of(case).filter(|contest| contest.next().is_some());
    match contest.is_some_and(|contest| contest.winner.total_ms() == record.total_ms()) {
        _ if record.status.is_failure() => Tone::Failed,
        true => Tone::Winner,
        false => Tone::Plain,
    }
}

/// Every column but those that name a row. `x peer` is against the fastest peer.
pub(crate) fn measurements(entries: &[Entry]) -> Vec<Column> {
    let records = || entries.iter().map(|(record, _)| *record);
    let of = |heading: &str, value: &dyn Fn(&Record) -> Option<f64>, spell: &dyn Fn(f64) -> String| {
        Column::numbers(heading, records().map(value), spell)
    };
    let scaled = |value: fn(&Record) -> Option<f64>, measure: fn(f64) -> Measure| {
        let measure = measure(largest(records().filter_map(value)));
        of(&measure.name, &|record| value(record).filter(|value| *value > 0.0), &|value| measure.figure(value))
    };
    let over = |heading, other: fn(&[Record]) -> Option<&Record>| {
        Column::numbers(heading, entries.iter().map(|(record, case)| view::speedup(Some(record), other(case))), figure)
    };
    let has_totals = records().any(|record| record.iterations.is_some());
    let is_plain = records().all(|record| record.status == Status::Ok && record.timing.is_some());
    let cost = |record: &Record, value: f64| Some(value).filter(|value| record.status == Status::Ok && *value > 0.0);
    let mut columns = vec![
        Column::text("status", records().map(|record| spelling(record.status))).need(if is_plain {
            Need::Verbose
        } else {
            Need::Always
        }),
        of("total", &|record| record.iterations.and(record.total_ms()), &time),
        of("median", &Record::median_ms, &time),
        of("spread", &|record| record.timing.as_ref()?.spread, &|spread| format!("{:.1}%", 100.0 * spread))
            .need(Need::Low),
        of("prepare", &|record| record.median_ms().and(cost(record, record.costs.prepare_ms)), &time)
            .need(if has_totals { Need::Always } else { Need::Medium }),
    ];
    for pieces in distinct(records().filter_map(Record::pieces).map(|(name, _)| name)) {
        columns.push(of(&format!("{pieces}/s"), &|record| record.rate_of(pieces), &figure).need(Need::High));
    }
    for unit in distinct(records().filter_map(Record::unit)) {
        let billions = |record: &Record| Some(record.rate_of(unit)? / 1e9);
        let measure = Measure::of_rate(Some(unit), largest(records().filter_map(billions)));
        columns.push(of(&measure.name, &billions, &|rate| measure.figure(rate)).need(Need::High));
    }
    // The rate that the roof is of comes first.
    let is_computing =
        |record: &Record| record.roof.is_none_or(|roof| matches!(roof.limit, kernelmark_model::Limit::Arithmetic(_)));
    let computes = records().filter(|record| record.roof.is_some()).all(is_computing);
    let [rate, bandwidth] = if computes { [Need::High, Need::Low] } else { [Need::Medium, Need::Medium] };
    let rate = if records().all(|record| record.unit().is_some()) { Need::Low } else { rate };
    columns.extend([
        scaled(Record::gflops, |most| Measure::of_rate(None, most)).need(rate),
        scaled(Record::gbps, Measure::of_bandwidth).need(bandwidth),
        over("x baseline", |case| view::named(case, BASELINE)).need(Need::High),
        over("x peer", |case| view::fastest_of(case, Kind::Peer)),
        of("of roof", &Record::share_of_roof, &percent).need(Need::Medium),
        Column::text("roof", records().map(|record| spelling(record.roof.map(|roof| roof.limit)))).need(Need::Low),
        of("MHz", &|record| Some(record.clock.as_ref()?.mhz), &figure).need(Need::Verbose),
        of("workspace", &|record| cost(record, record.costs.workspace_bytes as f64), &|bytes| {
            ByteSize(bytes as u64).to_string()
        })
        .need(Need::Low),
        of("max error", &|record| Some(record.accuracy?.max_error), &|error| format!("{error:.1e}"))
            .need(if records().any(|record| record.timing.is_some()) { Need::Low } else { Need::Always }),
        of("build", &|record| Some(record.cold_build.as_ref()?.min_ms), &time),
        Column::numbers("repaid in", entries.iter().map(|(record, case)| view::repaid_in(record, case)), |count| {
            count.to_string().replace("inf", "never")
        })
        .need(Need::Verbose),
        of("search", &|record| Some(record.search.as_ref()?.ms), &time).need(Need::Verbose),
    ]);
    columns
}

/// What to bear in mind with a record's time.
fn caveats(record: &Record) -> impl Iterator<Item = &str> {
    let is_launch = record.roof.zip(record.median_ms()).is_some_and(|(roof, ms)| ms < NEAR_THE_FLOOR * roof.launch_ms);
    let marks = [
        (record.tuned, "tuned"),
        (record.modified, "modified kernel"),
        (true, &record.build_options),
        (record.looser_bound, "looser bound"),
        (record.timing.as_ref().is_some_and(|timing| timing.clock_fault.is_some()), "by the host's clock"),
        (record.clock.as_ref().is_some_and(Clock::is_throttled), "throttled"),
        (is_launch, "near the launch floor"),
    ];
    marks.into_iter().filter(|(applies, text)| *applies && !text.is_empty()).map(|(_, text)| text)
}

/// Why a record has no result, or what sets it apart.
pub(crate) fn note(record: &Record) -> String {
    if record.status != Status::Ok {
        return record.short_reason().to_owned();
    }
    let params =
        kernelmark_model::spell(if record.manifest.is_some() { &record.params } else { &record.chosen_params });
    let parts = [&*params].into_iter().chain(caveats(record)).chain([&*record.detail]);
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join(", ")
}

/// A line for each caveat in some cases, with the variants that it is of.
pub(crate) fn caveats_in(records: &[Record]) -> Vec<String> {
    let passed = || records.iter().filter(|record| record.status == Status::Ok);
    let line = |caveat: &str| {
        let own = || passed().filter(|record| caveats(record).any(|own| own == caveat));
        let (names, cases) =
            (distinct(own().map(|record| &*record.variant)), distinct(own().map(|record| &record.case)));
        format!("{caveat}: {}, in {} of {} cases", names.join(", "), cases.len(), view::cases(records).count())
    };
    distinct(passed().flat_map(caveats)).into_iter().map(line).collect()
}

/// The notes of those that were not skipped, each once, after the variants that have it.
pub(crate) fn notes(case: &[Record]) -> Vec<String> {
    let all = case.iter().filter(|record| record.status != Status::Skipped);
    let all = Vec::from_iter(all.map(|record| (&*record.variant, note(record))).filter(|(_, note)| !note.is_empty()));
    let line = |note: &String| {
        let names = all.iter().filter(|(_, own)| own == note).map(|(name, _)| *name);
        format!("{}: {note}", Vec::from_iter(names).join(", "))
    };
    distinct(all.iter().map(|(_, note)| note)).into_iter().map(line).collect()
}

/// The time of each stage of a launch that has several.
pub(crate) fn stages(record: &Record) -> String {
    let stages = record.timing.iter().flat_map(|timing| &timing.stages);
    Vec::from_iter(stages.map(|stage| format!("{} {}", stage.name, time(stage.ms)))).join(" + ")
}

/// One line for the skips in some cases. If `is_brief`, it has only the reasons that the user can do something about.
pub(crate) fn skips(records: &[Record], is_brief: bool) -> Option<String> {
    let skipped = || records.iter().filter(|record| record.status == Status::Skipped);
    let cases = view::cases(records).count();
    let summary = |name: &str| {
        let own = || skipped().filter(|record| record.variant == name);
        let (first, count) = (own().next()?, distinct(own().map(|record| &record.case)).len());
        let is_told =
            !is_brief || first.manifest.is_some() || matches!(first.cause, Some(Cause::TooLarge | Cause::TooSlow));
        let such = if own().all(|record| record.reason == first.reason) { "" } else { "such as: " };
        let reason = is_told.then(|| format!(" ({such}{})", first.short_reason()));
        Some(
            [(count < cases).then(|| format!(" on {count} of {cases} cases")), reason]
                .map(Option::unwrap_or_default)
                .concat(),
        )
    };
    let names = distinct(skipped().map(|record| &*record.variant));
    let all = Vec::from_iter(names.into_iter().filter_map(|name| Some((name, summary(name)?))));
    let part = |summary: &String| {
        Vec::from_iter(all.iter().filter(|(_, own)| own == summary).map(|(name, _)| *name)).join(", ") + summary
    };
    let parts = Vec::from_iter(distinct(all.iter().map(|(_, summary)| summary)).into_iter().map(part));
    (!parts.is_empty()).then(|| format!("skipped: {}", parts.join("; ")))
}

/// The warnings of some cases. Those of the same doubt are one sentence, which counts them if the cases are several.
pub fn warnings(records: &[Record]) -> Vec<String> {
    let all = records.iter().flat_map(|record| record.warnings.iter().map(move |warning| (record, warning)));
    let sentence = |doubt: Doubt| {
        let same = Vec::from_iter(all.clone().filter(|(_, warning)| warning.doubt == doubt));
        let mut findings = same.iter().map(|(record, warning)| format!("{} ({})", record.variant, warning.finding));
        let finding = match (view::cases(records).count(), same.len()) {
            (1, _) => Vec::from_iter(findings).join(", "),
            (_, 1) => format!("{} on {}", findings.next().unwrap_or_default(), same[0].0.case),
            (_, count) => {
                format!("{count} results, such as {} on {}", findings.next().unwrap_or_default(), same[0].0.case)
            }
        };
        doubt.given(finding).to_string()
    };
    distinct(all.clone().map(|(_, warning)| warning.doubt)).into_iter().map(sentence).collect()
}
