//! Tracks against known positions, and against Rodinia's.

use crate::{Files, corpus, table, track};

fn run_corpus(video: &str, flags: &str) -> Files {
    track(&format!("'{}' {flags}", corpus(video).display()), "auto").unwrap()
}

fn corpus_table(name: &str) -> Vec<Vec<f64>> {
    table(&std::fs::read_to_string(corpus(name)).unwrap())
}

/// The check of a generated video compares the tracks with its discs.
#[test]
fn generated_discs_are_followed_and_drawn() {
    let files = track("--synthetic 3 --frames 60", "auto").unwrap();
    let tracks = files.table("tracks.csv");
    assert_eq!((files.table("cells.csv").len(), tracks.len()), (3, 3 * 61));
    assert!((0..3).any(|cell| (tracks[cell][3] - tracks[3 * 60 + cell][3]).abs() > 5.0), "nothing moved");
    for picture in ["tracks.png", "field.png"] {
        let image = image::open(files.0.path().join(picture)).unwrap().into_rgb8();
        assert!(image.pixels().any(|pixel| pixel.0 == [230, 159, 0]), "nothing is drawn on {picture}");
    }
}

#[test]
fn the_gpu_kernel_and_the_host_track_as_auto_does() {
    let [auto, others @ ..] =
        ["auto", "patches", "host"].map(|variant| track("--synthetic 1 --frames 1", variant).unwrap());
    for other in others {
        let (expected, actual) = (auto.table("tracks.csv").concat(), other.table("tracks.csv").concat());
        assert!(expected.len() == actual.len() && expected.iter().zip(actual).all(|(a, b)| (a - b).abs() < 0.05));
    }
}

#[test]
fn rows_keep_the_peaks_that_the_whole_frame_has_there() {
    let cells = |flags: &str| track(&format!("--synthetic 6 --frames 0 {flags}"), "auto").unwrap().table("cells.csv");
    let peaks = |cells: &[Vec<f64>]| cells.iter().map(|cell| cell[1..].to_vec()).collect::<Vec<_>>();
    assert_eq!(peaks(&cells("--rows 100-500")), peaks(&cells("")[3..]));
}

#[test]
#[ignore = "needs KERNELMARK_CORPUS"]
fn corpus_discs_are_all_found_and_end_within_a_pixel() {
    let (tracks, truth) =
        (run_corpus("synthetic/synthetic.avi", "").table("tracks.csv"), corpus_table("synthetic/truth.csv"));
    assert_eq!([tracks.len(), truth.len()], [13 * 8; 2]);
    for disc in &truth[12 * 8..] {
        let miss =
            tracks[12 * 8..].iter().map(|cell| (cell[2] - disc[2]).hypot(cell[3] - disc[3])).fold(f64::MAX, f64::min);
        assert!(miss <= 1.0, "{disc:?} is missed by {miss}");
    }
}

#[test]
#[ignore = "needs KERNELMARK_CORPUS"]
fn corpus_detections_are_rodinias() {
    for (video, detections) in
        [("real/frame0.avi", "real/frame0-detections.csv"), ("synthetic/synthetic.avi", "synthetic/detections.csv")]
    {
        let (found, expected) =
            (run_corpus(video, "--as-rodinia --frames 0").table("cells.csv"), corpus_table(detections));
        let found = Vec::from_iter(found.iter().map(|cell| &cell[..6]));
        assert_eq!(found.len(), expected.len());
        assert!(found.concat().iter().zip(expected.concat()).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?}");
    }
    assert_eq!(run_corpus("real/frame0.avi", "--rows 165-306").table("cells.csv").len(), 36);
}

#[test]
#[ignore = "needs KERNELMARK_CORPUS"]
fn corpus_results_are_rodinias_at_the_median() {
    for (video, result) in [
        ("real/frames598-599.avi", "real/frames598-599-result.txt"),
        ("synthetic/synthetic.avi", "synthetic/rodinia-result-12-frames.txt"),
    ] {
        let (text, expected) = (run_corpus(video, "--as-rodinia").text("result.txt"), corpus_table(result));
        assert!(text.starts_with("\n0,") && !text.ends_with('\n') && table(&text).len() == expected.len());
        let mut misses: Vec<_> =
            table(&text).iter().zip(expected).map(|(a, b)| (a[1] - b[1]).hypot(a[2] - b[2])).collect();
        misses.sort_by(f64::total_cmp);
        assert!(misses[misses.len() / 2] <= 1e-4, "{video}: {misses:?}");
    }
}

/// Most of its peaks are tissue, on which a snake has little to hold, and where rounding counts most.
#[test]
#[ignore = "needs KERNELMARK_CORPUS"]
fn corpus_cells_of_a_real_video_are_mostly_held_and_pass_the_check() {
    let files = run_corpus("real/frames598-599.avi", "");
    let (found, rows) = (files.table("cells.csv").len(), files.table("tracks.csv").len());
    assert!(found > 100 && rows > found * 7 / 4, "{rows} rows for {found} cells");
}
