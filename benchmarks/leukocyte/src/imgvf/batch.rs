//! IMGVF alone: a batch of windows in one launch.

use super::kernels::{Builder, Room, pack};
use super::reference::{Solution, solve};
use super::{Maps, Rule};
use kernelmark_harness::check::Verdict;
use kernelmark_harness::{Array, Outputs, Result, Setup, Work};
use ndarray::Array2;
use rayon::prelude::*;
use std::collections::HashMap;

/// The windows of one launch, and the right answers.
pub(crate) struct Batch {
    /// Identical windows share an edge map and its solution.
    distinct: Vec<(Array2<f64>, Solution)>,
    /// The index in `distinct` of each window.
    windows: Vec<usize>,
    /// That of saved arrays: one map, a stack or, of mixed sizes, all pixels in a row.
    shape: Vec<usize>,
    rule: Rule,
}

impl Batch {
    pub fn new(maps: &Maps, rule: Rule, seed: u64) -> Result<Self> {
        let (edges, stacked) = maps.load(seed)?;
        let (mut seen, mut distinct) = (HashMap::new(), Vec::new());
        let index_of = |edges: Array2<f64>| {
            *seen.entry(edges.mapv(f64::to_bits)).or_insert_with(|| {
                distinct.push(edges);
                distinct.len() - 1
            })
        };
        let windows = edges.into_iter().map(index_of).collect::<Vec<_>>().repeat(maps.repeat);
        let shape = match distinct.iter().all(|edges| edges.dim() == distinct[0].dim()) {
            true if stacked || windows.len() > 1 => [&[windows.len()], distinct[0].shape()].concat(),
            true => distinct[0].shape().into(),
            false => vec![windows.iter().map(|index| distinct[*index].len()).sum()],
        };
        let solved = distinct.into_par_iter().map(|edges| (Solution::new(&edges, rule), edges));
        Ok(Self { distinct: solved.map(|(solution, edges)| (edges, solution)).collect(), windows, shape, rule })
    }

    fn solutions(&self) -> impl Iterator<Item = &Solution> {
        self.windows.iter().map(|index| &self.distinct[*index].1)
    }

    fn sizes(&self) -> Vec<[usize; 2]> {
        self.solutions().map(|solution| solution.image.dim().into()).collect()
    }

    pub fn work(&self) -> Work {
        Work {
            flops: self.solutions().map(super::flops).sum(),
            bytes: 8.0 * self.shape.iter().product::<usize>() as f64,
        }
    }

    pub fn on_device(&self, setup: &mut Setup, builder: Builder) -> Result<()> {
        let solver = Room { sizes: self.sizes(), may_be_smaller: false, rule: self.rule }.build(setup, builder)?;
        let (image, windows) = pack(self.solutions().map(|solution| &solution.image));
        let (field, sweeps) = (setup.output::<f32>(image.len())?, setup.output::<u32>(self.windows.len())?);
        let (image, windows) = (setup.input(&image)?, setup.input(&windows)?);
        solver.launch(self.windows.len(), [&image, &windows, &field, &sweeps], |program, kernel, grid, arguments| {
            setup.launch(program, kernel, grid, arguments)
        })
    }

    pub fn on_host(&self, setup: &mut Setup) {
        let images: Vec<_> = self.distinct.iter().map(|(_, solution)| solution.image.clone()).collect();
        let (windows, rule) = (self.windows.clone(), self.rule);
        setup.as_application(0, move |driver| {
            let (mut fields, mut counts) = (Vec::new(), Vec::new());
            for (field, sweeps) in windows.iter().map(|index| solve(&images[*index], &rule, |_, _| {})) {
                fields.extend(field.iter().map(|value| *value as f32));
                counts.push(sweeps as u32);
                driver.end_stage("imgvf");
            }
            Ok(Outputs::default().with(fields).with(counts))
        });
    }

    pub fn check(&self, outputs: &Outputs) -> Verdict {
        super::check(&self.solutions().collect::<Vec<_>>(), &self.shape, outputs.get::<f32>(0), outputs.get(1))
    }

    pub fn inputs(&self) -> Vec<(&'static str, Array)> {
        let edges = self.windows.iter().flat_map(|index| &self.distinct[*index].0).copied().collect();
        let sizes =
            || Array::f64(&[self.windows.len(), 2], self.sizes().concat().iter().map(|size| *size as f64).collect());
        [("edges", Array::f64(&self.shape, edges))]
            .into_iter()
            .chain((self.shape.len() == 1).then(|| ("sizes", sizes())))
            .collect()
    }

    pub fn output(&self, outputs: &Outputs) -> Array {
        Array::f32(&self.shape, outputs.get(0).to_vec())
    }
}
