//! A card whose clock can be read, and how long to wait for that to recover.

use super::nvml::NvmlCard;
use super::{Listener, Monitor, State};
use kernelmark_model::DeviceInfo;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

/// The longest wait. All waits together take at most that and this many times the launches' own time.
const LONGEST: Duration = Duration::from_secs(1);
const PATIENCE: f64 = 2.4;
/// With less to spare than this, a wait is not begun.
const SHORTEST: Duration = Duration::from_millis(100);
/// A clock has recovered at this share of its usual rate.
const RECOVERED: f64 = 0.98;

pub(crate) struct Card {
    pub monitor: Monitor,
    recovery: Recovery,
}

impl Card {
    /// None if the driver does not tell where the device is. Whether NVML knows it shows later.
    pub fn of(device: &DeviceInfo) -> Option<Self> {
        let address = device.pci_address.clone()?;
        Some(Self { monitor: Monitor::start(move || NvmlCard::open(&address)), recovery: Recovery::new() })
    }

    /// Reads the clock during a launch.
    pub fn watch(&mut self) -> Option<Receiver<State>> {
        self.monitor.counter().ok().map(|_| self.monitor.listen(Listener::States))
    }

    /// The lowest clock of a launch that took this long, of those that have been read by now.
    pub fn lowest(&mut self, watch: Receiver<State>, busy: Duration) -> Option<State> {
        let lowest = watch.try_iter().filter(|state| !state.is_idle).min_by_key(|state| state.mhz);
        self.recovery.launched(lowest, busy);
        lowest
    }

    /// Whether the last launch was slowed, and a wait may help.
    pub fn wants_rest(&self) -> bool {
        self.recovery.is_slowed && self.recovery.is_worth_waiting()
    }

    /// Waits for the clock, if the last launch was slowed or the clock is `in_doubt`.
    pub fn recover(&mut self, in_doubt: bool) {
        let is_due = (in_doubt || self.recovery.is_slowed) && self.recovery.is_worth_waiting();
        let Some(states) = is_due.then(|| self.watch()).flatten() else { return };
        self.recovery.wait(|limit| {
            let began = Instant::now();
            (states.recv_timeout(limit).ok(), began.elapsed())
        });
    }
}

/// The rules of waiting. They read no clock, so they can be tested.
struct Recovery {
    /// The highest clock under load, since the card last failed to return to it.
    usual_mhz: u32,
    is_slowed: bool,
    /// A whole wait has not helped, and no launch has been at full speed since.
    is_stuck: bool,
    allowance: Duration,
}

impl Recovery {
    fn new() -> Self {
        Self { usual_mhz: 0, is_slowed: false, is_stuck: false, allowance: LONGEST }
    }

    fn slows(&self, state: State) -> bool {
        state.throttle().is_some() || !state.is_idle && f64::from(state.mhz) < RECOVERED * f64::from(self.usual_mhz)
    }

    fn launched(&mut self, state: Option<State>, busy: Duration) {
        self.allowance = LONGEST.min(self.allowance + busy.mul_f64(PATIENCE));
        if let Some(state) = state {
            self.usual_mhz = self.usual_mhz.max(state.mhz);
            self.is_slowed = self.slows(state);
            self.is_stuck &= self.is_slowed;
        }
    }

    fn is_worth_waiting(&self) -> bool {
        !self.is_stuck && self.allowance >= SHORTEST
    }

    /// `next` gives a reading unless none comes within a limit, and the time that it took.
    fn wait(&mut self, mut next: impl FnMut(Duration) -> (Option<State>, Duration)) {
        while !self.allowance.is_zero() {
            let (state, waited) = next(self.allowance);
            self.allowance = self.allowance.saturating_sub(waited);
            match state {
                Some(state) if self.slows(state) => {}
                Some(_) => {
                    self.is_slowed = false;
                    return;
                }
                None => break,
            }
        }
        (self.is_stuck, self.usual_mhz) = (true, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::Throttle;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const STEP: Duration = Duration::from_millis(5);
    const FULL: State = State { mhz: 1980, max_mhz: 1980, is_idle: false, limit: None };
    const CAPPED: State = State { mhz: 1500, limit: Some(Throttle::Power), ..FULL };
    const RISING: State = State { mhz: 1800, ..FULL };

    /// Whether the clock comes back, and after how many readings. The last of `states` repeats.
    fn wait(recovery: &mut Recovery, states: &[State]) -> (bool, usize) {
        let mut count = 0;
        recovery.wait(|limit| {
            count += 1;
            (states.get(count - 1).or(states.last()).copied(), STEP.min(limit))
        });
        (!recovery.is_stuck, count)
    }

    fn after(states: &[State]) -> Recovery {
        let mut recovery = Recovery::new();
        states.iter().for_each(|state| recovery.launched(Some(*state), STEP));
        recovery
    }

    #[test]
    fn the_wait_ends_when_the_clock_is_back_or_the_card_is_idle() {
        assert_eq!(wait(&mut after(&[FULL, CAPPED]), &[CAPPED, CAPPED, RISING, FULL]), (true, 4));
        assert_eq!(
            wait(&mut after(&[FULL, CAPPED]), &[CAPPED, State { mhz: 345, is_idle: true, ..CAPPED }]),
            (true, 2)
        );
        assert_eq!(wait(&mut after(&[FULL]), &[]), (false, 1));
    }

    #[test]
    fn a_clock_that_was_set_low_or_a_limit_that_costs_nothing_slows_nothing() {
        assert!(!after(&[RISING, RISING]).is_slowed && !after(&[State { mhz: 1980, ..CAPPED }]).is_slowed);
        assert!(after(&[CAPPED]).is_slowed && after(&[FULL, RISING]).is_slowed);
    }

    #[test]
    fn a_card_that_never_recovers_is_waited_for_once() {
        let mut recovery = after(&[FULL, CAPPED]);
        assert_eq!(wait(&mut recovery, &[CAPPED]), (false, 200));
        recovery.launched(Some(CAPPED), LONGEST);
        assert!(!recovery.is_worth_waiting());
        recovery.launched(Some(RISING), STEP);
        assert!(recovery.is_worth_waiting() && !recovery.is_slowed);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn waits_stay_in_proportion_to_launches(turns in prop::collection::vec((any::<bool>(), 1..40_u32, 0..300_usize), 0..80)) {
            let (mut recovery, mut busy, mut waited) = (Recovery::new(), Duration::ZERO, Duration::ZERO);
            for (is_capped, steps, lasting) in turns {
                recovery.launched(Some(if is_capped { CAPPED } else { FULL }), STEP * steps);
                busy += STEP * steps;
                if recovery.is_slowed && recovery.is_worth_waiting() {
                    waited += STEP * (wait(&mut recovery, &[vec![CAPPED; lasting], vec![FULL]].concat()).1 as u32 - 1);
                }
            }
            prop_assert!(waited <= LONGEST + busy.mul_f64(PATIENCE));
        }
    }
}
