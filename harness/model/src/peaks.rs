//! What a device can do at best, as measured.

use serde::{Deserialize, Serialize};

/// A device's best rates in the harness's own kernels, each of which is checked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Peaks {
    /// The device's index.
    pub device_index: usize,
    /// Multiply-adds in single precision, counted as two operations.
    pub f32_gflops: f64,
    /// The same in double precision, if it has that.
    pub f64_gflops: Option<f64>,
    /// TF32 products on Hopper's tensor cores.
    pub tf32_gflops: Option<f64>,
    /// f16 products on those.
    pub f16_gflops: Option<f64>,
    /// A copy within its memory, counting the bytes read and those written.
    pub copy_gbps: f64,
    /// Bytes of data, largest first, and the GB/s of reading that much again and again. The first fits in no cache.
    pub read_gbps: Vec<(u64, f64)>,
    /// From ordinary host memory to the device.
    pub upload_gbps: f64,
    /// The other way.
    pub download_gbps: f64,
    /// An empty kernel, alone.
    pub launch_us: f64,
    /// An empty kernel in a batch.
    pub batched_launch_us: f64,
}

impl Peaks {
    /// The rate of reading what fits in no cache.
    pub fn uncached_read_gbps(&self) -> f64 {
        self.read_gbps.first().map_or(0.0, |(_, gbps)| *gbps)
    }

    /// The most that its memory moves, reading or copying.
    pub fn memory_gbps(&self) -> f64 {
        self.copy_gbps.max(self.uncached_read_gbps())
    }

    /// Keeps the better of each figure of two measurements.
    pub fn raise(&mut self, again: &Self) {
        let higher = |one: Option<f64>, other: Option<f64>| one.into_iter().chain(other).reduce(f64::max);
        self.f32_gflops = self.f32_gflops.max(again.f32_gflops);
        self.f64_gflops = higher(self.f64_gflops, again.f64_gflops);
        self.tf32_gflops = higher(self.tf32_gflops, again.tf32_gflops);
        self.f16_gflops = higher(self.f16_gflops, again.f16_gflops);
        self.copy_gbps = self.copy_gbps.max(again.copy_gbps);
        self.read_gbps.iter_mut().zip(&again.read_gbps).for_each(|(own, other)| own.1 = own.1.max(other.1));
        self.upload_gbps = self.upload_gbps.max(again.upload_gbps);
        self.download_gbps = self.download_gbps.max(again.download_gbps);
        self.launch_us = self.launch_us.min(again.launch_us);
        self.batched_launch_us = self.batched_launch_us.min(again.batched_launch_us);
    }
}
