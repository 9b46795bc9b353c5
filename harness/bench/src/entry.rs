//! A benchmark as a value, so that one program can hold several, and make some as it runs.

use crate::check::{Expected, Verdict};
use crate::typed::Typed;
use crate::{
    Arithmetic, Array, Benchmark, Catalogue, DeviceInfo, Error, Extra, Files, Footprint, Offer, Outputs, Result, Setup,
    Subcommand, Work,
};
use clap::{ArgMatches, Command};
use kernelmark_model::{AUTO, Kind, Part, Preview};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

/// A benchmark as the harness holds it. Its fields are as the items of [`Benchmark`].
pub struct Entry {
    /// The name on the command line and in results.
    pub name: String,
    /// One line for `--help`.
    pub about: String,
    /// Arguments that `--help` shows as examples.
    pub examples: Vec<String>,
    /// Its kernels and data.
    pub files: Files,
    /// Its folder under `sets/`.
    pub sets: String,
    /// Every variant, `auto` too, in the order of the table.
    pub variants: Vec<VariantSpec>,
    /// Its commands other than running.
    pub subcommands: Vec<Subcommand>,
    problems: Arc<dyn Problems>,
    catalogue: OnceLock<Catalogue>,
}

/// A [`crate::Variant`] as plain data.
#[derive(Clone, Default)]
pub struct VariantSpec {
    /// Its name.
    pub name: String,
    /// What it is written in.
    pub kind: Kind,
    /// The default sets that run without it.
    pub left_out_of: Vec<String>,
    /// Whether it is a peer that builds OpenCL programs of its own.
    pub builds_programs: bool,
    /// What a user's own has in place of the benchmark's code.
    pub guest: Option<Guest>,
}

/// A variant that a user has added to a benchmark.
#[derive(Clone)]
pub struct Guest {
    /// The file that describes it.
    pub manifest: PathBuf,
    /// It changes with that description.
    pub fingerprint: String,
    /// It changes with its kernels' text, but not with their paths.
    pub code: String,
    /// Declares it.
    pub set_up: Arc<GuestSetup>,
}

type GuestSetup = dyn Fn(&mut Setup, Offer) -> Result<()> + Send + Sync;

/// A [`crate::Case`] as plain data.
#[derive(Clone, Debug, Default)]
pub struct CaseSpec {
    /// See [`crate::Case::name`].
    pub name: String,
    /// See [`crate::Case::arguments`].
    pub arguments: Vec<String>,
    /// See [`crate::Case::footprint`].
    pub footprint: Footprint,
    /// See [`crate::Case::is_one_of_many`].
    pub is_one_of_many: bool,
    /// See [`crate::Case::part`].
    pub part: Option<Part>,
    /// See [`crate::Case::irrelevant_variants`].
    pub irrelevant_variants: Vec<&'static str>,
}

/// The way from a benchmark's arguments to its problems.
pub trait Problems: Send + Sync {
    /// Adds its own arguments to a command.
    fn add_arguments(&self, command: Command) -> Command;
    /// The cases that they name.
    fn cases(&self, matches: &ArgMatches) -> Result<Vec<CaseSpec>>;
    /// The inputs and the reference, for arguments that name one case.
    fn generate(&self, matches: &ArgMatches, seed: u64) -> Result<Box<dyn Problem>>;
    /// See [`Benchmark::defaults_for`].
    fn defaults_for(&self, _device: &DeviceInfo) -> Option<(&[&str], &str)> {
        None
    }
}

/// One generated problem.
#[allow(missing_docs, reason = "each method is that of `Benchmark`")]
pub trait Problem {
    /// Declares the variant of that name.
    fn set_up(&self, variant: &str, setup: &mut Setup) -> Result<()>;
    fn work(&self) -> Work;
    fn check(&self, outputs: &Outputs) -> Verdict;
    fn inputs(&self) -> Vec<(&str, Array)>;
    fn output(&self, outputs: &Outputs) -> Array;
    fn offer(&self) -> Result<Offer<'_>>;
    fn expected(&self, outputs: &Outputs) -> Vec<Expected>;
    fn arithmetic(&self) -> Arithmetic;
    fn avoidable_work(&self) -> Work;
    fn counted(&self) -> Option<(&'static str, usize)> {
        None
    }
    fn extras(&self) -> Vec<Extra<'_>> {
        Vec::new()
    }
    fn preview(&self) -> Option<Preview> {
        None
    }
    /// Whether `auto` may stand for that variant.
    fn admits(&self, _variant: &str, _device: &DeviceInfo) -> bool {
        true
    }
    fn excerpt(&self) -> Option<Box<dyn Problem>> {
        None
    }
    fn exact_twin(&self) -> Option<Box<dyn Problem>> {
        None
    }
    fn smaller(&self, _share: f64) -> Option<(Box<dyn Problem>, f64)> {
        None
    }
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

impl Entry {
    /// A benchmark with no files or examples yet. `auto` goes before its first peer.
    pub fn new(name: &str, mut variants: Vec<VariantSpec>, problems: Box<dyn Problems>) -> Self {
        let auto = VariantSpec { name: AUTO.into(), ..VariantSpec::default() };
        variants.insert(variants.iter().take_while(|variant| variant.kind != Kind::Peer).count(), auto);
        let (about, examples, files, subcommands, catalogue) = Default::default();
        Self {
            name: name.into(),
            about,
            examples,
            files,
            sets: name.into(),
            variants,
            subcommands,
            problems: problems.into(),
            catalogue,
        }
    }

    /// The entry of benchmark `B`.
    pub fn of<B: Benchmark>() -> Self {
        let variants = B::variants().into_iter().map(|v| VariantSpec {
            name: v.name.into(),
            kind: v.kind,
            left_out_of: owned(v.left_out_of),
            builds_programs: v.builds_programs,
            guest: None,
        });
        Self {
            about: B::ABOUT.into(),
            examples: owned(B::EXAMPLES),
            files: B::ASSETS.into(),
            sets: B::SETS.into(),
            subcommands: B::subcommands(),
            ..Self::new(B::NAME, variants.collect(), Box::new(Typed::<B>(PhantomData)))
        }
    }

    /// One to add variants and files to. It has no subcommands.
    pub fn copy(&self) -> Self {
        Self {
            name: self.name.clone(),
            about: self.about.clone(),
            examples: self.examples.clone(),
            files: self.files.clone(),
            sets: self.sets.clone(),
            variants: self.variants.clone(),
            subcommands: Vec::new(),
            problems: self.problems.clone(),
            catalogue: OnceLock::new(),
        }
    }

    /// The user's own variant of that name.
    pub fn guest(&self, variant: &str) -> Option<&Guest> {
        self.variants.iter().find(|own| own.name == variant)?.guest.as_ref()
    }

    /// Declares a variant for one of its problems.
    pub fn set_up(&self, variant: &str, problem: &dyn Problem, setup: &mut Setup) -> Result<()> {
        match self.guest(variant) {
            Some(guest) => (guest.set_up)(setup, problem.offer()?),
            None => problem.set_up(variant, setup),
        }
    }

    /// Whether that is its name, or that of the sets which it shares with others.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.sets == name
    }

    /// A command of its name, with its own arguments.
    pub fn command(&self) -> Command {
        self.problems.add_arguments(Command::new(&self.name))
    }

    /// The parser of those alone. A later value replaces an earlier one.
    pub fn parser(&self) -> Command {
        self.command().no_binary_name(true).disable_help_flag(true).args_override_self(true)
    }

    /// The cases that `arguments` name.
    pub fn cases(&self, arguments: &[String]) -> Result<Vec<CaseSpec>> {
        self.problems.cases(&self.parser().try_get_matches_from(arguments).map_err(usage)?)
    }

    /// See [`Benchmark::defaults_for`].
    pub fn defaults_for(&self, device: &DeviceInfo) -> Option<(&[&str], &str)> {
        self.problems.defaults_for(device)
    }

    /// The cases that `arguments` name after those defaults.
    pub fn cases_on(&self, device: &DeviceInfo, arguments: &[String]) -> Result<Vec<CaseSpec>> {
        self.cases(&[&owned(self.defaults_for(device).unwrap_or_default().0), arguments].concat())
    }

    /// The inputs and reference of the one case that `arguments` name.
    pub fn generate(&self, arguments: &[String], seed: u64) -> Result<Box<dyn Problem>> {
        self.problems.generate(&self.parser().try_get_matches_from(arguments).map_err(usage)?, seed)
    }

    /// The names of its variants.
    pub fn variant_names(&self) -> Vec<&str> {
        self.variants.iter().map(|variant| variant.name.as_str()).collect()
    }

    /// What a variant is written in, or a refusal that lists the variants.
    pub fn kind(&self, name: &str) -> Result<Kind> {
        self.variants.iter().find(|variant| variant.name == name).map(|variant| variant.kind).ok_or_else(|| {
            Error::Input(format!("{} has no variant `{name}`; it has {}", self.name, self.variant_names().join(", ")))
        })
    }

    /// The parameters of its kernels.
    pub fn catalogue(&self) -> Result<&Catalogue> {
        match self.catalogue.get() {
            Some(catalogue) => Ok(catalogue),
            None => Catalogue::load(&self.files).map(|catalogue| self.catalogue.get_or_init(|| catalogue)),
        }
    }
}

/// The benchmark of that name.
pub fn named<'a>(entries: &'a [Entry], name: &str) -> Result<&'a Entry> {
    entries.iter().find(|entry| entry.name == name).ok_or_else(|| {
        let names: Vec<_> = entries.iter().map(|entry| entry.name.as_str()).collect();
        Error::Input(format!("there is no benchmark `{name}`; there are {}", names.join(", ")))
    })
}

pub(crate) fn usage(error: clap::Error) -> Error {
    Error::Input(error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned())
}
