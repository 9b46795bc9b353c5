//! TIFF stacks, as microscopes and ImageJ write them.

use crate::reading::levels;
use leukocyte::video::Video;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::io::{Cursor, Seek, Write};
use std::path::PathBuf;
use tempfile::TempDir;
use tiff::encoder::{TiffEncoder, TiffKind};
use tiff::tags::Tag;

const COLS: usize = 3;

#[derive(Clone, Debug, Default)]
struct Form {
    is_big: bool,
    has_16_bits: bool,
    has_one_directory: bool,
    /// Red, green and blue, one after another.
    table: Option<Vec<u16>>,
    description: String,
}

fn pages<W: Write + Seek, K: TiffKind>(mut encoder: TiffEncoder<W, K>, frames: &[Vec<u8>], form: &Form) {
    let stored = |frame: &Vec<u8>| {
        Vec::from_iter(frame.iter().flat_map(|level| vec![*level; 1 + usize::from(form.has_16_bits)]))
    };
    let frames = Vec::from_iter(frames.iter().map(stored));
    for together in frames.chunks(if form.has_one_directory { frames.len() } else { 1 }) {
        let (mut page, bits) = (encoder.image_directory().unwrap(), if form.has_16_bits { 16 } else { 8 });
        let offset = page.write_data(&together.concat()[..]).unwrap() as usize;
        for (tag, value) in [
            (Tag::ImageWidth, COLS),
            (Tag::ImageLength, 8 * together[0].len() / bits / COLS),
            (Tag::StripOffsets, offset),
            (Tag::StripByteCounts, together[0].len()),
        ] {
            page.write_tag(tag, value as u32).unwrap();
        }
        page.write_tag(Tag::BitsPerSample, bits as u16).unwrap();
        page.write_tag(Tag::PhotometricInterpretation, if form.table.is_some() { 3_u16 } else { 1 }).unwrap();
        page.write_tag(Tag::ImageDescription, &*form.description).unwrap();
        form.table.iter().for_each(|table| page.write_tag(Tag::ColorMap, &table[..]).unwrap());
        page.finish().unwrap();
    }
}

/// The folder, and the stack in it.
fn write(frames: &[Vec<u8>], form: &Form) -> (TempDir, PathBuf) {
    let (folder, mut bytes) = (tempfile::tempdir().unwrap(), Cursor::new(Vec::new()));
    match form.is_big {
        true => pages(TiffEncoder::new_big(&mut bytes).unwrap(), frames, form),
        false => pages(TiffEncoder::new(&mut bytes).unwrap(), frames, form),
    }
    let path = folder.path().join("stack1.tif");
    std::fs::write(&path, bytes.into_inner()).unwrap();
    (folder, path)
}

fn frames(count: usize, len: usize) -> Vec<Vec<u8>> {
    (0..count).map(|index| (0..len).map(|at| (at * 37 + index * 11) as u8).collect()).collect()
}

fn image_j(lines: &str) -> Form {
    Form { description: format!("ImageJ=1.54f\n{}\n", lines.replace(' ', "\n")), ..Form::default() }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_form_gives_the_same_frames_and_no_cut_loses_one_in_silence(
        [rows, count] in [1..6_usize, 2..5],
        [is_big, has_16_bits, has_one_directory, is_green] in any::<[bool; 4]>(),
        cut in any::<prop::sample::Index>(),
    ) {
        let (frames, entries) = (frames(count, rows * COLS), if has_16_bits { 1 << 16 } else { 1 << 8 });
        let green = [0, u16::MAX / (entries - 1) as u16, 0].map(|step| Vec::from_iter((0..entries).map(|at: u32| at as u16 * step)));
        let (table, described) = (is_green.then(|| green.concat()), image_j(&format!("images={count} slices={count}")));
        let (folder, path) = write(&frames, &Form { is_big, has_16_bits, has_one_directory, table, ..described });
        prop_assert_eq!(&levels(&path), &frames);
        prop_assert_eq!(Video::open(&path)?.frame(count - 1)?.levels()[(0, 0)], f32::from(frames[count - 1][0]));
        std::fs::copy(&path, folder.path().join("stack2.tif"))?;
        prop_assert_eq!(levels(folder.path()), frames.iter().cycle().take(2 * count).cloned().collect::<Vec<_>>());

        let bytes = std::fs::read(&path)?;
        std::fs::write(&path, &bytes[..cut.index(bytes.len())])?;
        if let Ok(video) = Video::open(&path) {
            prop_assert!(video.fault.is_some() || levels(&path) == frames);
        }
    }
}

#[test]
fn a_palette_in_no_order_gives_its_colours() {
    let shuffled = Vec::from_iter((0..=255_u8).map(|index| 257 * u16::from(index.wrapping_mul(101))));
    let (_folder, path) =
        write(&[vec![1, 2, 3], vec![0; 3]], &Form { table: Some(shuffled.repeat(3)), ..Form::default() });
    assert_eq!(levels(&path)[0], [101, 202, 47]);
}

#[test]
fn pages_that_are_not_one_series_in_time_are_named() {
    let described = |text: &str| Form { description: text.into(), ..Form::default() };
    let uneven = [frames(2, COLS), frames(1, 2 * COLS)].concat();
    for (frames, form, count, fault) in [
        (frames(6, COLS), image_j("images=6 channels=2 frames=3"), 0, "has 2 x 3 channels, slices or times"),
        (frames(6, COLS), described(r#"<OME><Pixels SizeC="1" SizeT="3" SizeZ="2"/></OME>"#), 0, "has 2 x 3 channels"),
        (frames(6, COLS), described(r#"{"shape": [3, 2, 1, 3]}"#), 0, "has 3 x 2 channels"),
        (frames(3, COLS), image_j("images=5"), 3, "is cut short"),
        (uneven, Form::default(), 2, "is 3 x 2 on page 3, but the first frame is 3 x 1"),
    ] {
        let video = Video::open(&write(&frames, &form).1).unwrap();
        assert!(video.count == count && video.fault.as_ref().unwrap().contains(fault), "{:?}", video.fault);
    }
}
