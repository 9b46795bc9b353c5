//! What a report opens with: the best variant of each benchmark, and how good that is.

use super::quantity::{largest, percent, preparation_and};
use super::sheet::{Need, Sheet};
use super::survey::Unit;
use super::view::{self, BASELINE};
use super::{ratios, rivals};
use kernelmark_model::stats::{geometric_mean, quantile};
use kernelmark_model::text::{distinct, figure, spelling};
use kernelmark_model::{Kind, Record, Score};
use std::collections::HashMap;

/// With more devices than this, as in a cluster, the answer has no sentences on each.
const FEW_DEVICES: usize = 4;

/// How to read [`answers`].
pub(super) const KEY: &str = "Of the variants that ran the most cases, the best has the least time by the geometric \
    mean. Ratios are geometric means over the cases that both sides ran, and the peer is the fastest one in each. The \
    share is the median, of the roofline from the device's measured peaks.";

/// A row for each device and benchmark, and one more for the best portable variant where the best is not.
pub(crate) fn answers(units: &[Unit]) -> Sheet {
    sheet(units, false, |unit| unit.label.clone())
}

/// The same with each device's number for its name.
pub(crate) fn numbered(units: &[Unit]) -> Sheet {
    sheet(units, false, |unit| unit.number.to_string())
}

/// What those numbers stand for.
pub(crate) fn devices(units: &[Unit]) -> Vec<String> {
    units.iter().filter(|_| units.len() > 1).map(|unit| format!("device {}: {}", unit.number, unit.label)).collect()
}

/// The numbered one, with names and ratios alone.
pub(crate) fn brief(units: &[Unit]) -> Sheet {
    sheet(units, true, |unit| unit.number.to_string())
}

fn sheet(units: &[Unit], is_brief: bool, name: fn(&Unit) -> String) -> Sheet {
    let mut rows = Vec::new();
    for (unit, task) in units.iter().flat_map(|unit| unit.tasks().map(move |task| (unit, task))) {
        let device = &if units.len() > 1 { name(unit) } else { String::new() };
        let best = view::best_variant(task, |record| record.kind != Kind::Peer);
        rows.push((
            row(device, task, &best, outcome(task), is_brief),
            task.iter().any(|record| record.status.is_failure()),
        ));
        let portable = view::best_variant(task, |record| record.kind == Kind::Opencl);
        if !portable.is_empty() && best.iter().any(|record| record.kind != Kind::Opencl) {
            let mut cells = row(device, task, &portable, String::new(), is_brief);
            cells[2] = format!("best portable: {}", cells[2]);
            rows.push((cells, false));
        }
    }
    let headings = [
        "benchmark",
        "device",
        "best variant",
        "#cases",
        "#x baseline",
        if is_brief { "#x peer" } else { "x peer" },
        "share of peak",
        "failures",
    ];
    let sheet = Sheet::new(headings, rows).needing(Need::Medium, &["cases"]).needing(Need::High, &["share of peak"]);
    let is_clean = units.iter().flat_map(Unit::tasks).all(|task| outcome(task) == "none");
    sheet.needing(if is_clean { Need::Low } else { Need::Always }, &["failures"])
}

/// What is said below the answer.
pub(crate) fn footnotes(units: &[Unit]) -> Vec<String> {
    [payoffs(units), scores(units)].concat()
}

/// Each device's score, and what share that is of the highest of its version.
fn scores(units: &[Unit]) -> Vec<String> {
    let all = Vec::from_iter(units.iter().filter_map(|unit| Some((unit, unit.score()?))));
    let line = |(unit, score): &(&Unit, &Score)| {
        let alike = || all.iter().filter(|(_, other)| other.version == score.version).map(|(_, other)| other.value);
        let share =
            (alike().count() > 1).then(|| format!(", {} of the highest", percent(score.value / largest(alike()))));
        format!(
            "score (version {}) of {}: {}{}",
            score.version,
            unit.label,
            figure(score.value),
            share.unwrap_or_default()
        )
    };
    all.iter().map(line).collect()
}

/// What the answer's times are of, or from how many launches on its winners pay for their preparation.
fn payoffs(units: &[Unit]) -> Vec<String> {
    let counts = distinct(units.iter().map(|unit| unit.run().settings.iterations));
    let counted = Vec::from_iter(counts.iter().map(|count| count.map_or("one launch".into(), preparation_and)));
    let mut lines = Vec::from_iter(
        counts.iter().any(Option::is_some).then(|| format!("winners and ratios are by {}", counted.join(", or "))),
    );
    for unit in units.iter().filter(|_| units.len() <= FEW_DEVICES) {
        let place = if units.len() > 1 { format!(" on {}", unit.label) } else { String::new() };
        for all in rivals::groups(&unit.records).iter().map(|group| rivals::joined(group)) {
            lines.extend(ratios::payoff(&all).map(|line| format!("{}{place}: {line}", rivals::name(&all))));
        }
    }
    lines
}

fn outcome(task: &[Record]) -> String {
    match task.iter().filter(|record| record.status.is_failure()).count() {
        0 if task.iter().all(|record| record.accuracy.is_none()) => "nothing ran".into(),
        0 => "none".into(),
        failures => format!("{failures} of {}", task.len()),
    }
}

fn row(device: &str, task: &[Record], best: &[&Record], failures: String, is_brief: bool) -> [String; 8] {
    let cases: HashMap<_, _> = view::cases(task).map(|case| (&case[0].case, case)).collect();
    let case_of = |record: &Record| cases[&record.case];
    let over_baseline = best.iter().filter_map(|own| view::speedup(Some(own), view::named(case_of(own), BASELINE)));
    let peers: Vec<_> =
        best.iter().filter_map(|own| Some((*own, view::fastest_of(case_of(own), Kind::Peer)?))).collect();
    let over_peer: Vec<_> = peers.iter().filter_map(|(own, peer)| view::speedup(Some(own), Some(peer))).collect();
    let peer = geometric_mean(over_peer.iter().copied()).map(|mean| {
        let names = listed(peers.iter().map(|(_, peer)| peer.variant.clone()));
        let worst = (over_peer.len() > 1).then(|| format!(" (worst {})", figure(quantile(&over_peer, 0.0))));
        figure(mean) + &if is_brief { String::new() } else { format!(" {names}{}", worst.unwrap_or_default()) }
    });
    let shares: Vec<_> = best.iter().filter_map(|record| record.share_of_roof()).collect();
    let limits = listed(best.iter().filter_map(|record| Some(spelling(record.roof?.limit))));
    let share = (!shares.is_empty()).then(|| format!("{} of {limits}", percent(quantile(&shares, 0.5))));
    [
        task[0].benchmark.clone(),
        device.to_owned(),
        best.first().filter(|_| is_brief).map_or_else(|| name(best), |first| first.variant.clone()),
        if best.is_empty() { String::new() } else { best.len().to_string() },
        geometric_mean(over_baseline).map(figure).unwrap_or_default(),
        peer.unwrap_or_default(),
        share.unwrap_or_default(),
        failures,
    ]
}

fn name(records: &[&Record]) -> String {
    let Some(first) = records.first() else { return String::new() };
    let choices = Some(listed(records.iter().filter_map(|record| record.chosen.clone()))).filter(|all| !all.is_empty());
    let marks = [
        choices.map(|choices| format!(" ({choices})")),
        records.iter().any(|record| record.kind == Kind::OpenclPtx).then(|| " [PTX]".into()),
        records.iter().any(|record| record.looser_bound).then(|| ", looser bound".into()),
        records.iter().any(|record| record.modified).then(|| ", modified".into()),
    ];
    marks.into_iter().flatten().fold(first.variant.clone(), |name, mark| name + &mark)
}

/// Each of the names once.
fn listed(names: impl Iterator<Item = String>) -> String {
    distinct(names).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::Cause;
    use kernelmark_model::fixtures::{run_of, timed};

    #[test]
    fn the_best_variant_ran_every_case_and_is_held_to_the_fastest_peer() {
        let of = |kind, record| Record { kind, ..record };
        let case = |name, peer_ms| {
            [
                timed(name, "baseline", 16.0),
                timed(name, "tiles", 4.0),
                of(Kind::OpenclPtx, timed(name, "tensor", 2.0)),
                of(Kind::Peer, timed(name, "slow-peer", 99.0)),
                of(Kind::Peer, timed(name, "peer", peer_ms)),
            ]
        };
        let extra = [timed("b", "only-here", 0.1), timed("b", "bad", 1.0).ended(Cause::Mismatch, "no")];
        let runs = [run_of([&case("a", 1.0)[..], &case("b", 16.0), &extra].concat())];
        let table = answers(&crate::units(&runs)).markdown();
        assert!(
            table.contains("| bench | tensor \\[PTX\\] | 2 | 8.00 | 2.00 peer (worst 0.500) | 1 of 12 |"),
            "{table}"
        );
        assert!(table.contains("| bench | best portable: tiles | 2 | 4.00 | 1.00 peer (worst 0.250) |  |"), "{table}");
    }

    #[test]
    fn scores_are_set_against_those_of_their_version() {
        let runs = [(1, 200.0), (1, 50.0), (2, 900.0)].map(|(version, value)| {
            let mut run = run_of(vec![timed("a", "auto", 1.0)]);
            (run.label, run.scores) = (value.to_string(), vec![Score { version, device_index: 0, value }]);
            run
        });
        let lines = scores(&crate::units(&runs));
        let ends = Vec::from_iter(lines.iter().filter_map(|line| line.rsplit(": ").next()));
        assert_eq!(ends, ["200, 100% of the highest", "50.0, 25% of the highest", "900"]);
    }
}
