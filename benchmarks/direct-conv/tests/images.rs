//! Filtering image files.

use direct_conv::DirectConv;
use image::{DynamicImage, GrayImage, ImageBuffer, Luma, Rgba};
use kernelmark_harness::InProcess;

fn filtered(image: impl Into<DynamicImage>, filter: &str) -> DynamicImage {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["in.png", "out.png"].map(|name| folder.path().join(name));
    image.into().save(&input).unwrap();
    let line = format!("--image '{}' --filter '{filter}' --output '{}'", input.display(), output.display());
    assert_eq!(InProcess::new::<DirectConv>().unwrap().passing(&line, &["auto"]), ["auto"]);
    image::open(output).unwrap()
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
    assert_eq!(filtered(image.clone(), "gaussian").as_rgba16(), Some(&image));
}

#[test]
fn bad_files_are_refused_and_the_input_is_never_overwritten() {
    let (folder, harness) = (tempfile::tempdir().unwrap(), InProcess::new::<DirectConv>().unwrap());
    let path = folder.path().join("in.png");
    let refusal =
        |rest: &str| harness.run(&format!("--image '{}' {rest}", path.display()), &["auto"]).unwrap_err().to_string();
    GrayImage::from_fn(64, 64, |x, y| Luma([(x * y) as u8])).save(&path).unwrap();
    assert!(refusal(&format!("--output '{}'", path.display())).contains("that is the input image"));
    let bytes = std::fs::read(&path).unwrap();
    for damaged in [&bytes[..bytes.len() / 2], b"text"] {
        std::fs::write(&path, damaged).unwrap();
        assert!(refusal("").contains("in.png is not a readable PNG"));
    }
}
