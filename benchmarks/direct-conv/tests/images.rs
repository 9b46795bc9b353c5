//! Filtering image files.

use direct_conv::DirectConv;
use image::{DynamicImage, GrayImage, ImageBuffer, Luma, Rgba};
use kernelmark_harness::InProcess;
use std::path::Path;
use tempfile::TempDir;

/// Filters the file that `write` makes in a new folder, and returns that folder, which has `out.png` or its like.
fn filter_file(name: &str, write: impl FnOnce(&Path), filters: &str, variant: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = [name, "out.png"].map(|name| folder.path().join(name));
    write(&input);
    let line = format!("--image '{}' {filters} --output '{}'", input.display(), output.display());
    assert_eq!(InProcess::new::<DirectConv>().unwrap().passing(&line, &[variant]), [variant]);
    folder
}

fn open(folder: &TempDir, name: &str) -> DynamicImage {
    image::open(folder.path().join(name)).unwrap()
}

fn filtered(image: impl Into<DynamicImage>, filter: &str) -> DynamicImage {
    let write = |path: &Path| image.into().save(path).unwrap();
    open(&filter_file("in.png", write, &format!("--filter '{filter}'"), "auto"), "out.png")
}

#[test]
fn edges_repeat_and_filters_are_not_flipped() {
    let image = GrayImage::from_raw(3, 2, vec![10, 20, 30, 40, 50, 60]).unwrap();
    assert_eq!(filtered(image, "0 0 0  0 0 1  0 0 0").as_luma8().unwrap().as_raw(), &[20, 30, 30, 50, 60, 60]);
}

#[test]
fn results_are_clamped() {
    let image = GrayImage::from_raw(3, 2, vec![0, 200, 0, 0, 200, 0]).unwrap();
    assert_eq!(filtered(image, "sharpen").as_bytes(), [0, 255, 0, 0, 255, 0]);
}

#[test]
fn sobel_gives_the_length_of_the_gradient() {
    let ramp = GrayImage::from_fn(3, 3, |x, y| Luma([(3 * x + 4 * y) as u8]));
    assert_eq!(filtered(ramp, "sobel").as_luma8().unwrap()[(1, 1)], Luma([40]));
}

#[test]
fn colour_depth_and_alpha_are_kept() {
    let image = ImageBuffer::from_fn(5, 4, |x, _| Rgba([1000_u16, 2001, 60002, 7 * x as u16]));
    for name in ["in.png", "in.tif"] {
        let folder = filter_file(name, |path| image.save(path).unwrap(), "--filter gaussian", "auto");
        assert_eq!(open(&folder, "out.png").as_rgba16(), Some(&image));
    }
}

#[test]
fn grey_tiffs_may_have_alpha_or_floats() {
    use tiff::encoder::{TiffEncoder, colortype};
    let encoder = |path: &Path| TiffEncoder::new(std::fs::File::create(path).unwrap()).unwrap();
    let with_alpha = |path: &Path| {
        let mut encoder = encoder(path);
        let mut image = encoder.new_image::<colortype::Gray8>(3, 2).unwrap();
        image.extra_samples(&[tiff::tags::ExtraSamples::UnassociatedAlpha]).unwrap();
        image.write_data(&[9, 1, 9, 2, 9, 3, 9, 4, 9, 5, 9, 6]).unwrap();
    };
    let folder = filter_file("in.tif", with_alpha, "--filter box", "auto");
    assert_eq!(open(&folder, "out.png").as_bytes(), [9, 1, 9, 2, 9, 3, 9, 4, 9, 5, 9, 6]);
    let floats = |levels: [f32; 3]| {
        let write = |path: &Path| encoder(path).write_image::<colortype::Gray32Float>(3, 1, &levels).unwrap();
        open(&filter_file("in.tif", write, "--filter 1", "auto"), "out.png").into_luma16().into_raw()
    };
    assert_eq!([floats([0.2, 0.4, 0.6]), floats([10.0, 46.0, 190.0])], [[13107, 26214, 39321], [0, 13107, 65535]]);
}

#[test]
fn tiffs_may_have_tiles_planes_and_packed_bits() {
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    for name in ["tiled-lzw", "tiled-planar", "packed-12bit"] {
        let copy = |path: &Path| assert!(std::fs::copy(files.join(format!("{name}.tif")), path).is_ok());
        let actual = open(&filter_file("in.tif", copy, "--filter box", "auto"), "out.png").into_rgb8();
        let expected = image::open(files.join(format!("{name}-box.png"))).unwrap().into_rgb8();
        assert_eq!(actual.dimensions(), expected.dimensions());
        assert!(actual.iter().zip(&*expected).all(|(a, b)| a.abs_diff(*b) <= 1), "{name}");
    }
}

#[test]
fn every_format_gives_the_same_image() {
    let image = ImageBuffer::from_fn(5, 4, |x, y| image::Rgb([x, y, x * y].map(|level| 20 * level as u8)));
    for name in ["in.bmp", "in.ppm", "in.webp", "in.tif"] {
        let folder = filter_file(name, |path| image.save(path).unwrap(), "--filter 1", "auto");
        assert_eq!(open(&folder, "out.png").as_rgb8(), Some(&image), "{name}");
    }
}

#[test]
fn several_filters_in_one_pass_give_what_each_gives_alone() {
    let image = GrayImage::from_raw(3, 2, vec![10, 200, 30, 140, 50, 60]).unwrap();
    let alone = [("sobel", "sobel"), ("sharpen", "sharpen"), ("3", "0 0 0 0 2 0 0 0 0"), ("box", "box")];
    let alone = alone.map(|(name, filter)| (format!("out-{name}.png"), filtered(image.clone(), filter)));
    for variant in ["auto", "float4"] {
        let filters = "--filter sobel,Sharpen --filter 2 --filter box";
        let folder = filter_file("in.png", |path| image.save(path).unwrap(), filters, variant);
        alone.iter().for_each(|(name, expected)| assert_eq!(&open(&folder, name), expected, "{variant}: {name}"));
    }
}

#[test]
fn bad_files_are_refused_and_the_input_is_never_overwritten() {
    let (folder, harness) = (tempfile::tempdir().unwrap(), InProcess::new::<DirectConv>().unwrap());
    let refusal = |path: &Path, rest: &str| {
        harness.run(&format!("--image '{}' {rest}", path.display()), &["auto"]).unwrap_err().to_string()
    };
    for name in ["in-box.png", "in.jpg", "in.tif"] {
        let path = folder.path().join(name);
        GrayImage::from_fn(64, 64, |x, y| Luma([(x * y) as u8])).save(&path).unwrap();
        if name == "in-box.png" {
            let several = format!("--filter box,sobel --output '{}'", folder.path().join("in.png").display());
            for rest in [format!("--output '{}'", path.display()), several] {
                assert!(refusal(&path, &rest).contains("that is the input image"));
            }
        }
        let bytes = std::fs::read(&path).unwrap();
        for damaged in [&bytes[..bytes.len() * 3 / 4], b"text"] {
            std::fs::write(&path, damaged).unwrap();
            assert!(refusal(&path, "").contains(&format!("{name} is not a readable PNG")));
        }
    }
}

#[test]
fn an_oversized_image_is_refused_from_its_header() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.jpg");
    GrayImage::new(8, 8).save(&path).unwrap();
    let mut bytes = std::fs::read(&path).unwrap();
    let frame = bytes.windows(2).position(|pair| pair == [0xff, 0xc0]).unwrap();
    bytes[frame + 5..frame + 9].fill(0xf0);
    std::fs::write(&path, bytes).unwrap();
    let refusal = InProcess::new::<DirectConv>().unwrap().run(&format!("--image '{}'", path.display()), &["auto"]);
    assert!(refusal.unwrap_err().to_string().contains("is 61680 x 61680: h x w with its padding is over the limit"));
}
