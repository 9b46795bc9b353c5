//! The outcome of timing one row on two sides in turns.
//!
//! Turns of one pair of processes agree far better than two pairs do, so a pair counts as one observation: the logarithm
//! of its ratio. The interval is Student's. It is looked at only a few times, and each look at each row has its own
//! share of the risk, so that it holds for all rows together wherever their timing stops.

use std::f64::consts::FRAC_PI_2;

/// The chance that any row's interval leaves out its true ratio.
pub const RISK: f64 = 0.05;
/// The numbers of observations at which a row can be decided. One that runs out of time takes the share of the next.
pub const LOOKS: [usize; 8] = [4, 6, 8, 11, 15, 20, 28, 40];

/// What an interval shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// B takes less time.
    Faster,
    /// B takes more.
    Slower,
    /// Any difference is within the threshold.
    Same,
}

/// B's time over A's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paired {
    /// The geometric mean of the observations.
    pub ratio: f64,
    /// Its confidence interval.
    pub interval: [f64; 2],
}

impl Paired {
    /// From at least two ratios, of one of that many rows.
    pub fn of(ratios: &[f64], rows: usize) -> Self {
        let (logs, count) = (ratios.iter().map(|ratio| ratio.ln()), ratios.len() as f64);
        let mean = logs.clone().sum::<f64>() / count;
        let variance = logs.map(|log| (log - mean).powi(2)).sum::<f64>() / (count - 1.0);
        let reach = student(ratios.len() - 1, RISK / (LOOKS.len() * rows) as f64) * (variance / count).sqrt();
        Self { ratio: mean.exp(), interval: [mean - reach, mean + reach].map(f64::exp) }
    }

    /// A change counts when the ratio is beyond the threshold and its interval leaves out 1.
    pub fn decision(&self, threshold: f64) -> Option<Decision> {
        let ([low, high], limit) = (self.interval, 1.0 + threshold);
        if low > 1.0 && self.ratio > limit {
            Some(Decision::Slower)
        } else if high < 1.0 && self.ratio < 1.0 / limit {
            Some(Decision::Faster)
        } else {
            (low >= 1.0 / limit && high <= limit).then_some(Decision::Same)
        }
    }
}

/// The size that Student's t with these degrees of freedom exceeds with that chance. With t = sqrt(degrees) tan(angle),
/// the angle's density is in proportion to a power of its cosine.
fn student(degrees: usize, chance: f64) -> f64 {
    const STEPS: usize = 20_000;
    // The steps are finest at the far end, where the tail is.
    let from_end = |step: f64| FRAC_PI_2 * (step / STEPS as f64).powi(2);
    let weights = (0..STEPS).map(|step| step as f64 + 0.5).map(|at| at * from_end(at).sin().powi(degrees as i32 - 1));
    let mut rest = chance * weights.clone().sum::<f64>();
    let steps = weights.take_while(|weight| {
        rest -= weight;
        rest > 0.0
    });
    (degrees as f64).sqrt() / from_end(steps.count() as f64 + 0.5).tan()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quantiles_are_those_of_the_tables() {
        for (degrees, chance, t) in [(1, 0.05, 12.706), (3, 0.01, 5.841), (7, 0.001, 5.408), (30, 0.05, 2.042)] {
            assert!((student(degrees, chance) / t - 1.0).abs() < 1e-3, "{degrees}: {}", student(degrees, chance));
        }
    }

    #[test]
    fn more_rows_widen_an_interval_and_leave_it_open() {
        let decision = |ratios: &[f64], rows| Paired::of(ratios, rows).decision(0.05);
        let near = |middle: f64| [0.99, 1.01, 0.99, 1.01].map(|noise| noise * middle);
        assert_eq!(
            [1.1, 0.9, 1.0].map(|middle| decision(&near(middle), 1)),
            [Decision::Slower, Decision::Faster, Decision::Same].map(Some)
        );
        assert_eq!([decision(&near(1.1), 100), decision(&near(1.03), 1)], [None; 2]);
    }
}
