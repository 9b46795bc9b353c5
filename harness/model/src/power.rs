//! A device's clock while it was timed, and its time and energy under sustained load.

use crate::Work;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Why a device has lowered its clock under load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Throttle {
    /// Its power limit.
    Power,
    /// Its temperature.
    Thermal,
    /// An emergency brake, such as the power supply's.
    Hardware,
    /// Another card that it is tied to.
    SyncBoost,
    /// A reason of a later release.
    #[serde(other)]
    Unknown,
}

/// The clock of a device's cores while it ran samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// The mean of the readings.
    pub mhz: f64,
    /// The lowest of them.
    pub min_mhz: u32,
    /// The highest that the device has.
    pub max_mhz: u32,
    /// How many there were, at most one for each sample.
    pub readings: u32,
    /// How many of those were throttled.
    pub throttled: u32,
    /// Why.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub reasons: BTreeSet<Throttle>,
}

impl Clock {
    /// Whether enough samples were throttled to move their median.
    pub fn is_throttled(&self) -> bool {
        self.throttled > 0 && self.throttled >= self.readings.div_ceil(2)
    }

    /// That of all their readings together.
    pub fn pooled(clocks: impl IntoIterator<Item = Self>) -> Option<Self> {
        clocks.into_iter().reduce(|a, b| Self {
            mhz: mean([a.mhz, b.mhz], [a.readings, b.readings].map(f64::from)),
            min_mhz: a.min_mhz.min(b.min_mhz),
            readings: a.readings + b.readings,
            throttled: a.throttled + b.throttled,
            reasons: &a.reasons | &b.reasons,
            ..a
        })
    }
}

/// What energy is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Counter {
    /// NVIDIA's management library: the whole card.
    Nvml,
    /// Linux's sensors of a card.
    Hwmon,
    /// Linux's counters of all the processor's packages.
    Rapl,
    /// One of a later release.
    #[serde(other)]
    Unknown,
}

/// What was drawn under sustained load.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Power {
    /// The mean, with what the device draws when idle.
    pub watts: f64,
    /// Its source.
    pub counter: Counter,
}

/// Launches that followed each other for seconds, after a warm-up of the same kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sustained {
    /// The mean time of one.
    pub ms: f64,
    /// How many there were.
    pub launches: u64,
    /// From the start of the first to the end of the last by the host's clock, with the checks in between.
    pub seconds: f64,
    /// The device's clock meanwhile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<Clock>,
    /// Its power, if a counter tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub power: Option<Power>,
    /// Otherwise, why none does.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub unmetered: String,
}

impl Sustained {
    /// The energy of the whole span over its launches.
    pub fn joules(&self) -> Option<f64> {
        Some(self.power?.watts * self.seconds / self.launches as f64)
    }

    /// The billions of operations and of bytes for each joule, given those of a launch.
    pub fn work_per_joule(&self, work: Work) -> Option<[f64; 2]> {
        self.joules().map(|joules| [work.flops, work.bytes].map(|count| count / joules / 1e9))
    }

    /// The share of the span that launches took.
    pub fn busy(&self) -> f64 {
        (self.ms * self.launches as f64 / 1e3 / self.seconds).min(1.0)
    }

    /// Both rounds as one. It has a power only if both have.
    pub fn pooled(self, more: Self) -> Self {
        let watts =
            |(a, b): (Power, Power)| Power { watts: mean([a.watts, b.watts], [self.seconds, more.seconds]), ..a };
        Self {
            ms: mean([self.ms, more.ms], [self.launches as f64, more.launches as f64]),
            launches: self.launches + more.launches,
            seconds: self.seconds + more.seconds,
            power: self.power.zip(more.power).map(watts),
            unmetered: if self.power.is_some() { more.unmetered } else { self.unmetered },
            clock: Clock::pooled(self.clock.into_iter().chain(more.clock)),
        }
    }

    /// Whether a run could have measured it.
    pub(crate) fn is_possible(&self) -> bool {
        let figures = [self.ms, self.seconds, self.launches as f64, self.power.map_or(1.0, |power| power.watts)];
        figures.iter().all(|figure| (1e-12..1e15).contains(figure))
    }
}

fn mean(values: [f64; 2], weights: [f64; 2]) -> f64 {
    (values[0] * weights[0] + values[1] * weights[1]) / (weights[0] + weights[1])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round(ms: f64, launches: u64, seconds: f64, watts: Option<f64>) -> Sustained {
        let (power, unmetered) = match watts {
            Some(watts) => (Some(Power { watts, counter: Counter::Rapl }), String::new()),
            None => (None, "why".into()),
        };
        Sustained { ms, launches, seconds, clock: None, power, unmetered }
    }

    #[test]
    fn rounds_add_their_launches_and_their_energy() {
        let both = round(1.0, 750, 1.0, Some(100.0)).pooled(round(9.0, 250, 3.0, Some(300.0)));
        assert_eq!((both.ms, both.joules(), both.busy()), (3.0, Some(1.0), 0.75));
        assert_eq!(both.work_per_joule(Work { flops: 4e9, bytes: 1e9 }), Some([4.0, 1.0]));
        let partly = both.pooled(round(3.0, 1, 1.0, None));
        assert_eq!((partly.joules(), partly.unmetered.as_str()), (None, "why"));
    }
}
