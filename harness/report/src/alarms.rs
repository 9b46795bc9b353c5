//! What is amiss in some runs: wrong answers, devices slower than their like, and results that are missing.

use super::survey::Unit;
use crate::compare::{DEFAULT_THRESHOLD, Estimate, Verdict, calm_us, judge};
use kernelmark_model::stats::geometric_mean;
use kernelmark_model::text::{figure, spelling};
use kernelmark_model::{Cause, Record, Run};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A device is named if it takes this many times as long in this share of a benchmark's results.
const FAR_SLOWER: f64 = 2.0;
const SIZEABLE: f64 = 0.1;

/// A sentence for each. Any of them makes `kernelmark report` fail.
pub(crate) fn alarms(units: &[Unit]) -> Vec<String> {
    let failures = units.iter().flat_map(|unit| {
        let same_cause = |a: &Record, b: &Record| (&a.case, a.status, &a.reason) == (&b.case, b.status, &b.reason);
        unit.records.chunk_by(same_cause).filter(|same| same[0].status.is_failure()).map(|same| {
            let (Record { status, benchmark, case, .. }, label) = (&same[0], &unit.label);
            let variants: Vec<_> = same.iter().map(|record| record.variant.as_str()).collect();
            let reason = same[0].short_reason();
            format!("{}: {label}: {benchmark} {} on {case}: {reason}", spelling(status), variants.join(","))
        })
    });
    let unfinished = units.iter().filter(|unit| unit.is_unfinished());
    let unfinished =
        unfinished.map(|unit| format!("unfinished: {}: the run was stopped, or is still going", unit.label));
    failures.chain(stragglers(units)).chain(unfinished).collect()
}

/// What is worth knowing about the runs as wholes, but is no failure.
pub(crate) fn remarks(units: &[Unit]) -> Vec<String> {
    let mut remarks = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        let place = |unit: &Unit| {
            Some((unit.run().rank.as_ref()?.job.clone(), unit.run().host.clone(), unit.device.pci_address.clone()?))
        };
        if let Some(other) = units[..index].iter().find(|other| place(unit).is_some() && place(other) == place(unit)) {
            remarks.push(format!("{} and {} are the same card, so each slowed the other", other.label, unit.label));
        }
        let warnings = unit.runs.iter().flat_map(|run| &run.warnings);
        remarks.extend(warnings.map(|warning| format!("{}: {warning}", unit.label)));
        match unit.records.iter().filter(|record| !record.warnings.is_empty()).count() {
            0 => {}
            count => remarks.push(format!("{}: {count} of {} results have warnings", unit.label, unit.records.len())),
        }
    }
    remarks
}

/// Devices that are slower than the median other one of the same name: in most results of a benchmark, or far slower in
/// some.
fn stragglers(units: &[Unit]) -> Vec<String> {
    let key = |unit: &Unit, record: &Record| {
        let Record { benchmark, arguments, variant, iterations, .. } = record;
        format!("{:?}", (&unit.device.name, unit.run().settings.cache, benchmark, arguments, variant, iterations))
    };
    // Each is held to its own best gauge: a host whose cores are always slower is what is being looked for.
    let calm: Vec<_> =
        units.iter().map(|unit| calm_us(unit.records.iter().flat_map(|record| &record.timing))).collect();
    let estimate = |index: usize, record: &Record| {
        let timing = record.timing.as_ref().filter(|timing| !timing.is_of_host())?;
        Some(Estimate::of(timing, units[index].device, calm[index]))
    };
    let mut alike = HashMap::<_, Vec<_>>::new();
    for (index, unit) in units.iter().enumerate() {
        for (record, estimate) in unit.records.iter().filter_map(|record| Some((record, estimate(index, record)?))) {
            alike.entry(key(unit, record)).or_default().push((index, estimate));
        }
    }
    alike.values_mut().for_each(|all| all.sort_by(|a, b| a.1.ms.total_cmp(&b.1.ms)));
    let mut sentences = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        let against_its_like = |record: &Record| {
            let others: Vec<_> = alike
                .get(&key(unit, record))?
                .iter()
                .filter(|(other, _)| !units[*other].is_same_device(unit))
                .collect();
            let (_, median) = others.get(others.len().checked_sub(1)? / 2)?;
            Some(judge(median, &estimate(index, record)?, DEFAULT_THRESHOLD))
        };
        let slower = unit.tasks().filter_map(|task| {
            let judged: Vec<_> = task.iter().filter_map(against_its_like).collect();
            let slower: Vec<_> = judged.iter().filter(|judged| judged.verdict == Verdict::Slower).collect();
            let (benchmark, count) = (&task[0].benchmark, judged.len());
            if 2 * slower.len() > count {
                let ratio = geometric_mean(judged.iter().map(|judged| judged.ratio))?;
                return Some(format!("{} times as long in {benchmark}", figure(ratio)));
            }
            let far: Vec<_> = slower.iter().map(|judged| judged.ratio).filter(|ratio| *ratio >= FAR_SLOWER).collect();
            let ratio = geometric_mean(far.iter().copied()).filter(|_| far.len() as f64 >= SIZEABLE * count as f64)?;
            Some(format!("{} times as long in {} of {count} results of {benchmark}", figure(ratio), far.len()))
        });
        let is_too_slow = |record: &&Record| record.cause == Some(Cause::TooSlow);
        let others_ran = |record: &&Record| {
            alike.get(&key(unit, record)).into_iter().flatten().any(|(other, _)| !units[*other].is_same_device(unit))
        };
        let given_up = unit.records.iter().filter(is_too_slow).filter(others_ran).count();
        let slower =
            slower.chain((given_up > 0).then(|| format!("longer than the launch limit in {given_up} results")));
        if let Some(all) = slower.reduce(|all, next| format!("{all}, {next}")) {
            sentences.push(format!("slower than its like: {}: takes {all}", unit.label));
        }
    }
    sentences
}

/// The ranks of a job that are not among the runs.
pub(crate) fn missing_ranks(runs: &[Run]) -> Vec<String> {
    let mut jobs = BTreeMap::<_, BTreeSet<_>>::new();
    for rank in runs.iter().filter_map(|run| run.rank.as_ref()) {
        jobs.entry((&rank.job, rank.size)).or_default().insert(rank.index);
    }
    let sentence = |((_, size), here): ((&String, usize), BTreeSet<usize>)| {
        let missing: Vec<_> =
            (0..size).filter(|rank| !here.contains(rank)).take(20).map(|rank| rank.to_string()).collect();
        let (count, more) = (size.saturating_sub(here.len()), if size > here.len() + 20 { ", ..." } else { "" });
        (count > 0)
            .then(|| format!("missing: {count} of {size} ranks left no results here: {}{more}", missing.join(", ")))
    };
    jobs.into_iter().filter_map(sentence).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::Rank;
    use kernelmark_model::fixtures::{run_of, timed};

    fn job(size: usize, times: &[f64]) -> Vec<Run> {
        let rank = |(index, ms): (usize, &f64)| Run {
            rank: Some(Rank { index, size, job: "7".into() }),
            ..run_of(vec![timed("a", "auto", *ms), timed("b", "auto", 3.0 * ms)])
        };
        times.iter().enumerate().map(rank).collect()
    }

    fn about(runs: &[Run]) -> Vec<String> {
        [alarms(&crate::units(runs)), missing_ranks(runs)].concat()
    }

    #[test]
    fn the_slow_the_wrong_and_the_missing_are_named() {
        let mut runs = job(5, &[1.0, 1.02, 1.3, 0.99]);
        runs[1].records[0] = timed("a", "auto", 1.0).ended(Cause::Mismatch, "at index 3");
        assert_eq!(
            about(&runs),
            [
                "wrong: card (rank 1): bench auto on a: at index 3",
                "slower than its like: card (rank 2): takes 1.31 times as long in bench",
                "missing: 1 of 5 ranks left no results here: 4"
            ]
        );
    }

    #[test]
    fn a_device_too_slow_to_be_timed_is_named_but_none_is_slower_than_itself() {
        let mut runs = job(3, &[1.0, 1.0, 1.0]);
        runs[2].records[0] = timed("a", "auto", 1.0).ended(Cause::TooSlow, "");
        assert_eq!(
            about(&runs),
            ["slower than its like: card (rank 2): takes longer than the launch limit in 1 results"]
        );
        assert_eq!(about(&[1.0, 2.0].map(|ms| run_of(vec![timed("a", "auto", ms)]))), [""; 0]);
    }

    #[test]
    fn a_device_far_slower_in_some_results_is_named() {
        let named = |slow: usize, factor: f64| {
            let mut runs = job(3, &[1.0; 3]);
            for (rank, run) in runs.iter_mut().enumerate() {
                let ms = |case| if rank == 1 && case < slow { factor } else { 1.0 };
                run.records = (0..20).map(|case| timed(&case.to_string(), "auto", ms(case))).collect();
            }
            about(&runs)
        };
        assert_eq!(
            named(10, 10.0),
            ["slower than its like: card (rank 1): takes 10.0 times as long in 10 of 20 results of bench"]
        );
        assert_eq!([named(2, 2.5), named(1, 10.0), named(10, 1.3)].map(|alarms| alarms.len()), [1, 0, 0]);
    }

    #[test]
    fn another_model_or_one_fast_card_makes_no_straggler() {
        let mut runs = job(5, &[1.0, 1.01, 0.7, 1.0, 9.0]);
        runs[4].devices[0].name = "older card".into();
        assert_eq!(about(&runs), [""; 0]);
    }
}
