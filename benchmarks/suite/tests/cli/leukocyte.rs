//! The tracker through the command line.

use crate::Sandbox;
use kernelmark_harness::record::Status;

const VIDEO: &str = "leukocyte --synthetic 1 --frames 2";

#[test]
fn a_video_reports_its_stages_and_leaves_its_files_with_the_results() {
    let sandbox = Sandbox::new();
    let (finished, records) = sandbox.run(&format!("{VIDEO} --quick"));
    assert_eq!(records.iter().map(|record| record.variant.as_str()).collect::<Vec<_>>(), ["auto", "host"]);
    for record in &records {
        let stages = record.timing.iter().flat_map(|timing| &timing.stages).map(|stage| stage.name.as_str());
        let stages = stages.filter(|stage| record.variant == "host" || *stage != "transfers");
        assert!(stages.eq(["reading", "gicov", "dilation", "selection", "windows", "imgvf", "snakes", "belief"]));
        assert_eq!(record.rate_of("frames"), Some(2e3 / record.median_ms().unwrap()));
    }
    let tracks =
        sandbox.read(&format!("out/leukocyte-device{}-{}/tracks.csv", records[0].device_index, records[0].case));
    assert!(finished.stdout.contains("frames/s") && tracks.lines().count() == 4);
    assert!(finished.stderr.contains("1 of 1 cells were followed to the end; 0 lost"));

    let stale = sandbox.path("out").join(&records[0].files[0]);
    assert!(stale.is_file());
    sandbox.run("leukocyte --cells 1 --check --variant host");
    assert!(!stale.parent().unwrap().exists());
}

#[test]
fn a_fault_in_any_of_its_kernels_is_caught_and_writes_no_tracks() {
    for (file, old, new, subject) in [
        ("leukocyte/detect.cl", "(POINTS - 1)", "POINTS", "in GICOV"),
        ("leukocyte/detect.cl", "<= REACH * REACH", "< REACH * REACH", "in the dilation"),
        ("leukocyte/follow.cl", "FLOOR 0.2f", "FLOOR 0.201f", "in frame 1, the window of cell 0"),
        (
            "leukocyte/follow.cl",
            "vstore2(corner + centre, 0",
            "vstore2(corner + centre + 0.05f, 0",
            "in frame 1, the snake",
        ),
        (
            "leukocyte/follow.cl",
            "= sample(slopes",
            "= 0.1f * sample(slopes",
            "in frame 1, the snake of cell 0, in its slope",
        ),
        ("leukocyte/imgvf.cl", "MU 0.5f", "MU 0.499f", "in frame 1, the field of cell 0"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.plant(file, old, new);
        let (finished, records) = sandbox.run(&format!("{VIDEO} --check --variant auto --kernel-dir kernels"));
        assert!(records[0].status == Status::Wrong && records[0].reason.starts_with(subject), "{}", records[0].reason);
        assert!(!finished.stderr.contains("tracks.csv"));
    }
}

/// Each option spoils another quarter of the frames. Of the 30, only four are solved in f64.
#[test]
fn a_fault_in_some_frames_is_caught_in_the_first_of_them() {
    let (mut frames, sandbox) = (Vec::new(), Sandbox::new());
    let store = "field[window.offset + i * window.cols + j] = ";
    sandbox.plant(
        "leukocyte/simd.cl",
        store,
        &format!(
            "{store} (as_uint(image[window.cols * (window.rows / 2) + 7]) / 64 % 4 == PICK) * (i == 9) * 0.01f + "
        ),
    );
    for pick in 0..4 {
        let arguments = "--synthetic 1 --frames 30 --check --variant auto --kernel-dir kernels";
        let (_, records) = sandbox.run(&format!("leukocyte {arguments} --build-options -DPICK={pick}"));
        frames.push(records[0].reason.strip_prefix("in frame ").unwrap().split(',').next().unwrap().to_owned());
    }
    frames.retain(|frame| !["1", "10", "20", "30"].contains(&frame.as_str()));
    assert!(frames.len() >= 2, "{frames:?}");
}

#[test]
fn without_ffmpeg_another_video_says_that_it_needs_it() {
    let sandbox = Sandbox::new().with("PATH", "");
    sandbox.write("film.mp4", "\0\0\0 ftypisom");
    let finished = sandbox.kernelmark("run leukocyte film.mp4");
    assert!(
        finished.code == 2 && finished.stderr.contains("needs ffmpeg, which is not installed"),
        "{}",
        finished.stderr
    );
}
