//! Any number of runs, sorted by device.

use super::view;
use kernelmark_model::{DeviceInfo, Error, Peaks, Record, Result, Run, Score};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// How far below a folder its runs are looked for: far enough for a folder of jobs, each with its ranks.
const DEPTH: usize = 2;

/// One device under one set of conditions, with each case at most once. Runs of other cases add to it.
pub(crate) struct Unit<'a> {
    /// The device's name, and as much more as tells it from the others.
    pub label: String,
    /// Its number in the names of plots.
    pub number: usize,
    pub device: &'a DeviceInfo,
    pub runs: Vec<&'a Run>,
    /// Those of a benchmark are together, and so are those of a case.
    pub records: Vec<Record>,
}

impl<'a> Unit<'a> {
    pub fn run(&self) -> &'a Run {
        self.runs[0]
    }

    pub fn is_unfinished(&self) -> bool {
        self.runs.iter().any(|run| run.unfinished)
    }

    /// Whether its user chose the variants, so that plots show them all.
    pub fn has_named_variants(&self) -> bool {
        self.runs.iter().flat_map(|run| &run.command).any(|word| word.split('=').next() == Some("--variant"))
    }

    /// The best that any of its runs measured.
    pub fn peaks(&self) -> Option<Peaks> {
        let mut all = self.runs.iter().filter_map(|run| run.peaks_of(self.device.index));
        let mut best = all.next()?.clone();
        all.for_each(|peaks| best.raise(peaks));
        Some(best)
    }

    /// That of `kernelmark score`, if one of its runs was that.
    pub fn score(&self) -> Option<&'a Score> {
        self.runs.iter().flat_map(|run| &run.scores).find(|score| score.device_index == self.device.index)
    }

    /// The records of each benchmark.
    pub fn tasks(&self) -> impl Iterator<Item = &[Record]> {
        view::tasks(&self.records)
    }

    /// Whether both are the same piece of hardware, whatever its driver.
    pub fn is_same_device(&self, other: &Self) -> bool {
        let place = |unit: &Self| {
            (&unit.run().host, unit.run().rank.as_ref().map(|rank| rank.index), &unit.device.name, unit.device.index)
        };
        place(self) == place(other)
    }

    fn can_take(&self, other: &Self) -> bool {
        let conditions = |unit: &Self| {
            let settings = &unit.run().settings;
            (
                &unit.run().label,
                settings.cache,
                settings.iterations,
                &settings.build_options,
                settings.edits.as_ref().filter(|edits| !edits.is_empty()),
            )
        };
        let own: HashSet<_> = self.records.iter().map(|record| (&record.benchmark, &record.case)).collect();
        self.is_same_device(other)
            && (self.device, conditions(self)) == (other.device, conditions(other))
            && other.records.iter().all(|record| !own.contains(&(&record.benchmark, &record.case)))
    }

    /// What might tell it from another of the same name, the most telling first.
    fn marks(&self) -> [String; 9] {
        let run = self.run();
        [
            run.label.clone(),
            run.rank.as_ref().map(|rank| format!("rank {}", rank.index)).unwrap_or_default(),
            run.host.clone(),
            format!("device {}", self.device.index),
            format!("driver {}", self.device.driver),
            format!("{} cache", kernelmark_model::text::spelling(run.settings.cache)),
            run.settings.iterations.map(|count| format!("--iterations {count}")).unwrap_or_default(),
            run.settings.build_options.clone(),
            if self.records.iter().any(|record| record.modified) { "edited kernels".into() } else { String::new() },
        ]
    }
}

/// Each device of each run, merged where they are the same.
pub(crate) fn units(runs: &[Run]) -> Vec<Unit<'_>> {
    let mut units = Vec::<Unit>::new();
    for (run, device) in runs.iter().flat_map(|run| run.devices.iter().map(move |device| (run, device))) {
        let records = run.records.iter().filter(|record| record.device_index == device.index).cloned().collect();
        let number = if runs.len() == 1 { device.index } else { units.len() };
        let new = Unit { label: device.name.clone(), number, device, runs: vec![run], records };
        match units.iter_mut().find(|unit| unit.can_take(&new)) {
            Some(unit) => {
                unit.runs.push(run);
                unit.records.extend(new.records);
                let order: Vec<_> = unit.tasks().map(|task| task[0].benchmark.clone()).collect();
                unit.records.sort_by_key(|record| order.iter().position(|name| *name == record.benchmark));
            }
            None => units.push(new),
        }
    }
    let marks: Vec<_> = units.iter().map(|unit| (&unit.device.name, unit.marks())).collect();
    for (index, (unit, (name, own))) in units.iter_mut().zip(&marks).enumerate() {
        let namesakes = || marks.iter().filter(|(other, _)| other == name).map(|(_, marks)| marks);
        // The first is the run's own label.
        let tells = |at: &usize| !own[*at].is_empty() && (*at == 0 || namesakes().any(|other| other[*at] != own[*at]));
        let mut telling: Vec<_> = (0..own.len()).filter(tells).map(|at| own[at].clone()).collect();
        if namesakes().filter(|other| *other == own).count() > 1 {
            telling.push(format!("run {}", index + 1));
        }
        if !telling.is_empty() {
            unit.label = format!("{name} ({})", telling.join(", "));
        }
    }
    units
}

/// The runs in these places. Each is a `results.json`, a run's folder, or a folder with such folders below it.
pub fn read_runs(places: &[PathBuf]) -> Result<Vec<Run>> {
    let (mut runs, mut seen) = (Vec::new(), HashSet::new());
    for place in places {
        let (files, start) = (results_in(place, DEPTH)?, runs.len());
        if files.is_empty() {
            return Err(Error::Input(format!("{} has no results.json, nor have the folders in it", place.display())));
        }
        for file in files {
            if seen.insert(file.canonicalize().map_err(Error::at(&file))?) {
                runs.push(Run::read(&file)?);
            }
        }
        runs[start..].sort_by_key(|run| run.rank.as_ref().map(|rank| (rank.job.clone(), rank.index)));
    }
    Ok(runs)
}

fn results_in(place: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let own = place.join(kernelmark_model::RESULTS);
    if !place.metadata().map_err(Error::at(place))?.is_dir() {
        return Ok(vec![place.to_owned()]);
    }
    let listing = place.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut folders: Vec<PathBuf> = listing.map_err(Error::at(place))?;
    if own.exists() {
        let is_rank = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rank-"));
        return match folders.iter().any(is_rank) {
            true => Err(Error::Input(format!(
                "{} has both a run of its own and those of ranks; move one away",
                place.display()
            ))),
            false => Ok(vec![own]),
        };
    }
    folders.retain(|path| depth > 0 && path.is_dir());
    folders.sort();
    Ok(folders.iter().map(|folder| results_in(folder, depth - 1)).collect::<Result<Vec<_>>>()?.concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::fixtures::{run_of, timed};

    fn labels(runs: &[Run]) -> Vec<(String, usize)> {
        units(runs).into_iter().map(|unit| (unit.label, unit.records.len())).collect()
    }

    #[test]
    fn runs_of_other_cases_merge_and_repeats_stay_apart() {
        let run = |case| run_of(vec![timed(case, "auto", 1.0)]);
        assert_eq!(labels(&[run("a"), run("b")]), [("card".into(), 2)]);
        assert_eq!(labels(&[run("a"), run("a")]), [("card (run 1)".into(), 1), ("card (run 2)".into(), 1)]);
        let on = |host: &str, case| Run { host: host.into(), ..run(case) };
        assert_eq!(labels(&[on("x", "a"), on("y", "b")]), [("card (x)".into(), 1), ("card (y)".into(), 1)]);
    }
}
