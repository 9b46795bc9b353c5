//! One number for a device, from a fixed list of cases.

use crate::Record;
use crate::stats::geometric_mean;
use serde::{Deserialize, Serialize};

/// A device's score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// That of the list of cases. Only scores of one version can be compared.
    pub version: u32,
    /// The device.
    pub device_index: usize,
    /// Launches a second, as the geometric mean over the cases.
    pub value: f64,
}

impl Score {
    /// From each case's record on one device. There is none unless all of them passed and were timed.
    pub fn of<'a>(version: u32, records: impl IntoIterator<Item = Option<&'a Record>>) -> Option<Self> {
        let records = records.into_iter().collect::<Option<Vec<_>>>()?;
        let rates = records.iter().map(|record| Some(1e3 / record.median_ms()?)).collect::<Option<Vec<_>>>()?;
        Some(Self { version, device_index: records.first()?.device_index, value: geometric_mean(rates.into_iter())? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cause;
    use crate::fixtures::timed;

    #[test]
    fn a_score_needs_every_case() {
        let [quick, slow] = [0.1, 40.0].map(|ms| timed("a", "auto", ms));
        assert!((Score::of(1, [Some(&quick), Some(&slow)]).unwrap().value - 500.0).abs() < 1e-9);
        for cause in [Cause::Mismatch, Cause::TooSlow] {
            assert_eq!(Score::of(1, [Some(&quick), Some(&slow.clone().ended(cause, "no"))]), None);
        }
        assert_eq!([Score::of(1, [Some(&quick), None]), Score::of(1, [])], [None, None]);
    }
}
