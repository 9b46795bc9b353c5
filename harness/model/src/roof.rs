//! The roofline: the least time that a device's peaks allow for one launch.

use crate::{Cache, Peaks, Record};
use serde::{Deserialize, Serialize};

/// The products on tensor cores that stand for one in f32.
const TENSOR_PRODUCTS: f64 = 3.0;
/// Data that is read this much faster than memory gives is in a cache.
const CACHED: f64 = 1.2;

/// What does a variant's arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Arithmetic {
    /// The ordinary units, in single precision.
    #[default]
    F32,
    /// The same in double precision.
    F64,
    /// Tensor cores, with three TF32 products for each one in f32.
    SplitTf32,
    /// The same with f16 products.
    SplitF16,
}

/// What limits a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    /// The bandwidth of the device's memory.
    Memory,
    /// That of the caches which its data fits in.
    Cache,
    /// The rate of arithmetic.
    #[serde(untagged)]
    Arithmetic(Arithmetic),
}

/// The least time of a launch, and what sets it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roof {
    /// What sets it.
    pub limit: Limit,
    /// The time.
    pub ms: f64,
    /// The time of an empty kernel, launched the same way.
    pub launch_ms: f64,
}

impl Peaks {
    /// The GFLOP/s of one kind of arithmetic, as benchmarks count operations.
    pub fn gflops(&self, arithmetic: Arithmetic) -> Option<f64> {
        match arithmetic {
            Arithmetic::F32 => Some(self.f32_gflops),
            Arithmetic::F64 => self.f64_gflops,
            Arithmetic::SplitTf32 => Some(self.tf32_gflops? / TENSOR_PRODUCTS),
            Arithmetic::SplitF16 => Some(self.f16_gflops? / TENSOR_PRODUCTS),
        }
    }

    /// The roof over a record. Work on the host has none, nor has an algorithm with fewer operations than count.
    pub fn roof(&self, record: &Record, cache: Cache) -> Option<Roof> {
        let does_all = !record.looser_bound && !record.fewer_operations;
        let timing = record.timing.as_ref().filter(|timing| !timing.is_of_host() && does_all)?;
        let (arithmetic, bytes) = (record.arithmetic.unwrap_or_default(), record.moved_bytes());
        let warm = self.read_gbps.iter().filter(|(size, _)| *size as f64 > bytes / 2.0).map(|(_, gbps)| *gbps);
        let (limit, gbps) = match warm.fold(self.memory_gbps(), f64::max) {
            gbps if cache == Cache::Warm && gbps > CACHED * self.memory_gbps() => (Limit::Cache, gbps),
            _ => (Limit::Memory, self.memory_gbps()),
        };
        let (computing, moving) = (record.work.flops / self.gflops(arithmetic)? / 1e6, bytes / gbps / 1e6);
        let (limit, ms) = if computing > moving { (Limit::Arithmetic(arithmetic), computing) } else { (limit, moving) };
        let launch_ms = if timing.batch > 1 { self.batched_launch_us } else { self.launch_us } / 1e3;
        Some(Roof { limit, ms, launch_ms })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Work;
    use crate::fixtures::{peaks, timed};

    fn roof(flops: f64, bytes: f64, cache: Cache, change: impl Fn(&mut Record)) -> Option<(Limit, f64)> {
        let mut record = Record { work: Work { flops, bytes }, ..timed("a", "auto", 1.0) };
        change(&mut record);
        peaks().roof(&record, cache).map(|roof| (roof.limit, roof.ms))
    }

    #[test]
    fn each_kind_of_arithmetic_has_its_own() {
        for (arithmetic, ms) in [(Arithmetic::F32, 10.0), (Arithmetic::F64, 20.0), (Arithmetic::SplitTf32, 4.0)] {
            let found = roof(6e11, 1e6, Cache::Warm, |record| record.arithmetic = Some(arithmetic));
            assert_eq!(found, Some((Limit::Arithmetic(arithmetic), ms)));
        }
        assert_eq!(roof(6e11, 1e6, Cache::Warm, |record| record.looser_bound = true), None);
    }

    #[test]
    fn data_that_stays_in_a_cache_has_its_own() {
        assert_eq!(roof(1.0, 4e9, Cache::Warm, |_| {}), Some((Limit::Memory, 1.0)));
        assert_eq!(roof(1.0, 2e7, Cache::Warm, |_| {}), Some((Limit::Cache, 0.0025)));
        assert_eq!(roof(1.0, 2e7, Cache::Cold, |_| {}), Some((Limit::Memory, 0.005)));
    }

    #[test]
    fn a_compressed_format_is_held_to_the_bytes_that_it_has() {
        let compressed = |record: &mut Record| record.held_bytes = Some(2_000_000_000);
        assert_eq!(roof(1.0, 4e9, Cache::Warm, compressed), Some((Limit::Memory, 0.5)));
    }
}
