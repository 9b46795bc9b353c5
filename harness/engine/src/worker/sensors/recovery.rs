//! When to wait for a card's clock, and for how long. The clock is known by a probe, which is the time of a fixed loop on
//! the card. These rules read no clock themselves, so they can be tested.

use super::UP;
use kernelmark_model::Result;
use std::time::Duration;

/// The longest wait. All waits together take at most that and this many times the launches' own time.
const LONGEST: Duration = Duration::from_secs(1);
const PATIENCE: f64 = 2.4;
/// With less to spare than this, a wait is not begun.
const SHORTEST: Duration = Duration::from_millis(100);

pub(super) struct Recovery {
    /// The latest probe, the shortest of all, and the shortest since the clock last failed to return.
    last_ms: f64,
    best_ms: f64,
    usual_ms: f64,
    allowance: Duration,
}

impl Recovery {
    pub fn new() -> Self {
        Self { last_ms: 0.0, best_ms: f64::INFINITY, usual_ms: f64::INFINITY, allowance: LONGEST }
    }

    fn note(&mut self, probe_ms: f64) {
        (self.last_ms, self.best_ms, self.usual_ms) =
            (probe_ms, self.best_ms.min(probe_ms), self.usual_ms.min(probe_ms));
    }

    /// Notes the probe after a launch that took this long.
    pub fn launched(&mut self, probe_ms: f64, busy: Duration) {
        self.allowance = LONGEST.min(self.allowance + busy.mul_f64(PATIENCE));
        self.note(probe_ms);
    }

    /// The clock as a share of the highest so far, which is 1 if they are too close to tell apart.
    pub fn share(&self) -> f64 {
        Some(self.best_ms / self.last_ms).filter(|share| *share < UP).unwrap_or(1.0)
    }

    fn is_down(&self) -> bool {
        self.usual_ms < UP * self.last_ms
    }

    /// Whether the clock is down, and there is time to wait for it.
    pub fn wants_wait(&self) -> bool {
        self.is_down() && self.allowance >= SHORTEST
    }

    /// `next` gives a probe, and the time that it took. A clock that does not come back is the usual one from then on.
    pub fn wait(&mut self, mut next: impl FnMut() -> Result<(f64, Duration)>) -> Result<()> {
        if !self.wants_wait() {
            return Ok(());
        }
        while self.is_down() && !self.allowance.is_zero() {
            let (probe_ms, waited) = next()?;
            self.allowance = self.allowance.saturating_sub(waited);
            self.note(probe_ms);
        }
        if self.is_down() {
            self.usual_ms = self.last_ms;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const STEP: Duration = Duration::from_millis(5);
    const FULL: f64 = 0.2;
    const JITTER: f64 = 0.203;
    const RISING: f64 = 0.21;
    const CAPPED: f64 = 0.25;

    /// How many probes a wait takes. The last of `probes` repeats.
    fn wait(recovery: &mut Recovery, probes: &[f64]) -> usize {
        let mut count = 0;
        let next = || {
            count += 1;
            Ok((probes[count.min(probes.len()) - 1], STEP))
        };
        recovery.wait(next).unwrap();
        count
    }

    fn after(probes: &[f64]) -> Recovery {
        let mut recovery = Recovery::new();
        probes.iter().for_each(|ms| recovery.launched(*ms, STEP));
        recovery
    }

    #[test]
    fn the_wait_ends_when_the_clock_is_back() {
        let mut recovery = after(&[FULL, CAPPED]);
        assert_eq!((recovery.wants_wait(), recovery.share()), (true, 0.8));
        assert_eq!(wait(&mut recovery, &[CAPPED, CAPPED, RISING, JITTER, FULL]), 4);
        assert_eq!((recovery.wants_wait(), recovery.share()), (false, 1.0));
    }

    #[test]
    fn a_clock_that_is_steady_rising_or_unknown_is_not_waited_for() {
        for probes in [&[][..], &[CAPPED, CAPPED], &[FULL, JITTER], &[CAPPED, FULL]] {
            let mut recovery = after(probes);
            assert_eq!((wait(&mut recovery, &[FULL]), recovery.share()), (0, 1.0), "{probes:?}");
        }
    }

    #[test]
    fn a_card_that_never_recovers_is_waited_for_once_and_still_shows_its_low_clock() {
        let mut recovery = after(&[FULL, CAPPED]);
        assert_eq!(wait(&mut recovery, &[CAPPED]), 200);
        recovery.launched(CAPPED, LONGEST);
        assert_eq!((recovery.wants_wait(), recovery.share()), (false, 0.8));
        [FULL, CAPPED].into_iter().for_each(|ms| recovery.launched(ms, STEP));
        assert!(recovery.wants_wait());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn waits_stay_in_proportion_to_launches(turns in prop::collection::vec((any::<bool>(), 1..40_u32, 0..300_usize), 0..80)) {
            let (mut recovery, mut busy, mut waited) = (Recovery::new(), Duration::ZERO, Duration::ZERO);
            for (is_capped, steps, lasting) in turns {
                recovery.launched(if is_capped { CAPPED } else { FULL }, STEP * steps);
                busy += STEP * steps;
                waited += STEP * wait(&mut recovery, &[vec![CAPPED; lasting], vec![FULL]].concat()).saturating_sub(1) as u32;
            }
            prop_assert!(waited <= LONGEST + busy.mul_f64(PATIENCE));
        }
    }
}
