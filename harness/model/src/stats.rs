//! Order statistics of samples.

fn sorted(samples: &[f64]) -> Vec<f64> {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

/// The value below which `share` of the samples lie, interpolated. There must be a sample.
pub fn quantile(samples: &[f64], share: f64) -> f64 {
    let (mut samples, position) = (samples.to_vec(), share * (samples.len() - 1) as f64);
    let (_, &mut low, above) = samples.select_nth_unstable_by(position as usize, f64::total_cmp);
    let high = above.iter().copied().reduce(f64::min).filter(|_| position.fract() > 0.0).unwrap_or(low);
    low + (high - low) * position.fract()
}

/// The middle value.
pub fn median(samples: &[f64]) -> f64 {
    quantile(samples, 0.5)
}

/// The mean without the lowest and the highest tenth. Unlike the median, it sees launches that are often slow.
pub fn trimmed_mean(samples: &[f64]) -> f64 {
    let (sorted, cut) = (sorted(samples), (samples.len() + 7) / 10);
    let body = &sorted[cut..sorted.len() - cut];
    body.iter().sum::<f64>() / body.len() as f64
}

/// Half the width of the median's 95% confidence interval, over the median. The interval spans 0.98 sqrt(n) ranks on
/// either side of the middle, whatever the distribution.
pub fn median_uncertainty(samples: &[f64]) -> f64 {
    let reach = (0.98 / (samples.len() as f64).sqrt()).min(0.5);
    (quantile(samples, 0.5 + reach) - quantile(samples, 0.5 - reach)) / 2.0 / median(samples)
}

/// None of no values.
pub fn geometric_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0, 0.0), |(count, sum), value| (count + 1, sum + value.ln()));
    (count > 0).then(|| (sum / f64::from(count)).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_interpolate() {
        assert_eq!(median(&[4.0, 1.0, 3.0, 2.0]), 2.5);
        assert_eq!(quantile(&[5.0, 1.0, 3.0, 2.0, 4.0], 0.25), 2.0);
        assert_eq!(median(&[7.0]), 7.0);
    }

    #[test]
    fn the_trimmed_mean_drops_an_outlier_and_keeps_a_habit() {
        assert_eq!([&[3.0][..], &[2.0, 4.0], &[1.0, 3.0, 90.0]].map(trimmed_mean), [3.0; 3]);
        assert_eq!(trimmed_mean(&[1.0, 1.0, 1.0, 17.0].repeat(5)), 4.0);
    }

    #[test]
    fn an_outlier_does_not_unsettle_the_median() {
        let mut samples = vec![1.0; 19];
        samples.push(100.0);
        assert_eq!(median_uncertainty(&samples), 0.0);
        assert!(median_uncertainty(&[1.0, 2.0, 3.0]) > 0.4);
    }
}
