//! `srad` on the default device: its kernels, its check and its files.

use image::{DynamicImage, GrayImage, ImageBuffer, Luma, Rgb};
use kernelmark_harness::record::Status;
use kernelmark_harness::{Benchmark, Entry, InProcess, Outputs, random};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use srad::Srad;
use std::path::{Path, PathBuf};
use tempfile::{TempDir, tempdir};

/// The largest side that `resident` takes on any device.
const TILE: u32 = 64;
/// The fault that makes c = 1 everywhere.
const NO_EDGES: [&str; 3] = ["diffusion", "(Real)0.0f", "(Real)1.0f"];

/// On a CPU the parameters that follow from the shape are fixed, because each build takes seconds there.
fn harness() -> InProcess {
    let mut harness = InProcess::new::<Srad>().unwrap();
    harness.settings.gpu_limit_ms = None;
    if harness.device().is_cpu() {
        let fixed = [("resident.group", 256), ("resident.height", 4), ("resident.across", 16), ("patches.height", 2)];
        harness.settings.params.extend(fixed.map(|(name, value)| (format!("srad/{name}"), value)));
    }
    harness
}

/// The variant that is tuned for the device.
fn tuned(harness: &InProcess) -> &'static str {
    if harness.device().is_cpu() { "simd" } else { "patches" }
}

/// No variant may fail, and none may skip without cause.
fn all_pass(harness: &InProcess, line: &str, fits_a_tile: bool) {
    let passed = harness.passing(line, &["baseline", "fused", "patches", "resident", "simd"]);
    for variant in ["baseline", "fused", "patches", tuned(harness)].into_iter().chain(fits_a_tile.then_some("resident"))
    {
        assert!(passed.iter().any(|name| name == variant), "{variant} skipped {line}");
    }
}

fn saved(folder: &TempDir, name: &str, image: impl Into<DynamicImage>) -> PathBuf {
    let path = folder.path().join(name);
    image.into().save(&path).unwrap();
    path
}

fn written(folder: &TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path
}

/// A picture of 16 bits that fills a tile, with levels from 0 to 1.
fn deep(level: impl Fn(u32, u32) -> f32) -> ImageBuffer<Luma<u16>, Vec<u16>> {
    ImageBuffer::from_fn(TILE, TILE, |x, y| Luma([(65535.0 * level(x, y)).round() as u16]))
}

/// The problem that these arguments name, or why they are refused.
fn problem(arguments: &[&str]) -> Result<Srad, String> {
    #[derive(clap::Parser)]
    struct Line {
        #[command(flatten)]
        args: <Srad as Benchmark>::Args,
    }
    let line: Line = clap::Parser::try_parse_from([&["srad"], arguments].concat()).map_err(|why| why.to_string())?;
    Srad::cases(line.args).and_then(|mut cases| Srad::generate(cases.remove(0), 1)).map_err(|why| why.to_string())
}

/// Asserts what a file ends as, with more arguments.
fn gives(path: &Path, more: &str, levels: &[f32]) {
    let arguments = Vec::from_iter(["--image", path.to_str().unwrap()].into_iter().chain(more.split(' ')));
    let verdict = problem(&arguments).unwrap().check(&Outputs::default().with(levels.to_vec()));
    assert!(verdict.is_ok(), "{}: {verdict:?}", path.display());
}

#[test]
fn any_shape_steps_and_lambda() {
    let harness = harness();
    for size in ["1", "1x2", "2x1", "1x64", "64x1", "64", "33x31", "16x17"] {
        all_pass(&harness, &format!("--size {size} --steps 3"), true);
    }
    let side = || prop_oneof![1..=5_u32, 1..=TILE, 1..300_u32];
    let shape = prop_oneof![4 => (side(), side()), 1 => (1..40_u32, 4000..4200_u32), 1 => (4000..4200_u32, 1..40_u32)];
    let config = ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..Default::default() };
    let outcome = TestRunner::new(config).run(&(shape, 1..8, 0.0..=1.0_f32), |((rows, columns), steps, lambda)| {
        let line = format!("--size {rows}x{columns} --steps {steps} --lambda {lambda}");
        all_pass(&harness, &line, rows.max(columns) <= TILE);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn right_kernels_pass_on_flat_harsh_and_faint_pictures() {
    let (harness, folder, noise) = (harness(), tempdir().unwrap(), random::uniform(1, "noise", (TILE * TILE) as usize));
    let noise = |x, y| noise[(y * TILE + x) as usize];
    for (name, picture) in [
        ("black", deep(|_, _| 0.0)),
        ("grey", deep(|_, _| 0.37)),
        ("one-level-off", deep(|x, y| 0.37 + f32::from((x, y) == (5, 9)) / 65535.0)),
        ("faint-noise", deep(|x, y| 0.4 + 2e-4 * noise(x, y))),
        ("noise", deep(|x, y| 0.5 + 0.5 * noise(x, y))),
        ("chessboard", deep(|x, y| ((x / 5 + y / 5) % 2) as f32)),
        ("stars", deep(|x, y| f32::from(noise(x, y) > 0.99))),
    ] {
        let path = saved(&folder, &format!("{name}.png"), picture);
        all_pass(&harness, &format!("--image '{}' --steps 200 --lambda 1", path.display()), true);
    }
}

#[test]
fn the_reference_takes_a_step_as_it_is_defined() {
    // J is 1 and e, so q0 = tanh(1/2)^2, q = 7 (e - 1)^2 / (3 e + 1)^2 at the east pixel, and its c carries the flow.
    let (folder, e) = (tempdir().unwrap(), 1.0_f32.exp());
    let (q0, q) = (0.5_f32.tanh().powi(2), 7.0 * ((e - 1.0) / (3.0 * e + 1.0)).powi(2));
    let flow = 0.125 * (e - 1.0) / (1.0 + (q - q0) / (q0 * (1.0 + q0)));
    for size in ["2 1", "1 2"] {
        let path = written(&folder, "pair.pgm", &format!("P2 {size} 255 0 255"));
        gives(&path, "--steps 1", &[1.0 + flow, e - flow].map(|j| 255.0 * j.ln()));
    }
    gives(&written(&folder, "flat.pgm", "P2 3 1 255 7 7 7"), "--steps 1000", &[7.0; 3]);
}

/// Changes `old` to `new` in a kernel file.
fn plant(harness: &mut InProcess, [file, old, new]: [&str; 3]) {
    let path = format!("srad/{file}.cl");
    let shipped = &Entry::of::<Srad>().files.kernels[&path];
    assert_eq!(shipped.matches(old).count(), 1, "{old}");
    harness.settings.edits = Some([(path, shipped.replace(old, new))].into());
}

/// The reasons why `variant` is wrong on each line with that fault.
fn failures(variant: &str, fault: [&str; 3], lines: &[&str]) -> Vec<String> {
    let mut harness = harness();
    plant(&mut harness, fault);
    let failure = |line: &&str| {
        let record = harness.run(line, &[variant]).unwrap().remove(0);
        assert_eq!(record.status, Status::Wrong, "{fault:?} on {line}: {}", record.reason);
        record.reason.to_string()
    };
    lines.iter().map(failure).collect()
}

#[test]
fn planted_faults_are_caught_after_few_steps_and_many() {
    let (folder, harness) = (tempdir().unwrap(), harness());
    let smooth = saved(&folder, "smooth.png", deep(|x, y| (x + y) as f32 / 128.0));
    let smooth = format!("--image '{}' --steps 100", smooth.display());
    let lines = ["--size 64 --steps 5", "--size 64 --steps 100", "--size 64 --steps 1000", &smooth];
    let border = match tuned(&harness) {
        "simd" => ["simd", "own - pitch : own,", "own - pitch : own + pitch,"],
        _ => ["patch", "rows_before == 0 ? 0 :", "rows_before == 0 ? 1 :"],
    };
    let q0 = ["diffusion", "max(squares * ", "max(1.002f * squares * "];
    failures(tuned(&harness), border, &lines);
    failures(tuned(&harness), q0, &lines);

    // On a smooth picture c is 1 anyway, so only the second problem can tell.
    let reasons = failures(tuned(&harness), NO_EDGES, &lines);
    assert!(!reasons[2].contains("second problem") && reasons[3].contains("second problem"), "{reasons:?}");

    let reasons = failures("resident", ["resident", "round < steps + 2", "round < steps + 1"], &lines);
    assert!(reasons.iter().all(|reason| !reason.contains("second problem")), "{reasons:?}");
}

#[test]
fn every_kind_of_image_becomes_grey_levels() {
    let (folder, levels) = (tempdir().unwrap(), [0.0, 51.0, 255.0, 102.0, 153.0, 204.0]);
    let grey = DynamicImage::from(GrayImage::from_raw(3, 2, levels.map(|level| level as u8).into()).unwrap());
    let counts = ImageBuffer::from_fn(3, 2, |x, y| Rgb([levels[(3 * y + x) as usize] * 8.0 - 100.0; 3]));
    for path in [
        written(&folder, "plain.pgm", "P2\n3 2\n255\n0 51 255\n102 153 204\n"),
        written(&folder, "edited.txt", "\u{feff}P2\r\n# by hand\r\n3\t2 5\r\n0 1 5 2 # rest\r\n\r\n3 4"),
        saved(&folder, "binary.pgm", grey.clone()),
        saved(&folder, "deep.png", grey.to_luma16()),
        saved(&folder, "alpha.png", grey.to_rgba8()),
        saved(&folder, "counts.tif", counts),
    ] {
        gives(&path, "--lambda 0", &levels);
        gives(&path, "--lambda 0 --size 3x2", &[0.0, 51.0, 102.0, 153.0, 0.0, 51.0]);
        gives(&path, "--lambda 0 --size 1x4", &[0.0, 51.0, 255.0, 0.0]);
    }
    let colours = ImageBuffer::from_fn(3, 1, |x, _| Rgb([0, 1, 2].map(|channel| 100 * u8::from(channel == x))));
    gives(&saved(&folder, "colours.bmp", colours), "--lambda 0", &[21.26, 71.52, 7.22]);
}

#[test]
fn damaged_files_and_bad_arguments_are_refused() {
    let folder = tempdir().unwrap();
    let refuses = |arguments: &[&str], cause: &str| {
        let why = problem(arguments).err().unwrap_or_default();
        assert!(why.contains(cause), "{arguments:?}: {why}");
    };
    for (text, cause) in [
        ("P2\n2 0\n255\n", "line 2: expected the height"),
        ("P2\n2 1\n0\n", "line 3: expected the level of white"),
        ("P2\n2 2\n255\n1 2\n3 256\n", "line 5: expected pixel 4 of 4, a whole number from 0 to 255, found `256`"),
        ("P2\n2 2\n255\n1,2\n3,4\n", "line 4: expected pixel 1 of 4"),
        ("P2\n2 2\n255\n1 2\n3\n", "but the file ends"),
        ("P2\n2 1\n255\n1 2\n3 4\n", "line 5: found `3` after the last of 2 x 1 pixels"),
        ("P2\n99999 99999\n255\n1\n", "more than the limit"),
        ("P5\r\n2 1\r\n255\r\nab", "its header ends in CR LF"),
        ("P5\n2 1\n97\nab", "it has the level 98, but its header says that white is 97"),
        ("P5\n2 1\n1023\n\x03\x7f\x04\x00", "it has the level 1024"),
        ("", "is empty"),
        ("1 2\n3 4\n", "is not a readable PNG"),
    ] {
        refuses(&["--image", written(&folder, "bad.pgm", text).to_str().unwrap()], cause);
    }
    for lambda in ["1.01", "-0.5", "nan"] {
        refuses(&["--size", "4", "--lambda", lambda], "from 0 to 1");
    }
    refuses(&["--size", "4", "--steps", "1000001"], "not in 1..=1000000");
    refuses(&["--size", "32768", "--steps", "1000000"], "too long to check; its limit is --steps");
    let (input, alias) = (written(&folder, "in.pgm", "P2 1 1 9 4"), folder.path().join("./in.pgm"));
    refuses(&["--image", input.to_str().unwrap(), "--output", alias.to_str().unwrap()], "that is the input image");
    refuses(&["--size", "4", "--output", "out.jpg"], "must end in .png or .pgm");
    refuses(&["--size", "4", "--output", "nowhere/out.png"], "its folder does not exist");
    refuses(&["--size", "4", "--size", "5", "--output", "out.png"], "needs one picture");
}

#[test]
fn the_output_is_rounded_keeps_its_depth_and_is_written_only_if_right() {
    let (mut harness, folder) = (harness(), tempdir().unwrap());
    let run = |harness: &InProcess, input: &Path, output: &str, lambda: f32| {
        let output = folder.path().join(output);
        let line = format!("--image '{}' --output '{}' --steps 1 --lambda {lambda}", input.display(), output.display());
        harness.run(&line, &[tuned(harness)]).unwrap();
        output
    };
    // One step takes black and white to 67.84 and 224.67.
    let pair = written(&folder, "pair.pgm", "P2 2 1 255 0 255");
    assert_eq!(std::fs::read_to_string(run(&harness, &pair, "out.pgm", 0.8)).unwrap(), "P2\n2 1\n255\n68 225\n");

    let picture = deep(|x, y| (x * y) as f32 / 4096.0);
    let input = saved(&folder, "deep.png", picture.clone());
    for output in ["out.png", "out.pgm"] {
        assert_eq!(image::open(run(&harness, &input, output, 0.0)).unwrap(), picture.clone().into());
    }

    plant(&mut harness, NO_EDGES);
    assert!(!run(&harness, &pair, "wrong.pgm", 0.8).exists());
}
