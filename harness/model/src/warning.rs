//! Reasons to doubt a time or a whole run.

use serde::{Deserialize, Serialize};
use std::fmt;

/// What is doubted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Doubt {
    /// The device's events failed their test, so the time is the host's.
    HostClock,
    /// The two clocks are far apart.
    ClocksDisagree,
    /// The samples are scattered.
    Noise,
    /// They rise or fall.
    Drift,
    /// Most of them were taken while the device held its clock down.
    Throttled,
    /// The rate is above the roof.
    AboveRoof,
    /// The device's peaks moved during the run.
    PeaksDrifted,
    /// They could not be measured.
    NoPeaks,
    /// Measuring them was stopped at its limit.
    SlowPeaks,
    /// A warning of another release. Its finding is all of its text.
    Unknown,
}

/// Each doubt's cause and cure.
const ADVICE: [(Doubt, &str); 9] = [
    (
        Doubt::HostClock,
        "the driver's profiling is wrong, and the host's time includes the cost of launching; try a newer driver",
    ),
    (Doubt::ClocksDisagree, "the machine is busy or the driver's profiling is wrong; run again on an idle machine"),
    (Doubt::Noise, "other work shares the device, or its clock is unsteady; run on an idle machine, or raise --budget"),
    (
        Doubt::Drift,
        "the device's clock moved, as with heat, or other work came or went; let it settle on an idle machine, or add --rounds",
    ),
    (
        Doubt::Throttled,
        "the device met a limit even in bursts; cool it or end other work on it, or compare steady times with --sustained",
    ),
    (
        Doubt::AboveRoof,
        "the timer missed part of the work, or the case counts work that need not be done; do not use this rate",
    ),
    (
        Doubt::PeaksDrifted,
        "its clock moved, as with heat, or other work came or went; compare only within a case, or run again on an idle machine",
    ),
    (Doubt::NoPeaks, "its times may still hold; check the device and its driver"),
    (Doubt::SlowPeaks, "the device is slow or busy, and its times still hold; for roofs, run again on an idle machine"),
];

/// A doubt, and what was seen. It is shown and stored as `FINDING: CAUSE; CURE`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Warning {
    /// What is doubted.
    pub doubt: Doubt,
    /// What was seen.
    pub finding: String,
}

impl Doubt {
    /// Its cause and cure.
    pub fn advice(self) -> Option<&'static str> {
        ADVICE.iter().find(|(doubt, _)| *doubt == self).map(|(_, advice)| *advice)
    }

    /// A warning of it.
    pub fn given(self, finding: String) -> Warning {
        Warning { doubt: self, finding }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.finding)?;
        self.doubt.advice().map_or(Ok(()), |advice| write!(out, ": {advice}"))
    }
}

impl From<Warning> for String {
    fn from(warning: Warning) -> Self {
        warning.to_string()
    }
}

impl From<String> for Warning {
    fn from(stored: String) -> Self {
        let known = |(doubt, advice): &(Doubt, &str)| {
            Some(doubt.given(stored.strip_suffix(advice)?.strip_suffix(": ")?.into()))
        };
        ADVICE.iter().find_map(known).unwrap_or(Doubt::Unknown.given(stored))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_warning_keeps_its_doubt_and_any_other_its_text() {
        for doubt in ADVICE.map(|(doubt, _)| doubt).into_iter().chain([Doubt::Unknown]) {
            let warning = doubt.given("seen: this; and that".into());
            assert_eq!(Warning::from(warning.to_string()), warning);
        }
    }
}
