//! IMGVF alone: a batch of windows in one launch.

use super::kernels::{Builder, Workload, pack, table};
use super::reference::{Solution, solve};
use super::{Maps, Rule, TOLERANCE};
use kernelmark_harness::check::{Expected, Reference, Verdict};
use kernelmark_harness::{Array, Offer, Outputs, Result, Setup, Work};
use ndarray::Array2;
use rayon::prelude::*;
use std::collections::HashMap;
use std::rc::Rc;

/// The windows of one launch, and the right answers.
pub(crate) struct Batch {
    /// Identical windows share an edge map and its solution.
    distinct: Vec<Rc<Solution>>,
    /// The edge maps of those, as they were given.
    edges: Vec<Array2<f64>>,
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
        let solved: Vec<_> = distinct.par_iter().map(|edges| Solution::new(edges, rule)).collect();
        Ok(Self { distinct: solved.into_iter().map(Rc::new).collect(), edges: distinct, windows, shape, rule })
    }

    /// Of windows that are solved already. Its arrays cannot be saved.
    pub fn of(distinct: Vec<Rc<Solution>>, rule: Rule) -> Self {
        let shape = vec![distinct.iter().map(|solution| solution.image.len()).sum()];
        Self { windows: (0..distinct.len()).collect(), distinct, edges: Vec::new(), shape, rule }
    }

    /// About that share of the work on these windows, to be timed only, and the share that it has. Sweeps go first, which
    /// leaves the device as full as it was.
    pub fn smaller(&self, share: f64) -> Option<(Self, f64)> {
        let mut distinct: Vec<_> = self.windows.iter().map(|index| self.distinct[*index].clone()).collect();
        let (count, longest) = (distinct.len(), distinct.iter().map(|solution| solution.sweeps).max()?);
        let limit = (share * longest as f64).ceil();
        let updates = |solutions: &[Rc<Solution>], limit: usize| {
            solutions.iter().map(|solution| solution.image.len() * solution.sweeps.min(limit)).sum::<usize>() as f64
        };
        let whole = updates(&distinct, longest);
        distinct.truncate((count as f64 * (share * longest as f64).min(1.0)).ceil() as usize);
        let rule = Rule { limit: limit as usize, ..self.rule };
        let share = Some(updates(&distinct, rule.limit) / whole).filter(|share| *share <= 0.5)?;
        Some((Self::of(distinct, rule), share))
    }

    fn solutions(&self) -> impl Iterator<Item = &Solution> {
        self.windows.iter().map(|index| &*self.distinct[*index])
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
        let solver = Workload { sizes: self.sizes(), may_be_smaller: false, rule: self.rule }.build(setup, builder)?;
        let (image, windows) = (pack(self.solutions().map(|solution| &solution.image)), table(self.sizes()));
        let (field, sweeps) = (setup.output::<f32>(image.len())?, setup.output::<u32>(self.windows.len())?);
        let (image, windows) = (setup.input(&image)?, setup.input(&windows)?);
        solver.launch(self.windows.len(), [&image, &windows, &field, &sweeps], |program, kernel, grid, arguments| {
            setup.launch(program, kernel, grid, arguments)
        })
    }

    pub fn on_host(&self, setup: &mut Setup) {
        let (distinct, windows, rule) = (self.distinct.clone(), self.windows.clone(), self.rule);
        setup.as_application(move |application| {
            let (mut fields, mut counts) = (Vec::new(), Vec::new());
            for (field, sweeps) in windows.iter().map(|index| solve(&distinct[*index].image, &rule, |_, _| {})) {
                fields.extend(field.iter().map(|value| *value as f32));
                counts.push(sweeps as u32);
                application.end_stage("imgvf");
            }
            Ok(Outputs::default().with(fields).with(counts))
        });
    }

    pub fn check(&self, outputs: &Outputs) -> Verdict {
        super::check(&self.solutions().collect::<Vec<_>>(), &self.shape, outputs.get::<f32>(0), outputs.get(1))
    }

    /// At the sweep counts of a launch that has passed, or else at the reference's.
    pub fn expected(&self, outputs: &Outputs) -> Vec<Expected> {
        let count =
            |(at, solution): (usize, &Solution)| outputs.get(1).get(at).copied().unwrap_or(solution.sweeps as u32);
        let counts = Vec::from_iter(self.solutions().enumerate().map(count));
        let fields =
            self.solutions().zip(&counts).filter_map(|(solution, count)| solution.field_after(*count as usize));
        let values = Vec::from_iter(fields.flatten());
        let (shape, tolerances) = ([values.len()], vec![TOLERANCE; values.len()]);
        vec![Expected::Near(Reference::within(&shape, values, tolerances)), Expected::exactly(&counts)]
    }

    pub fn offer(&self) -> Offer<'_> {
        let (sizes, image) = (self.sizes(), pack(self.solutions().map(|solution| &solution.image)));
        let [rows, cols] = [0, 1].map(|axis| sizes.iter().map(|size| size[axis]).max().unwrap_or(0));
        let (Rule { flow: [vx, vy], step_width, limit, cutoff }, usual) = (self.rule, Rule::default());
        let offer = Offer::default().number("count", sizes.len()).number("rows", rows).number("cols", cols);
        let offer =
            offer.number("pixels", image.len()).unusual_if(image.len() < sizes.len() * rows * cols, &["windows"]);
        let offer = offer.option("vx", vx, 1.0).option("vy", vy, 1.0).option("limit", limit, usual.limit);
        let offer = offer.option("e", step_width as f32, usual.step_width as f32);
        let offer = offer.option("cutoff", cutoff as f32, usual.cutoff as f32);
        let offer = offer.output::<f32>("field", image.len(), None).output::<u32>("sweeps", sizes.len(), None);
        offer.input("image", image).input("windows", table(sizes))
    }

    pub fn inputs(&self) -> Vec<(&str, Array)> {
        let edges = self.windows.iter().flat_map(|index| &self.edges[*index]).copied().collect();
        let sizes =
            || Array::new(&[self.windows.len(), 2], self.sizes().concat().iter().map(|size| *size as f64).collect());
        [("edges", Array::new(&self.shape, edges))]
            .into_iter()
            .chain((self.shape.len() == 1).then(|| ("sizes", sizes())))
            .collect()
    }

    pub fn output(&self, outputs: &Outputs) -> Array {
        Array::f32(&self.shape, outputs.get(0).to_vec())
    }
}
