//! A comparison for programs: as JSON, or as JUnit's XML for a CI's page of tests.

use super::text::{note, word};
use super::{Change, Comparison, Outcome, Row, Verdict};
use kernelmark_model::text::printable;
use minijinja::{Environment, Value};
use serde::Serialize;

#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    outcome: &'static str,
    threshold: f64,
    /// Whether the later run was stopped.
    unfinished: bool,
    rows: Vec<Line>,
    differences: Vec<Difference>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Line {
    device: String,
    benchmark: String,
    case: String,
    variant: String,
    verdict: &'static str,
    /// What it makes of the whole.
    outcome: &'static str,
    /// If its times are those of the preparation and so many launches.
    #[serde(skip_serializing_if = "Option::is_none")]
    iterations: Option<u64>,
    a_ms: Option<f64>,
    b_ms: Option<f64>,
    ratio: Option<f64>,
    interval: Option<[f64; 2]>,
    note: String,
}

#[derive(Serialize)]
struct Difference {
    name: String,
    a: String,
    b: String,
}

impl Comparison {
    /// `clean` is applied to every text from outside.
    fn document(&self, clean: fn(&str) -> String) -> Document<'_> {
        let line = |row: &Row| {
            let (record, [a_ms, b_ms]) = (row.records[1].as_ref().unwrap_or(row.record()), row.ms);
            let judgement = if let Change::Timed(judgement) = row.change { Some(judgement) } else { None };
            let [device, benchmark, case, variant, note] =
                [&record.device, &record.benchmark, &record.case, &record.variant, &note(row)].map(|text| clean(text));
            let outcome = match row.change {
                change if change.is_failure() => "failed",
                change if change.verdict() == Some(Verdict::Undecided) => "undecided",
                Change::Known => "known",
                _ => "passed",
            };
            let device = if row.device.is_empty() { device } else { clean(&row.device) };
            let (ratio, interval) = (judgement.map(|one| one.ratio), judgement.map(|one| one.interval));
            let (verdict, iterations) = (word(row), row.iterations());
            Line { device, benchmark, case, variant, verdict, outcome, iterations, a_ms, b_ms, ratio, interval, note }
        };
        let difference =
            |(name, [a, b]): &super::Difference| Difference { name: clean(name), a: clean(a), b: clean(b) };
        Document {
            format: 1,
            outcome: match self.outcome() {
                Outcome::Passed => "passed",
                Outcome::Failed => "failed",
                Outcome::Undecided => "undecided",
            },
            threshold: self.threshold,
            unfinished: self.is_cut_short,
            rows: self.rows.iter().map(line).collect(),
            differences: self.differences.iter().map(difference).collect(),
            notes: &self.reminders,
        }
    }

    /// One object.
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(&self.document(str::to_owned)).expect("it has only plain data") + "\n"
    }

    /// A test for each row. One that is undecided is an error, and a known failure is skipped.
    pub fn junit(&self) -> String {
        // The name's ending turns escaping on.
        let document = Value::from_serialize(self.document(printable));
        Environment::new()
            .render_named_str("junit.xml", include_str!("junit.xml"), document)
            .expect("the template is valid")
            + "\n"
    }
}
