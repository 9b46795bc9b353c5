//! The peak rates of moving data: within the device, from its caches, and to and from the host.

use super::{Probe, fastest_ms, wrong};
use kernelmark_device::{Argument, Buffer, Grid, Outputs};
use kernelmark_model::Result;
use rayon::prelude::*;

/// The vectors that each work-item of a GPU reads: few, so that the groups that run at once are not on the same chunk
/// of data that no cache could hold.
const READS: usize = 8;
const LAUNCHES: usize = 4;

/// What `scramble` in peaks.cl puts at an index.
fn scrambled(at: usize) -> u32 {
    let mixed = (at as u32).wrapping_mul(0x9e37_79b1);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b)
}

fn wrapping_sum(words: impl Iterator<Item = u32>) -> u32 {
    words.fold(0, u32::wrapping_add)
}

/// The sum of the first `count` scrambled words.
fn scrambled_sum(count: usize) -> u32 {
    let piece = |start: usize| wrapping_sum((start..count.min(start + (1 << 16))).map(scrambled));
    (0..count).into_par_iter().step_by(1 << 16).map(piece).reduce(|| 0, u32::wrapping_add)
}

impl Probe<'_> {
    /// A power of two of bytes that no cache holds. What a GPU reports of its cache cannot be trusted.
    fn large(&self) -> usize {
        let info = &self.device.info;
        let wanted = if info.is_cpu() { (4 * info.cache).clamp(128 << 20, 2 << 30) } else { 2 << 30 };
        1 << wanted.next_power_of_two().min(info.max_buffer / 2).min(self.device.usable_memory() / 8).max(1).ilog2()
    }

    /// The GB/s of reading each size of data, halving it down to what the nearest caches hold, and that of copying.
    pub(super) fn bandwidths(&self) -> Result<(Vec<(u64, f64)>, f64)> {
        let (bytes, units) = (self.large(), self.device.info.compute_units.max(1));
        let (words, chunk) = (self.plan().scratch::<u32>(bytes / 4)?, 4096);
        self.time("scramble", bytes / 4 / chunk, &[&words, &(chunk as u32)], 1)?;

        let sizes = std::iter::successors(Some(bytes), |size| Some(size / 2).filter(|half| *half >= units << 14));
        let reads =
            sizes.map(|size| Ok((size as u64, self.read(&words, 0, size, LAUNCHES)?))).collect::<Result<_>>()?;

        let (half, chunk) = (bytes / 2 / (4 * self.words), if self.device.info.is_cpu() { 4096 } else { self.group });
        let copy_ms = self.time("copy", half / chunk, &[&words, &(half as u32), &(chunk as u32)], 2 * LAUNCHES)?;
        self.read(&words, half, bytes / 2, 1).map_err(|_| wrong("copy"))?;
        Ok((reads, bytes as f64 / copy_ms / 1e6))
    }

    /// The time of a kernel whose work a later [`Probe::read`] checks.
    fn time(&self, kernel: &str, groups: usize, arguments: &[&dyn Argument], launches: usize) -> Result<f64> {
        fastest_ms(self, self.plan(), (kernel, Grid::groups([groups], [self.group]), arguments), launches, |_| true)
    }

    /// The GB/s of reading about `bytes` from vector `first` on, which must be the first scrambled words.
    ///
    /// Each core of a CPU reads a share of its own again and again, so that its private caches serve. On a GPU, those
    /// are emptied between launches, so the repeats go to other groups.
    fn read(&self, words: &Buffer<u32>, first: usize, bytes: usize, launches: usize) -> Result<f64> {
        let (vectors, units) = (bytes / (4 * self.words), self.device.info.compute_units.max(1));
        let (chunk, chunks, copies, passes) = if self.device.info.is_cpu() {
            (vectors / units, units, 1, ((units << 25) / bytes).max(1))
        } else {
            let chunk = (READS * self.group).min(vectors);
            (chunk, vectors / chunk, self.large() / bytes, 1)
        };
        let mut plan = self.plan();
        let totals = plan.output::<u32>(chunks * copies, None)?;
        let [first, length, count, repeats, zero] = [first, chunk, chunks, passes, 0].map(|value| value as u32);
        let grid = Grid::groups([chunks * copies], [self.group]);
        let arguments: [&dyn Argument; _] = [words, &totals, &first, &length, &count, &repeats, &zero];

        let distinct = chunk * chunks * self.words;
        let expected = scrambled_sum(distinct).wrapping_mul((copies * passes) as u32);
        let is_right = |outputs: &Outputs| wrapping_sum(outputs.get::<u32>(0).iter().copied()) == expected;
        Ok((4 * distinct * copies * passes) as f64
            / fastest_ms(self, plan, ("add_up", grid, &arguments), launches, is_right)?
            / 1e6)
    }

    /// The GB/s of uploading and of downloading, by the host's clock. It is the mean after a warm-up, since no roof rests on it
    /// and the host's memory makes single copies vary.
    pub(super) fn transfers(&self) -> Result<[f64; 2]> {
        let count = (self.large() / 4).min(256 << 20) / size_of::<u32>();
        let (buffer, mut host) = (self.plan().scratch::<u32>(count)?, (0..count).map(scrambled).collect::<Vec<_>>());
        buffer.there_and_back(self.device, &mut host)?;
        let times = (0..LAUNCHES).map(|_| buffer.there_and_back(self.device, &mut host)).collect::<Result<Vec<_>>>()?;
        if host.par_iter().enumerate().any(|(at, word)| *word != scrambled(at)) {
            return Err(wrong("a transfer"));
        }
        Ok([0, 1].map(|way| (4 * count * LAUNCHES) as f64 / times.iter().map(|both| both[way]).sum::<f64>() / 1e6))
    }
}
