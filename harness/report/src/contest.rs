//! Who wins a case, by how much, and from how many launches on.

use super::quantity::{launches, preparation_and, time};
use super::view::{self, BASELINE};
use kernelmark_model::stats::median_uncertainty;
use kernelmark_model::text::figure;
use kernelmark_model::{Kind, Record, spell};

/// The timed records of one case, which may be of several benchmarks.
#[derive(Clone, Copy)]
pub(crate) struct Contest<'a> {
    pub case: &'a [Record],
    /// Of those that share a measurement, it is `auto`.
    pub winner: &'a Record,
}

/// Whether both launch the same variant. Two benchmarks may have the same peer.
fn is_same(a: &Record, b: &Record) -> bool {
    a.concrete_variant() == b.concrete_variant() && (a.benchmark == b.benchmark || a.kind == Kind::Peer)
}

impl<'a> Contest<'a> {
    /// None if nothing has a time.
    pub fn of(case: &'a [Record]) -> Option<Self> {
        Some(Self { case, winner: view::fastest(case.iter().rev())? })
    }

    /// The fastest of the other variants.
    pub fn next(self) -> Option<&'a Record> {
        view::fastest(self.case.iter().rev().filter(|record| !is_same(record, self.winner)))
    }

    /// How many times faster the winner is than that.
    pub fn lead(self) -> Option<f64> {
        view::speedup(Some(self.winner), self.next())
    }

    /// Whether the scatter of their samples could undo that.
    pub fn is_close(self) -> bool {
        let doubt = |record: &Record| record.timing.as_ref().map_or(0.0, |own| median_uncertainty(&own.samples_ms));
        self.next().zip(self.lead()).is_some_and(|(next, lead)| lead - 1.0 < doubt(self.winner) + doubt(next))
    }

    /// The name of what a record launches, with its benchmark if the case has several.
    pub fn name(self, record: &Record) -> String {
        match record.kind != Kind::Peer && self.case.iter().any(|other| other.benchmark != record.benchmark) {
            true => format!("{} {}", record.benchmark, record.concrete_variant()),
            false => record.concrete_variant().into(),
        }
    }

    /// The same with the parameters of `auto`, if the variant's own row has others.
    fn full_name(self, record: &Record) -> String {
        match !record.chosen_params.is_empty() && view::named(self.case, record.concrete_variant()).is_some() {
            true => format!("{}[{}]", self.name(record), spell(&record.chosen_params)),
            false => self.name(record),
        }
    }

    /// The winner against the next, our fastest or the fastest peer, and the baseline. None if it had no rival.
    pub fn sentence(self) -> Option<String> {
        let (winner, next) = (self.winner, self.next()?);
        let noise = if self.is_close() { " (within the noise)" } else { "" };
        let by = winner.iterations.map(|count| format!(" by {}", preparation_and(count))).unwrap_or_default();
        let (name, lead) = (view::label(winner), figure(self.lead()?));
        let mut text = format!("winner{by}: {name}, {lead}x as fast as {}{noise}", view::label(next));
        let other_side = match winner.kind {
            Kind::Peer => view::fastest_own(self.case),
            _ => view::fastest_of(self.case, Kind::Peer),
        };
        let mut said = vec![winner, next];
        for other in other_side.into_iter().chain(view::named(self.case, BASELINE)) {
            if let Some(ratio) =
                view::speedup(Some(winner), Some(other)).filter(|_| said.iter().all(|own| !is_same(own, other)))
            {
                text += &format!(", {}x {}", figure(ratio), other.variant);
                said.push(other);
            }
        }
        Some(text)
    }

    /// Each variant that has the least total for some number of launches, with the first such number, in order.
    pub fn reigns(self) -> Vec<(u64, &'a Record)> {
        let timed = || self.case.iter().rev().filter_map(|record| Some((record, record.median_ms()?)));
        let mut reigns = Vec::<(u64, &Record)>::new();
        loop {
            let start = |(record, ms): (&'a Record, f64)| {
                let from = match reigns.last() {
                    Some((since, last)) => {
                        let saved_ms = Some(last.median_ms()? - ms).filter(|saved| *saved > 0.0)?;
                        (((record.costs.prepare_ms - last.costs.prepare_ms) / saved_ms).ceil() as u64).max(*since)
                    }
                    None => 1,
                };
                Some((from, record.costs.prepare_ms + from as f64 * ms, record))
            };
            let next = timed().filter_map(start).min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            let Some((from, _, record)) = next else { return reigns };
            reigns.pop_if(|(since, _)| *since == from);
            reigns.push((from, record));
        }
    }

    /// Whether the number of launches can matter.
    pub fn has_preparation(self) -> bool {
        self.next().is_some() && self.case.iter().any(|record| record.timing.is_some() && record.costs.prepare_ms > 0.0)
    }

    /// The launches from which the winner of one launch also wins with everyone's preparation counted.
    pub fn pays_from(self) -> Option<u64> {
        let applies = self.winner.iterations.is_none() && self.has_preparation();
        applies.then(|| self.reigns().last().map(|(from, _)| *from))?
    }

    /// That as a sentence.
    pub fn payoff(self) -> Option<String> {
        let (from, name, reigns) = (self.pays_from()?, self.full_name(self.winner), self.reigns());
        Some(match reigns[..] {
            [.., (_, before), _] => format!(
                "{name} pays for its preparation of {} from {} on; just before, {} wins",
                time(self.winner.costs.prepare_ms),
                launches(from),
                self.full_name(before)
            ),
            _ => format!("with preparation counted, {name} wins from the first launch on"),
        })
    }

    /// Every change of winner, such as `scalar from 1, tiles from 340`.
    pub fn succession(self) -> String {
        Vec::from_iter(self.reigns().iter().map(|(from, own)| format!("{} from {from}", self.full_name(own))))
            .join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::fixtures::{sampled, timed};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whoever_reigns_has_the_least_total(costs in prop::collection::vec((0..40_u8, 1..9_u8), 1..6)) {
            let case = Vec::from_iter(costs.iter().enumerate().map(|(name, (prepare_ms, ms))| {
                let mut record = timed("a", &name.to_string(), f64::from(*ms));
                record.costs.prepare_ms = f64::from(*prepare_ms);
                record
            }));
            let reigns = Contest::of(&case).unwrap().reigns();
            prop_assert!(reigns.is_sorted_by(|a, b| a.0 < b.0));
            for count in 1..50 {
                let total = |record: &Record| record.costs.prepare_ms + count as f64 * record.median_ms().unwrap();
                let (_, ruler) = reigns.iter().rfind(|(from, _)| *from <= count).unwrap();
                prop_assert!(case.iter().all(|other| total(ruler) <= total(other)));
            }
        }
    }

    #[test]
    fn a_variant_that_wins_again_with_other_parameters_is_told_apart() {
        let chosen_params = [("x.tile".into(), 2)].into();
        let mut auto = Record { chosen: Some("x".into()), chosen_params, ..timed("a", "auto", 1.0) };
        auto.costs.prepare_ms = 5.0;
        assert_eq!(Contest::of(&[timed("a", "x", 2.0), auto]).unwrap().succession(), "x from 1, x[tile=2] from 5");
    }

    #[test]
    fn a_lead_within_the_scatter_is_said_to_be() {
        let sentence = |samples_ms| Contest::of(&[timed("a", "x", 1.0), sampled("a", "y", samples_ms)])?.sentence();
        assert_eq!(sentence(vec![1.1; 3]).unwrap(), "winner: x, 1.10x as fast as y");
        assert_eq!(sentence(vec![0.9, 1.1, 1.3]).unwrap(), "winner: x, 1.10x as fast as y (within the noise)");
    }
}
