//! `results.csv`: a row for each device, case and variant.

use super::{energy, view};
use kernelmark_model::text::spelling;
use kernelmark_model::{Claim, Record, Run, Status, Study};
use std::io::Write;

pub(crate) const FILE: &str = "results.csv";

type Column = (&'static str, fn(&Record) -> String);

const COLUMNS: &[Column] = &[
    ("benchmark", |r| text(&r.benchmark)),
    ("device", |r| text(&r.device)),
    ("case", |r| text(&r.case)),
    ("variant", |r| text(&r.variant)),
    ("kind", |r| spelling(r.kind)),
    ("status", |r| spelling(r.status)),
    ("reason", |r| text(&r.reason)),
    ("median_ms", |r| number(r.median_ms())),
    ("gflops", |r| number(r.gflops())),
    ("gbps", |r| number(r.gbps())),
    ("max_error", |r| number(r.accuracy.map(|accuracy| accuracy.max_error))),
    ("norm_error", |r| number(r.accuracy.map(|accuracy| accuracy.norm_error))),
    ("min_ms", |r| number(r.timing.as_ref().map(|timing| timing.min_ms))),
    ("spread", |r| number(r.timing.as_ref().and_then(|timing| timing.spread))),
    ("samples", |r| number(r.timing.as_ref().map(|timing| timing.samples_ms.len()))),
    ("batch", |r| number(r.timing.as_ref().map(|timing| timing.batch))),
    ("timer", |r| r.timing.as_ref().map(|timing| spelling(timing.timer)).unwrap_or_default()),
    ("build_ms", |r| cost(r, r.costs.build_ms)),
    ("prepare_ms", |r| cost(r, r.costs.prepare_ms)),
    ("upload_ms", |r| cost(r, r.costs.upload_ms)),
    ("download_ms", |r| cost(r, r.costs.download_ms)),
    ("workspace_bytes", |r| cost(r, r.costs.workspace_bytes)),
    ("device_index", |r| r.device_index.to_string()),
    ("chosen", |r| r.chosen.as_deref().map(text).unwrap_or_default()),
    ("params", |r| text(&kernelmark_model::spell(&r.params))),
    ("tuned", |r| r.tuned.to_string()),
    ("modified", |r| r.modified.to_string()),
    ("detail", |r| text(&r.detail)),
    ("warnings", |r| text(&Vec::from_iter(r.warnings.iter().map(ToString::to_string)).join("; "))),
    ("stages_ms", |r| text(&view::stages(r))),
    ("transform_bound", |r| r.looser_bound.to_string()),
    ("part_of", |r| r.part.as_ref().map(|part| text(&part.of)).unwrap_or_default()),
    // Scripts know this column. `items_per_s` is for any name.
    ("frames_per_s", |r| number(r.rate_of("frames"))),
    ("count", |r| number(r.part.as_ref().map(|part| part.count))),
];

/// The columns after those, most of which need more than the record.
const CONTEXT: [&str; 18] = [
    "repaid_in",
    "share_of_roof",
    "roof",
    "launch_floor_ms",
    "build_options",
    "host",
    "rank",
    "started",
    "cause",
    "search_ms",
    "items",
    "items_per_s",
    "label",
    "driver",
    "cold_build_ms",
    "kernels",
    "iterations",
    "total_ms",
];

/// The last columns.
const ENERGY: &[Column] = &[
    ("clock_mhz", |r| number(r.clock.as_ref().map(|clock| clock.mhz))),
    ("throttled", |r| energy::throttle(r.clock.as_ref())),
    ("sustained_ms", |r| number(r.sustained.as_ref().map(|steady| steady.ms))),
    ("sustained_gflops", |r| number(r.sustained.as_ref().map(|steady| r.work.flops / steady.ms / 1e6))),
    ("sustained_clock_mhz", |r| number(r.sustained.as_ref().and_then(|steady| Some(steady.clock.as_ref()?.mhz)))),
    ("sustained_throttled", |r| energy::throttle(r.sustained.as_ref().and_then(|steady| steady.clock.as_ref()))),
    ("busy", |r| number(r.sustained.as_ref().map(|steady| steady.busy()))),
    ("watts", |r| number(r.sustained.as_ref().and_then(|steady| Some(steady.power?.watts)))),
    ("joules", |r| number(r.joules())),
    ("gflop_per_joule", |r| number(energy::work_per_joule(r).map(|[gflop, _]| gflop))),
    ("gb_per_joule", |r| number(energy::work_per_joule(r).map(|[_, gb]| gb))),
    ("energy_counter", |r| spelling(energy::counter(r))),
];

/// Writes the headings and every row.
pub fn write(runs: &[Run], out: &mut dyn Write) -> std::io::Result<()> {
    let mut writer = csv::Writer::from_writer(&mut *out);
    let names = |columns: &'static [Column]| columns.iter().map(|(name, _)| *name);
    writer.write_record(names(COLUMNS).chain(CONTEXT).chain(names(ENERGY)))?;
    writer.flush()?;
    drop(writer);
    runs.iter().try_for_each(|run| write_rows(run, &run.records, out))
}

/// Writes the rows of some whole cases of a run.
pub(crate) fn write_rows(run: &Run, records: &[Record], out: &mut dyn Write) -> std::io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    for case in view::tasks(records).flat_map(view::cases) {
        for record in case {
            let items = record.items().map_or("", |(name, _)| name);
            let context = [
                number(view::repaid_in(record, case)),
                number(record.share_of_roof()),
                record.roof.map(|roof| spelling(roof.limit)).unwrap_or_default(),
                number(record.roof.map(|roof| roof.launch_ms)),
                text(&record.build_options),
                text(&run.host),
                number(run.rank.as_ref().map(|rank| rank.index)),
                text(&run.started),
                spelling(record.cause),
                number(record.search.as_ref().map(|search| search.ms)),
                text(items),
                number(record.rate_of(items)),
                text(&run.label),
                run.device(record.device_index).map(|device| text(&device.driver)).unwrap_or_default(),
                number(record.cold_build.as_ref().map(|timing| timing.min_ms)),
                text(&view::kernels(record)),
                number(record.iterations),
                number(record.iterations.and(record.total_ms())),
            ];
            let values = |columns: &'static [Column]| columns.iter().map(|(_, value)| value(record));
            writer.write_record(values(COLUMNS).chain(context).chain(values(ENERGY)))?;
        }
    }
    writer.flush()
}

/// `published.csv`: a row for each claim.
pub fn write_claims<'a>(studies: impl Iterator<Item = &'a Study>, out: &mut dyn Write) -> std::io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let words = ["study", "source", "hardware", "device", "case", "kernel", "variant", "unit", "verdict", "why"];
    writer.write_record(words.iter().chain(&["published", "measured"]))?;
    for Study { title, source, hardware, device, claims, .. } in studies {
        for Claim { problem, name, variant, unit, published, measured, verdict, reason, .. } in claims {
            let words = [title, source, hardware, device, problem, name, variant, unit, &spelling(verdict), reason];
            writer.write_record(
                words.map(|word| text(word)).into_iter().chain([Some(*published), *measured].map(number)),
            )?;
        }
    }
    writer.flush()
}

/// Text that a spreadsheet would run as a formula gets an apostrophe in front.
fn text(text: &str) -> String {
    let formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if formula { "'" } else { "" })
}

fn number(value: Option<impl std::fmt::Debug>) -> String {
    value.map(|value| format!("{value:?}")).unwrap_or_default()
}

fn cost(record: &Record, value: impl std::fmt::Debug) -> String {
    number((record.status == Status::Ok).then_some(value))
}

#[cfg(test)]
mod tests {
    #[test]
    fn formulas_stay_text() {
        assert_eq!(["=1+1", " @cmd", "n=1"].map(super::text), ["'=1+1", "' @cmd", "n=1"]);
    }
}
