//! Sentences about all the cases of a benchmark, or of rival ones.

use super::contest::Contest;
use super::quantity::{launches, preparation_and, time};
use super::view::{self, BASELINE, cases, named, speedup};
use kernelmark_model::stats::{geometric_mean, quantile};
use kernelmark_model::text::{distinct, figure};
use kernelmark_model::{AUTO, Kind, Record};
use std::collections::BTreeMap;

/// Our headline variant against the baseline and the peers, and the time of each job that the cases are parts of.
pub(crate) fn of_task(task: &[Record]) -> Vec<String> {
    let best = || view::best_variant(task, |record| record.kind != Kind::Peer).first().copied();
    let own = task.iter().find(|record| view::is(record, AUTO) && record.timing.is_some()).or_else(best);
    let against = |name: &str, other: &dyn Fn(&[Record]) -> Option<&Record>| {
        let own = &own?.variant;
        let ratios: Vec<_> = cases(task).filter_map(|case| speedup(named(case, own), other(case))).collect();
        let mean = figure(geometric_mean(ratios.iter().copied()).filter(|_| own != name)?);
        Some(match ratios.len() {
            1 => format!("{own} is {mean}x {name} on one case"),
            count => format!(
                "{own} is {mean}x {name} (geometric mean of {count} cases; worst {}x)",
                figure(quantile(&ratios, 0.0))
            ),
        })
    };
    let against_one = |name: &str| {
        // What holds for all of a peer's rows, such as "as shipped", belongs with the ratio.
        let rows = Vec::from_iter(cases(task).filter_map(|case| named(case, name)));
        let described = match distinct(rows.iter().map(|record| &record.detail))[..] {
            [detail] if !detail.is_empty() => format!("{} [{detail}]", rows[0].variant),
            _ => rows.first()?.variant.clone(),
        };
        against(&described, &|case| named(case, name))
    };
    let peers = view::peers(task);
    let fastest = against("the fastest peer", &|case| view::fastest_of(case, Kind::Peer)).filter(|_| peers.len() > 1);
    let ratios =
        against_one(BASELINE).into_iter().chain(fastest).chain(peers.iter().filter_map(|peer| against_one(peer)));
    counted(task, ratios.chain(wholes(task, with_each_variant)))
}

/// Who wins the cases, and the time of each job with the fastest variant for each of its parts.
pub(crate) fn of_winners(records: &[Record]) -> Vec<String> {
    let winners = Vec::from_iter(cases(records).filter_map(Contest::of).map(|contest| contest.name(contest.winner)));
    let mut wins = Vec::from_iter(
        distinct(winners.iter()).into_iter().map(|name| (name, winners.iter().filter(|own| *own == name).count())),
    );
    wins.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let wins = Vec::from_iter(wins.iter().map(|(name, count)| format!("{name} ({count})"))).join(", ");
    let wins = (winners.len() > 1).then(|| format!("wins in {} cases: {wins}", winners.len()));
    counted(records, wins.into_iter().chain(wholes(records, with_the_best)))
}

/// From how many launches on the winners pay for their preparation.
pub(crate) fn payoff(records: &[Record]) -> Option<String> {
    let contests = Vec::from_iter(cases(records).filter_map(Contest::of).filter(|own| own.pays_from().is_some()));
    if contests.len() < 2 {
        return contests.first()?.payoff();
    }
    let counts = contests.iter().filter_map(|contest| contest.pays_from()).filter(|from| *from > 1);
    let counts = Vec::from_iter(counts.map(|from| from as f64));
    if counts.is_empty() {
        return Some("with preparation counted, each winner wins from the first launch on".into());
    }
    let [least, median, most] = [0.0, 0.5, 1.0].map(|share| quantile(&counts, share).ceil() as u64);
    let range = if least < most { format!(" (median; {least} to {most})") } else { String::new() };
    let (some, all) = (counts.len(), cases(records).count());
    let which = if some < all { format!("in {some} of {all} cases, ") } else { String::new() };
    Some(format!("{which}the winner pays for its preparation from {} on{range}", launches(median)))
}

/// The sentences, saying what they count if that is more than a launch.
fn counted(records: &[Record], sentences: impl Iterator<Item = String>) -> Vec<String> {
    let lead = records[0].iterations.map(|count| format!("by {}, ", preparation_and(count))).unwrap_or_default();
    sentences.map(|sentence| format!("{lead}{sentence}")).collect()
}

/// The cases of a job, such as a network's layers, each with how often it occurs.
type Parts<'a> = [(&'a [Record], f64)];

/// A sentence for each job whose parts are all there.
fn wholes(records: &[Record], times: fn(&Parts) -> Option<String>) -> Vec<String> {
    let mut wholes = BTreeMap::<_, Vec<_>>::new();
    for case in cases(records) {
        case[0].part.iter().for_each(|part| wholes.entry(&part.of).or_default().push((case, f64::from(part.count))));
    }
    let sentence = |(name, parts): (&String, Vec<(&[Record], f64)>)| {
        let count: f64 = parts.iter().map(|(_, count)| count).sum();
        let times =
            times(&parts).filter(|_| parts[0].0[0].part.as_ref().is_some_and(|part| part.total as f64 == count))?;
        Some(format!("all {count} parts of {name} take {times}"))
    };
    wholes.into_iter().filter_map(sentence).collect()
}

fn whole_ms(parts: &Parts, pick: impl Fn(&[Record]) -> Option<&Record>) -> Option<f64> {
    parts.iter().map(|(case, count)| Some(pick(case)?.total_ms()? * count)).sum()
}

fn with_each_variant(parts: &Parts) -> Option<String> {
    let with = |Record { variant, .. }: &Record| {
        Some(format!("{} with {variant}", time(whole_ms(parts, |case| named(case, variant))?)))
    };
    parts[0].0.iter().filter_map(with).reduce(|all, next| format!("{all}, {next}"))
}

fn with_the_best(parts: &Parts) -> Option<String> {
    let own_ms = whole_ms(parts, view::fastest_own)?;
    let peers = whole_ms(parts, |case| view::fastest_of(case, Kind::Peer))
        .map(|ms| format!(", and {} with the fastest peer for each ({}x as long)", time(ms), figure(ms / own_ms)));
    Some(format!("{} with the best variant for each{}", time(own_ms), peers.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::fixtures::timed;

    fn peer(case: &str, name: &str, ms: f64) -> Record {
        Record { kind: Kind::Peer, ..timed(case, name, ms) }
    }

    #[test]
    fn ratios_are_geometric_means_over_cases_where_both_ran_and_the_fastest_peer_comes_first() {
        let task = [
            timed("a", "auto", 1.0),
            peer("a", "csr", 8.0),
            peer("a", "ell", 2.0),
            timed("b", "auto", 2.0),
            peer("b", "csr", 1.0),
            timed("c", "auto", 2.0),
        ];
        assert_eq!(
            of_task(&task),
            [
                "auto is 1.00x the fastest peer (geometric mean of 2 cases; worst 0.500x)",
                "auto is 2.00x csr (geometric mean of 2 cases; worst 0.500x)",
                "auto is 2.00x ell on one case"
            ]
        );
    }

    #[test]
    fn with_iterations_both_sides_pay_for_their_preparation() {
        let mut task = [timed("a", "auto", 1.0), peer("a", "csr", 2.0)];
        (task[0].costs.prepare_ms, task[1].costs.prepare_ms) = (50.0, 10.0);
        assert_eq!(
            payoff(&task).unwrap(),
            "auto pays for its preparation of 50.0 ms from 40 launches on; just before, csr wins"
        );
        task.iter_mut().for_each(|record| record.iterations = Some(10));
        assert_eq!(of_task(&task), ["by preparation + 10 launches, auto is 0.500x csr on one case"]);
        assert_eq!(payoff(&task), None);
    }

    #[test]
    fn a_whole_weights_its_parts_and_needs_them_all() {
        let part = |case, variant, ms, count| Record {
            part: Some(kernelmark_model::Part { of: "net".into(), count, total: 5 }),
            ..timed(case, variant, ms)
        };
        let task = [part("a", "x", 1.0, 3), part("a", "y", 0.5, 3), part("b", "x", 5.0, 2), timed("c", "x", 100.0)];
        assert_eq!(of_task(&task), ["all 5 parts of net take 13.0 ms with x"]);
        assert_eq!(
            of_winners(&task),
            ["wins in 3 cases: x (2), y (1)", "all 5 parts of net take 11.5 ms with the best variant for each"]
        );
        assert_eq!([of_task(&task[..2]), of_winners(&task[..2])].concat(), [""; 0]);
    }
}
