//! Tables with a row for each contest: of many cases, or of one case at several numbers of launches.

use super::contest::Contest;
use super::quantity::{Measure, time};
use super::sheet::{Column, Need, Sheet, Tone};
use super::view::{self, BASELINE};
use kernelmark_model::text::{distinct, figure, spelling};
use kernelmark_model::{Kind, Record};

/// A row for each case, under these names.
pub(crate) fn by_case(records: &[Record], names: &[String]) -> Sheet {
    let cases = Vec::from_iter(view::cases(records));
    let contests = || cases.iter().map(|case| Contest::of(case));
    let counts = cases.iter().map(|case| case[0].part.as_ref().map(|part| f64::from(part.count)));
    let mut columns =
        vec![Column::text("case", names), Column::numbers("count", counts, |count| count.to_string()).need(Need::Low)];
    columns.extend(outcomes(&cases));
    let successions = contests().map(|contest| {
        let contest = contest.filter(|contest| contest.winner.iterations.is_some() && contest.reigns().len() > 1);
        contest.map(|contest| format!("by launches: {}", contest.succession())).unwrap_or_default()
    });
    let pays = contests().map(|contest| Some(contest?.pays_from()? as f64));
    let rates = contests().map(|contest| view::rate(contest?.winner).filter(|rate| *rate > 0.0));
    let rate = |billions| Measure::of_rate(records.iter().find_map(Record::unit), billions).spell(billions);
    columns.push(Column::numbers("rate", rates, rate).need(Need::Low));
    columns.push(Column::numbers("pays from", pays, |count| count.to_string()).need(Need::Medium));
    columns.extend(times(&cases));
    columns.push(Column::text("failed", cases.iter().map(|case| failures(case))).need(Need::Note));
    columns.push(Column::text("winners", successions).need(Need::Note));
    let tone = |case: &&[Record]| if failures(case).is_empty() { Tone::Plain } else { Tone::Failed };
    Sheet::of(columns, cases.iter().map(tone))
}

/// A row for each power of ten, for the run's own number of launches, and for each at which the winner changes.
pub(crate) fn by_launches(contest: Contest) -> Option<Sheet> {
    let own = contest.winner.iterations.filter(|_| contest.has_preparation())?;
    let mut counts = Vec::from_iter(contest.reigns().iter().map(|(from, _)| *from).chain([own]));
    counts.extend((0..=own.max(1000).ilog10().min(6)).map(|power| 10_u64.pow(power)));
    counts.sort_unstable();
    counts.dedup();
    let at = |count: &u64| {
        Vec::from_iter(contest.case.iter().map(|record| Record { iterations: Some(*count), ..record.clone() }))
    };
    let cases = Vec::from_iter(counts.iter().map(at));
    let cases = Vec::from_iter(cases.iter().map(Vec::as_slice));
    let launches =
        Column::numbers("launches", counts.iter().map(|count| Some(*count as f64)), |count| count.to_string());
    let tones = counts.iter().map(|count| if *count == own { Tone::Winner } else { Tone::Plain });
    Some(Sheet::of([launches].into_iter().chain(outcomes(&cases)).chain(times(&cases)), tones))
}

/// The winner, its time, and its lead. The ratios to the baseline and the fastest peer are those of our fastest.
fn outcomes(cases: &[&[Record]]) -> [Column; 6] {
    let contests = || cases.iter().map(|case| Contest::of(case));
    let winners = cases.iter().map(|case| match Contest::of(case) {
        Some(contest) => contest.name(contest.winner),
        None => statuses(case),
    });
    let next = contests().map(|contest| Some(contest?.name(contest?.next()?))).map(Option::unwrap_or_default);
    let over = |heading, is_other: fn(&Record) -> bool| {
        let ratio = |case: &&[Record]| {
            view::speedup(view::fastest_own(case), view::fastest(case.iter().filter(|own| is_other(own))))
        };
        Column::numbers(heading, cases.iter().map(ratio), figure)
    };
    let has_totals = cases.iter().any(|case| case[0].iterations.is_some());
    [
        Column::text(if contests().any(|own| own.is_some()) { "winner" } else { "status" }, winners),
        Column::numbers(
            if has_totals { "total" } else { "median" },
            contests().map(|contest| contest?.winner.total_ms()),
            time,
        ),
        Column::numbers("x next", contests().map(|contest| contest?.lead()), figure).need(Need::High),
        Column::text("next", next).need(Need::Low),
        over("x baseline", |record| view::is(record, BASELINE)).need(Need::Low),
        over("x peer", |record| record.kind == Kind::Peer),
    ]
}

/// The time of each variant or, where benchmarks are rivals, of each one's fastest and of each peer.
fn times(cases: &[&[Record]]) -> Vec<Column> {
    let timed = || cases.iter().flat_map(|case| *case).filter(|record| record.timing.is_some());
    let has_rivals = distinct(timed().map(|record| &record.benchmark)).len() > 1;
    let side = |record: &'_ Record| {
        if has_rivals && record.kind != Kind::Peer { record.benchmark.clone() } else { record.variant.clone() }
    };
    let column = |name: &String| {
        let fastest = |case: &&[Record]| view::fastest(case.iter().filter(|record| side(record) == *name))?.total_ms();
        Column::numbers(name, cases.iter().map(fastest), time).need(Need::Together)
    };
    let sides = distinct(timed().map(side));
    sides.iter().filter(|_| sides.len() > 1).map(column).collect()
}

/// Such as `2 ok, 1 skipped`.
fn statuses(case: &[Record]) -> String {
    let all = || case.iter().map(|record| spelling(record.status));
    let counted =
        distinct(all()).into_iter().map(|status| format!("{} {status}", all().filter(|own| *own == status).count()));
    Vec::from_iter(counted).join(", ")
}

fn failures(case: &[Record]) -> String {
    let failed = case.iter().filter(|record| record.status.is_failure());
    Vec::from_iter(failed.map(|record| format!("{}: {}", record.variant, spelling(record.status)))).join(", ")
}
