//! The contract between a benchmark and the harness.

use crate::check::{Expected, Verdict};
use crate::{Arithmetic, Array, Assets, DeviceInfo, Error, Offer, Outputs, Result, Setup, Subcommand, Work};
use kernelmark_model::{Kind, Part, Preview};

/// One generated problem (inputs and reference), and through its associated items the benchmark as a whole.
pub trait Benchmark: Sized + 'static {
    /// The name on the command line and in results.
    const NAME: &'static str;
    /// One line for `--help`.
    const ABOUT: &'static str;
    /// Arguments that `--help` shows as examples.
    const EXAMPLES: &'static [&'static str] = &[];
    /// Where its kernels, problem sets and parameters are embedded.
    const ASSETS: Assets;
    /// Its folder under `sets/`, which must hold `default-gpu`, `default-cpu` and `quick`.
    const SETS: &'static str = Self::NAME;

    /// Its own command-line arguments, which are also the syntax of a line in a problem set.
    type Args: clap::Args;
    /// The description of one problem, cheap to make.
    type Case: Case;

    /// The cases that the arguments name; none if they only hold modifiers such as `--alpha`.
    fn cases(args: Self::Args) -> Result<Vec<Self::Case>>;
    /// Makes or reads the inputs, and computes the reference.
    fn generate(case: Self::Case, seed: u64) -> Result<Self>;
    /// The work that rates are computed from, the same for every variant.
    fn work(&self) -> Work;
    /// Every variant but `auto`, in the order of the table.
    fn variants() -> Vec<Variant<Self>>;
    /// Compares a variant's outputs with the reference.
    fn check(&self, outputs: &Outputs) -> Verdict;

    // The rest is optional.

    /// The inputs in their logical shapes, for `--save-arrays`.
    fn inputs(&self) -> Vec<(&str, Array)> {
        Vec::new()
    }
    /// The output in its logical shape, for `--save-arrays`.
    fn output(&self, outputs: &Outputs) -> Array {
        Array::first_of(outputs)
    }
    /// The sizes and buffers that a user's own kernel can be given.
    fn offer(&self) -> Result<Offer<'_>> {
        Err(Error::Input(format!("{} offers nothing to a manifest", Self::NAME)))
    }
    /// The check of each output as data, for `--export`. `outputs` are those of a launch that has passed, or none.
    fn expected(&self, _outputs: &Outputs) -> Vec<Expected> {
        Vec::new()
    }
    /// What is made of an output that has passed its check.
    fn extras(&self) -> Vec<Extra<'_>> {
        Vec::new()
    }
    /// A picture of the input to be drawn beside the results.
    fn preview(&self) -> Option<Preview> {
        None
    }
    /// The field's own unit of work and how many a launch has, such as `("edges", 6_000_000)`. Rates are then given in it.
    fn counted(&self) -> Option<(&'static str, usize)> {
        None
    }
    /// The precision of the work, which decides its roof.
    fn arithmetic(&self) -> Arithmetic {
        Arithmetic::F32
    }
    /// The part of the work that a kernel could leave out. A time is refused only if the rest could not be done in it.
    fn avoidable_work(&self) -> Work {
        Work::default()
    }
    /// The variants that `auto` may stand for on this problem, of those on the shortlist.
    fn auto(&self, _device: &DeviceInfo) -> Vec<&'static str> {
        Self::variants().iter().map(|variant| variant.name).collect()
    }
    /// A far shorter problem on which variants rank alike, for `auto` to time its candidates on.
    fn excerpt(&self) -> Option<Self> {
        None
    }
    /// Where these inputs could hide a fault, as rounding can a dropped term: a problem of the same shape that would show
    /// it, such as one in whole numbers whose sums are exact. Every variant must solve that too.
    fn exact_twin(&self) -> Option<Self> {
        None
    }
    /// A like problem whose longest launch has about `share` of the work, and the share that it really has. It is timed
    /// to predict whether this one would pass the launch limit, and is never checked, so it needs no reference.
    fn smaller(&self, _share: f64) -> Option<(Self, f64)> {
        None
    }
    /// Arguments that go before the user's on a device which cannot take the usual defaults, and why.
    fn defaults_for(_device: &DeviceInfo) -> Option<(&'static [&'static str], &'static str)> {
        None
    }
    /// Its commands other than running.
    fn subcommands() -> Vec<Subcommand> {
        Vec::new()
    }
}

type Maker<'a, T> = Box<dyn Fn(&Outputs) -> T + 'a>;
/// The name and the contents of a file.
type File = (&'static str, Vec<u8>);

/// Something made of an output that has passed its check.
pub enum Extra<'a> {
    /// A count, which the record keeps under this name.
    Metric(&'a str, Maker<'a, usize>),
    /// Files to keep with the results.
    Files(Maker<'a, Result<Vec<File>>>),
    /// Writing where the case's arguments say, such as a filtered image.
    Export(Maker<'a, Result<()>>),
}

/// The description of one problem.
pub trait Case {
    /// A short name for tables, plots and folders.
    fn name(&self) -> String;
    /// The arguments that name this case alone. Workers, stored results and reproduction commands all use them.
    fn arguments(&self) -> Vec<String>;
    /// The memory it needs, so that a case that cannot fit is refused before anything is allocated.
    fn footprint(&self) -> Footprint;
    /// Whether the user named only a collection that has it, such as a folder. If it is too large, it is then skipped.
    fn is_one_of_many(&self) -> bool {
        false
    }
    /// The larger job that it belongs to, whose time is then reported too. The harness works out its `total`.
    fn part(&self) -> Option<Part> {
        None
    }
    /// Variants for another sort of case altogether, which get no row unless they are named.
    fn irrelevant_variants(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

/// The memory of a case. Floating point, because users can type sizes whose products overflow any integer.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// The bytes of each input and output buffer on the device.
    pub buffers: Vec<f64>,
    /// The bytes on the host, the reference included.
    pub host: f64,
}

/// One way to solve a benchmark's problems.
pub struct Variant<B> {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) left_out_of: &'static [&'static str],
    pub(crate) builds_programs: bool,
    pub(crate) setup: fn(&mut Setup, &B) -> Result<()>,
}

impl<B> Variant<B> {
    /// A variant in plain OpenCL C.
    pub fn portable(name: &'static str, setup: fn(&mut Setup, &B) -> Result<()>) -> Self {
        Self { name, kind: Kind::Opencl, left_out_of: &[], builds_programs: false, setup }
    }

    /// A variant that uses NVIDIA's assembly language.
    pub fn ptx(name: &'static str, setup: fn(&mut Setup, &B) -> Result<()>) -> Self {
        Self { name, kind: Kind::OpenclPtx, left_out_of: &[], builds_programs: false, setup }
    }

    /// Someone else's library.
    pub fn peer(name: &'static str, setup: fn(&mut Setup, &B) -> Result<()>) -> Self {
        Self { name, kind: Kind::Peer, left_out_of: &[], builds_programs: false, setup }
    }

    /// The same for one on OpenCL, which builds programs of its own in its first call.
    pub fn opencl_peer(name: &'static str, setup: fn(&mut Setup, &B) -> Result<()>) -> Self {
        Self { builds_programs: true, ..Self::peer(name, setup) }
    }

    /// Keeps it out of the runs of these default sets, which must be short even when nothing is built yet, unless it is
    /// named.
    pub fn left_out_of(self, sets: &'static [&'static str]) -> Self {
        Self { left_out_of: sets, ..self }
    }
}
