//! Videos as people have them.

use crate::avi::{self, Form, PLAIN};
use crate::track;
use image::GrayImage;
use leukocyte::video::Video;
use leukocyte::video::synthetic::{Scene, size};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::path::Path;

fn levels(path: &Path) -> Vec<Vec<u8>> {
    let exactly = |level: &f32| Some(*level as u8).filter(|byte| f32::from(*byte) == *level).unwrap();
    Video::open(path).unwrap().frames().map(|frame| frame().unwrap().iter().map(exactly).collect()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_form_gives_the_same_frames_and_any_cut_is_noticed(
        [rows, cols, count] in [1..6_usize, 1..10, 1..4],
        [colour, top_first, inverted, with_sound, extended] in any::<[bool; 5]>(),
        (seed, cut) in any::<(u8, prop::sample::Index)>(),
    ) {
        let frame = |index| (0..rows * cols).map(|at| ((at * 37 + index * 11) as u8).wrapping_add(seed)).collect();
        let (frames, file): (Vec<Vec<u8>>, _) = ((0..count).map(frame).collect(), tempfile::NamedTempFile::new()?);
        let form = Form { colour, top_first, inverted, with_sound, extended, ..PLAIN };
        let bytes = avi::write(&frames, cols, form);
        std::fs::write(&file, &bytes)?;
        prop_assert!(Video::open(file.path())?.fault.is_none());
        prop_assert_eq!(&levels(file.path()), &frames);

        std::fs::write(&file, &bytes[..cut.index(bytes.len())])?;
        if let Ok(video) = Video::open(file.path()) {
            prop_assert!(video.fault.is_some() || video.count == count);
            prop_assert!(frames.starts_with(&levels(file.path())));
        }
    }
}

#[test]
fn a_dropped_frame_repeats_the_one_before() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, avi::write(&[vec![1], vec![], vec![3]], 1, PLAIN)).unwrap();
    assert_eq!(levels(file.path()), [[1], [1], [3]]);
}

#[test]
fn a_folder_is_read_in_natural_order() {
    let folder = tempfile::tempdir().unwrap();
    for (name, level) in [("f10.png", 10), ("F9.tif", 9), ("f1.PNG", 1)] {
        GrayImage::from_pixel(1, 1, [level].into()).save(folder.path().join(name)).unwrap();
    }
    for other in ["notes.txt", "._f1.png"] {
        std::fs::write(folder.path().join(other), "x").unwrap();
    }
    assert_eq!(levels(folder.path()), [[1], [9], [10]]);
    GrayImage::new(2, 1).save(folder.path().join("f11.png")).unwrap();
    let video = Video::open(folder.path()).unwrap();
    assert!(video.count == 3 && video.fault.unwrap().ends_with("f11.png is 2 x 1, but the first frame is 1 x 1"));
    assert!(Video::open(&folder.path().join("f11.png")).err().unwrap().to_string().contains("name a folder"));
}

#[test]
fn a_tiff_frame_is_turned_upright_and_may_hold_floats_but_only_one_page() {
    use tiff::encoder::{TiffEncoder, colortype::Gray32Float};
    let folder = tempfile::tempdir().unwrap();
    let mut encoder = TiffEncoder::new(std::fs::File::create(folder.path().join("1.tif")).unwrap()).unwrap();
    let mut page = encoder.new_image::<Gray32Float>(2, 1).unwrap();
    page.encoder().write_tag(tiff::tags::Tag::Orientation, 6_u16).unwrap();
    page.write_data(&[2.0, 4.0]).unwrap();
    assert_eq!(Video::open(folder.path()).unwrap().frame(0).unwrap(), ndarray::array![[510.0], [1020.0]]);
    encoder.write_image::<Gray32Float>(2, 1, &[0.0; 2]).unwrap();
    assert!(Video::open(folder.path()).unwrap().fault.unwrap().contains("several pages"));
}

#[test]
fn what_cannot_be_tracked_gets_a_plain_message() {
    let folder = tempfile::tempdir().unwrap();
    let (path, [rows, cols]) = (folder.path().join("my $video.avi"), size(1));
    let run = |bytes: &[u8], flags: &str| {
        std::fs::write(&path, bytes).unwrap();
        track(&format!("'{}' {flags}", path.display()), "auto")
    };
    let frames: Vec<_> = (0..3).map(|frame| Scene::new(1, 1).picture(frame)).collect();
    let whole = avi::write(&frames, cols, PLAIN);
    let cut = &whole[..whole.len() - 100];
    for (bytes, flags, message) in [
        (&avi::write(&frames, cols, Form { codec: *b"MJPG", ..PLAIN })[..], "", "its codec is MJPG. Convert it with"),
        (b"\0\0\0 ftypisom", "", "my $video.avi' -an -c:v rawvideo -pix_fmt bgr24"),
        (b"", "", "is empty"),
        (&whole[..100], "", "cut short within its headers"),
        (cut, "", "has too few frames (the file is cut short): 2, of which"),
        (
            &whole,
            "--frames 3",
            "has too few frames: 3, of which the first is for finding the cells. The most is --frames 2",
        ),
        (&avi::write(&[vec![0; 44 * 50]], 50, PLAIN), "", "frames of 50 x 44 are too small; the least is 45 x 45"),
        (&whole, "--as-rodinia", "too small; the least is 45 x 329"),
        (&whole, "--rows 200-300", "--rows has none of the rows 22-92"),
        (&avi::write(&[vec![9; rows * cols]], cols, PLAIN), "", "has no cells in rows 22-92"),
    ] {
        let refusal = run(bytes, flags).err().unwrap();
        assert!(refusal.contains(message), "{refusal}");
    }
    assert_eq!(run(cut, "--frames 1").unwrap().table("tracks.csv").len(), 2);
}
