//! Whether something else presses on the processor. On a shared or virtual machine, a stranger on the other thread of a
//! core halves its throughput for seconds at a time, which no statistic of the samples can tell from a slower kernel.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

/// The mean microseconds of a fixed loop on all cores at once. It is host code, so no driver or kernel can change it.
pub(crate) fn gauge_us() -> f32 {
    let times = rayon::broadcast(|_| {
        let start = Instant::now();
        // Stores, as fast as the core takes them: two threads of a core share that rate.
        for step in 0..1_u32 << 16 {
            for _ in 0..8 {
                black_box(step);
            }
        }
        start.elapsed().as_secs_f32() * 1e6
    });
    (times.iter().sum::<f32>() / times.len() as f32 * 10.0).round() / 10.0
}

/// The nanoseconds that a word takes from one core to another and back, or 0 if two are not to be had at once. A
/// hypervisor moves its cores between chips, which makes this five times as long and a short kernel twice.
pub(crate) fn handoff_ns() -> f32 {
    const TRIPS: u32 = 32;
    const PATIENCE: Duration = Duration::from_micros(500);
    let (turn, began) = (AtomicU32::new(0), Instant::now());
    let play = |own: u32| {
        let mut start = None;
        for trip in 0..=TRIPS + 1 {
            let mut spins = (1_u32..).take_while(|_| turn.load(Ordering::Acquire) != 2 * trip + own);
            if spins.any(|spin| spin % 1024 == 0 && began.elapsed() > PATIENCE) {
                return None;
            }
            // The first trip waits for the other thread to wake.
            start = start.or_else(|| (trip == 1).then(Instant::now));
            turn.store(2 * trip + own + 1, Ordering::Release);
        }
        start.map(|start| (start.elapsed().as_secs_f32() * 1e9 / TRIPS as f32).round())
    };
    let times = rayon::broadcast(|thread| {
        (thread.num_threads() > 1 && thread.index() < 2).then(|| play(thread.index() as u32))?
    });
    times[0].unwrap_or(0.0)
}

/// The clock ticks of all cores so far: in all, and those that went to other processes. The gauge is too short to see
/// those, since a thread that wakes goes first.
#[derive(Clone, Copy)]
pub(crate) struct Ticks([f64; 2]);

impl Ticks {
    /// None where there is no `/proc`.
    pub fn now() -> Option<Self> {
        let read = |file| std::fs::read_to_string(file).ok();
        Self::parse(&read("/proc/stat")?, &read("/proc/self/stat")?)
    }

    fn parse(system: &str, process: &str) -> Option<Self> {
        let numbers = |text: &str, skipped, count| -> Option<Vec<f64>> {
            text.split_whitespace().skip(skipped).take(count).map(|word| word.parse().ok()).collect()
        };
        // From user to steal, of which idle and iowait are the fourth and fifth; then from utime to cstime.
        let (all, own) = (numbers(system, 1, 8)?, numbers(process.rsplit_once(')')?.1, 11, 4)?);
        let total: f64 = all.iter().sum();
        Some(Self([total, total - all.get(3..5)?.iter().chain(&own).sum::<f64>()]))
    }

    /// The share of the cores that other processes have had since then.
    pub fn share_since(self, then: Self) -> f32 {
        let [total, others] = [0, 1].map(|index| self.0[index] - then.0[index]);
        ((others / total.max(1.0)).clamp(0.0, 1.0) * 100.0).round() as f32 / 100.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_idling_nor_a_compiler_of_ours_counts_as_other_work() {
        let then = Ticks::parse("cpu  100 0 10 500 5 0 0 0 0 0\ncpu0 1", "7 (a) b) S 1 1 1 0 -1 0 0 0 0 0 50 5 0 0 20");
        let now = Ticks::parse("cpu  160 0 20 520 5 0 0 10 0 0\ncpu0 1", "7 (a) b) S 1 1 1 0 -1 0 0 0 0 0 80 9 5 1 20");
        assert_eq!(now.unwrap().share_since(then.unwrap()), 0.4);
    }
}
