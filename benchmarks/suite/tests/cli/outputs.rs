//! What a run prints and writes.

use crate::Sandbox;
use kernelmark_harness::record::{Record, Run, Status};
use ndarray::Array2;
use std::collections::HashMap;

const SMALL: &str = "sgemm --size 24x20x16 --quick --variant baseline,auto";

#[test]
fn the_whole_suite_runs_with_no_input() {
    let sandbox = Sandbox::new();
    let finished = sandbox.kernelmark("run --quick --device cpu --variant baseline,auto --save-arrays arrays");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
    assert!(!finished.stderr.contains(['\r', '\u{1b}']), "a progress bar was drawn into a pipe");
    let folder = sandbox.path("reports/runs").read_dir().unwrap().next().unwrap().unwrap().path();
    let records = Run::read(&folder.join("results.json")).unwrap().records;
    assert!(
        records.len() == 2 * crate::BENCHMARKS.len()
            && records.iter().all(|record| record.status == Status::Ok && record.timing.is_some())
    );
    let is_roofed = |record: &Record| record.share_of_roof().is_some_and(|share| share > 0.0);
    assert!(records.iter().all(is_roofed) && finished.stdout.contains("launch floor"));
    for benchmark in crate::BENCHMARKS {
        assert!(finished.stdout.contains(benchmark) && sandbox.path("arrays").join(benchmark).is_dir());
        let plot = |extension| {
            std::fs::read(folder.join(format!("{benchmark}-device{}-variants.{extension}", records[0].device_index)))
        };
        assert!(plot("svg").unwrap().starts_with(b"<svg") && plot("png").unwrap().starts_with(b"\x89PNG"));
    }
}

#[test]
fn csv_and_json_tell_the_same_story() {
    let sandbox = Sandbox::new();
    let (finished, records) = sandbox.run(&format!("{SMALL},tensor --format csv"));
    assert_eq!(finished.stdout, sandbox.read("out/results.csv"));
    let rows: Vec<HashMap<String, String>> =
        csv::Reader::from_reader(finished.stdout.as_bytes()).deserialize().map(Result::unwrap).collect();
    let column = |name: &str| rows.iter().map(|row| row[name].as_str()).collect::<Vec<_>>();
    assert_eq!(column("variant"), ["baseline", "tensor", "auto"]);
    assert_eq!(column("kind"), ["opencl", "opencl-ptx", "opencl"]);
    assert_eq!(column("status"), ["ok", "skipped", "ok"]);
    assert_eq!((column("median_ms")[1], column("case")[0]), ("", "24x20x16"));
    let median = records[0].median_ms().unwrap();
    assert_eq!(column("median_ms")[0].parse(), Ok(median));
    assert_eq!(column("gflops")[0].parse(), Ok(2.0 * 24.0 * 20.0 * 16.0 / median / 1e6));
    assert_eq!(sandbox.run(&format!("{SMALL} --format json")).0.stdout, sandbox.read("out/results.json"));
}

#[test]
fn check_gives_no_time() {
    let (_, records) = Sandbox::new().run(&format!("{SMALL} --check"));
    assert!(
        records
            .iter()
            .all(|record| record.status == Status::Ok && record.timing.is_none() && record.accuracy.is_some())
    );
}

#[test]
fn saved_arrays_multiply_to_the_saved_output() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{SMALL} --trans TN --layout col --alpha 2 --beta 3 --inputs integers --save-arrays arrays"));
    let folder = sandbox.path("arrays/24x20x16,TN,col,alpha=2,beta=3,integers");
    let [a, b, c, out] = ["a", "b", "c", "auto.out"]
        .map(|name| ndarray_npy::read_npy::<_, Array2<f32>>(folder.join(format!("{name}.npy"))).unwrap());
    assert_eq!(2.0 * a.t().dot(&b) + 3.0 * c, out);
}

#[test]
fn earlier_results_are_kept_unless_overwriting_is_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.run(SMALL);
    let before = sandbox.read("out/results.json");
    let refused = sandbox.kernelmark(&format!("run {SMALL} --out out"));
    assert!(refused.code == 2 && refused.stderr.contains("--overwrite"));
    assert_eq!(sandbox.read("out/results.json"), before);

    sandbox.write("out/mine.png", "mine");
    sandbox.run(&format!("{SMALL} --check"));
    assert_eq!(sandbox.list("out"), ["mine.png", "report.html", "results.csv", "results.json", "summary.md"]);
}

#[test]
fn a_files_name_stays_text_and_a_bad_file_stops_no_other() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("in")).unwrap();
    sandbox.write("in/0.mtx", "nonsense");
    sandbox.write("in/=1+<b>.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n");
    let (finished, records) = sandbox.run("spmv-csr in --quick --variant auto");
    assert_eq!((finished.code, records[0].status, records[1].status), (2, Status::Error, Status::Ok));
    assert!(finished.stderr.contains("0.mtx: line 1: no %%MatrixMarket banner"));
    assert!(sandbox.read("out/results.csv").contains(",'=1+<b>,"));
    let page = sandbox.read("out/report.html");
    assert!(page.contains("=1+&lt;b&gt;") && !page.contains("1+<b>"));
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let sandbox = Sandbox::new();
    let mut child =
        sandbox.command(&format!("run {SMALL} --out out")).stdout(std::process::Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
    assert_eq!(Run::read(&sandbox.path("out/results.json")).unwrap().records.len(), 2);
}
