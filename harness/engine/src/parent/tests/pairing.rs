//! Two sides in turns, on a machine whose speed jumps about and where each process has a speed of its own.

use super::*;
use kernelmark_bench::random;
use kernelmark_model::paired::{Decision, Paired};
use rand::Rng;

/// The outcomes of these rows, each side's records, and the side of each job. `b` is given what B would do if it were A.
fn pair(rows: &str, seed: u64, b: impl Fn(f64, &[Job]) -> Act + Copy + 'static) -> (Vec<Paired>, [Run; 2], Vec<usize>) {
    pair_with(rows, Settings { seed, ..rounds(1) }, b)
}

fn pair_with(
    rows: &str,
    settings: Settings,
    b: impl Fn(f64, &[Job]) -> Act + Copy + 'static,
) -> (Vec<Paired>, [Run; 2], Vec<usize>) {
    let (entries, sides) = ([made_up()], Rc::<RefCell<Vec<usize>>>::default());
    let machine = Rc::new(RefCell::new((random::generator(settings.seed, "machine", 0), 1.0)));
    let side = |side: usize| {
        let (machine, sides, jobs) = (machine.clone(), sides.clone(), Rc::<RefCell<_>>::default());
        let start = move |_| -> Result<Box<dyn Worker>> {
            let (own, machine, sides) =
                (machine.borrow_mut().0.random_range(0.98..1.02), machine.clone(), sides.clone());
            let script = move |variant: &str, jobs: &[Job]| {
                let (rng, load) = &mut *machine.borrow_mut();
                *load = if rng.random_bool(0.05) { rng.random_range(1.0..2.0) } else { *load };
                let Act::Takes(ms) = usual(variant) else { unreachable!() };
                let ms = ms * own * *load * rng.random_range(1.0..1.1);
                sides.borrow_mut().push(side);
                if side == 0 { Act::Takes(ms) } else { b(ms, jobs) }
            };
            Ok(Box::new(Fake { script: Rc::new(script), jobs: jobs.clone(), replies: VecDeque::new() }))
        };
        let run = Run { devices: vec![DeviceInfo::default()], settings: settings.clone(), ..Run::default() };
        Side { supervisor: Supervisor::with_workers(start), entries: &entries, run }
    };
    let (task, limit) =
        (Task::new(&entries[0], &DeviceInfo::default(), vec![(CaseSpec::default(), named(rows))]), Duration::MAX);
    let mut pairing = Pairing { sides: [0, 1].map(side), observer: &(), tuner: Tuner::Off, threshold: 0.05, limit };
    let outcomes = pairing.run(&[task], |_| Ok(())).unwrap().into_iter().map(|(_, paired)| paired).collect();
    (outcomes, pairing.sides.map(|side| side.run), sides.take())
}

#[test]
fn the_intervals_of_all_rows_hold_together_and_small_changes_are_caught() {
    for (factor, decision) in [(1.0, Decision::Same), (1.15, Decision::Slower), (0.87, Decision::Faster)] {
        let tries = Vec::from_iter((0..40).map(|seed| pair("a,b,c", seed, move |ms, _| Act::Takes(factor * ms)).0));
        let count = |holds: &dyn Fn(&Paired) -> bool| {
            tries.iter().filter(|rows| rows.len() == 3 && rows.iter().all(holds)).count()
        };
        assert!(count(&|paired| (paired.interval[0]..paired.interval[1]).contains(&factor)) >= 38);
        assert_eq!(count(&|paired| paired.decision(0.05) == Some(decision)), 40);
    }
}

#[test]
fn preparation_counts_only_with_iterations() {
    for (iterations, decision) in [(None, Decision::Same), (Some(10), Decision::Slower), (Some(9999), Decision::Same)] {
        let (outcomes, ..) = pair_with("a", Settings { iterations, ..rounds(1) }, |ms, _| Act::Prepares(20.0, ms));
        assert_eq!(outcomes[0].decision(0.05), Some(decision));
    }
}

#[test]
fn turns_come_in_either_order_and_b_keeps_the_choice_of_a() {
    let (_, [a, b], sides) =
        pair("auto", 1, |ms, jobs| Act::Takes(if jobs.last().unwrap().rows[0].variant == "b" { 9.0 * ms } else { ms }));
    assert_eq!([&a, &b].map(|run| run.records[0].concrete_variant()), ["b"; 2]);
    let first_of_b = sides.rchunks(2).take(48).filter(|pair| pair == &[1, 0]).count();
    assert!((12..36).contains(&first_of_b) && b.records[0].timing.as_ref().unwrap().rounds[..4] == [12; 4]);
}

#[test]
fn a_side_that_fails_in_a_later_turn_has_no_time_and_the_other_rows_go_on() {
    for act in [Act::Crashes, Act::Hangs, Act::Ends(Cause::Mismatch)] {
        let fails = move |ms, jobs: &[Job]| {
            if jobs.len() > 40 && jobs.last().unwrap().rows[0].name == "a" { act } else { Act::Takes(ms) }
        };
        let (outcomes, [_, b], _) = pair("a,c", 1, fails);
        assert!(outcomes.len() == 1 && b.records[0].status.is_failure() && b.records[0].timing.is_none());
    }
}
