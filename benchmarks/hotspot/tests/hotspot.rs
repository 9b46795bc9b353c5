//! `hotspot` on the default device: every variant on awkward sizes, the reference, planted faults, and files.

use hotspot::Hotspot;
use kernelmark_harness::check::{Expected, Reference};
use kernelmark_harness::record::{Record, Status, Values};
use kernelmark_harness::{Entry, InProcess, Outputs, random, sets};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use tempfile::TempDir;

fn harness() -> InProcess {
    InProcess::new::<Hotspot>().unwrap()
}

/// The variants with tiles in registers that the device must run.
fn in_registers(harness: &InProcess) -> Vec<&'static str> {
    let wanted = if harness.device().runs_groups_together() { 3 } else { 1 };
    ["patches", "resident", "shuffle"][..wanted].to_vec()
}

fn all_variants(harness: &InProcess) -> Vec<&'static str> {
    let simd = harness.device().is_cpu().then_some("simd");
    ["baseline", "large-tile"].into_iter().chain(in_registers(harness)).chain(simd).collect()
}

fn all_pass(records: Vec<Record>) {
    for Record { status, variant, case, params, reason, .. } in records {
        assert_eq!(status, Status::Ok, "{variant} on {case}, {params:?}: {reason}");
    }
}

/// Files with these texts, and the line that names them.
fn files(temperature: &str, power: &str) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    let words = [("temperature", temperature), ("power", power)].map(|(name, text)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        format!("'--{name}={}'", folder.path().join(name).display())
    });
    (folder, words.join(" "))
}

fn lines(values: impl IntoIterator<Item = f32>) -> String {
    values.into_iter().map(|value| format!("{value}\n")).collect()
}

fn reference(temperature: &str, power: &str, more: &str) -> Result<Reference, String> {
    let (_folder, line) = files(temperature, power);
    let problem = Entry::of::<Hotspot>().generate(&sets::words(&format!("{line} {more}")).unwrap(), 1);
    match problem.map_err(|error| error.to_string())?.expected(&Outputs::default()).remove(0) {
        Expected::Near(reference) => Ok(reference),
        Expected::Exactly(_) => unreachable!("temperatures are floats"),
    }
}

#[test]
fn every_variant_is_right_at_awkward_sizes() {
    let harness = harness();
    let run = |(n, steps): (usize, usize)| {
        all_pass(harness.run(&format!("--size {n} --steps {steps}"), &all_variants(&harness)).unwrap());
        Ok(())
    };
    let edges = [(1, 1), (2, 3), (3, 1025), (4, 2100), (32, 17), (33, 16), (56, 33), (64, 8), (289, 17)];
    edges.into_iter().try_for_each(run).unwrap();
    let config = ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Default::default()
    };
    TestRunner::new(config).run(&(1..150_usize, 1..50_usize), run).unwrap();
}

#[test]
fn resident_takes_one_tile_on_any_device_and_more_only_where_they_run_together() {
    let harness = harness();
    let runs =
        ["--size 13 --steps 40", "--size 300 --steps 9"].map(|line| !harness.passing(line, &["resident"]).is_empty());
    assert_eq!(runs, [true, harness.device().runs_groups_together()]);
}

#[test]
fn other_shapes_of_tiles_are_right() {
    let harness = harness();
    let values = |names: &[&str], values: &[usize]| {
        Values::from_iter(names.iter().map(|name| name.to_string()).zip(values.iter().copied()))
    };
    let patches = [values(&["columns", "rows", "items_x", "items_y", "depth"], &[8, 3, 8, 8, 6])];
    let vectors = [[4, 12, 128], [8, 4, 128]].map(|each| values(&["lanes", "depth", "width"], &each));
    for line in ["--size 22 --steps 9", "--size 112 --steps 31", "--size 133 --steps 25"] {
        all_pass(harness.run_each(line, &in_registers(&harness), &patches).unwrap());
        if harness.device().is_cpu() {
            all_pass(harness.run_each(line, &["simd"], &vectors).unwrap());
        }
    }
}

#[test]
fn the_reference_follows_the_equation() {
    for (n, steps) in [(1, 3), (2, 9), (37, 20), (300, 11)] {
        let [first, power] = ["temperature", "power"].map(|name| random::uniform(1, name, n * n));
        let h = 0.016 / n as f64;
        let (dt, capacity, rz) = (0.001 * 437.5 / 3e6, 437.5 * h * h, 5e-6 / (h * h));
        let mut cells = Vec::from_iter(first.iter().map(|cell| f64::from(*cell)));
        for _ in 0..steps {
            let next = |at: usize| {
                let sides = [(at >= n, at.wrapping_sub(n)), (at + n < n * n, at + n)];
                let ends = [(!at.is_multiple_of(n), at.wrapping_sub(1)), (at % n < n - 1, at + 1)];
                let others = sides.into_iter().chain(ends).filter(|(is_there, _)| *is_there);
                let flow: f64 = others.map(|(_, other)| (cells[other] - cells[at]) / 10.0).sum();
                cells[at] + dt / capacity * (f64::from(power[at]) + flow + (80.0 - cells[at]) / rz)
            };
            cells = (0..n * n).map(next).collect();
        }
        let reference = reference(&lines(first), &lines(power), &format!("--steps {steps}")).unwrap();
        assert!(reference.values().iter().zip(cells).all(|(found, wanted)| (found - wanted).abs() < 1e-11), "{n}");
    }
}

#[test]
fn the_step_in_time_shrinks_only_where_it_would_be_unstable() {
    let cooling = |n: usize| 1080.0 - reference("1080", "0", &format!("--size {n} --steps 1")).unwrap().values()[0];
    assert!([1, 1385].iter().all(|n| (cooling(*n) - 1.0 / 15.0).abs() < 1e-10));
    assert!(cooling(1386) < 0.999 / 15.0);

    let sharp_edges = reference("400 300 300 400", "0 0 0 0", "--size 1500 --steps 64").unwrap();
    assert!(sharp_edges.values().iter().all(|cell| (298.0..400.0).contains(cell)));
}

/// A harness whose `patches` has a fault at each size from 5 to 9, so that one program has them all.
fn with_faults() -> InProcess {
    let edit = |file: &str, changes: &[(&str, &str)]| {
        let mut text = Entry::of::<Hotspot>().files.kernels[file].to_string();
        for (old, new) in changes {
            assert_eq!(text.matches(old).count(), 1, "{old}");
            text = text.replace(old, new);
        }
        (file.to_owned(), text)
    };
    // Only the last launch has fewer than 1024 steps.
    let steps = ("place, steps,", "place, steps + (steps < 1024) * ((n == 6) - (n == 5)),");
    let no_air = ("Patch patch;", "Patch patch; bias *= n != 9;");
    let border = ("j == 0 ? item :", "j == 0 ? item + (place.n == 7) * LAST_COLUMNS :");
    let corner = (
        "float cell = patch->cells[row][column];",
        "float cell = patch->cells[row][column];
        old[0][1] = place.n == 8 && item == 0 ? patch->cells[1][0] : old[0][1];",
    );
    let mut harness = harness();
    let edits = [edit("hotspot/patches.cl", &[steps, no_air]), edit("hotspot/patch.cl", &[border, corner])];
    harness.settings.edits = Some(edits.into());
    harness
}

#[test]
fn planted_faults_are_caught_after_any_number_of_steps() {
    let (harness, (_folder, steady)) = (with_faults(), files("80", "0"));
    let faults =
        [(5, "a missing step"), (6, "an extra step"), (7, "a wrong border"), (8, "a wrong corner"), (9, "no air")];
    for inputs in ["", &steady] {
        for steps in [2, 101, 1000, 10000] {
            let run = |n| harness.run(&format!("{inputs} --size {n} --steps {steps}"), &["patches"]).unwrap();
            all_pass(run(10));
            for (n, fault) in faults {
                assert_eq!(run(n)[0].status, Status::Wrong, "{fault} in {steps} steps {inputs}");
            }
        }
    }
}

#[test]
fn the_longest_run_and_the_largest_numbers_pass() {
    let harness = harness();
    let (_folder, line) = files("1e9 -1e9 0 1e-30", "1e9 1e9 -1e9 0");
    all_pass(harness.run(&format!("{line} --size 70 --steps 40"), &all_variants(&harness)).unwrap());
    let fastest = if harness.device().is_cpu() { "simd" } else { "patches" };
    all_pass(harness.run("--size 3 --steps 1000000", &[fastest]).unwrap());
}

#[test]
fn every_layout_of_a_file_gives_the_same_grid() {
    for side in 1..=4_usize {
        let cells = Vec::from_iter((0..side * side).map(|at| 300.5 + at as f32));
        let plain = lines(cells.iter().copied());
        let rows = cells.chunks(side).map(|row| lines(row.iter().copied()).replace('\n', " ") + "\r\n");
        let indexed = cells.iter().enumerate().map(|(at, cell)| format!("{at}\t{cell}\n")).collect::<String>();
        let values = |text: &str| reference(text, &plain, "--steps 2").unwrap().values().to_vec();
        for text in [rows.collect(), plain.replace('\n', " "), format!("\u{feff}# kelvin\n\n{}", plain.trim()), indexed]
        {
            assert_eq!(values(&text), values(&plain), "{text}");
        }
    }
}

#[test]
fn a_larger_size_repeats_cells_as_blocks() {
    let blocks = |[a, b, c, d]: [f32; 4]| lines([a, a, b, b, a, a, b, b, c, c, d, d, c, c, d, d]);
    let (cells, power) = ([300.0, 310.0, 320.0, 330.0], [1.0, 2.0, 3.0, 4.0]);
    let enlarged = reference(&lines(cells), &lines(power), "--size 4").unwrap();
    assert_eq!(enlarged.values(), reference(&blocks(cells), &blocks(power), "").unwrap().values());
}

#[test]
fn damaged_files_and_wrong_sizes_are_refused_with_their_cause() {
    let four = "1\n2\n3\n4\n";
    for (temperature, more, cause) in [
        ("", "", "line 1: expected a temperature"),
        ("1\n2\nthree\n4\n", "", "line 3: expected a temperature"),
        ("1\nNaN\n3\n4\n", "", "line 2: expected a temperature"),
        ("1\n2\n3\n2e9\n", "", "line 4: expected a temperature"),
        ("1\n2\n3\n", "", "line 3: the file ends after 3 cells"),
        ("1\n2 3\n4\n", "", "line 2: expected as many numbers"),
        ("0 1\n1 2\n3 3\n2 4\n", "", "line 3: expected the index 2"),
        ("7 1\n1 2\n2 3\n3 4\n", "", "line 1: expected the index 0"),
        ("1 2 3 4 5 6 7 8\n1 2 3 4 5 6 7 8\n", "", "2 rows of 8 cells"),
        ("1\n", "", "power has 2 x 2"),
        (four, "--size 3", "must be a multiple of 2"),
        (four, "--size 46002", "past the limit"),
        (four, "--steps 0", "not in 1..=1000000"),
    ] {
        let refusal = reference(temperature, four, more).unwrap_err();
        assert!(refusal.contains(cause), "{temperature:?} {more}: {refusal}");
    }
}
