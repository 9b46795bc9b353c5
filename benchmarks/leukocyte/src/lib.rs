//! The IMGVF solver of Rodinia's leukocyte tracker in OpenCL, checked and timed.

mod case;
mod kernels;
mod maps;
pub mod reference;

use case::{Args, Case, Source};
use kernelmark_harness::check::{Mismatch, Reference, Verdict};
use kernelmark_harness::{Array, Assets, Benchmark, DeviceInfo, Outputs, Result, Variant, Work};
use ndarray::Array2;
use rayon::prelude::*;
use reference::{Solution, normalise};
use std::collections::HashMap;

/// The largest error of a pixel. Correct f32 code stays near 1e-6; a sweep too few or a race gives 2e-5 or more.
const TOLERANCE: f64 = 1e-5;

/// The operations counted for one pixel of one sweep: a subtraction, a product and an addition for each of eight
/// neighbours, six for the update and two for the stop test. The step function is not counted.
const FLOPS_PER_UPDATE: f64 = 32.0;

/// The windows of one launch, and the right answers.
pub struct Leukocyte {
    /// Identical windows share one of these.
    distinct: Vec<Map>,
    /// The index in `distinct` of each window.
    windows: Vec<usize>,
    /// Whether saved arrays have an axis for the windows.
    stacked: bool,
    flow: [f32; 2],
}

struct Map {
    edges: Array2<f64>,
    image: Array2<f64>,
    solution: Solution,
}

impl Leukocyte {
    fn maps(&self) -> impl Iterator<Item = &Map> {
        self.windows.iter().map(|index| &self.distinct[*index])
    }

    /// The rows and columns of a window.
    fn size(&self) -> [usize; 2] {
        self.distinct[0].image.dim().into()
    }

    fn pixels(&self) -> usize {
        self.maps().map(|map| map.image.len()).sum()
    }

    fn shape(&self) -> Vec<usize> {
        self.stacked.then_some(self.windows.len()).into_iter().chain(self.size()).collect()
    }
}

impl Benchmark for Leukocyte {
    const NAME: &'static str = "leukocyte";
    const ABOUT: &'static str = "The IMGVF solver of leukocyte tracking, on batches of edge maps";
    const ASSETS: Assets = kernelmark_support::ASSETS;

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        args.cases()
    }

    fn generate(Case { source, repeat, flow }: Case, seed: u64) -> Result<Self> {
        let (maps, stacked) = match source {
            Source::File { path, .. } => maps::read(&path)?,
            Source::Generated { cells, window } => {
                ((0..cells).map(|cell| maps::generate(seed, cell, window)).collect(), true)
            }
        };
        let (mut seen, mut distinct) = (HashMap::new(), Vec::new());
        let index_of = |edges: Array2<f64>| {
            *seen.entry(edges.mapv(f64::to_bits)).or_insert_with(|| {
                distinct.push(edges);
                distinct.len() - 1
            })
        };
        let windows = maps.into_iter().map(index_of).collect::<Vec<_>>().repeat(repeat);
        let solve = |edges: Array2<f64>| {
            let image = normalise(&edges);
            Map { solution: Solution::new(&image, flow.map(f64::from)), edges, image }
        };
        Ok(Self {
            distinct: distinct.into_par_iter().map(solve).collect(),
            windows,
            stacked: stacked || repeat > 1,
            flow,
        })
    }

    fn work(&self) -> Work {
        let updates: f64 = self.maps().map(|map| (map.image.len() * map.solution.sweeps) as f64).sum();
        Work { flops: FLOPS_PER_UPDATE * updates, bytes: 8.0 * self.pixels() as f64 }
    }

    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("baseline", kernels::baseline),
            Variant::portable("global", kernels::global),
            Variant::portable("strips", kernels::strips),
            Variant::portable("simd", kernels::simd),
        ]
    }

    fn auto(&self, device: &DeviceInfo) -> Vec<&'static str> {
        vec![if device.is_cpu() { "simd" } else { "strips" }, "global"]
    }

    /// Each window must stop within one sweep of the reference, and match it at the count that the device reports.
    fn check(&self, outputs: &Outputs) -> Verdict {
        let mut expected = Vec::with_capacity(self.pixels());
        for (window, (map, sweeps)) in self.maps().zip(outputs.get::<u32>(1)).enumerate() {
            let wrong =
                || Mismatch(format!("at window {window}: expected {} sweeps, actual {sweeps}", map.solution.sweeps));
            expected.extend(map.solution.field_after(*sweeps as usize).ok_or_else(wrong)?);
        }
        Reference::within(&self.shape(), expected, vec![TOLERANCE; self.pixels()]).check(outputs.get::<f32>(0))
    }

    fn inputs(&self) -> Vec<(&'static str, Array)> {
        vec![("edges", Array::f64(&self.shape(), self.maps().flat_map(|map| &map.edges).copied().collect()))]
    }

    fn output(&self, outputs: &Outputs) -> Array {
        Array::f32(&self.shape(), outputs.get(0).to_vec())
    }
}
