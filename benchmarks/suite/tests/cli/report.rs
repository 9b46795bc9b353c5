//! `kernelmark report`, which needs no OpenCL.

use crate::Sandbox;
use crate::compare::slow_down;
use kernelmark_harness::record::Kind;
use std::collections::HashMap;

const HOSTILE: &str = "=cmd|'/c calc'!A1 <img src=x onerror=alert(1)> ../../[a](http://b)";

/// With a second device whose every name is hostile.
pub fn with_hostile_run() -> Sandbox {
    let sandbox = Sandbox::without_opencl();
    sandbox.store_changed("suite", "hostile", |run| {
        let name = |name: &mut String| *name = format!("{HOSTILE}{name}");
        [&mut run.host, &mut run.started, &mut run.devices[0].name].into_iter().for_each(name);
        for record in &mut run.records {
            let own =
                [&mut record.device, &mut record.case, &mut record.variant, &mut record.detail, &mut record.reason];
            own.into_iter().chain(&mut record.chosen).for_each(name);
        }
        run.records
            .iter_mut()
            .filter(|record| record.benchmark == "sgemm")
            .for_each(|record| name(&mut record.benchmark));
    });
    sandbox
}

#[test]
fn the_page_opens_with_the_answer_and_has_every_kind_of_plot() {
    let sandbox = Sandbox::without_opencl();
    sandbox.store_changed("suite", "other", |run| run.devices[0].name = "other".into());
    let finished = sandbox.kernelmark("report suite other --out both");
    assert!(finished.code == 0 && finished.stdout.contains("share of peak"), "{}", finished.stdout);
    let page = sandbox.read("both/report.html");
    let parts = ["answer", "benchmark-1", "devices", "ladder", "benchmark-2", "sizes", "rivals", "cases", "stages"];
    let parts = parts.iter().chain(&["limits", "roofline", "accuracy", "every-result", "environment"]);
    let rest = parts.fold(&page[..], |rest, part| rest.split_once(&format!("=\"{part}\"")).expect(part).1);
    assert!(!rest.contains("<svg"));
    let names = sandbox.list("both");
    let plots: Vec<_> = names.iter().filter_map(|name| name.strip_suffix(".svg")).collect();
    assert!(
        plots.len() == page.matches("<svg").count() && plots.iter().all(|plot| names.contains(&format!("{plot}.png")))
    );
    assert_eq!(sandbox.read("both/results.csv").lines().count(), 1 + 2 * sandbox.stored("suite").records.len());
    assert!(sandbox.read("both/summary.md").contains("| spmv-csr | other |"));

    assert!(sandbox.kernelmark("report suite --out other --overwrite").stderr.contains("is of another run"));
    assert_eq!(sandbox.kernelmark("report suite --out both").code, 2);
    assert_eq!(sandbox.kernelmark("report suite --out both --overwrite").code, 0);
    assert!(sandbox.list("both").iter().all(|name| !name.contains("devices")));
}

#[test]
fn a_device_slower_than_its_like_is_named() {
    let sandbox = Sandbox::without_opencl();
    for (index, factor) in [1.0, 1.02, 2.0].into_iter().enumerate() {
        sandbox.store_changed("suite", &format!("job/{index}"), |run| {
            (run.host, run.rank) =
                (format!("node{index}"), Some(kernelmark_harness::record::Rank { index, size: 3, job: "1".into() }));
            run.records.retain(|record| record.benchmark == "spmv-csr");
            run.records.iter_mut().for_each(|record| slow_down(record, factor));
        });
    }
    let finished = sandbox.kernelmark("report job");
    let named: Vec<_> = finished.stdout.lines().filter(|line| line.starts_with("slower than its like")).collect();
    assert!(
        finished.code == 1 && named.len() == 1 && named[0].contains("(rank 2, node2): takes 2.00 times"),
        "{}",
        finished.stdout
    );
}

#[test]
fn names_stay_text_and_in_the_folder() {
    let sandbox = with_hostile_run();
    assert_eq!(sandbox.kernelmark("report suite hostile --out a/b/c").code, 0);
    assert_eq!(
        [sandbox.list(""), sandbox.list("a"), sandbox.list("a/b")].concat(),
        ["a", "hostile", "suite", "b", "c"]
    );
    for name in sandbox.list("a/b/c").iter().filter(|name| !name.ends_with(".png") && !name.ends_with(".csv")) {
        assert!(!sandbox.read(&format!("a/b/c/{name}")).contains("<img"), "{name}");
    }
    assert!(
        !sandbox.read("a/b/c/summary.md").contains("[a](") && sandbox.read("a/b/c/report.html").contains("&lt;img")
    );
    let table = sandbox.read("a/b/c/results.csv");
    let rows: Vec<_> = csv::Reader::from_reader(table.as_bytes()).records().map(Result::unwrap).collect();
    assert!(rows.iter().flatten().all(|cell| !cell.starts_with(['=', '+', '-', '@'])) && table.contains("'=cmd"));
}

#[test]
fn benchmarks_cases_and_variants_are_chosen_and_renamed() {
    let sandbox = Sandbox::without_opencl();
    let choice = "--benchmark conv --case 'n=*' --variant auto,baseline --rename auto=Ours --rename direct-conv=Direct";
    assert_eq!(sandbox.kernelmark(&format!("report suite {choice} --out out")).code, 0);
    let table = sandbox.read("out/results.csv");
    let rows = csv::Reader::from_reader(table.as_bytes()).into_records().map(Result::unwrap);
    let mut rows = Vec::from_iter(rows.map(|row| format!("{} {}", &row[0], &row[3])));
    rows.truncate(2);
    assert!(rows == ["Direct Ours", "Direct baseline"] && table.contains("im2col-gemm") && !table.contains("sgemm"));
    for (arguments, cause) in
        [("--variant nothing", "there are: "), ("--variant auto --out suite --overwrite", "whole run")]
    {
        let finished = sandbox.kernelmark(&format!("report suite {arguments}"));
        assert!(finished.code == 2 && finished.stderr.contains(cause), "{}", finished.stderr);
    }
    assert_eq!([sandbox.list(""), sandbox.list("suite")].concat(), ["out", "suite", "results.json"]);
}

#[test]
fn tables_fit_the_columns_and_have_colour_only_where_it_is_wanted() {
    let shown = |variables: &[(&'static str, &str)], command: &str| {
        let sandbox = variables.iter().fold(Sandbox::without_opencl(), |own, (name, value)| own.with(name, value));
        sandbox.kernelmark(command).stdout
    };
    for command in ["report suite", "report suite --verbose", "compare suite suite"] {
        let text = shown(&[("COLUMNS", "80")], command);
        assert!(text.lines().count() > 20 && text.lines().all(|line| line.chars().count() <= 80), "{text}");
    }
    let forced = ("CLICOLOR_FORCE", "1");
    let has_colour =
        [&[][..], &[forced], &[forced, ("NO_COLOR", "1")]].map(|own| shown(own, "report suite").contains('\u{1b}'));
    assert_eq!(has_colour, [false, true, false]);
}

#[test]
fn variants_of_one_benchmark_and_kind_differ_in_colour() {
    let styles = include_str!("../../../../data/styles.toml");
    let places: HashMap<_, _> = styles.lines().filter_map(|line| line.split_once(" = ")).collect();
    let sandbox = Sandbox::new();
    for benchmark in crate::BENCHMARKS {
        let help = sandbox.kernelmark(&format!("run {benchmark} --help")).stdout;
        let names = help.lines().find_map(|line| line.strip_prefix("Variants: ")).unwrap().split(", ");
        let mut taken = HashMap::new();
        let mut kind = Kind::Opencl;
        for name in names.filter(|name| *name != "baseline") {
            if name == "auto" {
                kind = Kind::Peer;
                continue;
            }
            let style = (
                if name.starts_with("tensor") || ["sliced-keep", "shuffle", "persistent", "pipeline"].contains(&name) {
                    Kind::OpenclPtx
                } else {
                    kind
                },
                places[name],
            );
            assert_eq!(taken.insert(style, name), None, "{name} in {benchmark}");
        }
    }
}
