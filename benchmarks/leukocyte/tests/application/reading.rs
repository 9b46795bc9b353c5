//! Videos as people have them.

use crate::avi::{self, Form, PLAIN};
use crate::track;
use image::GrayImage;
use image::ImageFormat::{Bmp, Jpeg, Png, Pnm, Tiff, WebP};
use leukocyte::video::Video;
use leukocyte::video::synthetic::{Scene, size};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::path::Path;
use std::process::Command;

pub fn levels(path: &Path) -> Vec<Vec<u8>> {
    let exactly = |level: &f32| Some(*level as u8).filter(|byte| f32::from(*byte) == *level).unwrap();
    let video = Video::open(path).unwrap();
    let mut read = video.reader(0);
    (0..video.count).map(|_| read().unwrap().levels().iter().map(exactly).collect()).collect()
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
        let form = Form { colour, top_first, inverted, with_sound, extended };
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
fn a_folder_is_read_in_order_and_says_what_it_passes_over() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, level: u8, format| {
        GrayImage::from_pixel(1, 1, [level].into()).save_with_format(folder.path().join(name), format).unwrap();
    };
    let names = ["t0.25.PNG", "T0.5.tif", "t1.jpe", "t2.jfif", "t9.bmp", "t10.pgm", "t11.webp", "t12"];
    let formats = [Png, Tiff, Jpeg, Jpeg, Bmp, Pnm, WebP, Png];
    (0..8).for_each(|at| save(names[at], 8 * at as u8, formats[at]));
    assert_eq!(levels(folder.path()).concat(), [0, 8, 16, 24, 32, 40, 48, 56]);
    assert!(Video::open(folder.path()).unwrap().notes.is_empty());
    for other in ["notes.txt", "._t1.png"] {
        std::fs::write(folder.path().join(other), "x").unwrap();
    }
    GrayImage::new(2, 1).save(folder.path().join("thumbnail.png")).unwrap();
    let video = Video::open(folder.path()).unwrap();
    assert!(video.count == 8 && video.fault.unwrap().ends_with("thumbnail.png is 2 x 1, but the first frame is 1 x 1"));
    assert!(video.notes[0].contains("not images: 2, such as") && video.notes[1].contains("not one numbered series"));

    let refusal = |path: &Path| Video::open(path).err().unwrap().to_string();
    assert!(refusal(&folder.path().join("thumbnail.png")).contains("name a folder"));
    save("t09.png", 0, Png);
    assert!(refusal(folder.path()).contains("has both t09.png and t9.bmp"));
}

#[test]
fn a_tiff_frame_is_turned_upright_and_may_hold_floats() {
    use tiff::encoder::{TiffEncoder, colortype::Gray32Float};
    let folder = tempfile::tempdir().unwrap();
    let mut encoder = TiffEncoder::new(std::fs::File::create(folder.path().join("1.tif")).unwrap()).unwrap();
    let mut page = encoder.new_image::<Gray32Float>(2, 1).unwrap();
    page.encoder().write_tag(tiff::tags::Tag::Orientation, 6_u16).unwrap();
    page.write_data(&[2.0, 4.0]).unwrap();
    assert_eq!(Video::open(folder.path()).unwrap().frame(0).unwrap().levels(), ndarray::array![[510.0], [1020.0]]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn ffmpeg_gives_every_frame_of_other_videos_once() {
    let (folder, cols) = (tempfile::tempdir().unwrap(), size(1)[1]);
    let frames: Vec<_> = (0..7).map(|frame| Scene::new(1, 1).picture(3 * frame)).collect();
    std::fs::write(folder.path().join("plain.avi"), avi::write(&frames, cols, PLAIN)).unwrap();
    let convert = |name: &str, options: &str| {
        let mut command = Command::new("ffmpeg");
        command.args(["-v", "error", "-f", "rawvideo", "-pix_fmt", "gray", "-s", &format!("{cols}x{}", size(1)[0])]);
        command.args(["-i", "frames"]).args(options.split(' ')).arg(format!("file:{name}")).current_dir(&folder);
        assert!(command.status().unwrap().success());
        folder.path().join(name)
    };
    std::fs::write(folder.path().join("frames"), frames.concat()).unwrap();
    let uneven = convert("-a:b $c.mkv", "-vf setpts=N*N/TB -c:v ffv1");
    assert_eq!(levels(&uneven), frames);

    let tracks = |path: &Path| track(&format!("'{}'", path.display()), "auto").map(|files| files.table("tracks.csv"));
    let expected = tracks(&folder.path().join("plain.avi")).unwrap().concat();
    for (name, options) in [("a.avi", "-c:v mjpeg -q:v 2"), ("a.mjpeg", "-q:v 2"), ("a.mp4", "-c:v mpeg4 -q:v 1 -bf 2")]
    {
        let actual = tracks(&convert(name, options)).unwrap().concat();
        assert!(
            actual.len() == expected.len() && actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.5),
            "{name}"
        );
    }
    let bytes = std::fs::read(&uneven).unwrap();
    std::fs::write(&uneven, &bytes[..bytes.len() / 2]).unwrap();
    assert!(tracks(&uneven).unwrap_err().contains("ffmpeg finds it damaged"));
    std::fs::write(&uneven, [7; 999]).unwrap();
    assert!(tracks(&uneven).unwrap_err().contains("is not a video that ffmpeg can read"));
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
        (&b""[..], "", "is empty"),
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
