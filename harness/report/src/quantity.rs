//! Numbers with the unit that suits their size.

use kernelmark_model::text::figure;

/// The unit of work where a benchmark has none of its own.
pub(crate) const FLOP: &str = "FLOP";
const TIMES: [&str; 4] = ["ns", "us", "ms", "s"];

/// A unit, and how many of the stored one it holds.
pub(crate) struct Measure {
    pub name: String,
    pub size: f64,
}

impl Measure {
    /// The largest of these, each 1000 times the last, of which `value` is at least one. The stored unit is at `stored`.
    fn among(names: &[impl ToString], stored: i32, value: f64) -> Self {
        let mut all =
            (-stored..).zip(names).map(|(power, name)| Self { name: name.to_string(), size: 1e3_f64.powi(power) });
        let least = all.next().expect("there is a unit");
        all.take_while(|measure| value >= measure.size).last().unwrap_or(least)
    }

    pub fn of_time(ms: f64) -> Self {
        Self::among(&TIMES, 2, ms)
    }

    /// For that many billions a second of a benchmark's own `unit`, or else of floating-point operations.
    pub fn of_rate(unit: Option<&str>, billions: f64) -> Self {
        Self::among(&["M", "G", "T"].map(|prefix| format!("{prefix}{}/s", unit.unwrap_or(FLOP))), 1, billions)
    }

    /// For that many of the same.
    pub fn of_amount(unit: Option<&str>, count: f64) -> Self {
        Self::among(&["", "k", "M", "G", "T"].map(|prefix| format!("{prefix}{}", unit.unwrap_or(FLOP))), 0, count)
    }

    pub fn of_bandwidth(gbps: f64) -> Self {
        Self::among(&["MB/s", "GB/s", "TB/s"], 1, gbps)
    }

    pub fn of_energy(joules: f64) -> Self {
        Self::among(&["uJ", "mJ", "J", "kJ"], 2, joules)
    }

    /// The number of these in a value.
    pub fn figure(&self, value: f64) -> String {
        figure(value / self.size)
    }

    pub fn spell(&self, value: f64) -> String {
        format!("{} {}", self.figure(value), self.name)
    }
}

/// The largest of some values, which decides the unit of their column or their axis.
pub(crate) fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}

pub(crate) fn time(ms: f64) -> String {
    Measure::of_time(ms).spell(ms)
}

pub(crate) fn rate(gflops: f64) -> String {
    Measure::of_rate(None, gflops).spell(gflops)
}

pub(crate) fn bandwidth(gbps: f64) -> String {
    Measure::of_bandwidth(gbps).spell(gbps)
}

/// The pieces of a text that a line may end after, each with its spaces. They end at spaces, and at the commas within a
/// case's name, but a time keeps its unit.
pub(crate) fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_end = |at: &usize| {
            let (before, after) = text.split_at(*at);
            let is_unit = before.trim_end().ends_with(|c: char| c.is_ascii_digit())
                && TIMES.contains(&after.split([' ', ',', ')']).next().unwrap_or_default());
            !after.starts_with(' ') && !is_unit
        };
        let end = text.match_indices([' ', ',']).map(|(at, _)| at + 1).find(is_end).unwrap_or(text.len());
        let word;
        (word, text) = text.split_at(end);
        (!word.is_empty()).then_some(word)
    })
}

pub(crate) fn energy(joules: f64) -> String {
    Measure::of_energy(joules).spell(joules)
}

/// A share as a whole percentage, or with one decimal where it is small.
pub(crate) fn percent(share: f64) -> String {
    format!("{:.*}%", usize::from(share < 0.095), 100.0 * share)
}

pub(crate) fn launches(count: u64) -> String {
    format!("{count} launch{}", if count == 1 { "" } else { "es" })
}

/// What a total is the time of.
pub(crate) fn preparation_and(count: u64) -> String {
    format!("preparation + {}", launches(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_may_end_within_a_name_but_not_before_a_unit() {
        assert_eq!(Vec::from_iter(words("é=1,k=2  takes 3 ms, us")), ["é=1,", "k=2  ", "takes ", "3 ms, ", "us"]);
    }

    #[test]
    fn units_scale_and_figures_keep_three_digits() {
        assert_eq!(
            [4e-4, 0.012_345, 0.9999, 51_234.5, 2e6].map(time),
            ["400 ns", "12.3 us", "1000 us", "51.2 s", "2000 s"]
        );
        assert_eq!([0.0, 0.25, 999.0, 177e3].map(rate), ["0 MFLOP/s", "250 MFLOP/s", "999 GFLOP/s", "177 TFLOP/s"]);
    }
}
