//! What is said of clocks, and of time and energy under sustained load.

use super::quantity::{FLOP, Measure, energy, largest, percent, time};
use super::sheet::{Column, Need, Sheet, Tone};
use super::view;
use kernelmark_model::text::{distinct, figure, spelling};
use kernelmark_model::{AUTO, Clock, Counter, Record, Sustained};

/// A host queues a command in less than this. Sustained launches of shorter ones that are this much slower than in a burst
/// have waited for it.
const QUEUEING_MS: f64 = 0.015;
const SLOWER: f64 = 1.1;

/// A record that was sustained.
type Entry<'a> = (&'a Record, &'a Sustained);

fn entries(records: &[Record]) -> impl Iterator<Item = Entry<'_>> + Clone {
    records.iter().filter_map(|record| Some((record, record.sustained.as_ref()?)))
}

pub(crate) fn counter(record: &Record) -> Option<Counter> {
    Some(record.sustained.as_ref()?.power?.counter)
}

/// Billions of its [units](Record::amount) a second, at the steady time.
pub(crate) fn steady_rate(record: &Record) -> Option<f64> {
    Some(record.amount() / record.sustained.as_ref()?.ms / 1e6)
}

/// The name of billions of a benchmark's own `unit` a joule, or else of floating-point operations.
pub(crate) fn per_joule_in(unit: Option<&str>) -> String {
    format!("G{}/J", unit.unwrap_or(FLOP))
}

/// GFLOP/J and GB/J.
pub(crate) fn work_per_joule(record: &Record) -> Option<[f64; 2]> {
    record.sustained.as_ref()?.work_per_joule(record.work)
}

/// Why it was throttled, if that shows in its time.
pub(crate) fn throttle(clock: Option<&Clock>) -> String {
    let reasons = clock.filter(|clock| clock.is_throttled()).into_iter().flat_map(|clock| &clock.reasons);
    Vec::from_iter(reasons.map(spelling)).join(", ")
}

fn is_paced_by_host((record, steady): Entry) -> bool {
    record.timing.as_ref().is_some_and(|burst| !burst.is_of_host() && steady.ms > SLOWER * burst.median_ms)
        && steady.ms < QUEUEING_MS * record.kernels.len().max(1) as f64
        && throttle(steady.clock.as_ref()).is_empty()
}

/// Those of a case with their joules, least first. Counters measure different things, so only the first one's count.
/// `auto` is left out where its choice has a row.
fn ranked(case: &[Record]) -> Vec<(&Record, f64)> {
    let is_twin = |own: &Record| {
        view::is(own, AUTO) && case.iter().any(|other| !view::is(other, AUTO) && other.sustained == own.sustained)
    };
    let first = case.iter().find_map(counter);
    let comparable = case.iter().filter(|record| counter(record) == first && !is_twin(record));
    let mut all = Vec::from_iter(comparable.filter_map(|record| Some((record, record.joules()?))));
    all.sort_by(|a, b| a.1.total_cmp(&b.1));
    all
}

/// A row for each record of some cases that was sustained.
pub(crate) fn sheet(records: &[Record]) -> Sheet {
    let all = entries(records);
    let of = |heading: &str, value: &dyn Fn(Entry) -> Option<f64>, spell: &dyn Fn(f64) -> String| {
        Column::numbers(heading, all.clone().map(value), spell)
    };
    let text = |heading, cell: &dyn Fn(Entry) -> String| Column::text(heading, all.clone().map(cell));
    let per_joule = |work: fn(&Record) -> f64| {
        move |(record, _): Entry| Some(work(record) / record.joules()? / 1e9).filter(|work| *work > 0.0)
    };
    let unit = records.iter().find_map(Record::unit);
    let rate = Measure::of_rate(unit, largest(records.iter().filter_map(steady_rate)));
    let varies = |name: fn(&Record) -> &String| records.iter().any(|record| name(record) != name(&records[0]));
    let (has_benchmarks, has_cases) = (varies(|record| &record.benchmark), varies(|record| &record.case));
    let columns = [
        text("benchmark", &|(record, _)| if has_benchmarks { record.benchmark.clone() } else { String::new() }),
        text("case", &|(record, _)| if has_cases { record.case.clone() } else { String::new() }),
        text("sustained", &|(record, _)| view::tagged(&view::label(record), record.kind)),
        of("steady", &|(_, steady)| Some(steady.ms), &time),
        of("of burst", &|(record, steady)| Some(record.median_ms()? / steady.ms), &percent).need(Need::High),
        of(&rate.name, &|(record, _)| steady_rate(record).filter(|own| *own > 0.0), &|own| rate.figure(own))
            .need(Need::Medium),
        of("MHz", &|(_, steady)| Some(steady.clock.as_ref()?.mhz), &figure).need(Need::Medium),
        text("limit", &|entry| if is_paced_by_host(entry) { "host".into() } else { throttle(entry.1.clock.as_ref()) })
            .need(Need::High),
        of("watts", &|(_, steady)| Some(steady.power?.watts), &figure),
        of("a launch", &|(_, steady)| steady.joules(), &energy),
        of(&per_joule_in(unit), &per_joule(Record::amount), &figure).need(Need::High),
        of("GB/J", &per_joule(|record| record.work.bytes), &figure).need(Need::Low),
        of("busy", &|(_, steady)| Some(steady.busy()), &percent).need(Need::Low),
        text("counter", &|(record, _)| spelling(counter(record))).need(Need::Verbose),
    ];
    let tones = view::cases(records).flat_map(|case| {
        let least = Some(ranked(case)).filter(|all| all.len() > 1).map(|all| all[0].1);
        entries(case)
            .map(move |(own, _)| if least.is_some() && own.joules() == least { Tone::Winner } else { Tone::Plain })
    });
    Sheet::of(columns, tones)
}

/// What the energy is of, or why there is none, and for one case which variant needs the least.
pub(crate) fn remarks(records: &[Record]) -> Vec<String> {
    let source = |(_, steady): Entry| match steady.power.map(|power| power.counter) {
        Some(Counter::Rapl) => ("energy", "the processor's packages, by RAPL".to_owned()),
        Some(counter) => ("energy", format!("the card, by {}", spelling(counter).replace("nvml", "NVML"))),
        None => ("no energy", steady.unmetered.clone()),
    };
    let sources = distinct(entries(records).map(source));
    let line = |own: &(&str, String)| {
        let names =
            distinct(entries(records).filter(|entry| source(*entry) == *own).map(|(record, _)| &*record.variant));
        let whose = if sources.len() > 1 { format!(" of {}", names.join(", ")) } else { String::new() };
        format!("{}{whose}: {}", own.0, own.1)
    };
    let winner = match ranked(records)[..] {
        [(best, least), (next, more), ..] if view::cases(records).count() == 1 => Some(format!(
            "{} needs the least energy, {} a launch; {} needs {} times as much",
            best.variant,
            energy(least),
            next.variant,
            figure(more / least)
        )),
        _ => None,
    };
    let paced = distinct(entries(records).filter(|entry| is_paced_by_host(*entry)).map(|(record, _)| &*record.variant));
    let paced = (!paced.is_empty()).then(|| {
        format!("{}: launches this short are sustained only as fast as the host queues them", paced.join(", "))
    });
    sources.iter().map(line).chain(paced).chain(winner).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::fixtures::{sustained, timed};

    #[test]
    fn the_least_energy_is_among_rows_of_one_counter_and_each_source_is_named() {
        let mut case = [
            ("fast", 1.0, 700.0),
            ("frugal", 2.0, 175.0),
            ("auto", 2.0, 175.0),
            ("host", 1.0, 9.0),
            ("blind", 1.0, 9.0),
        ]
        .map(|(name, ms, watts)| Record { sustained: Some(sustained(ms, watts)), ..timed("a", name, 0.9 * ms) });
        case[3].sustained.as_mut().unwrap().power.as_mut().unwrap().counter = Counter::Rapl;
        case[4].sustained = Some(Sustained { power: None, unmetered: "why".into(), ..sustained(1.0, 1.0) });
        assert_eq!(
            remarks(&case),
            [
                "energy of fast, frugal, auto: the card, by NVML",
                "energy of host: the processor's packages, by RAPL",
                "no energy of blind: why",
                "frugal needs the least energy, 350 mJ a launch; fast needs 2.00 times as much",
            ]
        );
        let table = sheet(&case).markdown();
        let row = table.lines().find(|line| line.contains("fast")).unwrap().split('|').map(str::trim);
        assert_eq!(Vec::from_iter(row).join(" ").trim(), "fast 1.00 ms 90% 1.00 700 700 mJ 1.43 0.00143 100% nvml");
    }

    #[test]
    fn only_short_launches_that_lose_speed_are_put_down_to_the_host() {
        let is_paced = |burst_ms, ms| {
            let case = [Record { sustained: Some(sustained(ms, 200.0)), ..timed("a", "short", burst_ms) }];
            [sheet(&case).markdown(), remarks(&case).concat()].map(|text| text.contains("host"))
        };
        assert_eq!(
            [is_paced(0.0036, 0.005), is_paced(0.0073, 0.0075), is_paced(0.7, 0.8)],
            [[true; 2], [false; 2], [false; 2]]
        );
    }

    #[test]
    fn bursts_alone_say_nothing() {
        let case = [timed("a", "fast", 1.0)];
        assert!(sheet(&case).is_empty() && remarks(&case).is_empty());
    }
}
