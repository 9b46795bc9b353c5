//! The lines of data, parsed a block at a time on all threads. Memory grows with what is really there, never by the
//! header's word.

use super::entry;
use super::header::{Header, Symmetry};
use super::text::{Blocks, is_data, take_line, words};
use crate::files::Fault;
use crate::files::assemble::{Batch, Entry};
use rayon::prelude::*;
use std::io::Read;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// The entries of each block, in the file's order.
pub(super) fn read<const PARTS: usize>(
    header: &Header,
    blocks: &mut Blocks<impl Read + Send>,
) -> Result<Vec<Batch<PARTS>>, Fault> {
    let (failed, found, mut cursor) = (AtomicBool::new(false), AtomicUsize::new(0), Cursor::new(header));
    let numbered = std::iter::from_fn(|| {
        let block = (!failed.load(Relaxed)).then(|| blocks.next().transpose())??;
        failed.fetch_or(block.is_err(), Relaxed);
        let start = cursor;
        if let (Some(cursor), Ok(block)) = (&mut cursor, &block) {
            cursor.pass(header, block);
        }
        Some((start, block))
    });
    let parse = |entries: &mut Vec<_>, (index, (cursor, block)): (usize, (_, Result<Vec<u8>, Fault>))| {
        let parsed = block.and_then(|block| parse_block(header, &block, cursor, entries)).map(|lines| {
            // Entries past the declared number are only counted.
            if found.fetch_add(entries.len(), Relaxed) > header.listed {
                entries.clear();
            }
            for index in 0..entries.len() {
                entries.extend(entries[index].mirrored(header.symmetry));
            }
            (lines, Batch::new(header.size(), entries))
        });
        failed.fetch_or(parsed.is_err(), Relaxed);
        (index, parsed)
    };
    let mut parsed: Vec<_> = numbered.fuse().enumerate().par_bridge().map_init(Vec::new, parse).collect();
    parsed.sort_unstable_by_key(|(index, _)| *index);

    let (mut batches, mut lines_before) = (Vec::new(), header.line);
    for (_, outcome) in parsed {
        let (lines, batch) = outcome.map_err(|fault| fault.after(lines_before))?;
        lines_before += lines;
        batches.push(batch);
    }
    match found.into_inner() {
        found if found == header.listed => Ok(batches),
        found => Err(Fault::AtLine(
            header.line,
            format!("{} entries declared, {found} found by the end, at line {lines_before}", header.listed),
        )),
    }
}

/// The first line of data whose position is the one sought.
pub(super) fn find(
    header: &Header,
    mut blocks: Blocks<impl Read>,
    mut is_sought: impl FnMut((u32, u32)) -> bool,
) -> Result<Option<usize>, Fault> {
    let (mut number, mut cursor) = (header.line, Cursor::new(header));
    while let Some(block) = blocks.next()? {
        let mut text = &block[..];
        while !text.is_empty() {
            number += 1;
            let position = Some(take_line(&mut text)).filter(|line| is_data(line)).and_then(|line| match &mut cursor {
                Some(cursor) => Some(cursor.next(header)),
                None => entry::position(header, &mut words(&String::from_utf8_lossy(line))).ok(),
            });
            if position.is_some_and(&mut is_sought) {
                return Ok(Some(number));
            }
        }
    }
    Ok(None)
}

/// Replaces `entries` with those of a block, and returns the number of its lines.
fn parse_block<const PARTS: usize>(
    header: &Header,
    mut text: &[u8],
    mut cursor: Option<Cursor>,
    entries: &mut Vec<Entry<PARTS>>,
) -> Result<usize, Fault> {
    entries.clear();
    let mut lines = 0;
    while !text.is_empty() {
        lines += 1;
        if !header.array
            && let Some((entry, rest)) = Entry::plain(header, text)
        {
            entries.push(entry);
            text = rest;
            continue;
        }
        let line = take_line(&mut text);
        if is_data(line) {
            let position = cursor.as_mut().map(|cursor| cursor.next(header));
            let entry = Entry::parse(header, position, &String::from_utf8_lossy(line));
            entries.push(entry.map_err(|cause| Fault::AtLine(lines, cause))?);
        }
    }
    Ok(lines)
}

/// The position of an array's next value. They go down the columns of the matrix, or of its lower triangle.
#[derive(Clone, Copy)]
struct Cursor {
    row: usize,
    col: usize,
}

impl Cursor {
    fn new(header: &Header) -> Option<Self> {
        header.array.then(|| Self::top(header, 0))
    }

    fn top(header: &Header, col: usize) -> Self {
        match header.symmetry {
            Symmetry::General => Self { row: 0, col },
            Symmetry::Symmetric | Symmetry::Hermitian => Self { row: col, col },
            Symmetry::Skew => Self { row: col + 1, col },
        }
    }

    /// Values past the last position, for which the file is refused, all get one that is off the diagonal.
    fn next(&mut self, header: &Header) -> (u32, u32) {
        let Self { row, col } = *self;
        if row >= header.rows || col >= header.cols {
            return (0, 1);
        }
        *self = if row + 1 < header.rows { Self { row: row + 1, col } } else { Self::top(header, col + 1) };
        (row as u32, col as u32)
    }

    /// Moves past the values of a block.
    fn pass(&mut self, header: &Header, mut text: &[u8]) {
        while !text.is_empty() {
            if is_data(take_line(&mut text)) {
                self.next(header);
            }
        }
    }
}
