//! Reading a device's clock and energy. Nothing is ever set.
//!
//! A thread of its own opens and polls each sensor, so that a slow or hanging one delays no launch.

mod card;
mod nvml;
mod recovery;
mod sysfs;

pub(super) use card::Card;

use kernelmark_model::{Clock, Counter, DeviceInfo, Power, Throttle};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

/// The pause between readings, while any are wanted.
const PERIOD: Duration = Duration::from_millis(5);
/// The longest wait for a sensor to open.
const OPENING: Duration = Duration::from_secs(3);
/// A clock is up at this share of its usual rate.
const UP: f64 = 0.98;

trait Sensor {
    fn counter(&self) -> Counter;
    /// The energy since some earlier moment, or why that is unknown.
    fn joules(&mut self) -> Result<f64, String>;
    fn state(&self) -> Option<State> {
        None
    }
}

/// A device's clock at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct State {
    pub mhz: u32,
    pub max_mhz: u32,
    /// An idle card lowers its clock too, and raises it as soon as it has work.
    pub is_idle: bool,
    /// The gravest limit that it has met.
    pub limit: Option<Throttle>,
}

impl State {
    /// Some cards name their power limit while at their highest clock, or a step below it.
    fn throttle(&self) -> Option<Throttle> {
        self.limit.filter(|_| !self.is_idle && f64::from(self.mhz) < UP * f64::from(self.max_mhz))
    }

    pub fn clock(self) -> Clock {
        let (reasons, Self { mhz, max_mhz, .. }) = (BTreeSet::from_iter(self.throttle()), self);
        Clock { mhz: mhz.into(), min_mhz: mhz, max_mhz, readings: 1, throttled: reasons.len() as u32, reasons }
    }
}

/// Adds up readings of power, for a sensor that has no counter of energy.
#[derive(Default)]
struct Integral {
    joules: f64,
    last: Option<Instant>,
}

impl Integral {
    fn add(&mut self, watts: f64, now: Instant) -> f64 {
        self.joules += watts * self.last.replace(now).map_or(0.0, |last| (now - last).as_secs_f64());
        self.joules
    }
}

type Joules = (Instant, Result<f64, String>);

enum Listener {
    States(Sender<State>),
    Joules(Sender<Joules>),
}

/// The thread of a sensor. It ends with this.
pub(crate) struct Monitor {
    listeners: Sender<Listener>,
    opening: Receiver<Result<Counter, String>>,
    opened: Option<Result<Counter, String>>,
}

impl Monitor {
    fn start<S: Sensor>(open: impl FnOnce() -> Result<S, String> + Send + 'static) -> Self {
        let ((listeners, arrivals), (outcome, opening)) = (mpsc::channel(), mpsc::channel());
        // Without a thread, the sensor does not answer.
        let _ = std::thread::Builder::new().spawn(move || {
            let sensor = open();
            let _ = outcome.send(sensor.as_ref().map(S::counter).map_err(String::clone));
            sensor.into_iter().for_each(|sensor| poll(sensor, &arrivals));
        });
        Self { listeners, opening, opened: None }
    }

    /// That of Linux's counters for a device or, without one, for the host's processor.
    pub fn of_system(device: Option<&DeviceInfo>) -> Self {
        let (root, device) = (std::env::var_os("KERNELMARK_SYSFS").unwrap_or("/sys".into()), device.cloned());
        Self::start(move || sysfs::Sysfs::open(root.as_ref(), device.as_ref()))
    }

    /// What it reads, or why it cannot.
    pub fn counter(&mut self) -> Result<Counter, String> {
        let wait = || self.opening.recv_timeout(OPENING).unwrap_or_else(|_| Err("the sensor does not answer".into()));
        self.opened.get_or_insert_with(wait).clone()
    }

    /// Readings arrive until the receiver is dropped.
    fn listen<T>(&self, listener: fn(Sender<T>) -> Listener) -> Receiver<T> {
        let (sender, readings) = mpsc::channel();
        let _ = self.listeners.send(listener(sender));
        readings
    }

    /// Begins to read the energy. The function that it returns ends that, and gives the mean power of a span.
    pub fn meter(&mut self) -> impl FnOnce(Range<Instant>) -> Result<Power, String> + use<> {
        let (counter, readings) = (self.counter(), self.listen(Listener::Joules));
        move |span| {
            Ok(Power { counter: counter?, watts: watts(readings.try_iter().filter(|(at, _)| span.contains(at)))? })
        }
    }
}

fn poll(mut sensor: impl Sensor, arrivals: &Receiver<Listener>) {
    while let Ok(first) = arrivals.recv() {
        let mut listeners = vec![first];
        while !listeners.is_empty() {
            listeners.extend(arrivals.try_iter());
            let mut state = None;
            listeners.retain(|listener| match listener {
                Listener::States(to) => state.get_or_insert_with(|| sensor.state()).is_some_and(|s| to.send(s).is_ok()),
                Listener::Joules(to) => {
                    let joules = sensor.joules();
                    to.send((Instant::now(), joules)).is_ok()
                }
            });
            std::thread::sleep(PERIOD);
        }
    }
}

/// A counter may move only ten times a second, so only the span from its first step to its last counts.
fn watts(readings: impl Iterator<Item = Joules>) -> Result<f64, String> {
    let mut steps = readings.map(|(at, joules)| Ok((at, joules?))).collect::<Result<Vec<_>, String>>()?;
    steps.dedup_by_key(|(_, joules)| *joules);
    match steps[..] {
        _ if !steps.is_sorted_by_key(|(_, joules)| *joules) => Err("the energy counter went back".into()),
        [_, first, .., last] => Ok((last.1 - first.1) / (last.0 - first.0).as_secs_f64()),
        _ => Err("the energy counter did not move twice; sustain the load for longer".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of a reading every 5 ms for that many.
    fn power(ms: u64, joules: impl Fn(u64) -> Result<f64, String>) -> Result<f64, String> {
        let start = Instant::now();
        watts((0..ms).step_by(5).map(|ms| (start + Duration::from_millis(ms), joules(ms))))
    }

    #[test]
    fn a_coarse_counter_gives_the_true_power_wherever_its_steps_fall() {
        for (phase, ms) in (0..100).step_by(15).flat_map(|phase| [210, 345, 1000].map(|ms| (phase, ms))) {
            let watts = power(ms, |ms| Ok(1e6 + 70.0 * ((ms + phase) / 100) as f64)).unwrap();
            assert!((watts - 700.0).abs() < 1e-6, "{watts} W from {phase} for {ms} ms");
        }
    }

    #[test]
    fn a_counter_that_stands_goes_back_or_fails_gives_no_power() {
        assert!(power(150, |ms| Ok((ms / 100) as f64)).unwrap_err().contains("did not move"));
        assert!(power(900, |ms| Ok((ms % 500) as f64)).unwrap_err().contains("went back"));
        assert_eq!(power(900, |ms| if ms == 500 { Err("lost".into()) } else { Ok(ms as f64) }), Err("lost".into()));
    }

    #[test]
    fn a_limit_that_costs_next_to_nothing_or_a_clock_that_was_set_low_is_no_throttle() {
        let throttle = |mhz, limit| State { mhz, max_mhz: 1980, is_idle: false, limit }.throttle();
        let power = Some(Throttle::Power);
        assert_eq!([throttle(1965, power), throttle(1500, None), throttle(1920, power)], [None, None, power]);
    }

    #[test]
    fn power_adds_up_to_energy() {
        let (mut integral, start) = (Integral::default(), Instant::now());
        let readings = [(0, 9.0), (2, 100.0), (3, 50.0)];
        assert_eq!(readings.map(|(s, watts)| integral.add(watts, start + Duration::from_secs(s))), [0.0, 200.0, 250.0]);
    }
}
