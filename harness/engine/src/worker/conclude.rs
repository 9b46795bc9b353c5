//! The end of a variant's part in a job: its last checks, what is made of its output, and its records.

use super::{Contender, Execution};
use crate::job::{Progress, Purpose, Row};
use kernelmark_bench::Extra;
use kernelmark_device::Outputs;
use kernelmark_model::files::write_atomically;
use kernelmark_model::{Attachment, Cause, Error, Record, Result, Status, Timer, Timing, note};
use std::ops::ControlFlow;

impl Execution<'_> {
    /// Makes a variant's last checks unless it has failed, and reports its result.
    pub fn conclude(&mut self, mut contender: Contender, so_far: Result<()>) -> ControlFlow<()> {
        let subject = self.subject;
        let extras = if self.job.purpose == Purpose::Results { subject.problem.extras() } else { Vec::new() };
        let outputs = so_far.and_then(|()| self.verify_last(&mut contender, !extras.is_empty()));
        let outputs = outputs.and_then(|outputs| self.prepare_again(&mut contender).map(|()| outputs));
        let (rows, mut record, expected_ms) = (contender.rows.clone(), contender.record.clone(), contender.expected_ms);
        record.cold_build = self.cold_build(&contender);
        let (were_looser, has_solved_twin) = (contender.checks.were_looser, contender.checks.has_solved_twin);
        let kept = Some(contender).filter(|contender| self.has_room_for(contender));
        let outcome = outputs.and_then(|outputs| {
            if !has_solved_twin {
                self.verify_exactly(&rows[0], &record, expected_ms.unwrap_or(0.0))?;
            }
            outputs.map_or(Ok(()), |outputs| self.make(extras, &rows, &mut record, &outputs))
        });
        if let Some(mut kept) = kept.filter(|_| outcome.is_ok()) {
            (kept.checks.has_solved_twin, kept.record.timing, kept.record.warnings) = (true, None, Vec::new());
            self.candidates.push(kept);
        }
        self.announce(&rows, record, outcome.map(|()| were_looser))
    }

    /// Times a preparation on the device. That waits until now, when the device is awake and nothing is being built.
    fn prepare_again(&mut self, Contender { record, runner, .. }: &mut Contender) -> Result<()> {
        let settings = &self.job.settings;
        if settings.launches.is_none()
            && !self.device.info.is_simulated()
            && let Some(time) = runner.prepare_again(settings.budget_ms.is_some())?
        {
            record.costs.prepare_ms += time.ms;
            record.preparation = time.stages;
        }
        Ok(())
    }

    /// Its builds, and what its first launch took beyond a later one, since PoCL makes its code only then.
    fn cold_build(&self, Contender { record, checks, .. }: &Contender) -> Option<Timing> {
        let later_ms = checks.launches.iter().map(|launched| launched.wall_ms).reduce(f64::min)?;
        let ms = record.costs.build_ms + (checks.first_wall_ms - later_ms).max(0.0);
        let is_wanted = self.job.settings.cold_builds && record.costs.build_ms > 0.0;
        is_wanted.then(|| Timing::of(Timer::HostClock, 1, vec![ms], Vec::new()))
    }

    /// Whether a candidate can stay set up until the next job.
    pub(super) fn has_room_for(&self, contender: &Contender) -> bool {
        let held: u64 = self.candidates.iter().chain([contender]).map(|contender| contender.runner.bytes()).sum();
        matches!(self.job.purpose, Purpose::Search { kept: true } | Purpose::Turn)
            && std::ptr::eq(self.subject, self.whole)
            && held <= self.device.usable_memory() / 8
    }

    /// Reports a record for each of these rows. One that has passed says whether it needed the looser bound.
    pub(super) fn announce(&mut self, rows: &[Row], record: Record, outcome: Result<bool>) -> ControlFlow<()> {
        for row in rows {
            let mut record = row.labelled(record.clone());
            record.files.retain(|_| self.speaks_for_all(row));
            let is_first = self.job.folder.is_some() && self.job.rows[0].name == row.name;
            let preview = is_first.then(|| self.subject.problem.preview()).flatten();
            record.attachments.extend(preview.map(|preview| ("sketch".into(), Attachment::Preview(preview))));
            let record = match (&outcome, row.candidate_up_to) {
                (Err(error), _) => record.ended_by(error),
                (Ok(_), None) => Record { status: Status::Ok, ..record },
                (Ok(_), Some(_)) if !self.admits(row) => {
                    record.ended(Cause::Unsupported, "is not a candidate on this case")
                }
                (Ok(true), Some(_)) => record.ended(Cause::Inaccurate, "passes only by the looser bound"),
                (Ok(false), Some(_)) => {
                    Record { status: Status::Ok, looser_bound: false, fewer_operations: record.looser_bound, ..record }
                }
            };
            (self.report)(Progress::Finished(Box::new(record)));
        }
        if matches!(outcome, Err(Error::Driver(_))) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Files are made of `auto`'s output or, without `auto`, of any.
    fn speaks_for_all(&self, row: &Row) -> bool {
        row.is_auto() || !self.job.rows.iter().any(Row::is_auto)
    }

    fn make(&self, extras: Vec<Extra>, rows: &[Row], record: &mut Record, outputs: &Outputs) -> Result<()> {
        let keeper = self.job.folder.as_ref().zip(rows.iter().find(|row| self.speaks_for_all(row)));
        for extra in extras {
            match (extra, keeper) {
                (Extra::Metric(name, count), _) => record.metrics.extend([(name.into(), count(outputs))]),
                (Extra::Export(export), _) if self.job.export => export(outputs)?,
                (Extra::Files(files), Some((folder, row))) => {
                    let files = files(outputs)?;
                    for (name, bytes) in &files {
                        std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
                        write_atomically(&folder.join(name), |file| file.write_all(bytes))?;
                        record.files.push([folder.file_name().unwrap_or_default(), name.as_ref()].iter().collect());
                    }
                    let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
                    note!("saved {} of {} in {}", names.join(", "), row.name, folder.display());
                }
                _ => {}
            }
        }
        Ok(())
    }
}
