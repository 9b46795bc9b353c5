//! `kernelmark compare`: what became of each result of one run in another.

mod known;
mod machine;
mod placement;
mod text;
mod verdict;

pub use known::KnownFailures;
pub(crate) use known::matches;
pub use verdict::DEFAULT_THRESHOLD;
pub(crate) use verdict::{Estimate, Judgement, Verdict, calm_us, judge};

use crate::facts::conditions;
use crate::survey::{Unit, units};
use kernelmark_model::paired::{Decision, Paired};
use kernelmark_model::text::distinct;
use kernelmark_model::{Record, Run, Status};
use std::collections::HashMap;

/// Peaks that differ by less than this factor are taken to be the same.
const LIKE_PEAKS: f64 = 1.15;

/// What became of one result.
#[derive(Clone, Copy, Debug)]
enum Change {
    /// Both have a time.
    Timed(Judgement),
    /// It fails, and did not before.
    NewlyFailing,
    StillFailing,
    /// It fails, as its user knows.
    Known,
    /// It had a result, and is now absent, skipped or without a time.
    Lost,
    Fixed,
    New,
    /// Both passed their check, and the earlier has no time.
    Passes,
}

/// What a comparison comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing got worse.
    Passed,
    /// There is a wrong answer, a lost case or a slowdown, or the later run was stopped.
    Failed,
    /// There is none of those, but a large slowdown cannot be ruled out.
    Undecided,
}

impl Change {
    fn verdict(self) -> Option<Verdict> {
        if let Self::Timed(judgement) = self { Some(judgement.verdict) } else { None }
    }

    fn is_failure(self) -> bool {
        match self {
            Self::Timed(judgement) => judgement.verdict == Verdict::Slower,
            other => matches!(other, Self::NewlyFailing | Self::StillFailing | Self::Lost),
        }
    }
}

struct Row {
    /// The device's label, if there are several.
    device: String,
    /// At least one of them is there.
    records: [Option<Record>; 2],
    ms: [Option<f64>; 2],
    /// Whether other work on the cores leaves much doubt of those.
    is_busy: [bool; 2],
    change: Change,
}

impl Row {
    /// The launches that its times are of, with their preparation, if they are not of one alone.
    fn iterations(&self) -> Option<u64> {
        shared_iterations(self.records.each_ref().map(Option::as_ref))
    }

    fn record(&self) -> &Record {
        self.records.iter().flatten().next().expect("a row has a record")
    }
}

fn key(record: &Record) -> [&str; 3] {
    [&record.benchmark, &record.case, &record.variant]
}

/// A name, and its value in each run.
type Difference = (String, [String; 2]);

/// Two runs side by side.
pub struct Comparison {
    threshold: f64,
    /// Whether the later run was stopped. It may have every row, from too few rounds to show a slowdown.
    is_cut_short: bool,
    /// The most rounds of either run; none if their times are paired.
    rounds: Option<usize>,
    rows: Vec<Row>,
    differences: Vec<Difference>,
    /// What the user should do about the known failures.
    reminders: Vec<String>,
}

impl Comparison {
    /// A change in time within `threshold`, a share, does not count.
    pub fn new(before: &[Run], after: &[Run], threshold: f64) -> Self {
        let is_cut_short = after.iter().any(|run| run.unfinished);
        let rounds = before.iter().chain(after).filter_map(|run| run.settings.rounds).max().unwrap_or(1);
        let (before, after) = (units(before), units(after));
        let (pairs, mut rows, mut differences) = (pairs(&before, &after), Vec::new(), Vec::new());
        for pair in &pairs {
            let device = pair.iter().flatten().last().filter(|_| pairs.len() > 1).map(|unit| unit.label.clone());
            rows.extend(rows_of(*pair, &device.clone().unwrap_or_default(), threshold));
            if let [Some(one), Some(other)] = pair {
                let named = |(name, values): Difference| {
                    (device.iter().fold(name, |name, device| format!("{name} of {device}")), values)
                };
                differences.extend(differences_of([one, other]).into_iter().map(named));
            }
        }
        Self { threshold, is_cut_short, rounds: Some(rounds), rows, differences, reminders: Vec::new() }
    }

    /// The same for two runs that took turns, with the outcome for each of the first's records that has one.
    pub fn paired([a, b]: [&Run; 2], outcomes: &[(Record, Paired)], threshold: f64) -> Self {
        let mut comparison = Self::new(std::slice::from_ref(a), std::slice::from_ref(b), threshold);
        let outcomes: HashMap<_, _> = outcomes.iter().map(|(record, paired)| (key(record), paired)).collect();
        for row in &mut comparison.rows {
            let Some(paired @ &&Paired { ratio, interval }) = outcomes.get(&key(row.record())) else { continue };
            let verdict = match paired.decision(threshold) {
                Some(Decision::Faster) => Verdict::Faster,
                Some(Decision::Slower) => Verdict::Slower,
                Some(Decision::Same) => Verdict::Same,
                None if interval[1] > 1.0 + 2.0 * threshold => Verdict::Undecided,
                None => Verdict::TooNoisy,
            };
            (row.change, row.is_busy) = (Change::Timed(Judgement { verdict, ratio, interval }), [false; 2]);
            row.ms = row.records.each_ref().map(|record| record.as_ref()?.total_ms());
        }
        Self { rounds: None, ..comparison }
    }

    /// What it comes to.
    pub fn outcome(&self) -> Outcome {
        if self.is_cut_short || self.rows.iter().any(|row| row.change.is_failure()) {
            Outcome::Failed
        } else if self.has(Verdict::Undecided) {
            Outcome::Undecided
        } else {
            Outcome::Passed
        }
    }

    fn has(&self, verdict: Verdict) -> bool {
        self.rows.iter().any(|row| row.change.verdict() == Some(verdict))
    }
}

/// Pairs devices by the most that they have in common: a new driver may rename or renumber them.
fn pairs<'a>(before: &'a [Unit], after: &'a [Unit]) -> Vec<[Option<&'a Unit<'a>>; 2]> {
    let traits = |unit: &'a Unit| {
        (unit.run().rank.as_ref().map(|rank| rank.index), &unit.device.name, unit.device.index, unit.device.kind)
    };
    let (mut pairs, mut free): (Vec<_>, Vec<_>) =
        (before.iter().map(|unit| [Some(unit), None]).collect(), after.iter().collect());
    for strictness in (0..4).rev() {
        for [one, partner] in pairs.iter_mut().filter(|[_, partner]| partner.is_none()) {
            let suits = |other: &&'a Unit| {
                let Some((own, its)) = one.map(traits).zip(Some(traits(other))) else { return false };
                [
                    before.len() == 1 && after.len() == 1,
                    (own.0, own.3) == (its.0, its.3),
                    (own.0, own.1) == (its.0, its.1),
                    own == its,
                ][strictness]
            };
            *partner = free.iter().position(suits).map(|at| free.remove(at));
        }
    }
    pairs.into_iter().chain(free.into_iter().map(|unit| [None, Some(unit)])).collect()
}

/// A record and, if wanted, its build as one more.
fn with_build(record: &Record, is_wanted: bool) -> impl Iterator<Item = Record> {
    let timing = record.cold_build.clone().filter(|_| is_wanted);
    let build = timing.map(|timing| Record {
        variant: format!("{} (build)", record.variant),
        timing: Some(timing),
        iterations: None,
        ..record.clone()
    });
    [record.clone()].into_iter().chain(build)
}

/// The number of iterations, if all that are there have the same. Totals of other numbers cannot be compared.
fn shared_iterations(records: [Option<&Record>; 2]) -> Option<u64> {
    records.into_iter().flatten().map(|record| record.iterations).reduce(|a, b| a.filter(|_| a == b))?
}

/// Cases are matched by name, since the paths of their files may differ.
fn rows_of(units: [Option<&Unit>; 2], device: &str, threshold: f64) -> Vec<Row> {
    let sides = units.map(|unit| unit.map_or(&[][..], |unit| &unit.records));
    let have_builds = units.iter().all(|unit| unit.is_some_and(|unit| unit.run().settings.cold_builds));
    let sides = sides.map(|records| Vec::from_iter(records.iter().flat_map(|record| with_build(record, have_builds))));
    let sides = sides.each_ref().map(Vec::as_slice);
    let indices = sides.map(|records| records.iter().map(|record| (key(record), record)).collect::<HashMap<_, _>>());
    let mut calm = sides.map(|records| calm_us(records.iter().flat_map(|record| &record.timing)));
    // One side may have had no calm moment at all, which only the other can show.
    if let [Some(one), Some(other)] = units
        && one.device.name == other.device.name
    {
        calm = [calm.into_iter().flatten().reduce(f32::min); 2];
    }
    let row = |key| {
        let records = indices.each_ref().map(|index| index.get(&key).copied());
        let timings = match records.map(|record| record?.timing.as_ref()) {
            [Some(before), Some(after)] => placement::alike([before, after]).map(Some),
            timings => timings.map(|timing| Some((timing?.clone(), 0.0))),
        };
        let estimates = [0, 1].map(|side| {
            let (timing, distance) = timings[side].as_ref()?;
            let launch = Estimate::of(timing, units[side]?.device, calm[side]).perhaps_slowed_by(*distance);
            let (prepare_ms, rounds) = (records[side]?.costs.prepare_ms, timing.by_round().count());
            Some(shared_iterations(records).map_or(launch, |count| launch.with_preparation(count, prepare_ms, rounds)))
        });
        let ran = records.map(|record| record.map(|record| record.status).filter(|status| *status != Status::Skipped));
        let change = match (ran, estimates) {
            (_, [Some(before), Some(after)]) => Change::Timed(judge(&before, &after, threshold)),
            ([None, None], _) => return None,
            ([Some(before), Some(after)], _) if before.is_failure() && after.is_failure() => Change::StillFailing,
            ([_, Some(after)], _) if after.is_failure() => Change::NewlyFailing,
            ([_, None], _) | (_, [Some(_), None]) => Change::Lost,
            ([None, _], _) => Change::New,
            ([Some(Status::Ok), _], _) => Change::Passes,
            _ => Change::Fixed,
        };
        let (ms, is_busy) =
            (estimates.map(|one| Some(one?.ms)), estimates.map(|one| one.is_some_and(|one| one.was_disturbed())));
        Some(Row { device: device.to_owned(), records: records.map(|record| record.cloned()), ms, is_busy, change })
    };
    distinct(sides.into_iter().flatten().map(key)).into_iter().filter_map(row).collect()
}

fn differences_of(units: [&Unit; 2]) -> Vec<Difference> {
    let facts = units.map(conditions);
    let values = |name: &String| {
        facts
            .each_ref()
            .map(|facts| facts.iter().find(|(other, _)| other == name).map_or("none".into(), |fact| fact.1.clone()))
    };
    let names = distinct(facts.iter().flatten().map(|(name, _)| name));
    let mut differences: Vec<Difference> = names.into_iter().map(|name| (name.clone(), values(name))).collect();
    // A run that did not record its variables may have had any.
    if let [Some(before), Some(after)] = units.map(|unit| unit.run().environment.as_ref()) {
        let values = |name| [before, after].map(|all| all.get(name).map_or("not set".into(), String::clone));
        differences
            .extend(distinct(before.keys().chain(after.keys())).into_iter().map(|name| (name.clone(), values(name))));
    }
    differences.push(("finished".into(), units.map(|unit| if unit.is_unfinished() { "no" } else { "yes" }.into())));
    differences.retain(|(_, [before, after])| before != after);
    if let [Some(before), Some(after)] = units.map(Unit::peaks) {
        let peaks = [
            ("f32 peak, GFLOP/s", [before.f32_gflops, after.f32_gflops]),
            ("memory peak, GB/s", [before.memory_gbps(), after.memory_gbps()]),
            ("launch floor in a batch, us", [before.batched_launch_us, after.batched_launch_us]),
        ];
        let unlike = peaks.into_iter().filter(|(_, [one, other])| one.max(*other) > LIKE_PEAKS * one.min(*other));
        differences.extend(unlike.map(|(name, values)| (name.into(), values.map(kernelmark_model::text::figure))));
    }
    differences
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::Cause;
    use kernelmark_model::fixtures::{run_of, timed};

    fn compared(before: Vec<Record>, after: Vec<Record>) -> (bool, Vec<&'static str>) {
        let comparison = Comparison::new(&[run_of(before)], &[run_of(after)], DEFAULT_THRESHOLD);
        (comparison.outcome() == Outcome::Failed, comparison.rows.iter().map(text::word).collect())
    }

    #[test]
    fn every_change_of_status_has_its_verdict() {
        let ok = || vec![timed("a", "auto", 1.0)];
        let ended = |cause| vec![timed("a", "auto", 1.0).ended(cause, "why")];
        let checked = || vec![Record { timing: None, ..timed("a", "auto", 1.0) }];
        for (before, after, fails, word) in [
            (ok(), ok(), false, "same"),
            (ok(), vec![timed("a", "auto", 1.5)], true, "slower"),
            (ok(), vec![timed("a", "auto", 0.5)], false, "faster"),
            (ok(), ended(Cause::Mismatch), true, "newly wrong"),
            (vec![], ended(Cause::Overrun), true, "newly failing"),
            (ended(Cause::Mismatch), ended(Cause::Mismatch), true, "still wrong"),
            (ok(), vec![], true, "missing"),
            (ok(), ended(Cause::Unsupported), true, "missing"),
            (ok(), checked(), true, "missing"),
            (ended(Cause::Mismatch), vec![], true, "missing"),
            (ended(Cause::Crash), ok(), false, "fixed"),
            (ended(Cause::Unsupported), ok(), false, "new"),
            (checked(), checked(), false, "passes"),
        ] {
            assert_eq!(compared(before, after), (fails, vec![word]));
        }
        assert_eq!(compared(ended(Cause::Unsupported), vec![]), (false, vec![]));
    }

    #[test]
    fn a_slower_preparation_counts_where_both_runs_have_the_same_iterations() {
        let run = |iterations, prepare_ms| {
            let mut record = Record { iterations, ..timed("a", "auto", 1.0) };
            record.costs.prepare_ms = prepare_ms;
            vec![record]
        };
        for (before, after, word) in [
            (Some(10), Some(10), "slower"),
            (Some(9999), Some(9999), "same"),
            (Some(10), Some(20), "same"),
            (None, None, "same"),
        ] {
            assert_eq!(compared(run(before, 10.0), run(after, 30.0)).1, [word]);
        }
        assert!(!compared(run(Some(1), 10.0), run(Some(1), 13.0)).0, "one preparation is too noisy for that");
    }

    #[test]
    fn devices_are_paired_though_renumbered_and_a_lost_one_fails() {
        let on = |devices: &[(&str, f64)]| {
            let one = |(index, (name, ms)): (usize, &(&str, f64))| {
                let mut run = run_of(vec![Record { device_index: index, ..timed("a", "auto", *ms) }]);
                (run.devices[0].index, run.devices[0].name) = (index, name.to_string());
                run
            };
            devices.iter().enumerate().map(one).collect::<Vec<_>>()
        };
        let fails = |after| {
            Comparison::new(&on(&[("slow", 9.0), ("fast", 1.0)]), &on(after), DEFAULT_THRESHOLD).outcome()
                == Outcome::Failed
        };
        assert!(!fails(&[("fast", 1.0), ("slow", 9.0)]) && !fails(&[("renamed", 9.0), ("fast", 1.0)]));
        assert!(fails(&[("fast", 1.0)]));
    }
}
