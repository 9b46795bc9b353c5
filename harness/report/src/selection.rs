//! The part of some runs that a report is of, and the names that it gives them.

use super::view;
use crate::compare::matches;
use kernelmark_model::text::{distinct, printable};
use kernelmark_model::{Attachment, Error, Record, Result, Run};
use std::collections::HashMap;

/// The most names that a message lists.
const LISTED: usize = 24;

/// Each list has names, in which `*` stands for any text. An empty one takes all.
#[derive(Default)]
pub struct Selection {
    /// The benchmarks to keep.
    pub benchmarks: Vec<String>,
    /// The cases.
    pub cases: Vec<String>,
    /// The variants, in the order to show them.
    pub variants: Vec<String>,
    /// Each is `OLD=NEW`, for a benchmark, a case, a variant, a device or a run's label.
    pub renames: Vec<String>,
}

impl Selection {
    /// Whether it leaves the runs as they are.
    pub fn is_whole(&self) -> bool {
        !self.chooses() && self.renames.is_empty()
    }

    fn chooses(&self) -> bool {
        [&self.benchmarks, &self.cases, &self.variants].iter().any(|names| !names.is_empty())
    }

    /// A name that matches nothing is an error.
    pub fn apply(&self, mut runs: Vec<Run>) -> Result<Vec<Run>> {
        let renames = self.renames.iter().map(|rename| split(rename, &mut runs)).collect::<Result<HashMap<_, _>>>()?;
        keep(&mut runs, "benchmark", &self.benchmarks, |record| &record.benchmark)?;
        keep(&mut runs, "case", &self.cases, |record| &record.case)?;
        keep(&mut runs, "variant", &self.variants, |record| &record.variant)?;
        runs.retain(|run| !self.chooses() || !run.records.is_empty());
        for run in &mut runs {
            if self.chooses() {
                run.published.clear();
                run.scores.clear();
                run.devices.retain(|device| run.records.iter().any(|record| record.device_index == device.index));
            }
            for case in run.records.chunk_by_mut(|a, b| place(a) == place(b)) {
                case.sort_by_key(|record| self.variants.iter().position(|name| matches(name, &record.variant)));
            }
            rename(run, &renames)?;
        }
        Ok(runs)
    }
}

fn place(record: &Record) -> (usize, &String, &String) {
    (record.device_index, &record.benchmark, &record.case)
}

fn keep(runs: &mut [Run], what: &str, wanted: &[String], name: fn(&Record) -> &String) -> Result<()> {
    let present = distinct(runs.iter().flat_map(|run| &run.records).map(name));
    if let Some(absent) = wanted.iter().find(|pattern| !present.iter().any(|name| matches(pattern, name))) {
        let listed = Vec::from_iter(present.iter().take(LISTED).map(|name| name.as_str())).join("  ");
        let more = if present.len() > LISTED { "  ..." } else { "" };
        return Err(Error::Input(printable(&format!("no {what} is `{absent}`; there are: {listed}{more}"))));
    }
    for run in runs.iter_mut().filter(|_| !wanted.is_empty()) {
        let kept = |case: &[Record]| {
            let mut kept = case.to_vec();
            kept.retain(|record| wanted.iter().any(|pattern| matches(pattern, name(record))));
            // One record has the picture of its whole case.
            if let Some(first) = kept.first_mut() {
                let attachments = case.iter().flat_map(|record| record.attachments.clone());
                first.attachments.extend(attachments.filter(|(_, own)| matches!(own, Attachment::Preview(_))));
            }
            kept
        };
        run.records = view::tasks(&run.records).flat_map(view::cases).flat_map(kept).collect();
    }
    Ok(())
}

/// Every name that can be changed.
fn names(run: &mut Run) -> impl Iterator<Item = &mut String> {
    let of_records = run.records.iter_mut().flat_map(|record| {
        [&mut record.benchmark, &mut record.case, &mut record.variant, &mut record.device]
            .into_iter()
            .chain(&mut record.chosen)
    });
    of_records.chain(run.devices.iter_mut().map(|device| &mut device.name)).chain([&mut run.label])
}

/// The old name and the new. Both may have `=` in them, so the old one is the longest that the runs have.
fn split<'a>(rename: &'a str, runs: &mut [Run]) -> Result<(&'a str, &'a str)> {
    let mut splits = rename.rmatch_indices('=').map(|(at, _)| (&rename[..at], rename[at + 1..].trim()));
    let found = splits.find(|(old, new)| {
        !old.is_empty() && !new.is_empty() && runs.iter_mut().flat_map(names).any(|name| name == old)
    });
    found.ok_or_else(|| {
        let rule = "expected OLD=NEW, where OLD is a benchmark, case, variant, device or label of these runs";
        Error::Input(printable(&format!("--rename {rename}: {rule}")))
    })
}

fn rename(run: &mut Run, renames: &HashMap<&str, &str>) -> Result<()> {
    let counts = |run: &Run| {
        let rows = distinct(run.records.iter().map(|record| (place(record), &record.variant))).len();
        let tasks = distinct(run.records.iter().map(|record| (record.device_index, &record.benchmark))).len();
        [rows, distinct(run.records.iter().map(place)).len(), tasks]
    };
    let before = counts(run);
    for record in run.records.iter_mut().filter(|record| renames.contains_key(&*record.variant)) {
        record.renamed_from = Some(record.variant.clone());
    }
    for name in names(run) {
        renames.get(name.as_str()).into_iter().for_each(|new| *name = (*new).into());
    }
    match counts(run) == before {
        true => Ok(()),
        false => Err(Error::Input("--rename gives two benchmarks, cases or variants the same name".into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::fixtures::{run_of, timed};

    fn applied([cases, variants, renames]: [&str; 3]) -> Result<Vec<Record>> {
        let list = |words: &str| words.split_whitespace().map(str::to_owned).collect();
        let case = |name| [timed(name, "baseline", 4.0), timed(name, "tiles", 2.0), timed(name, "auto", 1.0)];
        let selection =
            Selection { cases: list(cases), variants: list(variants), renames: list(renames), ..Default::default() };
        Ok(selection.apply(vec![run_of(["n=1,k=2", "n=1", "m=3"].map(case).concat())])?.remove(0).records)
    }

    #[test]
    fn what_is_chosen_comes_in_order_and_keeps_its_role_under_another_name() {
        let records = applied(["n=*", "auto baseline", "auto=Ours baseline=Old n=1,k=2=k=2"]).unwrap();
        let rows = Vec::from_iter(records.iter().map(|record| format!("{} {}", record.case, record.variant)));
        assert_eq!(rows, ["k=2 Ours", "k=2 Old", "n=1 Ours", "n=1 Old"]);
        assert_eq!(crate::ratios::of_task(&records), ["Ours is 4.00x Old (geometric mean of 2 cases; worst 4.00x)"]);
    }

    #[test]
    fn an_absent_or_a_shared_name_is_refused() {
        for (selection, cause) in [
            (["", "auto tile", ""], "no variant is `tile`; there are: baseline  tiles  auto"),
            (["", "", "tile=x"], "--rename tile=x: expected OLD=NEW"),
            (["", "", "auto="], "expected OLD=NEW"),
            (["", "", "auto=tiles"], "the same name"),
            (["", "", "m=3=n=1"], "the same name"),
        ] {
            assert!(applied(selection).unwrap_err().to_string().contains(cause), "{selection:?}");
        }
    }
}
