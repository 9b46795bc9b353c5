//! Writing the images that `--output` asks for.

use image::DynamicImage;
use image::codecs::png::PngEncoder;
use kernelmark_bench::{Error, Result, note, write_atomically};
use std::io;
use std::path::Path;

fn ends_in(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

fn refuse(path: &Path, why: &str) -> Result<()> {
    Err(Error::Input(format!("--output {}: {why}", path.display())))
}

/// Refuses a name that has none of these `endings`, or no folder to be in.
pub fn check_name(path: &Path, endings: &[&str]) -> Result<()> {
    if !endings.iter().any(|ending| ends_in(path, ending)) {
        refuse(path, &format!("the name must end in .{}", endings.join(" or .")))
    } else if path.parent().is_some_and(|folder| !Path::new(".").join(folder).is_dir()) {
        refuse(path, "its folder does not exist")
    } else {
        Ok(())
    }
}

/// Refuses a file that would replace `input`.
pub fn check_apart(path: &Path, input: &Path) -> Result<()> {
    let is_input = path.canonicalize().is_ok_and(|path| input.canonicalize().is_ok_and(|input| path == input));
    if is_input { refuse(path, "that is the input image") } else { Ok(()) }
}

/// Writes a text PGM if the name ends so, and otherwise a PNG.
pub fn write(path: &Path, image: &DynamicImage) -> Result<()> {
    write_atomically(path, |file| match ends_in(path, "pgm") {
        true => write_pgm(file, image),
        false => image.write_with_encoder(PngEncoder::new(file)).map_err(io::Error::other),
    })?;
    note!("wrote {}", path.display());
    Ok(())
}

/// A line for each row.
fn write_pgm(file: &mut dyn io::Write, image: &DynamicImage) -> io::Result<()> {
    let unit = if image.color().bytes_per_pixel() == image.color().channel_count() { 257 } else { 1 };
    writeln!(file, "P2\n{} {}\n{}", image.width(), image.height(), u16::MAX / unit)?;
    image.to_luma16().rows().try_for_each(|row| {
        writeln!(file, "{}", Vec::from_iter(row.map(|pixel| (pixel[0] / unit).to_string())).join(" "))
    })
}
