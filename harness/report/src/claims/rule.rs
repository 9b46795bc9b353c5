//! The rule that gives a claim its verdict. It knows nothing of any one claim.

use super::{Problem, Publication, Unit};
use kernelmark_model::text::spelling;
use kernelmark_model::{Agreement, Claim, DeviceInfo, Record};

/// The factor within which a figure agrees on the same kind of hardware: boards, clocks and drivers differ.
pub(crate) const ABSOLUTE: f64 = 1.25;
/// The same for a ratio between variants on other hardware, whose balance differs too.
pub(crate) const RELATIVE: f64 = 1.5;

/// The record that stands for a figure.
pub struct Measured<'a> {
    /// The record.
    pub record: &'a Record,
    /// Whether its case is a smaller one than was published.
    pub is_smaller: bool,
}

impl Unit {
    fn read(&self, record: &Record) -> Result<f64, String> {
        let value = match self {
            Self::Gflops | Self::Speedup => record.gflops(),
            Self::Gbps => record.gbps(),
            Self::Ms => record.median_ms(),
            Self::Count(name) => {
                record.metrics.get(name).filter(|_| record.accuracy.is_some()).map(|count| *count as f64)
            }
        };
        let reason = record.short_reason();
        value.ok_or_else(|| format!("{} is {}: {reason}", record.variant, spelling(record.status)))
    }

    /// How many times faster `value` is than `other`.
    fn over(&self, value: f64, other: f64) -> f64 {
        if *self == Self::Ms { other / value } else { value / other }
    }
}

/// Whether the device's name has one of these as whole words: a GH200 is no H200. Nor is a MIG slice a whole card.
fn is_one_of(device: &DeviceInfo, names: &[String]) -> bool {
    let spaced = |name: &str| format!(" {} ", name.replace(|c: char| !c.is_alphanumeric(), " ").to_lowercase());
    let has = |name: &str| spaced(&device.name).contains(&spaced(name));
    !has("MIG") && names.iter().any(|name| has(name))
}

/// A claim for each figure of a problem. `measured` finds the record of a `BENCHMARK/VARIANT`, or says why it has none.
pub(super) fn claims<'a>(
    publication: &Publication,
    problem: &Problem,
    device: &DeviceInfo,
    measured: &dyn Fn(&str) -> Result<Measured<'a>, String>,
) -> Vec<Claim> {
    let (unit, hardware) = (&publication.unit, &publication.hardware);
    let is_absolute =
        matches!(unit, Unit::Count(_)) || (*unit != Unit::Speedup && is_one_of(device, &publication.same));
    // The first of those named that was measured: its name, its published figure and ours.
    let reference = publication.over.iter().filter(|_| !is_absolute).find_map(|wanted| {
        let (name, _, published) = problem.figures.iter().find(|(_, ours, _)| ours == wanted)?;
        Some((name, *published, unit.read(measured(wanted).ok()?.record).ok()?))
    });
    let ran = problem.figures.iter().find_map(|(_, ours, _)| measured(ours).ok());
    let case = ran.map_or(&problem.case, |found| &found.record.case);
    let claim = |(name, ours, published): &(String, String, f64)| {
        let found = measured(ours);
        let value = found.as_ref().map_err(String::clone).and_then(|found| unit.read(found.record));
        let found = found.ok();
        let mut claim = Claim {
            problem: case.clone(),
            name: name.clone(),
            variant: ours.rsplit('/').next().unwrap_or_default().into(),
            kind: found.as_ref().map(|found| found.record.kind).unwrap_or_default(),
            unit: spelling(unit),
            published: *published,
            measured: value.clone().ok().filter(|_| *unit != Unit::Speedup),
            ..Claim::default()
        };
        let reference = reference.filter(|(other, ..)| *other != name);
        if let Some((other, its_published, its_value)) = reference {
            (claim.unit, claim.published) = (format!("x {other}"), unit.over(*published, its_published));
            claim.measured = value.as_ref().ok().map(|value| unit.over(*value, its_value));
        }
        let obstacles = [
            value.err(),
            publication.doubt.clone(),
            publication
                .class
                .filter(|class| *class != device.kind)
                .map(|class| format!("it was published for a {}", spelling(class).to_uppercase())),
            found.filter(|found| found.is_smaller).map(|_| "the case is smaller than the published one".into()),
            (!is_absolute && reference.is_none()).then(|| format!("the figure is absolute, and this is no {hardware}")),
        ];
        let (factor, rule) = match (unit, is_absolute) {
            (Unit::Count(_), _) => (1.0, "a count must be equal".into()),
            (_, true) => (ABSOLUTE, format!("the same kind of hardware, so within {ABSOLUTE}x")),
            _ => (RELATIVE, format!("a ratio on other hardware, so within {RELATIVE}x")),
        };
        (claim.verdict, claim.reason) = match (obstacles.into_iter().flatten().next(), claim.measured) {
            (None, Some(own)) if own.max(claim.published) <= factor * own.min(claim.published) => {
                (Agreement::Reproduced, rule)
            }
            (None, _) => (Agreement::Differs, rule),
            (Some(obstacle), _) => (Agreement::NotComparable, obstacle),
        };
        claim
    };
    // What a speedup is over makes no claim of its own.
    let is_claim = |(_, ours, _): &&(String, String, f64)| *unit != Unit::Speedup || !publication.over.contains(ours);
    problem.figures.iter().filter(is_claim).map(claim).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use Agreement::*;
    use kernelmark_model::DeviceKind;
    use kernelmark_model::fixtures::timed;

    const STUDY: &str = r#"
        title = ""
        source = ""
        hardware = "H200"
        class = "gpu"
        same = ["H200"]
        unit = "GFLOP/s"
        over = ["b/blas"]
        problems = [{ case = "a", figures = [["one", "b/one", 100], ["BLAS", "b/blas", 1000], ["gone", "", 5]] }]
    "#;

    /// The verdicts when `one` and `blas` run at these GFLOP/s.
    fn verdicts(name: &str, kind: DeviceKind, is_smaller: bool, rates: [f64; 2]) -> Vec<Agreement> {
        let publication: Publication = toml::from_str(STUDY).unwrap();
        let records = [timed("a", "b/one", 1e3 / rates[0]), timed("a", "b/blas", 1e3 / rates[1])];
        let measured = |ours: &str| {
            Ok(Measured { record: records.iter().find(|record| record.variant == ours).ok_or("none")?, is_smaller })
        };
        let device = DeviceInfo { name: name.into(), kind, ..Default::default() };
        claims(&publication, &publication.problems[0], &device, &measured).iter().map(|claim| claim.verdict).collect()
    }

    #[test]
    fn figures_count_on_the_same_hardware_and_ratios_on_other() {
        let on = |name, rates| verdicts(name, DeviceKind::Gpu, false, rates);
        assert_eq!(on("NVIDIA H200", [124.0, 1260.0]), [Reproduced, Differs, NotComparable]);
        assert_eq!(on("NVIDIA H200", [79.0, 810.0]), [Differs, Reproduced, NotComparable]);
        assert_eq!(on("NVIDIA GH200", [1400.0, 10_000.0]), [Reproduced, NotComparable, NotComparable]);
        assert_eq!(on("NVIDIA H200 MIG 1g.18gb", [10.0, 100.0]), [Reproduced, NotComparable, NotComparable]);
        assert_eq!(on("NVIDIA GH200", [100.0, 1600.0]), [Differs, NotComparable, NotComparable]);
    }

    #[test]
    fn another_class_of_device_or_a_smaller_case_proves_nothing() {
        assert_eq!(verdicts("EPYC", DeviceKind::Cpu, false, [100.0, 1000.0]), [NotComparable; 3]);
        assert_eq!(verdicts("H200", DeviceKind::Gpu, true, [100.0, 1000.0]), [NotComparable; 3]);
    }
}
