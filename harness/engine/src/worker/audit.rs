//! Making sure that what is timed is right: in every launch, and whatever its buffers held before.

use super::sampler::Launched;
use super::{Contender, Execution};
use crate::job::{Purpose, Row};
use kernelmark_device::{Outputs, Stale};
use kernelmark_model::{Error, Mismatch, Record, Result, Timer, Timing};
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
    /// Launches from poison and then from every other kind of start, checking each. A search cuts that short for a
    /// candidate that is far behind, and the next job goes on from there.
    pub(super) fn audit(&mut self, contender: &mut Contender) -> Result<()> {
        if contender.record.accuracy.is_none() {
            contender.checks.first_wall_ms = self.launch_first(contender)?.wall_ms;
            let digest = contender.runner.digest()?;
            contender.checks.digests.extend(digest);
            check_inputs(contender)?;
        }
        let is_timed = self.job.settings.budget_ms.is_some();
        // Oclgrind takes seconds over a small launch, and looks at each access itself.
        if !is_timed && self.device.info.is_simulated() {
            return Ok(());
        } else if self.pace().is_some_and(|pace| contender.expected_ms > Some(pace.dear_ms)) {
            // These launches will be its first samples.
            self.settle();
        }
        let allowance_ms = ALLOWANCE_MS[usize::from(!is_timed || self.job.purpose != Purpose::Results)];
        for launch in contender.checks.launches.len() as u32..*LAUNCHES.end() {
            if launch >= *LAUNCHES.start() && contender.checks.spent_ms > allowance_ms || self.is_far_behind(contender)
            {
                break;
            }
            let (began, launched) = (Instant::now(), self.launch_again(contender, launch)?);
            self.state.best_single_ms = Some(self.state.best_single_ms.map_or(launched.ms, |ms| ms.min(launched.ms)));
            contender.checks.launches.push(launched);
            contender.checks.spent_ms += began.elapsed().as_secs_f64() * 1e3;
        }
        Ok(())
    }

    /// One launch from poison, checked in full.
    fn launch_first(&mut self, contender: &mut Contender) -> Result<Launched> {
        contender.runner.poison()?;
        let (launched, kernels) = self.device.clone().noting_kernels(|| self.launch(contender, 1));
        contender.record.kernels = kernels;
        let (launched, outputs) = (launched?, self.verify(contender, true)?);
        let outputs = outputs.with_looser_bound(contender.checks.were_looser);
        self.export(&contender.rows, &contender.record, Some(&outputs)).map(|()| launched)
    }

    /// The launch of this number after the first.
    fn launch_again(&mut self, contender: &mut Contender, launch: u32) -> Result<Launched> {
        let (stale, found) = start(launch);
        stale.iter().try_for_each(|stale| contender.runner.spoil(stale))?;
        let occasion = || format!("not launch {}, which found {found} in its outputs and workspaces", launch + 2);
        self.launch_checked(contender, 1).map_err(when(occasion))
    }

    /// Makes that many of those and no others, in place of the audit and the samples.
    pub(super) fn launch_exactly(&mut self, contender: &mut Contender, count: usize) -> Result<()> {
        let mut samples = vec![self.launch_first(contender)?.ms];
        for launch in 0..count as u32 - 1 {
            samples.push(self.launch_again(contender, launch)?.ms);
        }
        let runner = &contender.runner;
        let (clock_fault, timer) = (runner.clock_fault(), runner.timer());
        let timer = if clock_fault.is_some() { Timer::HostClock } else { timer };
        contender.record.timing = Some(Timing { clock_fault, ..Timing::of(timer, 1, samples, Vec::new()) });
        contender.checks.has_solved_twin = true;
        Ok(())
    }

    /// Times a batch, and checks what it left.
    pub(crate) fn sample(&mut self, contender: &mut Contender, batch: usize) -> Result<Launched> {
        self.launch_checked(contender, batch).map_err(when(|| "not one that was timed".into()))
    }

    /// Checks what the last batch of a sustained load left.
    pub(super) fn check_sustained(&mut self, contender: &mut Contender) -> Result<()> {
        self.check(contender).map_err(when(|| "not one under sustained load".into()))
    }

    fn launch_checked(&mut self, contender: &mut Contender, batch: usize) -> Result<Launched> {
        let (launched, began) = (self.launch(contender, batch)?, Instant::now());
        self.check(contender)?;
        Ok(Launched { checking_ms: began.elapsed().as_secs_f64() * 1e3, ..launched })
    }

    /// An output with the digest of one that has passed needs no further look, nor to leave the device.
    fn check(&mut self, contender: &mut Contender) -> Result<()> {
        let digest = contender.runner.digest()?;
        if digest.is_none_or(|digest| !contender.checks.digests.contains(&digest)) {
            self.verify(contender, false)?;
            contender.checks.digests.extend(digest);
        }
        Ok(())
    }

    /// Checks all that the last launch left. After the `first`, outputs are also saved where that was asked for.
    fn verify(&self, Contender { rows, record, runner, checks, .. }: &mut Contender, first: bool) -> Result<Outputs> {
        let (readback, problem) = (runner.read_back()?, &self.subject.problem);
        record.costs.download_ms = readback.download_ms;
        if let (Some(root), true) = (&self.job.settings.save_arrays, first) {
            let array = problem.output(&readback.outputs);
            rows.iter().try_for_each(|row| self.save(&array, root, &format!("{}.out", row.name)))?;
        }
        readback.overrun.map_or(Ok(()), |why| Err(Error::Wrong(why)))?;
        let check = |is_looser| problem.check(&readback.outputs.clone().with_looser_bound(is_looser));
        let mut verdict = check(checks.were_looser);
        if verdict.is_err() && record.looser_bound && !std::mem::replace(&mut checks.were_looser, true) {
            verdict = check(true);
        }
        record.accuracy = Some(verdict.map_err(Error::Wrong)?);
        Ok(readback.outputs)
    }

    /// The checks after the last launch. Its outputs are returned if they are `wanted`, or had to be looked at.
    pub(super) fn verify_last(&self, contender: &mut Contender, wanted: bool) -> Result<Option<Outputs>> {
        let outputs = match contender.runner.digest()? {
            Some(digest) if !wanted && contender.checks.digests.contains(&digest) => {
                contender.runner.overrun()?.map_or(Ok(None), |why| Err(Error::Wrong(why)))
            }
            _ => self.verify(contender, false).map(Some),
        };
        let outputs = outputs.map_err(when(|| "not the last".into()))?;
        check_inputs(contender).map(|()| outputs)
    }

    /// Has the variant solve the problem's exact twin, if it has one.
    pub(super) fn verify_exactly(&mut self, row: &Row, record: &Record, expected_ms: f64) -> Result<()> {
        let Some(twin) = self.subject.exact_twin() else { return Ok(()) };
        let Some(mut contender) = self.aside(row, record, twin, expected_ms)? else { return Ok(()) };
        contender.runner.poison()?;
        self.launch(&mut contender, 1)?;
        let readback = contender.runner.read_back()?;
        let verdict = readback.overrun.map_or_else(|| twin.check(&readback.outputs), Err);
        verdict.map(drop).map_err(|why| wrong(format!("on a second problem of this shape, made to show faults: {why}")))
    }
}

pub(super) fn check_inputs(contender: &mut Contender) -> Result<()> {
    let changed = |buffer| wrong(format!("the first launch was right, but an input was changed (buffer {buffer})"));
    contender.runner.changed_input()?.map_or(Ok(()), |buffer| Err(changed(buffer)))
}
