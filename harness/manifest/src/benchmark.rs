//! A manifest as a benchmark of its own: its cases, its inputs, and the reference that it must have.

use crate::arrays::{Answer, Layout, Slot, as_mistake};
use crate::element::{is_float, with_element};
use crate::expression::Scope;
use crate::format::{Launch, Spec};
use crate::launches;
use clap::{Arg, ArgAction, ArgMatches, Command};
use kernelmark_bench::check::{Accuracy, Expected, Mismatch, Verdict};
use kernelmark_bench::device::Argument;
use kernelmark_bench::entry::{CaseSpec, Problem, Problems};
use kernelmark_bench::{Arithmetic, Array, Entry, Error, Footprint, Offer, Outputs, Result, Setup, Work};
use std::cell::OnceCell;
use std::sync::Arc;

/// Beyond this tolerance, a check would pass nearly anything.
const LOOSEST: f64 = 0.1;
const MOST_CASES: usize = 10_000;
/// The one case of a manifest without sizes.
const ONLY_CASE: &str = "default";

/// It has no variants yet.
pub(crate) fn entry(spec: &Arc<Spec>) -> Result<Entry> {
    let unchecked = spec.outputs.iter().find(|output| output.file.is_none() && spec.reference.is_empty());
    let kernels = |launches: &[Launch]| {
        Vec::from_iter(launches.iter().map(|one| (spec.source_name(&one.source), one.kernel.text.clone())))
    };
    if let Some(output) = unchecked {
        return Err(output
            .name
            .fault("nothing could check this output; give it expected = \"FILE.npy\", or add a [[reference]]"));
    } else if kernels(&spec.reference) == kernels(&spec.launches) {
        return Err(spec.reference[0].kernel.fault("a kernel cannot be its own reference; write a plain one for that"));
    }
    let (mut cases, name) = (vec![Vec::new()], &spec.name.text);
    for (size, choices) in &spec.sizes {
        if cases.len() * choices.len() > MOST_CASES {
            return Err(size.fault(format!("these sizes make over {MOST_CASES} cases; list fewer")));
        }
        cases = cases.iter().flat_map(|case| choices.iter().map(|choice| [&case[..], &[*choice]].concat())).collect();
    }
    let line = |case: &Vec<usize>| format!("--size {}\n", case_name(spec, case));
    let smallest = spec.sizes.iter().filter_map(|(_, choices)| choices.iter().copied().min()).collect();
    let (all, smallest) = (String::from_iter(cases.iter().map(line)), line(&smallest));

    let mut entry = Entry::new(name, Vec::new(), Box::new(Own(spec.clone())));
    (entry.about, entry.variants) = ("A benchmark of your own".into(), Vec::new());
    for (set, text) in [("default-cpu", &all), ("default-gpu", &all), ("quick", &smallest), ("sanitize", &smallest)] {
        entry.files.data.insert(format!("sets/{name}/{set}.txt"), text.clone().into());
    }
    Ok(entry)
}

fn case_name(spec: &Spec, sizes: &[usize]) -> String {
    let fields = spec.sizes.iter().zip(sizes).map(|((name, _), size)| format!("{}={size}", name.text));
    fields.reduce(|all, field| format!("{all},{field}")).unwrap_or(ONLY_CASE.into())
}

struct Own(Arc<Spec>);

impl Own {
    /// The sizes of each case. Those that are not named have their first value, and a bare number is the first size.
    fn sizes(&self, matches: &ArgMatches) -> Result<Vec<Vec<usize>>> {
        let names = Vec::from_iter(self.0.sizes.iter().map(|(name, _)| &*name.text));
        let case = |text: &String| {
            let mut sizes = Vec::from_iter(self.0.sizes.iter().map(|(_, choices)| choices[0]));
            for field in text.split(',').filter(|field| *field != ONLY_CASE) {
                let (name, value) = field.split_once('=').unwrap_or((names.first().unwrap_or(&""), field));
                let found = names.iter().position(|own| *own == name.trim()).zip(value.trim().parse().ok());
                let (at, value) = found.ok_or_else(|| {
                    Error::Input(format!(
                        "--size {text}: write NAME=NUMBER, with the names in [sizes]: {}",
                        names.join(", ")
                    ))
                })?;
                sizes[at] = value;
            }
            Ok(sizes)
        };
        matches.get_many("size").into_iter().flatten().map(case).collect()
    }

    /// The scope of a case, its inputs and its outputs.
    fn layouts(&self, sizes: &[usize]) -> Result<(Scope, [Vec<Layout<'_>>; 2])> {
        let (spec, mut scope) = (&*self.0, Scope::default());
        spec.sizes.iter().zip(sizes).try_for_each(|((name, _), size)| scope.define(name, (*size).into()))?;
        let all = spec.inputs.iter().chain(&spec.outputs).map(|array| Layout::of(spec, array, &mut scope));
        let mut inputs = all.collect::<Result<Vec<_>>>()?;
        let outputs = inputs.split_off(spec.inputs.len());
        Ok((scope, [inputs, outputs]))
    }

    fn tolerance(&self, outputs: &[Layout]) -> Result<f64> {
        let Some(text) = &self.0.tolerance else {
            let float = outputs.iter().find(|output| is_float(output.element));
            return float.map_or(Ok(0.0), |output| {
                Err(output.spec.name.fault("floats need a tolerance; add tolerance = 1e-5 at the top"))
            });
        };
        let tolerance = text.text.parse().ok().filter(|tolerance| (0.0..=LOOSEST).contains(tolerance));
        tolerance.ok_or_else(|| {
            text.fault(format!("the tolerance is relative; give a number from 0 to {LOOSEST}, such as 1e-5"))
        })
    }

    /// The number of the input that each output starts as.
    fn initials(&self, [inputs, outputs]: &[Vec<Layout>; 2]) -> Result<Vec<Option<usize>>> {
        let initial = |output: &Layout| {
            let Some(name) = &output.spec.initial else { return Ok(None) };
            let suits = |input: &Layout| {
                input.spec.name.text == name.text && (input.element, input.len()) == (output.element, output.len())
            };
            inputs
                .iter()
                .position(suits)
                .map(Some)
                .ok_or_else(|| name.fault("`initial` must name an input of the same type and size"))
        };
        match outputs.iter().find(|output| inputs.iter().any(|input| input.spec.name.text == output.spec.name.text)) {
            Some(twin) => Err(twin
                .spec
                .name
                .fault("an input has this name; rename that, and start the output from it with `initial`")),
            None => outputs.iter().map(initial).collect(),
        }
    }
}

impl Problems for Own {
    fn add_arguments(&self, command: Command) -> Command {
        let size = Arg::new("size").long("size").value_name("NAME=N,...").action(ArgAction::Append);
        command.arg(size.help("A case, by its values for the manifest's [sizes]. Repeatable"))
    }

    fn cases(&self, matches: &ArgMatches) -> Result<Vec<CaseSpec>> {
        let case = |sizes: &Vec<usize>| {
            let ((_, layouts), name) = (self.layouts(sizes)?, case_name(&self.0, sizes));
            self.tolerance(&layouts[1]).and(self.initials(&layouts))?;
            let buffers = Vec::from_iter(layouts.iter().flatten().map(Layout::bytes));
            // The reference keeps two doubles for each element of an output.
            let host = 2.0 * buffers.iter().sum::<f64>()
                + layouts[1].iter().map(|output| 24.0 * output.len() as f64).sum::<f64>();
            let (arguments, footprint) = (vec![format!("--size={name}")], Footprint { buffers, host });
            Ok(CaseSpec { name, arguments, footprint, ..CaseSpec::default() })
        };
        self.sizes(matches)?.iter().map(case).collect()
    }

    fn generate(&self, matches: &ArgMatches, seed: u64) -> Result<Box<dyn Problem>> {
        let (scope, layouts) = self.layouts(self.sizes(matches)?.first().map_or(&[], Vec::as_slice))?;
        let ([inputs, outputs], tolerance) = (&layouts, self.tolerance(&layouts[1])?);
        let slots = layouts.each_ref().map(|layouts| {
            let slot = |(index, one): (usize, &Layout)| Slot {
                name: one.spec.name.clone(),
                element: one.element,
                shape: one.shape.clone(),
                index,
            };
            Vec::from_iter(layouts.iter().enumerate().map(slot))
        });
        let answer = |(output, slot): (&Layout, &Slot)| {
            let stored = output.file.as_ref().map(|_| output.add_to(Outputs::default(), &scope, seed)).transpose()?;
            Ok(stored.map_or(OnceCell::new(), |stored| Answer::of(&stored, 0, slot, tolerance).into()))
        };
        let [read, written] = [inputs, outputs].map(|layouts| layouts.iter().map(Layout::bytes).sum::<f64>());
        let elements = outputs.iter().map(|output| output.len() as f64).sum();
        let flops = self.0.flops.as_ref().map_or(Ok(elements), |flops| scope.size(flops).map(|flops| flops as f64));
        Ok(Box::new(Generated {
            values: inputs.iter().try_fold(Outputs::default(), |all, input| input.add_to(all, &scope, seed))?,
            answers: outputs.iter().zip(&slots[1]).map(answer).collect::<Result<_>>()?,
            initials: self.initials(&layouts)?,
            work: Work { flops: flops.map_err(as_mistake)?, bytes: read + written },
            spec: self.0.clone(),
            scope,
            slots,
            read,
            tolerance,
        }))
    }
}

struct Generated {
    spec: Arc<Spec>,
    scope: Scope,
    /// The inputs, and the outputs.
    slots: [Vec<Slot>; 2],
    /// Those of the inputs, and their bytes.
    values: Outputs,
    read: f64,
    initials: Vec<Option<usize>>,
    /// Those that the reference kernels give come when there is first a device.
    answers: Vec<OnceCell<Answer>>,
    tolerance: f64,
    work: Work,
}

impl Generated {
    /// `before` is called before each output is made.
    fn offer_with<'a>(&'a self, before: fn(&Self, &Setup) -> Result<()>) -> Offer<'a> {
        let mut offer = Offer {
            numbers: self.scope.numbers().map(|(name, number)| (name.clone(), number.clone())).collect(),
            ..Offer::default()
        };
        for Slot { name, element, index, .. } in &self.slots[0] {
            offer = with_element!(*element, T => offer.input(&name.text, self.values.get::<T>(*index)));
        }
        for (Slot { name, element, shape, .. }, initial) in self.slots[1].iter().zip(&self.initials) {
            offer = offer.buffer(&name.text, true, move |setup| {
                before(self, setup)?;
                with_element!(*element, T => match initial {
                    Some(input) => Ok(setup.in_out(self.values.get::<T>(*input))?.value()),
                    None => Ok(setup.output::<T>(shape.iter().product())?.value()),
                })
            });
        }
        offer
    }

    /// Runs the reference kernels with the default parameters, unless every answer is known.
    fn solve(&self, setup: &Setup) -> Result<()> {
        let Some(first) =
            self.spec.reference.first().filter(|_| self.answers.iter().any(|answer| answer.get().is_none()))
        else {
            return Ok(());
        };
        let (params, offer) =
            (Vec::from_iter(self.spec.params.iter().map(|(_, choices)| choices[0])), self.offer_with(|_, _| Ok(())));
        let results =
            setup.evaluate(|setup| launches::declare(setup, &self.spec, &[], &self.spec.reference, &params, &offer));
        let results = results.map_err(|error| match error {
            Error::Wrong(why) => first.kernel.fault(format!("the reference {why}; mend it")),
            Error::Unsupported(why) => Error::Unsupported(format!("its reference cannot run: {why}")),
            other => other,
        })?;
        for (slot, answer) in self.slots[1].iter().zip(&self.answers).filter(|(_, answer)| answer.get().is_none()) {
            if !slot.is_settled(&results) {
                return Err(first.kernel.fault(format!(
                    "the reference's `{}` depends on what it held before; have it write every element, and read none before that",
                    slot.name.text
                )));
            }
            answer.get_or_init(|| Answer::of(&results[0], slot.index, slot, self.tolerance));
        }
        Ok(())
    }
}

impl Problem for Generated {
    fn set_up(&self, variant: &str, _: &mut Setup) -> Result<()> {
        Err(Error::Input(format!("no manifest describes `{variant}`")))
    }

    fn work(&self) -> Work {
        self.work
    }

    /// Nobody has said how much of the inputs is needed.
    fn avoidable_work(&self) -> Work {
        Work { flops: 0.0, bytes: self.read }
    }

    fn arithmetic(&self) -> Arithmetic {
        if self.slots[1].iter().any(|slot| slot.element == "double") { Arithmetic::F64 } else { Arithmetic::F32 }
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        self.slots[1].iter().zip(&self.answers).try_fold(Accuracy::default(), |worst, (slot, answer)| {
            let verdict = answer
                .get()
                .map_or(Err(Mismatch("there is no reference".into())), |answer| answer.check(slot, outputs));
            let own = verdict.map_err(|why| Mismatch(format!("in {}, {why}", slot.name.text)))?;
            Ok(Accuracy {
                max_error: worst.max_error.max(own.max_error),
                norm_error: worst.norm_error.max(own.norm_error),
            })
        })
    }

    fn expected(&self, _: &Outputs) -> Vec<Expected> {
        self.slots[1]
            .iter()
            .zip(&self.answers)
            .filter_map(|(slot, answer)| Some(answer.get()?.expected(slot)))
            .collect()
    }

    fn offer(&self) -> Result<Offer<'_>> {
        Ok(self.offer_with(Self::solve))
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        self.slots[0].iter().map(|slot| (&*slot.name.text, slot.array(&self.values))).collect()
    }

    fn output(&self, outputs: &Outputs) -> Array {
        self.slots[1][0].array(outputs)
    }
}
