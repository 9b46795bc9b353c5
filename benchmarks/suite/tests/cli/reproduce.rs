//! `kernelmark reproduce` on a CPU.

use crate::Sandbox;
use kernelmark_harness::record::{Agreement, Study};

fn studies(arguments: &str) -> (Sandbox, Vec<Study>) {
    let sandbox = Sandbox::new();
    let finished = sandbox.kernelmark(&format!("reproduce --device cpu --quick --out out {arguments}"));
    assert!(
        finished.code == 0 && finished.stderr.contains("The rule: ") && finished.stdout.contains("verdict"),
        "{}",
        finished.stderr
    );
    let studies = sandbox.stored("out").published;
    (sandbox, studies)
}

#[test]
fn every_claim_gets_a_verdict_with_its_reason() {
    let (sandbox, studies) = studies("");
    for study in &studies {
        for claim in &study.claims {
            // Of what can be measured here, only SHOC published a figure for a CPU.
            let is_judged = study.hardware == "Haswell CPU" && claim.variant == "vector";
            assert_eq!(claim.verdict != Agreement::NotComparable, is_judged, "{}: {claim:?}", study.title);
            let causes = [
                "published for a GPU",
                "no variant here",
                "NVIDIA",
                "kernelmark fetch williams",
                "--video",
                "abstract",
                "absolute",
            ];
            assert!(is_judged || causes.iter().any(|cause| claim.reason.contains(cause)), "{}: {claim:?}", study.title);
        }
    }
    let count: usize = studies.iter().map(|study| study.claims.len()).sum();
    assert!(count > 100 && sandbox.read("out/published.csv").lines().count() == 1 + count);
    assert_eq!(sandbox.kernelmark("report out --out merged").code, 0);
    assert!(sandbox.read("merged/report.html").contains("SHOC") && sandbox.path("merged/published-1.png").exists());
}

#[test]
fn an_unknown_source_or_a_missing_video_is_refused() {
    for (arguments, cause) in [("nobody", "there are boehm, boyer"), ("--video absent.avi", "absent.avi")] {
        let finished = Sandbox::new().kernelmark(&format!("reproduce {arguments}"));
        assert!(finished.code == 2 && finished.stderr.contains(cause), "{}", finished.stderr);
    }
}

#[test]
#[ignore = "needs KERNELMARK_CORPUS"]
fn corpus_rodinias_video_has_its_36_cells_and_another_does_not() {
    let corpus = std::env::var("KERNELMARK_CORPUS").unwrap();
    for (video, cells, verdict) in
        [("real/frame0", 36.0, Agreement::Reproduced), ("synthetic/synthetic", 5.0, Agreement::Differs)]
    {
        let claim = studies(&format!("rodinia --video '{corpus}/leukocyte/{video}.avi'")).1.remove(0).claims.remove(0);
        assert_eq!((claim.measured, claim.verdict), (Some(cells), verdict));
    }
}
