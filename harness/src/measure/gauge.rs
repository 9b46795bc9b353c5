//! Whether something else presses on the processor. On a shared or virtual machine, a stranger on the other thread of a
//! core halves its throughput for seconds at a time, which no statistic of the samples can tell from a slower kernel.

use std::hint::black_box;
use std::time::Instant;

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
