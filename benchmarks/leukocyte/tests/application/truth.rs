//! Tracks of discs that are painted here, against where those are.

use crate::avi::{self, PLAIN};
use crate::{Files, track};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::Rng;

const SIZE: [usize; 2] = [120, 140];

/// A disc in one frame. Where two overlap, the later hides the earlier.
#[derive(Clone, Copy, Debug)]
struct Disc {
    at: [f64; 2],
    radius: f64,
    contrast: f64,
    /// The width of its edge.
    blur: f64,
}

const PLAIN_DISC: Disc = Disc { at: [0.0; 2], radius: 11.0, contrast: 60.0, blur: 1.0 };

/// Tracks frames 0 to `last` of the discs that `scene` gives for each, and checks every row that is written. Returns the
/// files, and for each disc of the first frame the end of its line in cells.csv.
fn follow(last: usize, noise: f64, scene: impl Fn(f64) -> Vec<Disc>) -> (Files, Vec<(usize, String)>) {
    let mut rng = kernelmark_harness::random::generator(1, "noise", last);
    let mut paint = |frame: usize| {
        let discs = scene(frame as f64);
        let level = |at: usize| {
            let level = discs.iter().fold(0.0, |behind, disc| {
                let [x, y] = [at % SIZE[1], at / SIZE[1]].map(|at| at as f64);
                let cover = 1.0 / (1.0 + (((x - disc.at[0]).hypot(y - disc.at[1]) - disc.radius) / disc.blur).exp());
                behind + cover * (disc.contrast - behind)
            });
            (120.0 + level + noise * (0..3).map(|_| rng.random_range(-1.0..1.0)).sum::<f64>()).round() as u8
        };
        (0..SIZE[0] * SIZE[1]).map(level).collect()
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, avi::write(&Vec::from_iter((0..=last).map(&mut paint)), SIZE[1], PLAIN)).unwrap();
    let files = track(&format!("'{}'", file.path().display()), "auto").unwrap();

    let (rows, cells) = (files.table("tracks.csv"), files.text("cells.csv"));
    let miss =
        |row: &[f64], disc: usize| scene(row[0]).get(disc).map(|disc| (row[2] - disc.at[0]).hypot(row[3] - disc.at[1]));
    assert_eq!(cells.lines().count(), 1 + scene(0.0).len(), "{cells}");
    let end = |disc: usize| {
        let cell = rows.iter().find(|row| row[0] == 0.0 && miss(row, disc) <= Some(1.5)).expect("it is found")[1];
        let track = Vec::from_iter(rows.iter().filter(|row| row[1] == cell));
        track.iter().for_each(|row| assert!(miss(row, disc).is_some_and(|miss| miss <= 1.5), "{row:?}"));
        assert!((track[0][4] - scene(0.0)[disc].radius).abs() < 1.0, "{:?}", track[0]);
        let fields = Vec::from_iter(cells.lines().nth(1 + cell as usize).unwrap().split(','));
        assert_eq!(fields[6], (track.len() - 1).to_string());
        (track.len() - 1, fields[7..].join(" ").trim().to_owned())
    };
    let ends = (0..scene(0.0).len()).map(end).collect();
    (files, ends)
}

fn held(last: usize) -> (usize, String) {
    (last, String::new())
}

fn cases(usually: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(usually, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Default::default()
    }
}

/// With the deviation of the noise that it can be found in.
fn any_disc() -> impl Strategy<Value = (Disc, f64)> {
    (8.0..=20.0, 20.0..110.0_f64, any::<bool>(), 0.7..1.5, -0.02..0.09_f64).prop_map(
        |(radius, contrast, is_dark, blur, noise)| {
            (
                Disc { radius, contrast: if is_dark { -contrast } else { contrast }, blur, ..PLAIN_DISC },
                noise.max(0.0) * contrast,
            )
        },
    )
}

/// The place that far from the middle of the frame in that direction.
fn from_middle(angle: f64, distance: f64) -> [f64; 2] {
    [70.3 + distance * angle.cos(), 59.6 + distance * angle.sin()]
}

proptest! {
    #![proptest_config(cases(16))]

    #[test]
    fn any_cell_is_held_though_it_turns_straight_back((disc, noise) in any_disc(), angle in 0.0..6.3, speed in 0.0..2.4_f64) {
        let at = |frame: f64| from_middle(angle, speed.min(2.0) * (4.0 - (frame - 8.0).abs()));
        prop_assert_eq!(follow(14, noise, |frame| vec![Disc { at: at(frame), ..disc }]).1, [held(14)]);
    }
}

proptest! {
    #![proptest_config(cases(4))]

    #[test]
    fn a_cell_that_leaves_is_followed_to_the_edge((disc, noise) in any_disc(), angle in 0.0..6.3) {
        let at = |frame: f64| from_middle(angle, 30.0 + 2.0 * frame);
        let (last, end) = follow(40, noise, |frame| vec![Disc { at: at(frame), ..disc }]).1.remove(0);
        let [x, y] = at(last as f64);
        let room = x.min(y).min(SIZE[1] as f64 - 1.0 - x).min(SIZE[0] as f64 - 1.0 - y) - disc.radius;
        prop_assert!(end == "left" && (-2.0..2.0).contains(&room), "{end} with {room} to go");
    }

    #[test]
    fn a_cell_that_vanishes_or_jumps_is_lost((disc, noise) in any_disc(), jump in prop::option::of(6.0..30.0)) {
        let scene = |frame: f64| {
            let distance = if frame < 4.0 { Some(0.0) } else { jump };
            Vec::from_iter(distance.map(|distance| Disc { at: from_middle(1.0, distance), ..disc }))
        };
        prop_assert_eq!(follow(6, noise, scene).1, [(3, "lost".to_owned())]);
    }

    #[test]
    fn cells_that_run_into_each_other_merge((one, noise) in any_disc(), (other, _) in any_disc(), angle in 0.0..6.3) {
        let gap = |frame: f64| 12.0 - 2.0 * frame;
        let scene = |frame: f64| {
            let [one, other] = [(one, 1.0), (other, -1.0)]
                .map(|(disc, side)| Disc { at: from_middle(angle, side * (gap(frame) / 2.0 + disc.radius)), ..disc });
            vec![one, other]
        };
        let ends = follow(20, noise.min(1.5), scene).1;
        prop_assert!(ends.iter().all(|(last, end)| end.starts_with("merged ") && (-12.0..5.0).contains(&gap(*last as f64))), "{ends:?}");
    }

    #[test]
    fn a_stranger_that_covers_a_cell_ends_its_track_and_does_not_take_it_along((one, noise) in any_disc(), (other, _) in any_disc(), angle in 0.0..6.3) {
        let stranger = |frame: f64| Disc { at: from_middle(angle, one.radius + other.radius + 8.0 - 2.0 * frame), ..other };
        let scene = |frame: f64| [Disc { at: from_middle(0.0, 0.0), ..one }].into_iter().chain((frame > 0.0).then(|| stranger(frame))).collect();
        prop_assert!(follow(16, noise, scene).1[0].0 >= 2);
    }

    #[test]
    fn cells_that_pass_closely_are_both_held((one, noise) in any_disc(), (other, _) in any_disc()) {
        let scene = |frame: f64| {
            [(one, 1.0), (other, -1.0)]
                .map(|(disc, side)| Disc { at: [70.0 + side * (2.0 * frame - 24.0), 60.0 + side * (disc.radius + 2.5)], ..disc })
                .into()
        };
        prop_assert_eq!(follow(22, noise.min(1.5), scene).1, [held(22), held(22)]);
    }
}

#[test]
fn a_cell_is_held_while_it_fades_and_swells() {
    let disc = |frame: f64| Disc {
        at: from_middle(2.0, frame),
        radius: 14.0 + frame / 15.0,
        contrast: 100.0 * 0.95_f64.powf(frame),
        ..PLAIN_DISC
    };
    let (files, ends) = follow(30, 1.0, |frame| vec![disc(frame)]);
    assert_eq!(ends, [held(30)]);
    assert!((files.table("tracks.csv")[30][4] - 16.0).abs() < 0.5);
}

#[test]
fn the_others_go_on_after_an_end_which_the_picture_shows() {
    let scene = |frame: f64| {
        [[30.0 - 2.0 * frame, 30.0], [90.0, 80.0 - 1.3 * frame]].map(|at| Disc { at, ..PLAIN_DISC }).into()
    };
    let (files, ends) = follow(24, 2.0, scene);
    assert!(ends[0].1 == "left" && ends[1] == held(24), "{ends:?}");
    let picture = image::open(files.0.path().join("tracks.png")).unwrap().into_rgb8();
    let has = |colour: [u8; 3], [x, y]: [u32; 2]| {
        picture
            .enumerate_pixels()
            .any(|(i, j, pixel)| pixel.0 == colour && (i / 4).abs_diff(x) + (j / 4).abs_diff(y) < 14)
    };
    assert!(has([204, 121, 167], [10, 30]) && has([230, 159, 0], [90, 49]) && !has([230, 159, 0], [10, 30]));
}
