//! Comparing like with like where a machine's cores move nearer and further apart, for seconds at a time.

use kernelmark_model::Timing;
use kernelmark_model::stats::quantile;

/// Handoffs are of one class within this factor.
const CLASS: f64 = 2.5;
/// A round counts for a class if this share of its samples are of that.
const LEAST_SHARE: f64 = 1.0 / 3.0;
/// What far cores may add to a launch: so many milliseconds, but no more than that share.
const MOST_MS: f64 = 0.1;
const MOST_SHARE: f64 = 1.2;

/// Both with only the samples of the class of handoff that they have the most rounds of in common. If there is none, they
/// are whole, and come with the share by which the distance may have slowed each.
pub(super) fn alike(timings: [&Timing; 2]) -> [(Timing, f64); 2] {
    let timings = timings.map(with_gaps_filled);
    let timings = timings.each_ref();
    let known =
        |timing: &Timing| Vec::from_iter(timing.handoff_ns.iter().map(|ns| f64::from(*ns)).filter(|ns| *ns > 0.0));
    let handoffs = timings.map(known);
    if (0..2).any(|side| 2 * handoffs[side].len() <= timings[side].samples_ms.len()) {
        return timings.map(|timing| (timing.clone(), 0.0));
    }
    let nearest = handoffs.iter().map(|all| quantile(all, 0.05)).fold(f64::INFINITY, f64::min);
    let class_of = |ns: f64| (ns / nearest).log(CLASS) as usize;
    let classes = 0..=handoffs.iter().flatten().map(|ns| class_of(*ns)).max().unwrap_or(0);
    let common = classes.filter_map(|class| {
        let [before, after] = timings.map(|timing| only(timing, |ns| ns > 0.0 && class_of(ns.into()) == class));
        Some([before?, after?])
    });
    match common.rev().max_by_key(|pair| pair.iter().map(|timing| timing.by_round().count()).min()) {
        Some(pair) => pair.map(|timing| (timing, 0.0)),
        None => [0, 1].map(|side| {
            let is_far = class_of(quantile(&handoffs[side], 0.5)) > 0;
            (timings[side].clone(), if is_far { (MOST_MS / timings[side].min_ms).min(MOST_SHARE) } else { 0.0 })
        }),
    }
}

/// A handoff is often unknown, since it needs two cores at once. Cores stay put for seconds, so the round's last known
/// one, or else its first, stands in.
fn with_gaps_filled(timing: &Timing) -> Timing {
    let mut filled = timing.clone();
    let mut rest = &mut filled.handoff_ns[..];
    for samples in timing.by_round() {
        let round = rest.split_off_mut(..samples.len()).unwrap_or_default();
        let mut last = round.iter().copied().find(|ns| *ns > 0.0).unwrap_or(0.0);
        for ns in round {
            last = if *ns > 0.0 { *ns } else { last };
            *ns = last;
        }
    }
    filled
}

/// The samples whose handoff `is_wanted`, if any round has enough of them.
fn only(timing: &Timing, is_wanted: impl Fn(f32) -> bool) -> Option<Timing> {
    let (mut first, mut all) = (0, None::<Timing>);
    for (round, samples) in timing.by_round().enumerate() {
        let kept = Vec::from_iter(
            (first..first + samples.len()).filter(|at| timing.handoff_ns.get(*at).is_some_and(|ns| is_wanted(*ns))),
        );
        first += samples.len();
        if kept.len() as f64 >= LEAST_SHARE * samples.len() as f64 {
            let own = Timing {
                clock_fault: timing.clock_fault.clone(),
                gauge_us: kept.iter().filter_map(|at| timing.gauge_us.get(*at).copied()).collect(),
                other_work: Vec::from_iter(timing.other_work.get(round).copied()),
                ..Timing::of(
                    timing.timer,
                    timing.batch,
                    kept.iter().map(|at| timing.samples_ms[*at]).collect(),
                    Vec::new(),
                )
            };
            match &mut all {
                Some(all) => all.add_round(&own),
                None => all = Some(own),
            }
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use crate::compare::{Comparison, DEFAULT_THRESHOLD, Outcome};
    use kernelmark_model::fixtures::{run_of, sampled};
    use kernelmark_model::{DeviceKind, Record};

    /// Ten rounds of a launch of `ms`, of which the last `far` take 0.04 ms more.
    fn run(ms: f64, far: usize) -> kernelmark_model::Run {
        let round = |round: usize| {
            let (ms, ns) = if round + far >= 10 { (ms + 0.04, 340.0) } else { (ms, 70.0) };
            let mut record = sampled("a", "auto", vec![ms; 9]);
            record.timing.iter_mut().for_each(|timing| timing.handoff_ns = vec![ns; 9]);
            record
        };
        let pooled = (0..10).map(round).reduce(|mut all: Record, next| {
            all.add_round(next);
            all
        });
        let mut run = run_of(Vec::from_iter(pooled));
        run.devices[0].kind = DeviceKind::Cpu;
        run
    }

    #[test]
    fn a_few_known_handoffs_speak_for_their_round() {
        let sparse = |mut run: kernelmark_model::Run| {
            let handoffs = &mut run.records[0].timing.as_mut().unwrap().handoff_ns;
            handoffs.iter_mut().enumerate().filter(|(at, _)| at % 9 != 4).for_each(|(_, ns)| *ns = 0.0);
            run
        };
        let outcome = |after| Comparison::new(&[sparse(run(0.04, 0))], &[sparse(after)], DEFAULT_THRESHOLD).outcome();
        assert_eq!([run(0.04, 10), run(0.08, 0)].map(outcome), [Outcome::Undecided, Outcome::Failed]);
    }

    #[test]
    fn far_cores_neither_fake_a_slowdown_nor_hide_one() {
        let outcome = |before, after| Comparison::new(&[before], &[after], DEFAULT_THRESHOLD).outcome();
        assert_eq!(outcome(run(0.04, 3), run(0.04, 10)), Outcome::Passed);
        assert_eq!(outcome(run(0.04, 0), run(0.04, 9)), Outcome::Passed);
        assert_eq!(outcome(run(0.04, 0), run(0.04, 10)), Outcome::Undecided);
        assert_eq!(outcome(run(0.04, 10), run(0.09, 3)), Outcome::Failed);
        assert_eq!(outcome(run(0.04, 10), run(0.08, 0)), Outcome::Undecided);
        assert_eq!(
            [outcome(run(2.0, 0), run(2.0, 10)), outcome(run(2.0, 0), run(3.0, 10))],
            [Outcome::Passed, Outcome::Failed]
        );
    }
}
