//! A comparison for the terminal, or in Markdown for a pull request.

use super::{Change, Comparison, Outcome, Row, Verdict};
use crate::Screen;
use crate::quantity::{preparation_and, time};
use crate::sheet::{Need, Sheet, Tone, markdown};
use kernelmark_model::text::{distinct, printable};
use kernelmark_model::{Record, Status};
use std::path::Path;

pub(super) fn word(row: &Row) -> &'static str {
    let is_wrong = row.records[1].as_ref().is_some_and(|record| record.status == Status::Wrong);
    match row.change {
        Change::Timed(judgement) => match judgement.verdict {
            Verdict::Faster => "faster",
            Verdict::Slower => "slower",
            Verdict::Same => "same",
            Verdict::TooNoisy => "too noisy to tell",
            Verdict::Undecided => "undecided",
        },
        Change::NewlyFailing if is_wrong => "newly wrong",
        Change::NewlyFailing => "newly failing",
        Change::StillFailing if is_wrong => "still wrong",
        Change::StillFailing => "still failing",
        Change::Known => "known failure",
        Change::Lost => "missing",
        Change::Fixed => "fixed",
        Change::New => "new",
        Change::Passes => "passes",
    }
}

/// Why the later one has no result, or else what may explain a change.
pub(super) fn note(row: &Row) -> String {
    let [before, after] = match &row.records {
        [_, Some(after)] if after.status != Status::Ok => {
            return after.short_reason().into();
        }
        [Some(before), Some(after)] if before.status == Status::Ok => [before, after],
        _ => return String::new(),
    };
    let [was, is] = [before, after].map(Record::concrete_variant);
    let is_noisy = matches!(row.change.verdict(), Some(Verdict::TooNoisy | Verdict::Undecided));
    let is_busy = |side: usize| is_noisy && row.is_busy[side];
    let notes = [
        (before.timing.is_some() && after.timing.is_none(), "B has no time".into()),
        (is_busy(0), "busy cores in A".into()),
        (is_busy(1), "busy cores in B".into()),
        (was != is, format!("{was} became {is}")),
        (was == is && before.sources != after.sources, "other kernel source".into()),
        (was == is && before.params != after.params, "other parameters".into()),
        (!(0.95..1.05).contains(&((after.amount() + 1.0) / (before.amount() + 1.0))), "other work".into()),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect::<Vec<String>>().join(", ")
}

fn sheet<'a>(rows: impl Iterator<Item = &'a Row>) -> Sheet {
    let cells = |row: &Row| {
        let Record { benchmark, case, variant, .. } = row.record();
        let [before, after] = row.ms.map(|ms| ms.map(time).unwrap_or_default());
        let (ratio, interval) = match row.change {
            Change::Timed(judgement) => {
                let [low, high] = judgement.interval;
                let places = if high - low < 0.03 { 3 } else { 2 };
                (format!("{:.places$}", judgement.ratio), format!("{low:.places$} to {high:.places$}"))
            }
            _ => Default::default(),
        };
        let [device, benchmark, case, variant] = [&row.device, benchmark, case, variant].map(String::clone);
        let cells = [device, benchmark, case, variant, before, after, ratio, interval, word(row).into(), note(row)];
        (cells, row.change.is_failure())
    };
    let headings = ["device", "benchmark", "case", "variant", "#A", "#B", "#B / A", "#interval", "verdict", "note"];
    let sheet = Sheet::new(headings, rows.map(cells));
    sheet.needing(Need::Note, &["note"]).needing(Need::Pair, &["A", "B"]).needing(Need::High, &["interval"])
}

impl Comparison {
    /// Whether it passes, and how many rows have each verdict.
    fn headline(&self) -> String {
        let (failures, others): (Vec<_>, Vec<_>) = self.rows.iter().partition(|row| row.change.is_failure());
        let count = |own| format!("{} {own}", self.rows.iter().filter(|row| word(row) == own).count());
        let counts: Vec<_> = distinct(failures.into_iter().chain(others).map(word)).into_iter().map(count).collect();
        let percent = (100.0 * self.threshold) as f32;
        let outcome = match self.outcome() {
            Outcome::Passed => "passed",
            Outcome::Failed => "FAILED",
            Outcome::Undecided => "UNDECIDED",
        };
        let stopped = if self.is_cut_short { "B is unfinished; " } else { "" };
        let totals = distinct(self.rows.iter().filter_map(Row::iterations)).into_iter();
        let totals = String::from_iter(totals.map(|count| format!(", by {}", preparation_and(count))));
        format!("{outcome} at a threshold of {percent}%{totals}: {stopped}{}", counts.join(", "))
    }

    /// The commands are indented, which makes them code in Markdown too.
    fn advice(&self, places: [&Path; 2]) -> Option<String> {
        let Some(rounds) = self.rounds.map(|rounds| (3 * rounds).clamp(10, 1000)) else {
            let is_open = self.has(Verdict::Undecided) || self.has(Verdict::TooNoisy);
            return is_open.then(|| "To narrow the intervals, give a longer --time-limit or fewer rows.\n".into());
        };
        if !self.has(Verdict::Undecided) {
            let advice =
                format!("To narrow the intervals, make both runs with `--rounds {rounds}`, or on an idle machine.\n");
            return self.has(Verdict::TooNoisy).then_some(advice);
        }
        let quoted = |word: String| printable(&shlex::try_quote(&word).unwrap_or_default());
        let [a, b] = places.map(|place| quoted(place.display().to_string()));
        let [new_a, new_b] = places.map(|place| {
            let folder =
                place.parent().filter(|folder| place.is_file() && folder.file_name().is_some()).unwrap_or(place);
            quoted(format!("{}-{rounds}-rounds", folder.components().as_path().display()))
        });
        let threshold = match (100.0 * self.threshold) as f32 {
            _ if self.threshold == super::DEFAULT_THRESHOLD => String::new(),
            percent => format!(" --threshold {percent}%"),
        };
        Some(format!(
            "A large slowdown cannot be ruled out. To settle it, repeat each run on its own machine and driver:\n\n    \
             kernelmark rerun {a} --rounds {rounds} --out {new_a}\n    kernelmark rerun {b} --rounds {rounds} --out {new_b}\n    \
             kernelmark compare {new_a} {new_b}{threshold}\n"
        ))
    }

    fn environment(&self) -> Sheet {
        let row = |(name, [before, after]): &super::Difference| ([name, before, after].map(String::clone), false);
        Sheet::new(["what differs", "A", "B"], self.differences.iter().map(row))
    }

    /// `places` are the two runs' folders.
    pub fn terminal(&self, places: [&Path; 2], screen: Screen) -> String {
        // In a pipe, nothing is left out.
        let screen = Screen { verbose: !screen.wraps, ..screen };
        let environment =
            Some(self.environment()).filter(|sheet| !sheet.is_empty()).map(|sheet| sheet.terminal(screen));
        let tone = if self.outcome() == Outcome::Passed { Tone::Winner } else { Tone::Failed };
        let parts = [
            sheet(self.rows.iter()).terminal(screen),
            environment.unwrap_or(SAME_ENVIRONMENT.into()),
            String::from_iter(self.reminders.iter().map(|line| screen.paragraph(line)))
                + &screen.say(&self.headline(), tone),
        ];
        let line = |line: &str| if line.starts_with(' ') { format!("{line}\n") } else { screen.paragraph(line) };
        parts.join("\n") + &String::from_iter(self.advice(places).unwrap_or_default().lines().map(line))
    }

    /// What changed comes first, and the rest is folded away.
    pub fn markdown(&self, places: [&Path; 2]) -> String {
        let is_quiet = |row: &&Row| match row.change {
            Change::Timed(judgement) => matches!(judgement.verdict, Verdict::Same | Verdict::TooNoisy),
            other => matches!(other, Change::Passes),
        };
        let (quiet, mut changed): (Vec<_>, Vec<_>) = self.rows.iter().partition(is_quiet);
        changed.sort_by_key(|row| !row.change.is_failure());
        let table = |sheet: Sheet| (!sheet.is_empty()).then(|| sheet.markdown());
        let folded =
            |table| format!("<details><summary>{} more results</summary>\n\n{table}\n</details>\n", quiet.len());
        let parts = [
            Some(format!("### kernelmark: {}\n", markdown(&self.headline()))),
            table(sheet(changed.into_iter())),
            self.reminders.iter().map(|line| format!("- {}\n", markdown(line))).reduce(|all, line| all + &line),
            table(self.environment()).or(Some(SAME_ENVIRONMENT.into())),
            table(sheet(quiet.iter().copied())).map(folded),
            self.advice(places),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}

const SAME_ENVIRONMENT: &str = "The two environments are the same.\n";
