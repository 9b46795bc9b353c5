//! The benchmarks from Rodinia, through the binary.

use crate::Sandbox;
use kernelmark_harness::npy;
use kernelmark_harness::record::text::folder_name;
use kernelmark_harness::record::{Cause, Kind, Status};
use ndarray::{Array2, ArrayD};
use std::collections::HashMap;
use std::path::PathBuf;

/// L U, of factors that are stored in one square.
fn multiplied(factors: ArrayD<f64>) -> ArrayD<f64> {
    let factors: Array2<f64> = factors.into_dimensionality().unwrap();
    let part = |value: &dyn Fn(usize, usize) -> f64| Array2::from_shape_fn(factors.dim(), |(i, j)| value(i, j));
    let lower = part(&|i, j| if i > j { factors[(i, j)] } else { f64::from(i == j) });
    lower.dot(&part(&|i, j| if i <= j { factors[(i, j)] } else { 0.0 })).into_dyn()
}

/// Each row of `cases.csv` has a command, Rodinia's output, and how far that is from the exact answer.
#[test]
#[ignore = "needs KERNELMARK_CORPUS"]
fn corpus_inputs_give_rodinias_outputs() {
    let corpus = PathBuf::from(std::env::var_os("KERNELMARK_CORPUS").unwrap()).join("rodinia");
    let mut rows = csv::Reader::from_path(corpus.join("cases.csv")).unwrap();
    let rows: Vec<HashMap<String, String>> = rows.deserialize().map(Result::unwrap).collect();
    assert!(rows.len() >= 13);
    for row in rows {
        let (sandbox, program) = (Sandbox::new(), &row["program"]);
        let arguments = row["arguments"].replace(&format!("{program}/"), &format!("'{}'/{program}/", corpus.display()));
        let (finished, records) = sandbox.run(&format!("{program} {arguments} --check --save-arrays arrays"));
        assert_eq!(finished.code, 0, "{program} {arguments}: {}", finished.stderr);
        // The factors of an ill-conditioned matrix depend on rounding, and their product does not.
        let (read, tolerance): (fn(_) -> _, _) = match &**program {
            "lud" => (multiplied, 4e-5),
            _ => (|array| array, 3.0 * row["largest_difference"].parse::<f64>().unwrap()),
        };
        let original = corpus.join(&row["output"]);
        let expected = read(npy::read(&original).unwrap());
        let ours =
            Vec::from_iter(records.iter().filter(|record| record.kind == Kind::Opencl && record.status == Status::Ok));
        assert!(ours.len() >= 4, "{}", finished.stdout);
        for record in ours {
            let saved =
                sandbox.path("arrays").join(folder_name(&record.case)).join(format!("{}.out.npy", record.variant));
            assert_eq!(npy::header(&saved).unwrap(), npy::header(&original).unwrap(), "{program}");
            let differences = (read(npy::read(&saved).unwrap()) - &expected).mapv(f64::abs);
            let largest = differences.fold(0.0, |most, difference| difference.max(most));
            assert!(
                differences.iter().all(|one| *one <= tolerance),
                "{} of {program} {arguments}: {largest}",
                record.variant
            );
        }
    }
}

/// Its graph is small, and its launches are many.
#[test]
fn a_search_of_too_many_levels_is_skipped_before_it_starts() {
    let (finished, records) = Sandbox::new().run("bfs mesh:1x500000 --variant baseline --check --launch-limit 2");
    assert_eq!((finished.code, records[0].cause), (0, Some(Cause::TooSlow)), "{}", finished.stderr);
}

#[test]
fn no_input_is_lost_to_what_a_run_writes() {
    let sandbox = Sandbox::new();
    let picture = sandbox.run("srad --size 20 --variant simd --check").1[0].files[0].clone();
    let finished = sandbox.run(&format!("srad --image 'out/{}' --variant simd --check", picture.display())).0;
    assert!(finished.code == 2 && finished.stderr.contains("would remove the input"), "{}", finished.stderr);
    assert!(sandbox.path("out").join(picture).exists());

    std::fs::create_dir_all(sandbox.path("arrays/a")).unwrap();
    ndarray_npy::write_npy(sandbox.path("arrays/a/a.npy"), &Array2::<f64>::eye(3)).unwrap();
    assert_eq!(sandbox.run("lud --matrix arrays/a/a.npy --variant baseline --check --save-arrays arrays").0.code, 0);
    assert_eq!(npy::header(&sandbox.path("arrays/a/a.npy")).unwrap().0, "double");
}
