//! A [`Benchmark`] with its types erased.

use crate::check::{Expected, Verdict};
use crate::entry::{CaseSpec, Problem, Problems, usage};
use crate::{Arithmetic, Array, Benchmark, Case, DeviceInfo, Error, Extra, Offer, Outputs, Result, Setup, Work};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use kernelmark_model::Preview;
use std::marker::PhantomData;

pub(crate) struct Typed<B>(pub PhantomData<fn() -> B>);

fn cases<B: Benchmark>(matches: &ArgMatches) -> Result<Vec<B::Case>> {
    B::cases(B::Args::from_arg_matches(matches).map_err(usage)?)
}

impl<B: Benchmark> Problems for Typed<B> {
    fn add_arguments(&self, command: Command) -> Command {
        B::Args::augment_args(command)
    }

    fn cases(&self, matches: &ArgMatches) -> Result<Vec<CaseSpec>> {
        let describe = |case: &B::Case| CaseSpec {
            name: case.name(),
            arguments: case.arguments(),
            footprint: case.footprint(),
            is_one_of_many: case.is_one_of_many(),
            part: case.part(),
            irrelevant_variants: case.irrelevant_variants(),
        };
        Ok(cases::<B>(matches)?.iter().map(describe).collect())
    }

    fn generate(&self, matches: &ArgMatches, seed: u64) -> Result<Box<dyn Problem>> {
        match <[B::Case; 1]>::try_from(cases::<B>(matches)?) {
            Ok([case]) => B::generate(case, seed).map(boxed),
            Err(cases) => Err(Error::Input(format!("the arguments name {} cases, not one", cases.len()))),
        }
    }

    fn defaults_for(&self, device: &DeviceInfo) -> Option<(&[&str], &str)> {
        B::defaults_for(device)
    }
}

struct Generated<B>(B);

fn boxed<B: Benchmark>(problem: B) -> Box<dyn Problem> {
    Box::new(Generated(problem))
}

impl<B: Benchmark> Problem for Generated<B> {
    fn set_up(&self, name: &str, setup: &mut Setup) -> Result<()> {
        let variant = B::variants().into_iter().find(|variant| variant.name == name);
        (variant.ok_or_else(|| Error::Input(format!("{} has no variant `{name}`", B::NAME)))?.setup)(setup, &self.0)
    }

    fn work(&self) -> Work {
        self.0.work()
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        self.0.check(outputs)
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        self.0.inputs()
    }

    fn output(&self, outputs: &Outputs) -> Array {
        self.0.output(outputs)
    }

    fn offer(&self) -> Result<Offer<'_>> {
        self.0.offer()
    }

    fn expected(&self, outputs: &Outputs) -> Vec<Expected> {
        self.0.expected(outputs)
    }

    fn extras(&self) -> Vec<Extra<'_>> {
        self.0.extras()
    }

    fn preview(&self) -> Option<Preview> {
        self.0.preview()
    }

    fn arithmetic(&self) -> Arithmetic {
        self.0.arithmetic()
    }

    fn counted(&self) -> Option<(&'static str, usize)> {
        self.0.counted()
    }

    fn avoidable_work(&self) -> Work {
        self.0.avoidable_work()
    }

    fn admits(&self, variant: &str, device: &DeviceInfo) -> bool {
        self.0.auto(device).contains(&variant)
    }

    fn excerpt(&self) -> Option<Box<dyn Problem>> {
        self.0.excerpt().map(boxed)
    }

    fn exact_twin(&self) -> Option<Box<dyn Problem>> {
        self.0.exact_twin().map(boxed)
    }

    fn smaller(&self, share: f64) -> Option<(Box<dyn Problem>, f64)> {
        self.0.smaller(share).map(|(problem, share)| (boxed(problem), share))
    }
}
