//! Uncompressed AVI, as Microsoft's AVI RIFF reference and OpenDML's extension to several RIFF chunks define it.
//!
//! Frames are found by walking the chunks, so no index is needed and none is kept.

use super::frame::grey;
use super::{Frame, Frames, Storage, Video};
use kernelmark_harness::{Error, Result};
use ndarray::Array2;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

/// A format chunk is read this far: a bitmap header of any version, and a palette.
const FORMAT_BYTES: u64 = 124 + 1024;
/// What ffmpeg leaves as a list's size and as a stream's frames when it cannot go back to fill them in.
const UNKNOWN_SIZE: u32 = u32::MAX;
const UNKNOWN_FRAMES: u32 = 1 << 30;

/// A stream's number, the frames that it declares and its format chunk.
type Stream = ([u8; 2], usize, Vec<u8>);

struct Avi {
    file: File,
    len: u64,
    /// The number of the first video stream, as chunks spell it.
    stream: [u8; 2],
    format: Format,
}

#[derive(Default)]
struct Format {
    rows: usize,
    cols: usize,
    top_first: bool,
    /// The grey of each byte, or nothing for three bytes of blue, green and red.
    palette: Option<Vec<f32>>,
}

fn bytes(mut file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

fn word(bytes: &[u8], at: usize) -> u32 {
    bytes.get(at..at + 4).and_then(|word| word.try_into().ok()).map_or(0, u32::from_le_bytes)
}

/// The name and the contents' place of every chunk, lists included, which are then entered. A place may end past `len`.
fn chunks(file: &File, len: u64) -> impl Iterator<Item = io::Result<([u8; 4], Range<u64>)>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = Some(at + 8).filter(|start| *start <= len)?;
        at = len;
        Some(bytes(file, start - 8..start).map(|header| {
            let (name, size) = (word(&header, 0).to_le_bytes(), word(&header, 4));
            let is_list = [b"RIFF", b"LIST"].contains(&&name);
            at = start + if is_list { 4 } else { u64::from(size).next_multiple_of(2) };
            (name, start..start + if is_list && size == UNKNOWN_SIZE { 0 } else { u64::from(size) })
        }))
    })
    // Zeros are what a crash leaves of a file's end, and would otherwise be walked eight at a time.
    .take_while(|chunk| !matches!(chunk, Ok(([0, 0, 0, 0], _))))
}

impl Format {
    /// From a `BITMAPINFOHEADER` and its palette.
    fn parse(header: &[u8]) -> Result<Self, String> {
        let (width, height, bits) = (word(header, 4) as i32, word(header, 8) as i32, word(header, 12) >> 16);
        let (codec, colours) =
            (word(header, 16).to_le_bytes(), header.get(word(header, 0) as usize..).unwrap_or_default());
        let is_luma = [b"Y800", b"Y8  ", b"GREY"].contains(&&codec);
        if !is_luma && ![&[0; 4], b"DIB "].contains(&&codec) {
            return Err(format!("its codec is {}", codec.escape_ascii()));
        }
        let colour = |level: usize| match colours.get(4 * level..4 * level + 3) {
            Some(&[blue, green, red]) if !is_luma => grey([red, green, blue].map(f32::from)),
            _ => level as f32,
        };
        let palette = match bits {
            8 => Some((0..256).map(colour).collect()),
            24 if !is_luma => None,
            _ => return Err(format!("it has {bits} bits a pixel, not 8 or 24")),
        };
        Ok(Self {
            rows: height.unsigned_abs() as usize,
            cols: width.max(0) as usize,
            top_first: height < 0 || is_luma,
            palette,
        })
    }

    /// The bytes from one row to the next in a frame of `len` bytes. Rows should be padded to four, but not all are.
    fn pitch(&self, len: u64) -> Option<usize> {
        let row = self.cols * if self.palette.is_some() { 1 } else { 3 };
        [row.next_multiple_of(4), row].into_iter().find(|pitch| (pitch * self.rows) as u64 == len)
    }
}

/// The video or, within `Ok`, why this is not an uncompressed AVI.
pub(super) fn open(file: File, name: &str) -> Result<Result<Video, String>> {
    let len = file.metadata().map_err(Error::at(name))?.len();
    let start = bytes(&file, 0..len.min(12)).map_err(Error::at(name))?;
    if !(start.starts_with(b"RIFF") && start.ends_with(b"AVI ")) {
        return Ok(Err("it is another kind of file".into()));
    }
    let mut avi = Avi { file, len, stream: [0; 2], format: Format::default() };
    let (stream, declared, header) = avi.video_stream().map_err(Error::at(name))?.ok_or_else(|| {
        Error::Input(format!("{name} has no video stream: it is cut short within its headers, or holds only sound"))
    })?;
    (avi.stream, avi.format) = match Format::parse(&header) {
        Ok(format) => (stream, format),
        Err(why) => return Ok(Err(why)),
    };

    let (rows, cols, mut count, mut reached, mut walked) = (avi.format.rows, avi.format.cols, 0, 0, 0);
    for chunk in chunks(&avi.file, len) {
        let (id, place) = chunk.map_err(Error::at(name))?;
        // An index that is missing loses nothing.
        reached = reached.max(if [b"RIFF", b"idx1"].contains(&&id) { 0 } else { place.end });
        walked = if [b"RIFF", b"LIST"].contains(&&id) { place.start + 4 } else { place.end.next_multiple_of(2) };
        let size = place.end - place.start;
        if avi.is_frame(id) && place.end <= len {
            if avi.format.pitch(size).is_none() && (size > 0 || count == 0) {
                return Err(Error::Input(format!(
                    "{name} is damaged: frame {count} has {size} bytes, which is no frame of {cols} x {rows}"
                )));
            }
            count += 1;
        }
    }
    let fault = (reached > len || walked < reached || count < declared).then(|| "the file is cut short".into());
    Ok(Ok(Video { name: name.into(), size: [rows, cols], count, fault, notes: Vec::new(), storage: Box::new(avi) }))
}

impl Avi {
    /// The first video stream.
    fn video_stream(&self) -> io::Result<Option<Stream>> {
        let (mut streams, mut header) = (0_u8, Vec::new());
        for chunk in chunks(&self.file, self.len) {
            match chunk? {
                (id, place) if place.end > self.len && ![b"RIFF", b"LIST"].contains(&&id) => break,
                (id, place) if &id == b"strh" && streams < 100 => {
                    header = bytes(&self.file, place.start..place.end.min(place.start + 36))?;
                    streams += 1;
                }
                (id, place) if &id == b"strf" && header.starts_with(b"vids") => {
                    let number = [(streams - 1) / 10, (streams - 1) % 10].map(|digit| b'0' + digit);
                    let declared = Some(word(&header, 32)).filter(|frames| *frames < UNKNOWN_FRAMES).unwrap_or(0);
                    return Ok(Some((
                        number,
                        declared as usize,
                        bytes(&self.file, place.start..place.end.min(place.start + FORMAT_BYTES))?,
                    )));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn is_frame(&self, id: [u8; 4]) -> bool {
        id[..2] == self.stream && [b"db", b"dc"].contains(&&[id[2], id[3]])
    }

    fn read(&self, place: Range<u64>) -> io::Result<Frame> {
        let Format { rows, cols, top_first, palette } = &self.format;
        let pitch =
            self.format.pitch(place.end - place.start).ok_or_else(|| io::Error::other("the file has changed"))?;
        let bytes = bytes(&self.file, place)?;
        let lines = (0..*rows).map(|y| &bytes[pitch * if *top_first { y } else { rows - 1 - y }..][..pitch]);
        let frame = match palette {
            Some(greys) if greys.iter().copied().eq((0..=u8::MAX).map(f32::from)) => {
                let levels = Vec::from_iter(lines.map(|line| &line[..*cols])).concat();
                Array2::from_shape_vec((*rows, *cols), levels).map(Frame::Bytes)
            }
            _ => {
                let mut levels = Vec::with_capacity(rows * cols);
                lines.for_each(|line| match palette {
                    Some(greys) => levels.extend(line[..*cols].iter().map(|byte| greys[usize::from(*byte)])),
                    None => {
                        levels.extend(line[..3 * cols].chunks(3).map(|bgr| grey([2, 1, 0].map(|at| bgr[at].into()))))
                    }
                });
                Array2::from_shape_vec((*rows, *cols), levels).map(Frame::Floats)
            }
        };
        frame.map_err(io::Error::other)
    }
}

impl Storage for Avi {
    /// An empty chunk is a dropped frame, for which the one before is shown again.
    fn frames<'a>(&'a self, video: &'a Video, first: usize) -> Frames<'a> {
        let frames =
            chunks(&self.file, self.len).filter(|chunk| chunk.as_ref().map_or(true, |(id, _)| self.is_frame(*id)));
        let mut shown = 0..0;
        let places = frames.take(video.count).map(move |chunk| {
            shown = Some(chunk?.1).filter(|place| !place.is_empty()).unwrap_or(shown.clone());
            Ok(shown.clone())
        });
        Box::new(
            places.skip(first).map(|place| place.and_then(|place| self.read(place)).map_err(Error::at(&video.name))),
        )
    }
}
