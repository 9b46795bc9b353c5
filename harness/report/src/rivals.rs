//! Benchmarks that ran the same cases on one device, such as two algorithms for convolution.

use super::view;
use kernelmark_model::Record;
use kernelmark_model::text::distinct;
use std::collections::{HashMap, HashSet};

/// The same arguments may mean another problem to another benchmark, which is then other work.
fn problems(task: &[Record]) -> HashSet<(&[String], u64)> {
    let timed = task.iter().filter(|record| record.timing.is_some());
    timed.map(|record| (&record.arguments[..], record.amount().to_bits())).collect()
}

/// Each benchmark's records, with those of rivals in one group.
pub(crate) fn groups(records: &[Record]) -> Vec<Vec<&[Record]>> {
    let mut groups = Vec::<Vec<&[Record]>>::new();
    for task in view::tasks(records) {
        match groups.iter_mut().find(|group| !problems(group[0]).is_disjoint(&problems(task))) {
            Some(group) => group.push(task),
            None => groups.push(vec![task]),
        }
    }
    groups
}

/// The records of a group, with those of a case together.
pub(crate) fn joined(group: &[&[Record]]) -> Vec<Record> {
    let mut records = group.concat();
    let order: HashMap<_, _> =
        distinct(records.iter().map(|record| record.case.clone())).into_iter().zip(0..).collect();
    records.sort_by_key(|record| order[&record.case]);
    records
}

/// The benchmarks of some records, such as `direct-conv+im2col-gemm`.
pub(crate) fn name(records: &[Record]) -> String {
    distinct(records.iter().map(|record| &*record.benchmark)).join("+")
}
