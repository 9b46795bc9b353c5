//! The search over parameter values. It knows nothing of devices: trials are a function that it is given.

use kernelmark_model::Values;
use std::collections::{BTreeMap, BTreeSet};

/// A candidate must be this much faster than the best so far to replace it; less is noise.
const GAIN: f64 = 1.01;
/// With no more combinations than this, all are tried.
const FEW: usize = 64;
/// The most that are looked through for one that runs, where no neighbour of the defaults does.
const MANY: usize = 4096;

/// The candidates that passed their check and beat `start`, fastest first, and then `start`.
///
/// It changes one parameter at a time, nearest values first, and keeps any change that helps. When none does, it
/// moves two parameters a step at once, since tile sizes often only work together. Last come all other
/// combinations, if they are few or constraints have left no way to them. `trial` is given a candidate and
/// the time or energy to beat, and returns its own if it ran and was right. It ends when nothing helps or `has_time` is false.
pub(super) fn search<E>(
    choices: &BTreeMap<String, Vec<usize>>,
    start: (Values, f64),
    mut has_time: impl FnMut() -> bool,
    mut trial: impl FnMut(&Values, f64) -> Result<Option<f64>, E>,
) -> Result<Vec<(Values, f64)>, E> {
    let mut tried = BTreeSet::from([start.0.clone()]);
    let (mut best, mut faster) = (start.clone(), Vec::new());
    let count = choices.values().fold(1, |count: usize, values| count.saturating_mul(values.len()));
    let mut all = (0..count.min(MANY)).map(|number| combination(choices, &start.0, number));
    loop {
        let others = all.by_ref().take_while(|_| count <= FEW || best.1.is_infinite());
        let next = neighbours(choices, &best.0).into_iter().chain(others).find(|values| !tried.contains(values));
        let Some(candidate) = next.filter(|_| has_time()) else { break };
        if let Some(ms) = trial(&candidate, best.1)?.filter(|ms| ms * GAIN < start.1) {
            faster.push((candidate.clone(), ms));
            if ms * GAIN < best.1 {
                best = (candidate.clone(), ms);
            }
        }
        tried.insert(candidate);
    }
    faster.sort_by(|a, b| a.1.total_cmp(&b.1));
    faster.push(start.clone());
    Ok(faster)
}

fn combination(choices: &BTreeMap<String, Vec<usize>>, fixed: &Values, mut number: usize) -> Values {
    let digit = |(name, values): (&String, &Vec<usize>)| {
        let value = values[number % values.len()];
        number /= values.len();
        (name.clone(), value)
    };
    fixed.clone().into_iter().chain(choices.iter().map(digit)).collect()
}

fn neighbours(choices: &BTreeMap<String, Vec<usize>>, from: &Values) -> Vec<Values> {
    let mut moves = Vec::new();
    for (name, values) in choices {
        let here = values.iter().position(|value| from.get(name) == Some(value)).unwrap_or(0);
        let others = values.iter().enumerate().filter(|(index, _)| *index != here);
        moves.extend(others.map(|(index, value)| (index.abs_diff(here), (name.clone(), *value))));
    }
    moves.sort_by_key(|(distance, _)| *distance);
    let apply =
        |changes: &[&(String, usize)]| from.clone().into_iter().chain(changes.iter().copied().cloned()).collect();
    let steps: Vec<_> = moves.iter().filter(|(distance, _)| *distance == 1).map(|(_, change)| change).collect();
    let pairs = steps.iter().flat_map(|a| steps.iter().filter(|b| a.0 < b.0).map(|b| apply(&[a, b])));
    moves.iter().map(|(_, change)| apply(&[change])).chain(pairs).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(mut trials: usize, time: impl Fn(usize, usize) -> Option<f64>) -> (usize, usize) {
        let choices = ["x", "y"].map(|name| (name.to_owned(), vec![1, 2, 4, 8])).into();
        let start = (["x", "y"].map(|name| (name.to_owned(), 1)).into(), time(1, 1).unwrap());
        let has_time = || trials.checked_sub(1).inspect(|left| trials = *left).is_some();
        let ranked = search(&choices, start, has_time, |v, _| Ok::<_, ()>(time(v["x"], v["y"]))).unwrap();
        (ranked[0].0["x"], ranked[0].0["y"])
    }

    #[test]
    fn finds_the_minimum() {
        assert_eq!(best(99, |x, y| Some((1 + x.abs_diff(4) + y.abs_diff(8)) as f64)), (4, 8));
    }

    #[test]
    fn moves_parameters_that_only_work_together() {
        assert_eq!(best(99, |x, y| (x == y).then(|| 1.0 / x as f64)), (8, 8));
    }

    #[test]
    fn reaches_what_constraints_cut_off_from_the_defaults() {
        assert_eq!(best(99, |x, y| [(1, 1), (8, 4)].contains(&(x, y)).then(|| 1.0 / x as f64)), (8, 4));
    }

    #[test]
    fn stops_when_the_budget_ends() {
        assert_eq!(best(1, |x, y| Some(1.0 / (x * y) as f64)), (2, 1));
    }
}
