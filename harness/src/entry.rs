//! Benchmarks with their types erased, so that one program can hold several.

use crate::check::{Outputs, Verdict};
use crate::record::{Kind, Part, Sketch};
use crate::{
    Arithmetic, Array, Assets, Benchmark, Case, DeviceInfo, Error, Footprint, Result, Setup, Subcommand, Work,
};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use std::cell::OnceCell;

/// The variant that stands for a benchmark's own choice.
pub(crate) const AUTO: &str = "auto";

/// A benchmark as the harness holds it.
pub struct Entry {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) examples: &'static [&'static str],
    pub(crate) assets: Assets,
    pub(crate) sets: &'static str,
    pub(crate) variants: Vec<(&'static str, Kind)>,
    /// Each variant that is left out of a default set, with that set.
    pub(crate) left_out: Vec<(&'static str, &'static str)>,
    pub(crate) subcommands: Vec<Subcommand>,
    pub(crate) add_arguments: fn(Command) -> Command,
    pub(crate) defaults_for: fn(&DeviceInfo) -> Option<(&'static [&'static str], &'static str)>,
    cases: fn(&ArgMatches) -> Result<Vec<CaseSpec>>,
    generate: fn(&ArgMatches, u64) -> Result<Box<dyn Problem>>,
}

/// A [`Case`] as plain data.
#[derive(Clone, Debug)]
pub(crate) struct CaseSpec {
    pub name: String,
    pub arguments: Vec<String>,
    pub footprint: Footprint,
    pub is_one_of_many: bool,
    pub part: Option<Part>,
    pub irrelevant_variants: Vec<&'static str>,
}

impl CaseSpec {
    /// This case with rows for these of a benchmark's variants alone.
    pub fn with_only(self, entry: &Entry, wanted: impl Fn(&str) -> bool) -> Self {
        let others = entry.variants.iter().map(|(name, _)| *name).filter(|name| !wanted(name));
        Self { irrelevant_variants: others.collect(), ..self }
    }
}

impl Entry {
    /// The entry of benchmark `B`.
    pub fn of<B: Benchmark>() -> Self {
        let mut variants: Vec<_> = B::variants().iter().map(|variant| (variant.name, variant.kind)).collect();
        variants.insert(variants.iter().take_while(|(_, kind)| *kind != Kind::Peer).count(), (AUTO, Kind::Opencl));
        Self {
            name: B::NAME,
            about: B::ABOUT,
            examples: B::EXAMPLES,
            assets: B::ASSETS,
            sets: B::SETS,
            variants,
            left_out: B::variants().iter().flat_map(|v| v.left_out_of.iter().map(|set| (v.name, *set))).collect(),
            subcommands: B::subcommands(),
            add_arguments: B::Args::augment_args,
            defaults_for: B::defaults_for,
            cases: |matches| {
                let describe = |case: &B::Case| CaseSpec {
                    name: case.name(),
                    arguments: case.arguments(),
                    footprint: case.footprint(),
                    is_one_of_many: case.is_one_of_many(),
                    part: case.part(),
                    irrelevant_variants: case.irrelevant_variants(),
                };
                Ok(typed_cases::<B>(matches)?.iter().map(describe).collect())
            },
            generate: |matches, seed| match <[B::Case; 1]>::try_from(typed_cases::<B>(matches)?) {
                Ok([case]) => B::generate(case, seed).map(Generated::boxed),
                Err(cases) => Err(Error::Input(format!("the arguments name {} cases, not one", cases.len()))),
            },
        }
    }

    /// The parser of this benchmark's own arguments. A later value replaces an earlier one.
    pub(crate) fn parser(&self) -> Command {
        (self.add_arguments)(Command::new(self.name).no_binary_name(true).disable_help_flag(true))
            .args_override_self(true)
    }

    /// The cases that `arguments` name.
    pub(crate) fn cases(&self, arguments: &[String]) -> Result<Vec<CaseSpec>> {
        (self.cases)(&self.parser().try_get_matches_from(arguments).map_err(usage)?)
    }

    /// The same with the defaults that suit a device.
    pub(crate) fn cases_on(&self, device: &DeviceInfo, arguments: &[String]) -> Result<Vec<CaseSpec>> {
        let defaults =
            (self.defaults_for)(device).into_iter().flat_map(|(words, _)| words).map(|word| word.to_string());
        self.cases(&defaults.chain(arguments.iter().cloned()).collect::<Vec<_>>())
    }

    /// The inputs and reference of the one case that `arguments` name.
    pub(crate) fn generate(&self, arguments: &[String], seed: u64) -> Result<Box<dyn Problem>> {
        (self.generate)(&self.parser().try_get_matches_from(arguments).map_err(usage)?, seed)
    }

    pub(crate) fn variant_names(&self) -> Vec<String> {
        self.variants.iter().map(|(name, _)| name.to_string()).collect()
    }

    pub(crate) fn kind(&self, variant: &str) -> Result<Kind> {
        self.variants.iter().find(|(name, _)| *name == variant).map(|(_, kind)| *kind).ok_or_else(|| {
            let names: Vec<_> = self.variants.iter().map(|(name, _)| *name).collect();
            Error::Input(format!("{} has no variant `{variant}`; it has {}", self.name, names.join(", ")))
        })
    }
}

/// The benchmark of that name.
pub(crate) fn named<'a>(entries: &'a [Entry], name: &str) -> Result<&'a Entry> {
    entries.iter().find(|entry| entry.name == name).ok_or_else(|| {
        let names: Vec<_> = entries.iter().map(|entry| entry.name).collect();
        Error::Input(format!("there is no benchmark `{name}`; there are {}", names.join(", ")))
    })
}

fn typed_cases<B: Benchmark>(matches: &ArgMatches) -> Result<Vec<B::Case>> {
    B::cases(B::Args::from_arg_matches(matches).map_err(usage)?)
}

fn usage(error: clap::Error) -> Error {
    Error::Input(error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned())
}

/// The object-safe part of [`Benchmark`].
pub(crate) trait Problem {
    fn work(&self) -> Work;
    fn avoidable_work(&self) -> Work;
    fn arithmetic(&self) -> Arithmetic;
    fn exact_twin(&self) -> Option<&dyn Problem>;
    fn smaller(&self, share: f64) -> Option<(Box<dyn Problem>, f64)>;
    fn tallies(&self, outputs: &Outputs) -> Vec<(&'static str, usize)>;
    fn auto(&self, device: &DeviceInfo) -> Vec<&'static str>;
    fn set_up(&self, variant: &str, setup: &mut Setup) -> Result<()>;
    fn check(&self, outputs: &Outputs) -> Verdict;
    fn inputs(&self) -> Vec<(&'static str, Array)>;
    fn output(&self, outputs: &Outputs) -> Array;
    fn export(&self, outputs: &Outputs) -> Result<()>;
    fn sketch(&self) -> Option<Sketch>;
    fn files(&self, outputs: &Outputs) -> Result<Vec<(&'static str, Vec<u8>)>>;
}

/// A problem, and its twin once that is asked for.
struct Generated<B>(B, OnceCell<Option<Box<dyn Problem>>>);

impl<B: Benchmark> Generated<B> {
    fn boxed(problem: B) -> Box<dyn Problem> {
        Box::new(Self(problem, OnceCell::new()))
    }
}

impl<B: Benchmark> Problem for Generated<B> {
    fn avoidable_work(&self) -> Work {
        self.0.avoidable_work()
    }

    fn exact_twin(&self) -> Option<&dyn Problem> {
        self.1.get_or_init(|| self.0.exact_twin().map(Self::boxed)).as_deref()
    }

    fn smaller(&self, share: f64) -> Option<(Box<dyn Problem>, f64)> {
        self.0.smaller(share).map(|(problem, share)| (Self::boxed(problem), share))
    }

    fn work(&self) -> Work {
        self.0.work()
    }

    fn arithmetic(&self) -> Arithmetic {
        self.0.arithmetic()
    }

    fn tallies(&self, outputs: &Outputs) -> Vec<(&'static str, usize)> {
        self.0.tallies(outputs)
    }

    fn auto(&self, device: &DeviceInfo) -> Vec<&'static str> {
        self.0.auto(device)
    }

    fn set_up(&self, name: &str, setup: &mut Setup) -> Result<()> {
        let variant = B::variants().into_iter().find(|variant| variant.name == name);
        (variant.ok_or_else(|| Error::Input(format!("{} has no variant `{name}`", B::NAME)))?.setup)(setup, &self.0)
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        self.0.check(outputs)
    }

    fn inputs(&self) -> Vec<(&'static str, Array)> {
        self.0.inputs()
    }

    fn output(&self, outputs: &Outputs) -> Array {
        self.0.output(outputs)
    }

    fn export(&self, outputs: &Outputs) -> Result<()> {
        self.0.export(outputs)
    }

    fn sketch(&self) -> Option<Sketch> {
        self.0.sketch()
    }

    fn files(&self, outputs: &Outputs) -> Result<Vec<(&'static str, Vec<u8>)>> {
        self.0.files(outputs)
    }
}
