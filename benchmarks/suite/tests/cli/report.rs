//! `kernelmark report`, which needs no OpenCL.

use crate::Sandbox;
use crate::compare::slow_down;
use kernelmark_harness::record::{Kind, Run};
use std::collections::HashMap;

const HOSTILE: &str = "=cmd|'/c calc'!A1 <img src=x onerror=alert(1)> ../../[a](http://b)";

/// With a second device whose every name is hostile.
fn with_hostile_run() -> Sandbox {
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
fn variants_of_one_benchmark_and_kind_differ_in_colour() {
    let styles = include_str!("../../../../data/styles.toml");
    let places: HashMap<_, _> = styles.lines().filter_map(|line| line.split_once(" = ")).collect();
    let sandbox = Sandbox::new();
    for benchmark in ["sgemm", "direct-conv", "im2col-gemm", "spmv-csr", "leukocyte"] {
        let help = sandbox.kernelmark(&format!("run {benchmark} --help")).stdout;
        let names = help.lines().find_map(|line| line.strip_prefix("Variants: ")).unwrap().split(", ");
        let mut taken = HashMap::new();
        let mut kind = Kind::Opencl;
        for name in names.filter(|name| *name != "baseline") {
            if name == "auto" {
                kind = Kind::Peer;
                continue;
            }
            let style = (if name.starts_with("tensor") { Kind::OpenclPtx } else { kind }, places[name]);
            assert_eq!(taken.insert(style, name), None, "{name} in {benchmark}");
        }
    }
}

/// Loads the page in frames of two widths, with no way to reach a host, and prints what it finds in each.
#[cfg(unix)]
const FRAMES: &str = r#"<iframe src="both/report.html" width="360"></iframe><iframe src="both/report.html" width="1400"></iframe>
<script>onload = () => document.title = [...document.querySelectorAll("iframe")].map(({contentWindow: frame}) => {
  const page = frame.document, all = selector => [...page.querySelectorAll(selector)];
  all("details").forEach(details => details.open = true);
  const inside = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  const clipped = all("svg text").filter(text => !inside(text.getBoundingClientRect(), text.ownerSVGElement.getBoundingClientRect()));
  return `overflow ${page.documentElement.scrollWidth - page.documentElement.clientWidth}, clipped ${clipped.length},
    loaded ${frame.performance.getEntriesByType("resource").length + all("img, script").length - 1}, drawn ${all("svg").length > 20}`;
}).join("; ")</script>"#;

#[test]
#[cfg(unix)]
#[ignore = "needs Chromium"]
fn chromium_shows_the_page_wide_and_narrow_with_no_network() {
    let sandbox = with_hostile_run();
    sandbox.store_changed("suite", "long", |run: &mut Run| run.devices[0].name = "W".repeat(300));
    sandbox.kernelmark("report suite hostile long --out both");
    sandbox.write("frames.html", FRAMES);
    let finished = sandbox.shell(
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
         --disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile \
         --allow-file-access-from-files $([ \"$(id -u)\" = 0 ] && echo --no-sandbox) --dump-dom \"file://$PWD/frames.html\"",
    );
    let title = finished.stdout.split("<title>").nth(1).expect(&finished.stderr).split("</title>").next().unwrap();
    assert_eq!(
        title.split_whitespace().collect::<Vec<_>>().join(" "),
        ["overflow 0, clipped 0, loaded 0, drawn true"; 2].join("; ")
    );
}
