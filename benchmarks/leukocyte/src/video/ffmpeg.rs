//! Any other video, decoded by the ffmpeg program.

use super::frame::of_16_bits;
use super::{Frame, Frames, Storage, Video};
use kernelmark_harness::{Error, Result};
use ndarray::Array2;
use std::ffi::OsString;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

struct Ffmpeg(PathBuf);

/// Writes each frame of the first video stream once, whatever its time stamp, as 16 bits of grey in this `format`.
fn command(path: &Path, frames: Option<usize>, format: &str) -> Command {
    // The prefix keeps a name from being taken for an option or a protocol, and a playlist may name only files.
    let (mut command, input) = (Command::new("ffmpeg"), OsString::from_iter(["file:".as_ref(), path.as_os_str()]));
    command.args(["-v", "error", "-xerror", "-protocol_whitelist", "file", "-r", "25", "-i"]).arg(input);
    command.args(frames.iter().flat_map(|frames| ["-frames:v".into(), frames.to_string()]));
    command.args(["-map", "0:V:0", "-c:v", "rawvideo", "-pix_fmt", "gray16le", "-f", format, "-"]).stdin(Stdio::null());
    command
}

/// Decodes it up to frame `last`, since nothing less tells how many frames it has. `kind` says why ffmpeg is needed.
pub(super) fn open(path: &Path, kind: &str, last: Option<usize>) -> Result<Video> {
    let name = path.display().to_string();
    let output = command(path, last.map(|last| last + 1), "framecrc").output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::Input(format!(
            "{name} is not an uncompressed AVI or a TIFF stack ({kind}), so it needs ffmpeg, which is not installed"
        )),
        _ => Error::at("ffmpeg")(error),
    })?;
    let (listing, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    // A line may start with a decoder's name and address in brackets.
    let complaint =
        log.lines().next().map(|line| line.rsplit_once("] ").map_or(line, |(_, text)| text).trim().to_owned());
    let complaint = complaint.or_else(|| (!output.status.success()).then(|| output.status.to_string()));
    let size = listing.lines().find_map(|line| {
        let (cols, rows) = line.strip_prefix("#dimensions 0: ")?.split_once('x')?;
        Some([rows.parse().ok()?, cols.parse().ok()?])
    });
    let Some(size) = size else {
        let why = complaint.unwrap_or("it has no frames".into());
        return Err(Error::Input(format!("{name} is not a video that ffmpeg can read: {why}")));
    };
    let count = listing.lines().filter(|line| !line.starts_with('#')).count();
    let fault = complaint.map(|why| format!("ffmpeg finds it damaged: {why}"));
    Ok(Video { name, size, count, fault, notes: Vec::new(), storage: Box::new(Ffmpeg(path.into())) })
}

/// Ends with its reader.
struct Decoding(Child);

impl Drop for Decoding {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Storage for Ffmpeg {
    fn frames<'a>(&'a self, video: &'a Video, first: usize) -> Frames<'a> {
        let started =
            command(&self.0, Some(video.count), "rawvideo").stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut decoding = match started {
            Ok(child) => Decoding(child),
            Err(error) => return Box::new([Err(Error::at("ffmpeg")(error))].into_iter()),
        };
        let mut words = vec![0_u16; video.size[0] * video.size[1]];
        let frames = std::iter::from_fn(move || {
            let Decoding(child) = &mut decoding;
            child.stdout.as_mut()?.read_exact(bytemuck::cast_slice_mut(&mut words)).ok()?;
            let levels = words.iter().map(|word| of_16_bits(u16::from_le(*word))).collect();
            Array2::from_shape_vec(video.size, levels).ok().map(|levels| Ok(Frame::Floats(levels)))
        });
        Box::new(frames.skip(first))
    }
}
