//! `kernelmark score`.

use crate::{BENCHMARKS, Sandbox};
use kernelmark_harness::record::text::{figure, fingerprint};

/// If this fails, the list was changed: raise its version, and then change the fingerprint here.
#[test]
fn a_version_keeps_its_cases() {
    let lines = include_str!("../../../../data/score.toml").lines().filter(|line| !line.starts_with('#'));
    assert_eq!(fingerprint(&String::from_iter(lines)), "e7a1712eb5e9d504");
}

#[test]
fn a_score_is_the_mean_over_every_benchmark_and_is_set_beside_others() {
    let sandbox = Sandbox::new();
    let finished = sandbox.kernelmark("score --device cpu --out one --label one");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
    let run = sandbox.stored("one");
    assert_eq!(Vec::from_iter(run.records.iter().map(|record| &record.benchmark)), BENCHMARKS);
    let product: f64 = run.records.iter().map(|record| 1e3 / record.median_ms().unwrap()).product();
    let score = run.scores[0].value;
    assert!((score.powi(BENCHMARKS.len() as i32) / product - 1.0).abs() < 1e-9);
    assert!(finished.stdout.contains("score (version 1)") && finished.stdout.trim_end().ends_with(&figure(score)));

    sandbox.store_changed("one", "two", |run| (run.label, run.scores[0].value) = ("two".into(), 4.0 * score));
    assert!(sandbox.kernelmark("report one two --out both").stdout.contains("25% of the highest"));
    assert!(
        ["summary.md", "report.html"]
            .iter()
            .all(|file| sandbox.read(&format!("both/{file}")).contains("25% of the highest"))
    );
}
