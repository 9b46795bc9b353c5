//! Scheduling, rounds, crashes and `auto`, with a fake worker and a benchmark that is made at run time.

mod pairing;

use super::*;
use crate::job::{Job, Progress, Purpose, Row};
use crate::protocol::{Reply, Request, Worker};
use kernelmark_bench::Entry;
use kernelmark_bench::entry::{CaseSpec, Problem, Problems, VariantSpec};
use kernelmark_model::{Cause, Costs, Error, RESULTS, Settings, Status, Timer, Timing};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

/// What a variant does.
#[derive(Clone, Copy)]
enum Act {
    Takes(f64),
    /// The time of its preparation, and of a launch.
    Prepares(f64, f64),
    Ends(Cause),
    Crashes,
    Hangs,
}

/// It is given the variant, with any parameters, and the jobs so far, of which the last is this one.
type Script = Rc<dyn Fn(&str, &[Job]) -> Act>;

struct Fake {
    script: Script,
    jobs: Rc<RefCell<Vec<Job>>>,
    replies: VecDeque<Result<Reply, RecvTimeoutError>>,
}

impl Worker for Fake {
    fn send(&mut self, request: Request) {
        let job = match request {
            Request::Run(job) => job,
            // Neither peaks nor a rehearsal are needed for a result.
            _ => return self.replies.push_back(Err(RecvTimeoutError::Timeout)),
        };
        self.jobs.borrow_mut().push(*job.clone());
        for row in &job.rows {
            let (record, launch) = (row.labelled(job.template.clone()), format!("{}{}", row.variant, row.params.len()));
            self.replies.push_back(Ok(Reply::Progress(Progress::Launching(Box::new(record.clone()), 1.0))));
            let passed = |prepare_ms, ms| {
                let timing = job.settings.budget_ms.map(|_| Timing::of(Timer::OpenclEvents, 1, vec![ms], Vec::new()));
                Record { status: Status::Ok, timing, costs: Costs { prepare_ms, ..record.costs }, ..record.clone() }
            };
            let finished = match (self.script)(launch.trim_end_matches('0'), &self.jobs.borrow()) {
                Act::Takes(ms) => Ok(passed(0.0, ms)),
                Act::Prepares(prepare_ms, ms) => Ok(passed(prepare_ms, ms)),
                Act::Ends(cause) => Ok(record.ended(cause, "why")),
                Act::Crashes => Err(RecvTimeoutError::Disconnected),
                Act::Hangs => Err(RecvTimeoutError::Timeout),
            };
            self.replies.push_back(finished.map(|record| Reply::Progress(Progress::Finished(Box::new(record)))));
        }
        self.replies.push_back(Ok(Reply::Done));
    }

    fn receive(&mut self, _: Duration) -> Result<Reply, RecvTimeoutError> {
        self.replies.pop_front().unwrap()
    }

    fn end(&mut self) -> String {
        "it died".into()
    }
}

/// Only a real worker would ask for them.
struct NoProblems;

impl Problems for NoProblems {
    fn add_arguments(&self, command: clap::Command) -> clap::Command {
        command
    }

    fn cases(&self, _: &clap::ArgMatches) -> Result<Vec<CaseSpec>> {
        Ok(Vec::new())
    }

    fn generate(&self, _: &clap::ArgMatches, _: u64) -> Result<Box<dyn Problem>> {
        Err(Error::Input("none".into()))
    }
}

/// Holds the file to the run whenever a case is shown, and counts how often all of it is written.
struct Watcher(std::path::PathBuf, usize, usize);

impl Observer for Watcher {
    fn saved(&mut self, run: &Run, added: Option<&[Record]>) -> Result<()> {
        let mut whole = Vec::new();
        run.write(&mut whole).unwrap();
        assert_eq!(std::fs::read(&self.0).unwrap(), whole);
        (self.1, self.2) = (self.1 + 1, self.2 + usize::from(added.is_none()));
        Ok(())
    }
}

struct Ran {
    run: Run,
    jobs: Vec<Job>,
    /// The saves, and those of them that wrote everything.
    saves: [usize; 2],
}

impl Ran {
    fn rows(&self) -> Vec<String> {
        let row = |record: &Record| format!("{} {} {:?}", record.variant, record.concrete_variant(), record.status);
        self.run.records.iter().map(row).collect()
    }

    fn searches(&self) -> usize {
        self.jobs.iter().filter(|job| job.purpose != Purpose::Results).count()
    }
}

/// One whose shortlist is `a`, `b` and `b` with a parameter.
fn made_up() -> Entry {
    let variants = ["a", "b", "c"].map(|name| VariantSpec { name: name.into(), ..Default::default() });
    let mut entry = Entry::new("made-up", variants.into(), Box::new(NoProblems));
    let shortlist = r#"cpu = [{ variant = "a" }, { variant = "b" }, { variant = "b", params = { tile = 2 } }]"#;
    entry.files.data.insert("shortlists/made-up.toml".into(), shortlist.into());
    entry
}

/// Runs rows on that many cases of it.
fn run(rows: &[Row], cases: usize, settings: Settings, script: impl Fn(&str, &[Job]) -> Act + 'static) -> Ran {
    let entry = made_up();
    let cases = (0..cases).map(|case| (CaseSpec { name: case.to_string(), ..Default::default() }, rows.to_vec()));
    let task = Task::new(&entry, &DeviceInfo::default(), cases.collect());

    let (folder, jobs, script) = (tempfile::tempdir().unwrap(), Rc::<RefCell<_>>::default(), Rc::new(script));
    let (mut watcher, log) = (Watcher(folder.path().join(RESULTS), 0, 0), jobs.clone());
    let fake = move || Fake { script: script.clone(), jobs: log.clone(), replies: VecDeque::new() };
    let supervisor = Supervisor::with_workers(move |_| Ok(Box::new(fake())));
    let mut results = Results::create(Run { settings, ..Run::default() }, folder.path(), false).unwrap();
    Scheduler { supervisor, results: &mut results, observer: &mut watcher, tuner: Tuner::Off, export: false }
        .run(&[task])
        .unwrap();
    Ran { run: results.run, jobs: jobs.take(), saves: [watcher.1, watcher.2] }
}

fn named(names: &str) -> Vec<Row> {
    names.split(',').map(Row::named).collect()
}

fn rounds(count: usize) -> Settings {
    Settings { rounds: Some(count), ..Settings::usual(false) }
}

fn untimed() -> Settings {
    Settings { budget_ms: None, ..rounds(1) }
}

/// `b` is twice as fast as the rest.
fn usual(variant: &str) -> Act {
    Act::Takes(if variant == "b" { 1.0 } else { 2.0 })
}

#[test]
fn a_crash_or_a_hang_costs_one_row_and_is_met_in_one_round() {
    let ran = run(&named("a,b,c"), 2, rounds(3), |variant, _| match variant {
        "a" => Act::Crashes,
        "b" => Act::Hangs,
        _ => Act::Takes(1.0),
    });
    assert_eq!(ran.rows(), ["a a Error", "b b Timeout", "c c Ok"].repeat(2));
    assert_eq!(ran.run.records[5].timing.as_ref().unwrap().rounds, [1; 3]);
    assert_eq!(ran.jobs.iter().filter(|job| job.rows[0].name == "a").count(), 2);
}

#[test]
fn peaks_that_take_too_long_are_blamed_on_the_limit() {
    let warnings = run(&named("a"), 1, rounds(1), |variant, _| usual(variant)).run.warnings;
    assert!(matches!(&warnings[..], [warning] if warning.doubt == kernelmark_model::Doubt::SlowPeaks));
}

#[test]
fn auto_takes_the_fastest_and_rounds_keep_it_whatever_changes() {
    let ran = run(&named("auto"), 1, rounds(3), |variant, jobs| {
        if jobs.len() > 1 && variant == "a" { Act::Takes(0.1) } else { usual(variant) }
    });
    assert_eq!((ran.rows(), ran.searches()), (vec!["auto b Ok".to_owned()], 1));
    let auto = &ran.run.records[0];
    assert_eq!((auto.search.as_ref().unwrap().candidates_ms.len(), auto.timing.as_ref().unwrap().rounds.len()), (3, 3));
}

#[test]
fn with_iterations_auto_counts_preparation_and_a_row_has_the_least_of_its_rounds() {
    for (iterations, choice, total_ms) in [(None, "b", 1.0), (Some(99), "a", 198.0), (Some(200), "b", 300.0)] {
        let ran = run(&named("auto"), 1, Settings { iterations, ..rounds(3) }, |variant, jobs| match variant {
            "b" => Act::Prepares(if jobs.len() % 2 == 0 { 150.0 } else { 100.0 }, 1.0),
            _ => usual(variant),
        });
        assert_eq!((ran.run.records[0].concrete_variant(), ran.run.records[0].total_ms()), (choice, Some(total_ms)));
    }
}

#[test]
fn parameters_must_gain_more_than_noise_and_are_repeated_with_the_choice() {
    for (ms, params) in [(0.99, 0), (0.9, 1)] {
        let script = move |variant: &str, _: &[Job]| if variant == "b1" { Act::Takes(ms) } else { usual(variant) };
        let first = run(&named("auto"), 1, rounds(1), script).run.records.remove(0);
        let again = run(&[Row::repeating(&first)], 1, rounds(1), |variant, _| usual(variant));
        assert_eq!(
            [first.chosen_params.len(), again.run.records[0].chosen_params.len(), again.searches()],
            [params, params, 0]
        );
    }
}

#[test]
fn a_candidate_that_fails_gets_one_row_and_auto_the_next() {
    let acts = [
        (Act::Ends(Cause::Mismatch), "Wrong"),
        (Act::Ends(Cause::Build), "Error"),
        (Act::Crashes, "Error"),
        (Act::Hangs, "Timeout"),
    ];
    for ((act, status), rows) in acts.into_iter().flat_map(|act| [(act, "auto"), (act, "a,auto")]) {
        for settings in [rounds(1), rounds(2), untimed()] {
            let ran =
                run(&named(rows), 1, settings, move |variant, _| if variant == "a" { act } else { usual(variant) });
            assert_eq!(ran.rows(), [format!("a a {status}"), "auto b Ok".into()]);
        }
    }
    let ran =
        run(&named("auto"), 1, rounds(1), |variant, _| if variant == "b1" { Act::Crashes } else { usual(variant) });
    assert_eq!(ran.rows(), ["b[tile=2] b Error", "auto b Ok"]);
}

#[test]
fn so_does_a_choice_that_fails_after_the_search_or_in_a_later_round() {
    for good_jobs in [1, 2] {
        let script = move |variant: &str, jobs: &[Job]| match variant {
            "b" if jobs.len() > good_jobs => Act::Ends(Cause::Mismatch),
            _ => usual(variant),
        };
        let mut rows = run(&named("auto"), 1, rounds(3), script).rows();
        rows.sort();
        assert_eq!(rows, ["auto a Ok", "b b Wrong"]);
    }
}

#[test]
fn with_no_candidate_left_auto_fails_if_any_did() {
    let all = |first, rest| {
        run(&named("auto"), 1, rounds(1), move |variant, _| Act::Ends(if variant == "a" { first } else { rest }))
    };
    assert_eq!(all(Cause::Mismatch, Cause::Unsupported).rows(), ["a a Wrong", "auto a Wrong"]);
    let skipped = all(Cause::Unsupported, Cause::TooSlow).run.records.remove(0);
    assert_eq!((skipped.cause, skipped.reason.as_str()), (Some(Cause::TooSlow), "a: why; b: why; b[tile=2]: why"));
}

#[test]
fn a_check_times_nothing_and_takes_the_first_that_runs() {
    let ran = run(&named("auto"), 1, untimed(), |variant, _| usual(variant));
    assert_eq!((ran.rows(), ran.jobs.len(), ran.jobs[0].settings.budget_ms), (vec!["auto a Ok".to_owned()], 1, None));
}

#[test]
fn every_case_is_saved_and_the_whole_file_no_more_often_for_more_cases() {
    let saves = |cases, count| run(&named("a"), cases, rounds(count), |variant, _| usual(variant)).saves;
    assert_eq!([saves(8, 1), saves(80, 1), saves(8, 2), saves(80, 2)], [[8, 1], [80, 1], [16, 9], [88, 9]]);
}
