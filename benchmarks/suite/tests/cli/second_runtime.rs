//! Another implementation of OpenCL for CPUs, whose `.icd` file `KERNELMARK_SECOND_RUNTIME` names.

use crate::Sandbox;
use kernelmark_harness::record::{Kind, Record, Status};

#[test]
#[ignore = "needs a second runtime"]
fn second_runtime_passes_every_portable_variant() {
    let sandbox = Sandbox::new().with("OCL_ICD_VENDORS", std::env::var("KERNELMARK_SECOND_RUNTIME").unwrap());
    let sandbox = sandbox.with("KERNELMARK_CLBLAST", "absent.so");
    let (finished, records) = sandbox.run("--set sanitize --check");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
    assert!(
        !Sandbox::new().kernelmark("devices").stdout.contains(&sandbox.stored("out").devices[0].driver),
        "it is the first"
    );
    assert_each_passed_a_case(&records);
}

/// Fails if a portable variant among these only ever skipped. The work-groups of `relay` wait for each other, which only
/// NVIDIA's GPUs are known to allow.
pub fn assert_each_passed_a_case(records: &[Record]) {
    assert!(!records.is_empty());
    for record in records.iter().filter(|record| record.kind == Kind::Opencl && record.variant != "relay") {
        let is_same = |other: &&Record| (&other.benchmark, &other.variant) == (&record.benchmark, &record.variant);
        let passed = records.iter().filter(is_same).any(|other| other.status == Status::Ok);
        assert!(passed, "{} {} ran no case: {}", record.benchmark, record.variant, record.reason);
    }
}
