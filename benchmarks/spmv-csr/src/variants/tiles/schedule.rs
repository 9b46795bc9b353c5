//! The order of one tile's entries: by column as far as possible, in steps within which no slot occurs twice.

use super::Band;
use crate::variants::PADDING;
use kernelmark_sparse::matrix::Pattern;
use rayon::prelude::*;

/// The columns that a key can tell apart.
const REACH: u32 = 1 << 16;
/// Steps begin at multiples of this many entries, so that their loads are aligned.
const ALIGNMENT: usize = 32;
/// The most slots that one work-item folds in the first round.
const FOLD: usize = 64;

/// The most entries of a step, and the most slots of a tile.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub step: usize,
    pub slots: usize,
}

impl Limits {
    /// The slots kept for long rows. With these, no slot is needed in more than every second step.
    pub fn spare(self) -> usize {
        2 * self.step
    }

    /// The most rows of a tile.
    pub fn rows(self) -> usize {
        self.slots - self.spare()
    }
}

/// An entry of a band. Its row counts from the band's first.
#[derive(Clone, Copy)]
struct Entry {
    col: u32,
    row: u32,
    index: u32,
}

pub(super) struct Tile {
    pub slots: usize,
    /// The first entry, the entries and the lowest column of each.
    pub steps: Vec<[u32; 3]>,
    pub folds: [Vec<[u32; 4]>; 2],
    pub keys: Vec<u32>,
    /// The matrix's entry for each key.
    pub entries: Vec<u32>,
}

/// The slots of one row, which take its entries in turn: the row's own, then `extra` more from `first` on.
#[derive(Clone, Copy)]
struct Slots {
    first: usize,
    extra: usize,
    turn: usize,
}

impl Tile {
    pub fn of_band(pattern: Pattern, band: &Band, limits: Limits) -> Vec<Self> {
        let mut entries = Vec::with_capacity(pattern.span(band.rows.clone()).len());
        for (row, indices) in (0..).zip(band.rows.clone().map(|row| pattern.row(row))) {
            entries.extend(indices.map(|index| Entry { col: pattern.columns[index], row, index: index as u32 }));
        }
        entries.par_sort_unstable_by_key(|entry| u64::from(entry.col) << 32 | u64::from(entry.row));
        let part = |part: usize| &entries[entries.len() * part / band.parts..entries.len() * (part + 1) / band.parts];
        (0..band.parts).into_par_iter().map(|index| Self::new(part(index), band.rows.len(), limits)).collect()
    }

    fn new(entries: &[Entry], rows: usize, limits: Limits) -> Self {
        let mut slots = share_slots(entries, rows, limits);
        let used = slots.last().map_or(0, |last| last.first + last.extra);
        // Each entry goes to the first step that has room, reaches its column, and follows its slot's last.
        let (mut steps, mut free_from, mut open) = (Vec::<(u32, Vec<_>)>::new(), vec![0; used], 0);
        for &Entry { col, row, index } in entries {
            let own = &mut slots[row as usize];
            let slot = if own.turn == 0 { row as usize } else { own.first + own.turn - 1 };
            own.turn = if own.turn == own.extra { 0 } else { own.turn + 1 };
            let first_open = |from: usize| {
                let is_closed = |(lowest, taken): &&(u32, Vec<_>)| taken.len() == limits.step || col - lowest >= REACH;
                from + steps[from..].iter().take_while(is_closed).count()
            };
            open = first_open(open);
            let step = first_open(open.max(free_from[slot]));
            if step == steps.len() {
                steps.push((col, Vec::with_capacity(limits.step.min(entries.len()))));
            }
            let (lowest, taken) = &mut steps[step];
            taken.push(((col - *lowest) << 16 | slot as u32, index));
            free_from[slot] = step + 1;
        }

        let mut tile =
            Self { slots: used, steps: Vec::new(), folds: folds(&slots), keys: Vec::new(), entries: Vec::new() };
        for (lowest, taken) in steps {
            tile.steps.push([tile.keys.len() as u32, taken.len() as u32, lowest]);
            tile.keys.extend(taken.iter().map(|(key, _)| key));
            tile.entries.extend(taken.iter().map(|(_, index)| index));
            tile.keys.resize(tile.keys.len().next_multiple_of(ALIGNMENT), 0);
            tile.entries.resize(tile.keys.len(), PADDING);
        }
        tile
    }
}

/// Gives rows enough slots that each is needed in at most every sixth step, or as near to that as there is room for.
fn share_slots(entries: &[Entry], rows: usize, limits: Limits) -> Vec<Slots> {
    let mut lengths = vec![0_usize; rows];
    entries.iter().for_each(|entry| lengths[entry.row as usize] += 1);
    let extras = |per_slot: usize| lengths.iter().map(move |length| length.saturating_sub(1) / per_slot);
    let mut per_slot = entries.len().div_ceil(6 * limits.step).max(1);
    while rows + extras(per_slot).sum::<usize>() > limits.slots {
        per_slot += per_slot.div_ceil(8);
    }
    let place = |next: &mut usize, extra| Some(Slots { first: std::mem::replace(next, *next + extra), extra, turn: 0 });
    extras(per_slot).scan(rows, place).collect()
}

/// A row with many slots has each `FOLD` of them added to their first in round one, and those to its own in round two.
fn folds(slots: &[Slots]) -> [Vec<[u32; 4]>; 2] {
    let mut rounds = [Vec::new(), Vec::new()];
    let mut add = |round: usize, words: [usize; 4]| rounds[round].push(words.map(|word| word as u32));
    for (row, &Slots { first, extra, .. }) in slots.iter().enumerate().filter(|(_, slots)| slots.extra > 0) {
        let end = first + extra;
        if extra <= FOLD {
            add(0, [row, first, end, 1]);
        } else {
            (first..end).step_by(FOLD).for_each(|head| add(0, [head, head + 1, end.min(head + FOLD), 1]));
            add(1, [row, first, end, FOLD]);
        }
    }
    rounds
}
