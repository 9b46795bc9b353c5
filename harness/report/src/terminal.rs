//! What a run and a report print.

use super::contest::Contest;
use super::quantity::preparation_and;
use super::screen::Screen;
use super::sheet::Tone;
use super::survey::{Unit, units};
use super::{Report, answer, case, energy, ratios, rivals, view, winners};
use kernelmark_model::{Record, Run};

/// The columns that the answer takes beside the names of devices.
const ANSWER: usize = 90;

impl Screen {
    /// Whether a benchmark with so many cases gets a table for each, beside any of them all.
    pub fn shows_each_of(self, cases: usize) -> bool {
        self.verbose || cases <= view::FEW_CASES
    }

    /// One case's table, and then its winner.
    pub fn case(self, case: &[Record]) -> String {
        let (contest, sheet) = (Contest::of(case), case::sheet(case));
        let mut text =
            self.say(&format!("{} {} on {}", case[0].benchmark, case[0].case, case[0].device), Tone::Heading);
        text += &sheet.terminal(self);
        let is_shown = |record: &&Record| self.verbose || contest.is_some_and(|own| std::ptr::eq(own.winner, *record));
        let staged = case.iter().filter(is_shown).map(|record| (record, case::stages(record)));
        let stages =
            staged.filter(|(_, all)| !all.is_empty()).map(|(own, all)| format!("stages of {}: {all}", own.variant));
        text.extend(
            case::notes(case)
                .into_iter()
                .chain(stages)
                .chain(self.skips(case))
                .map(|line| self.say(&line, Tone::Aside)),
        );
        if let Some(contest) = contest {
            if let Some(totals) = winners::by_launches(contest) {
                text += &format!("\n{}", totals.terminal(self));
                text += &self.paragraph(&format!("winners by launches: {}", contest.succession()));
            }
            text.extend(contest.payoff().map(|line| self.paragraph(&line)));
            text.extend(contest.sentence().map(|line| self.say(&line, Tone::Winner)));
        }
        text + &self.sustained(case) + "\n"
    }

    /// The table of `--sustained`, if that was given.
    fn sustained(self, records: &[Record]) -> String {
        let (sheet, remarks) = (energy::sheet(records), energy::remarks(records));
        let remarks = String::from_iter(remarks.iter().map(|line| self.paragraph(line)));
        if sheet.is_empty() { remarks } else { format!("\n{}{remarks}", sheet.terminal(self)) }
    }

    /// With their reasons, where those fit or are all there is to show.
    fn skips(self, records: &[Record]) -> Option<String> {
        let (whole, brief) = (case::skips(records, false)?, case::skips(records, true)?);
        let is_all = records.iter().all(|record| record.accuracy.is_none());
        Some(match self.verbose || is_all || whole.len() <= self.width || whole == brief {
            true => whole,
            false => brief + "; --verbose says why",
        })
    }

    /// What adds to the tables of single cases, or takes their place, for some benchmarks on one device.
    pub fn cases(self, records: &[Record]) -> String {
        self.overview(records, true)
    }

    /// The same, where few cases may not have had their own tables.
    fn overview(self, records: &[Record], had_tables: bool) -> String {
        let group = |group: Vec<&[Record]>| {
            let all = rivals::joined(&group);
            let (name, count) = (rivals::name(&all), view::cases(&all).count());
            let mut text = String::new();
            if count > view::FEW_CASES || group.len() > 1 || !had_tables {
                let (names, shared) = view::short_names(&all, self.wraps);
                let about = [
                    shared.map(|parts| format!("all with {parts}")),
                    all[0].iterations.map(|own| format!("by {}", preparation_and(own))),
                ];
                let about = String::from_iter(about.iter().flatten().map(|part| format!(", {part}")));
                let cases = if count == 1 { "one case".into() } else { format!("{count} cases") };
                text += &self.say(&format!("{name} on {}: {cases}{about}", all[0].device), Tone::Heading);
                text += &winners::by_case(&all, &names).terminal(self);
                if !(had_tables && self.shows_each_of(count)) {
                    let asides = case::caveats_in(&all).into_iter().chain(self.skips(&all));
                    text.extend(asides.map(|line| self.say(&line, Tone::Aside)));
                }
            }
            if count > 1 || all[0].part.is_some() {
                for task in &group {
                    text.extend(
                        ratios::of_task(task)
                            .iter()
                            .map(|line| self.paragraph(&format!("{}: {line}", task[0].benchmark))),
                    );
                }
                text.extend(
                    ratios::payoff(&all).filter(|_| count > 1).map(|line| self.paragraph(&format!("{name}: {line}"))),
                );
                text.extend(
                    ratios::of_winners(&all).iter().map(|line| self.say(&format!("{name}: {line}"), Tone::Winner)),
                );
            }
            if !(had_tables && self.shows_each_of(count)) {
                text += &self.sustained(&all);
            }
            if text.is_empty() { text } else { text + "\n" }
        };
        rivals::groups(records).into_iter().map(group).collect()
    }

    /// The answer of a run of several benchmarks or devices.
    pub fn answer(self, run: &Run) -> String {
        let units = units(std::slice::from_ref(run));
        let is_several = units.iter().flat_map(|unit| rivals::groups(&unit.records)).count() > 1;
        if is_several && run.records.iter().any(|record| record.timing.is_some()) {
            self.answers(&units)
        } else {
            String::new()
        }
    }

    /// Where there is little room, the devices are listed first and go by their numbers.
    fn answers(self, units: &[Unit]) -> String {
        let is_tight = self.wraps && units.len() > 1 && units.iter().any(|unit| unit.label.len() + ANSWER > self.width);
        let key = if is_tight { answer::devices(units) } else { Vec::new() };
        let table = if is_tight { answer::numbered(units) } else { answer::answers(units) }.terminal(self);
        let [above, below] = [key, answer::footnotes(units)]
            .map(|lines| String::from_iter(lines.iter().map(|line| self.paragraph(line))));
        above + &table + &below
    }

    /// The cases of a report on one device, or on any if it is verbose, and then the answer and the alarms.
    pub fn report(self, report: &Report) -> String {
        let mut text = String::new();
        for unit in report.units.iter().filter(|_| self.verbose || report.units.len() == 1) {
            let cases = || unit.tasks().flat_map(view::cases);
            let has_tables = self.shows_each_of(cases().count());
            text.extend(cases().filter(|_| has_tables).map(|case| self.case(case)));
            text += &self.overview(&unit.records, has_tables);
        }
        text += &self.say(&report.title(), Tone::Heading);
        text += &self.answers(&report.units);
        text.extend(report.remarks.iter().map(|line| self.paragraph(line)));
        text.extend(report.alarms.iter().map(|line| self.say(line, Tone::Failed)));
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use console::measure_text_width;
    use kernelmark_model::fixtures::{peaks, run_of, timed};
    use kernelmark_model::{Accuracy, Cache, Cause, Kind, Part};

    /// A case that `tiles` wins after a preparation, beside a failure, two skips and a peer.
    fn case(name: &str, scale: f64, iterations: Option<u64>) -> Vec<Record> {
        let passed = |variant, ms: f64, prepare_ms| {
            let mut record = Record { iterations, device: "card".into(), ..timed(name, variant, scale * ms) };
            (record.costs.prepare_ms, record.accuracy) = (prepare_ms, Some(Accuracy::default()));
            Record { roof: peaks().roof(&record, Cache::Warm), ..record }
        };
        let ended = |variant, cause, why| passed(variant, 1.0, 0.0).ended(cause, why);
        vec![
            passed("baseline", 1.5, 0.0),
            ended("image", Cause::Unsupported, "needs images, which this device does not have"),
            ended("tensor", Cause::Unsupported, "needs an NVIDIA GPU of the Hopper generation"),
            ended("merge-path", Cause::Mismatch, "at index 3"),
            passed("tiles", 0.05, 30.0),
            Record { chosen: Some("tiles".into()), ..passed("auto", 0.05, 30.0) },
            Record { kind: Kind::Peer, detail: "12.6, CSR".into(), ..passed("cusparse", 0.2, 3.0) },
        ]
    }

    fn network(iterations: Option<u64>) -> Vec<Record> {
        let layer = |size: u32| {
            let name = format!("n=1,c={size}00,h=56,w=56,k=144,r=3,s=3,stride=2,pad=1,groups={size}00,行");
            let part = Some(Part { of: "net".into(), count: size, total: 15 });
            case(&name, f64::from(size), iterations)
                .into_iter()
                .map(move |record| Record { part: part.clone(), ..record })
        };
        (1..=5).flat_map(layer).collect()
    }

    #[test]
    fn a_case_ends_with_its_winner() {
        insta::assert_snapshot!(Screen::of(Some(80)).case(&case("a", 1.0, None)));
    }

    #[test]
    fn with_iterations_it_has_totals_and_each_change_of_winner() {
        insta::assert_snapshot!(Screen::of(Some(120)).case(&case("a", 1.0, Some(100))));
    }

    #[test]
    fn many_cases_make_one_table() {
        insta::assert_snapshot!(
            [Some(80), Some(200), None].map(|width| Screen::of(width).cases(&network(None))).concat()
        );
    }

    #[test]
    fn one_table_of_many_cases_keeps_their_caveats() {
        let mut records = network(None);
        (records[4].modified, records[5].modified) = (true, true);
        assert!(Screen::of(None).cases(&records).contains("\nmodified kernel: tiles, auto, in 1 of 5 cases\n"));
    }

    #[test]
    fn the_answer_numbers_devices_where_their_names_have_no_room() {
        let runs = ["one", "two"].map(|label| Run { label: label.into(), ..run_of(case("a", 1.0, None)[4..].into()) });
        let texts = [80, 120].map(|width| Screen::of(Some(width)).report(&Report::merged(&runs)));
        insta::assert_snapshot!(texts.concat());
    }

    #[test]
    fn every_line_fits_and_a_verbose_screen_loses_no_column() {
        for (width, iterations) in (60..=200).step_by(5).flat_map(|width| [(width, None), (width, Some(100))]) {
            let runs = [run_of(network(iterations))];
            for verbose in [false, true] {
                let text = Screen { verbose, ..Screen::of(Some(width)) }.report(&Report::merged(&runs));
                assert!(text.lines().all(|line| measure_text_width(line) <= width), "at {width}:\n{text}");
                assert!(["repaid in", "max error", "needs images"].iter().all(|part| !verbose || text.contains(part)));
            }
        }
    }

    #[test]
    fn colour_changes_no_text_and_a_name_brings_none() {
        let (case, plain) = (case("\u{1b}[31ma", 1.0, None), Screen::of(Some(80)));
        let [plain, coloured] = [plain, Screen { colours: true, ..plain }].map(|screen| screen.case(&case));
        assert!(!plain.contains('\u{1b}') && coloured.contains("\u{1b}[32mwinner: "));
        assert_eq!(console::strip_ansi_codes(&coloured), plain);
    }
}
