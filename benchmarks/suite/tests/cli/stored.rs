//! Results that earlier releases wrote. The files in `tests/stored` must never be edited: they stand for users' files.

use crate::Sandbox;
use kernelmark_harness::record::{FORMAT, Run};
use serde_json::{Value, json};
use std::path::Path;

#[test]
fn every_stored_file_opens_whole_and_can_be_reported_and_compared() {
    let (sandbox, mut formats) = (Sandbox::without_opencl(), Vec::new());
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let (run, text) = (Run::read(&path).unwrap(), std::fs::read_to_string(&path).unwrap());
        formats.push(run.format);
        let written = serde_json::to_string(&run).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&written).unwrap(), serde_json::from_str::<Value>(&text).unwrap());
        sandbox.write("copy.json", &text);
        for command in ["report copy.json --out out --overwrite", "compare copy.json copy.json"] {
            assert_eq!(sandbox.kernelmark(command).code, 0, "{command} of {}", path.display());
        }
        assert_eq!(sandbox.read("out/results.csv").lines().count(), 1 + run.records.len());
    }
    assert!((1..=FORMAT).all(|format| formats.contains(&format)), "a format has no file");
}

#[test]
fn the_oldest_can_be_run_again() {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", include_str!("../stored/format-1.json"));
    assert_eq!(sandbox.kernelmark("rerun old.json --device cpu --out out").code, 0);
    assert_eq!(
        Vec::from_iter(sandbox.stored("out").records.iter().map(|record| &record.variant)),
        ["baseline", "tensor", "auto"]
    );
}

#[test]
fn a_newer_or_damaged_file_gets_a_clear_message() {
    let (sandbox, text) = (Sandbox::without_opencl(), include_str!("../stored/format-1.json"));
    let with = |pointer: &str, value: Value| {
        let mut run: Value = serde_json::from_str(text).unwrap();
        *run.pointer_mut(pointer).unwrap() = value;
        run.to_string()
    };
    for (text, cause) in [
        (with("/format", json!(99)), "has format 99, and this kernelmark reads up to 1"),
        (text[..200].into(), "not a whole results file"),
        (String::new(), "not a whole results file"),
        (with("/records/0/timing/samples_ms", json!([])), "record 1 has a time, but no samples"),
        (with("/records/2/timing/median_ms", json!(-1)), "record 3 has an impossible time"),
        (with("/records/0/status", json!("wrong")), "did not pass its check"),
        (with("/devices", json!([])), "a device that is not listed"),
    ] {
        sandbox.write("bad.json", &text);
        for command in ["report bad.json", "compare suite bad.json", "rerun bad.json"] {
            let finished = sandbox.kernelmark(command);
            assert!(
                finished.code == 2 && finished.stderr.contains("bad.json ") && finished.stderr.contains(cause),
                "{}",
                finished.stderr
            );
        }
    }
}
