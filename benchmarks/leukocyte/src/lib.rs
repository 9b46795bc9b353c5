//! Rodinia's leukocyte tracker in OpenCL, checked and timed: the whole application on a video, and its IMGVF solver
//! alone on batches of edge maps.

mod case;
pub mod imgvf;
mod tracking;
pub mod video;

use case::{Args, Case, Source};
use imgvf::Batch;
use imgvf::kernels::{self, Builder};
use kernelmark_harness::check::{Expected, Verdict};
use kernelmark_harness::{Array, Assets, Benchmark, Error, Extra, Offer, Outputs, Result, Setup, Variant, Work};
use tracking::Tracking;

/// One problem, and what its check needs.
pub struct Leukocyte(Problem);

enum Problem {
    Batch(Batch),
    Tracking(Box<Tracking>),
}

impl Benchmark for Leukocyte {
    const NAME: &'static str = "leukocyte";
    const ABOUT: &'static str = "Leukocyte detection and tracking on a video, and its IMGVF solver on edge maps";
    const EXAMPLES: &'static [&'static str] = &["video.avi --frames 100", "--edge-map windows.npy --vx 1 --vy -0.5"];
    const ASSETS: Assets = kernelmark_support::ASSETS;

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        args.cases()
    }

    fn generate(Case { source, rule }: Case, seed: u64) -> Result<Self> {
        Ok(Self(match source {
            Source::Maps(maps) => Problem::Batch(Batch::new(&maps, rule, seed)?),
            Source::Film(film) => Problem::Tracking(Box::new(Tracking::new(&film, rule, seed)?)),
        }))
    }

    fn work(&self) -> Work {
        match &self.0 {
            Problem::Batch(batch) => batch.work(),
            Problem::Tracking(tracking) => tracking.work(),
        }
    }

    fn smaller(&self, share: f64) -> Option<(Self, f64)> {
        let (batch, share) = match &self.0 {
            Problem::Batch(batch) => batch.smaller(share),
            Problem::Tracking(tracking) => tracking.first_batch()?.smaller(share),
        }?;
        Some((Self(Problem::Batch(batch)), share))
    }

    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("baseline", |setup, problem| problem.launch(setup, kernels::baseline)),
            Variant::portable("hard-step", |setup, problem: &Self| problem.launch(setup, kernels::hard_step))
                .left_out_of(&["quick"]),
            Variant::portable("global", |setup, problem| problem.launch(setup, kernels::global)),
            Variant::portable("strips", |setup, problem| problem.launch(setup, kernels::strips)),
            Variant::portable("patches", |setup, problem: &Self| problem.launch(setup, kernels::patches))
                .left_out_of(&["quick"]),
            Variant::portable("simd", |setup, problem| problem.launch(setup, kernels::simd)),
            Variant::peer("host", |setup, problem: &Self| {
                setup.describe("f64, one thread");
                match &problem.0 {
                    Problem::Batch(batch) => batch.on_host(setup),
                    Problem::Tracking(tracking) => tracking.on_host(setup)?,
                }
                Ok(())
            })
            .left_out_of(&["default-cpu", "default-gpu"]),
        ]
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        match &self.0 {
            Problem::Batch(batch) => batch.check(outputs),
            Problem::Tracking(tracking) => tracking.check(outputs),
        }
    }

    fn expected(&self, outputs: &Outputs) -> Vec<Expected> {
        if let Problem::Batch(batch) = &self.0 { batch.expected(outputs) } else { Vec::new() }
    }

    fn offer(&self) -> Result<Offer<'_>> {
        let Problem::Batch(batch) = &self.0 else {
            return Err(Error::Unsupported("is for edge maps, not videos".into()));
        };
        Ok(batch.offer())
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        match &self.0 {
            Problem::Batch(batch) => batch.inputs(),
            Problem::Tracking(tracking) => tracking.inputs(),
        }
    }

    fn output(&self, outputs: &Outputs) -> Array {
        match &self.0 {
            Problem::Batch(batch) => batch.output(outputs),
            Problem::Tracking(tracking) => tracking.output(outputs),
        }
    }

    fn extras(&self) -> Vec<Extra<'_>> {
        let Problem::Tracking(tracking) = &self.0 else { return Vec::new() };
        let count = |name, at: usize| Extra::Metric(name, Box::new(move |outputs| tracking.cells(outputs)[at]));
        vec![count("cells", 0), count("ended", 1), Extra::Files(Box::new(|outputs| tracking.files(outputs)))]
    }

    fn excerpt(&self) -> Option<Self> {
        let Problem::Tracking(tracking) = &self.0 else { return None };
        Some(Self(Problem::Batch(tracking.first_batch()?)))
    }
}

impl Leukocyte {
    fn launch(&self, setup: &mut Setup, builder: Builder) -> Result<()> {
        match &self.0 {
            Problem::Batch(batch) => batch.on_device(setup, builder),
            Problem::Tracking(tracking) => tracking.on_device(setup, builder),
        }
    }
}
