//! `nw` on the default device.

use kernelmark_harness::record::text::folder_name;
use kernelmark_harness::record::{Status, Values};
use kernelmark_harness::{Entry, InProcess, Result, npy};
use nw::Nw;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use std::fs;

const VARIANTS: [&str; 5] = ["baseline", "large-tiles", "blocks", "pipeline", "simd"];

fn harness(params: &[(&str, usize)]) -> InProcess {
    let mut harness = InProcess::new::<Nw>().unwrap();
    harness.settings.params = Values::from_iter(params.iter().map(|(name, value)| (name.to_string(), *value)));
    harness
}

/// With tiles so small that little cases have many, and with few programs to build.
fn with_small_tiles() -> InProcess {
    harness(&[("tile", 32), ("box", 8), ("items", 8), ("width", 64), ("cuts", 3)])
}

fn assert_all_pass(harness: &InProcess, line: &str) {
    let suits = |variant: &&str| match *variant {
        "pipeline" => harness.device().runs_groups_together(),
        "simd" => harness.device().is_cpu(),
        _ => true,
    };
    assert_eq!(harness.passing(line, &VARIANTS), Vec::from_iter(VARIANTS.into_iter().filter(suits)), "{line}");
}

/// F and `alignment.txt` for files with these contents.
fn align(contents: &[&str], penalty: u32) -> Result<(Vec<i32>, String)> {
    let (mut harness, folder) = (harness(&[]), tempfile::tempdir().unwrap());
    harness.settings.save_arrays = Some(folder.path().into());
    harness.folder = Some(folder.path().into());
    let mut line = format!("--penalty {penalty} --sequences");
    for (name, text) in ["a.fasta", "b.fasta"].iter().zip(contents) {
        fs::write(folder.path().join(name), text).unwrap();
        line += &format!(" {}", folder.path().join(name).display());
    }
    assert_eq!(harness.run(&line, &["baseline"])?[0].status, Status::Ok);
    assert!(folder.path().join("matrix.png").exists());
    let f = npy::read::<i32>(&folder.path().join(folder_name(&line)).join("baseline.out.npy"))?;
    Ok((Vec::from_iter(f), fs::read_to_string(folder.path().join("alignment.txt")).unwrap()))
}

#[test]
fn every_variant_is_right_at_awkward_sizes_and_penalties() {
    let harness = with_small_tiles();
    let config =
        ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let length = || prop_oneof![1..10, (1..20, -1..=1).prop_map(|(boxes, off)| 32 * boxes + off), 1..700];
    let cases = (length(), length(), prop_oneof![0..3, 0..20, 121..125, 0..1_000_000]);
    let outcome = TestRunner::new(config).run(&cases, |(n, m, penalty)| {
        assert_all_pass(&harness, &format!("--size {n}x{m} --penalty {penalty}"));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn the_defaults_are_right_on_tiny_thin_and_large_cases() {
    let harness = harness(&[]);
    for size in ["1", "2x9001", "9001x2", "1301x1500"] {
        assert_all_pass(&harness, &format!("--size {size}"));
    }
}

#[test]
fn narrower_vectors_are_right() {
    for lanes in [4, 8] {
        let harness = harness(&[("lanes", lanes), ("cuts", 2)]);
        assert_eq!(harness.passing("--size 70x131", &["simd"]).len(), usize::from(harness.device().is_cpu()));
    }
}

#[test]
fn the_highest_penalty_is_right_and_the_next_is_refused() {
    let (harness, most) = (with_small_tiles(), i32::MAX / (300 + 301 + 256) - 6);
    assert_all_pass(&harness, &format!("--size 300x301 --penalty {most}"));
    let refusal = |line: &str| harness.run(line, &["baseline"]).unwrap_err().to_string();
    assert!(
        refusal(&format!("--size 300x301 --penalty {}", most + 1)).contains(&format!("above {most} could overflow"))
    );
    assert!(refusal("--size 5 --penalty -1").contains("from 0 up"));
    assert!(refusal("--size 1x4194305").contains("may have 4194304 letters"));
}

#[test]
fn planted_faults_are_caught() {
    for (variant, file, old, new) in [
        ("baseline", "tiles", "top && left ? f[corner]", "top && left ? f[corner] - 1"),
        ("baseline", "tiles", "f[0] = 0", "f[1] = -penalty"),
        ("blocks", "blocks", "corner = above.w", "corner = above.z"),
        ("blocks", "fill", "width - own)", "width - own - 1)"),
        ("pipeline", "strip", "corner = cell;", "corner = j ? cell : ORIGIN;"),
        ("simd", "simd", "corner = beside;", ""),
    ] {
        let (mut harness, file) = (with_small_tiles(), format!("nw/{file}.cl"));
        let shipped = &Entry::of::<Nw>().files.kernels[&file];
        assert_eq!(shipped.matches(old).count(), 1, "{old}");
        let runs = !harness.passing("--size 300x411", &[variant]).is_empty();
        harness.settings.edits = Some([(file, shipped.replace(old, new))].into());
        let record = harness.run("--size 300x411", &[variant]).unwrap().remove(0);
        assert_eq!(record.status == Status::Wrong, runs, "{variant} with `{new}`: {}", record.reason);
    }
}

#[test]
fn a_small_case_gives_what_was_worked_out_by_hand() {
    let (f, text) = align(&[">a\nWKI\n", ">b\nWV\n"], 4).unwrap();
    assert_eq!(f, [0, -4, -8, -4, 11, 7, -8, 7, 9, -12, 3, 10]);
    let expected = "score 10 by BLOSUM62 with a gap penalty of 4\n3 columns, 1 identical, 1 with a gap\n\n";
    assert_eq!(text, format!("{expected}a WKI\n  | :\nb W-V\n"));
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let other = ">b\nPAWHEXAE\n";
    let clean = align(&[">a\nHEAGAWXGHEE\n", other], 8).unwrap();
    for text in [
        "\u{feff}>a protein, 11 letters\r\nHEAGAW\r\n\r\nXGHEE\r\n",
        "; a comment\n>a\rheagawxghee*\r; another",
        "  1 HEAGA WXGHE\t\n 11 E ; the end",
        ">a\n--HEAG..AWUGH-EE",
        "HEAGAWoGHEE",
        "HEAGAWJGHEE *\n\n",
    ] {
        assert_eq!(align(&[text, other], 8).unwrap(), clean, "{text}");
    }
    assert_eq!(align(&[&format!(">a\nHEAGAWXGHEE\n\u{feff}{other}")], 8).unwrap(), clean);
}

#[test]
fn damaged_files_are_refused_with_their_cause() {
    for (contents, cause) in [
        (&[">a\r\nHEA\r\n\r\nG?W", "A"][..], "a.fasta, line 4: `?` is not a letter of a protein"),
        (&["A", ">b\nHEA>c\nW"], "b.fasta, line 2: `>` is not"),
        (&["A", "\n>b\n--*\n"], "b.fasta, line 2: the sequence that starts here has no letters"),
        (&["; nothing\n", "A"], "a.fasta has no sequence"),
        (&[">a\nA\n>b\nA\n>c\nA", "A"], "a.fasta, line 3: sequence 2 of 3 starts here"),
        (&[">a\nA\n>b\nA\n>c\nA"], "line 5: sequence 3 of 3"),
        (&["my title\n>a\nMKV"], "line 2: the text above this `>` could be a title"),
        (&[">P1;a\ndescription\nMKV*", "A"], "line 1: this is PIR"),
        (&[">a\nA\n"], "a.fasta has only one sequence"),
    ] {
        let error = align(contents, 10).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
