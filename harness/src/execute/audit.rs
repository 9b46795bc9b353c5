//! Making sure that what is timed is right: in every launch, and whatever its buffers held before.

use super::{Contender, Execution};
use crate::check::Mismatch;
use crate::device::Stale;
use crate::measure::Launched;
use crate::record::Record;
use crate::{Error, Outputs, Result};
use std::ops::RangeInclusive;
use std::time::Instant;

/// The single launches that are checked after the first. Any four in a row meet a fault of every fourth launch.
const LAUNCHES: RangeInclusive<u32> = 5..=40;
/// Those beyond the fewest are made until this much time is spent: in a run that gives times, and otherwise.
const ALLOWANCE_MS: [f64; 2] = [100.0, 10.0];

/// What the launch of this number after the first finds in its outputs and workspaces, and that in words.
fn start(launch: u32) -> (Option<Stale>, &'static str) {
    match (launch % 5, launch / 5) {
        (0, _) => (Some(Stale::ZEROS), "zeros"),
        (1, salt) => (Some(Stale::numbers(salt)), "other numbers"),
        (half @ (2 | 3), salt) => (Some(Stale::half(salt, half == 3)), "half of the last result"),
        _ => (None, "the last result"),
    }
}

fn wrong(why: String) -> Error {
    Error::Wrong(Mismatch(why))
}

/// For `map_err`: says when an output was wrong.
fn when(occasion: impl FnOnce() -> String) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::Wrong(why) => wrong(format!("the first launch was right, but {}: {why}", occasion())),
        other => other,
    }
}

impl Execution<'_> {
    /// Launches from poison and then from every other kind of start, checking each. Returns all but the first.
    pub(super) fn audit(&mut self, contender: &mut Contender) -> Result<Vec<Launched>> {
        contender.runner.poison()?;
        self.launch(contender, 1)?;
        self.verify(contender, true)?;
        let digest = contender.runner.digest()?;
        contender.passed.extend(digest);
        check_inputs(contender)?;

        let (is_timed, began, mut later) = (self.job.settings.budget_ms.is_some(), Instant::now(), Vec::new());
        let allowance_ms = ALLOWANCE_MS[usize::from(!is_timed || self.job.give_up_ms.is_some())];
        // Oclgrind takes seconds over a small launch, and looks at each access itself.
        for launch in (0..*LAUNCHES.end()).filter(|_| is_timed || !self.device.info.is_simulated()) {
            if launch >= *LAUNCHES.start() && began.elapsed().as_secs_f64() * 1e3 > allowance_ms {
                break;
            }
            let (stale, found) = start(launch);
            stale.iter().try_for_each(|stale| contender.runner.spoil(stale))?;
            let occasion = || format!("not launch {}, which found {found} in its outputs and workspaces", launch + 2);
            later.push(self.launch_checked(contender, 1).map_err(when(occasion))?);
        }
        Ok(later)
    }

    /// Times a batch, and checks what it left.
    pub(crate) fn sample(&mut self, contender: &mut Contender, batch: usize) -> Result<Launched> {
        self.launch_checked(contender, batch).map_err(when(|| "not one that was timed".into()))
    }

    /// An output with the digest of one that has passed needs no further look, nor to leave the device.
    fn launch_checked(&mut self, contender: &mut Contender, batch: usize) -> Result<Launched> {
        let launched = self.launch(contender, batch)?;
        let (began, digest) = (Instant::now(), contender.runner.digest()?);
        if digest.is_none_or(|digest| !contender.passed.contains(&digest)) {
            self.verify(contender, false)?;
            contender.passed.extend(digest);
        }
        Ok(Launched { checking_ms: began.elapsed().as_secs_f64() * 1e3, ..launched })
    }

    /// Checks all that the last launch left. After the `first`, outputs are also saved where that was asked for.
    fn verify(&self, Contender { record, runner, .. }: &mut Contender, first: bool) -> Result<Outputs> {
        let mut readback = runner.read_back()?;
        readback.outputs.transformed = record.transform_bound;
        record.costs.download_ms = readback.download_ms;
        if let (Some(root), true) = (&self.job.settings.save_arrays, first) {
            self.problem.output(&readback.outputs).save(root, &record.case, &format!("{}.out", record.variant))?;
        }
        record.accuracy =
            Some(readback.overrun.map_or_else(|| self.problem.check(&readback.outputs), Err).map_err(Error::Wrong)?);
        Ok(readback.outputs)
    }

    /// The checks after the last launch. Returns its outputs.
    pub(super) fn verify_last(&self, contender: &mut Contender) -> Result<Outputs> {
        let outputs = self.verify(contender, false).map_err(when(|| "not the last".into()))?;
        check_inputs(contender).map(|()| outputs)
    }

    /// Has the variant solve the problem's exact twin, if it has one.
    pub(super) fn verify_exactly(&mut self, record: &Record, expected_ms: f64) -> Result<()> {
        let Some(twin) = self.problem.exact_twin() else { return Ok(()) };
        let Some(mut contender) = self.aside(record, twin, expected_ms)? else { return Ok(()) };
        contender.runner.poison()?;
        self.launch(&mut contender, 1)?;
        let readback = contender.runner.read_back()?;
        let verdict = readback.overrun.map_or_else(|| twin.check(&readback.outputs), Err);
        verdict.map(drop).map_err(|why| wrong(format!("with whole numbers, whose sums are exact: {why}")))
    }
}

fn check_inputs(contender: &mut Contender) -> Result<()> {
    let changed = |buffer| wrong(format!("the first launch was right, but an input was changed (buffer {buffer})"));
    contender.runner.changed_input()?.map_or(Ok(()), |buffer| Err(changed(buffer)))
}
