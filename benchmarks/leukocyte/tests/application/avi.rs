//! Writing AVI files in the ways that other programs do.

/// How a file is stored.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub colour: bool,
    pub top_first: bool,
    /// Whether the palette runs from white to black.
    pub inverted: bool,
    /// Whether a sound stream comes first, and frames lie in `rec ` lists between its chunks.
    pub with_sound: bool,
    /// Whether the frames after the first are in a second RIFF chunk.
    pub extended: bool,
}

pub const PLAIN: Form = Form { colour: false, top_first: false, inverted: false, with_sound: false, extended: false };

fn chunk(name: &[u8], body: &[u8]) -> Vec<u8> {
    [name, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

fn list(name: &[u8], kind: &[u8], parts: &[Vec<u8>]) -> Vec<u8> {
    chunk(name, &[kind, &parts.concat()].concat())
}

/// `frames` are grey levels in rows of `cols`, from the top. An empty one is a dropped frame.
pub fn write(frames: &[Vec<u8>], cols: usize, form: Form) -> Vec<u8> {
    let (rows, flip) = ((frames[0].len() / cols) as i32, if form.inverted && !form.colour { 255 } else { 0 });
    let (height, bits) = (if form.top_first { -rows } else { rows }, if form.colour { 24 } else { 8 });
    let header = [40, cols as i32, height, bits << 16 | 1, 0, 0, 0, 0, 0, 0];
    let palette = (0..=255).filter(|_| !form.colour).map(|level: u8| [level ^ flip; 4]);
    let format: Vec<_> = header.map(i32::to_le_bytes).into_iter().chain(palette).flatten().collect();
    let stream = |kind: &[u8], format| {
        list(
            b"LIST",
            b"strl",
            &[
                chunk(b"strh", &[kind, &[0; 28], &(frames.len() as u32).to_le_bytes(), &[0; 20]].concat()),
                chunk(b"strf", format),
            ],
        )
    };
    let sound = if form.with_sound { stream(b"auds", &[1; 18]) } else { Vec::new() };
    let headers = list(b"LIST", b"hdrl", &[chunk(b"avih", &[0; 56]), sound, stream(b"vids", &format)]);

    let stored = |frame: &Vec<u8>| {
        let mut lines: Vec<Vec<u8>> = frame
            .chunks(cols)
            .map(|row| row.iter().flat_map(|level| vec![level ^ flip; bits as usize / 8]).collect())
            .collect();
        lines.iter_mut().for_each(|line| line.resize(line.len().next_multiple_of(4), 7));
        if !form.top_first {
            lines.reverse();
        }
        match form.with_sound {
            true => list(b"LIST", b"rec ", &[chunk(b"00wb", b"odd"), chunk(b"01dc", &lines.concat())]),
            false => chunk(b"00db", &lines.concat()),
        }
    };
    let movie = |frames: &[Vec<u8>]| list(b"LIST", b"movi", &frames.iter().map(stored).collect::<Vec<_>>());
    let (first, rest) = frames.split_at(if form.extended { 1 } else { frames.len() });
    let more = if form.extended { list(b"RIFF", b"AVIX", &[movie(rest)]) } else { Vec::new() };
    [list(b"RIFF", b"AVI ", &[headers, chunk(b"JUNK", b"00db."), movie(first), chunk(b"idx1", &[1; 16])]), more]
        .concat()
}
