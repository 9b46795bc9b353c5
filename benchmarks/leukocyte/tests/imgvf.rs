//! The kernels against the reference, and the reference against Rodinia.

use kernelmark_harness::InProcess;
use leukocyte::Leukocyte;
use leukocyte::imgvf::Rule;
use leukocyte::imgvf::reference::Solution;
use ndarray::{Array2, Array3};
use ndarray_npy::{read_npy, write_npy};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::path::PathBuf;

fn all_pass(line: &str) -> Vec<String> {
    let harness = InProcess::new::<Leukocyte>().unwrap();
    let passed = harness.passing(line, &harness.variants());
    assert!(passed.contains(&"auto".into()) && passed.contains(&"global".into()), "{line}");
    passed
}

#[test]
fn the_smallest_windows_and_one_too_wide_for_the_baseline() {
    all_pass("--cells 2 --window 1x1");
    assert!(!all_pass("--cells 1 --window 3x300").contains(&"baseline".into()));
}

/// Rodinia's kernel puts pixels in the wrong row at this width.
#[test]
fn a_width_whose_reciprocal_rounds_down() {
    assert!(all_pass("--cells 1 --window 41x55 --repeat 2").contains(&"baseline".into()));
}

#[test]
fn a_flow_too_weak_for_the_hard_step() {
    all_pass("--cells 1 --window 15x17 --vx 1e-9 --vy 0");
}

#[test]
fn windows_of_mixed_sizes_under_any_rule() {
    let sizes = "--cells 7 --window 13x20,1x1,5x9,12x1,1x19,3x10,8x8";
    for rule in ["", "--cutoff 1e-6", "--cutoff 0 --sweep-limit 700", "--sweep-limit 1", "--cutoff 1"] {
        assert_eq!(
            all_pass(&format!("{sizes} {rule}"))
                .iter()
                .filter(|name| ["patches", "host"].contains(&name.as_str()))
                .count(),
            2
        );
    }
    all_pass(&format!("{sizes} --repeat 40"));
    for e in ["0.01", "1e-5"] {
        all_pass(&format!("{sizes} --e {e}"));
    }
}

/// Here a step of exactly 0 and 1, where Rodinia's pi makes it 4e-7 wider, is wrong by more than the tolerance.
#[test]
fn a_sharp_edge_map_without_noise() {
    let file = tempfile::NamedTempFile::new().unwrap();
    write_npy(&file, &Array2::from_shape_fn((41, 55), |(i, j)| i + j == 40)).unwrap();
    all_pass(&format!("--edge-map '{}'", file.path().display()));
}

#[test]
fn a_window_far_too_large_for_local_memory() {
    let harness = InProcess::new::<Leukocyte>().unwrap();
    let line = "--cells 2 --window 900x1100,2x2 --sweep-limit 3";
    assert_eq!(harness.passing(line, &["strips", "patches", "global", "auto"]), ["global", "auto"]);
}

#[test]
fn every_copy_of_a_window_gives_the_same_bits() {
    let (folder, mut harness) = (tempfile::tempdir().unwrap(), InProcess::new::<Leukocyte>().unwrap());
    harness.settings.save_arrays = Some(folder.path().into());
    let variants = harness.passing("--cells 1 --window 41x55 --repeat 6 --sweep-limit 60", &harness.variants());
    let case = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
    for variant in variants {
        let fields: Array3<f32> = read_npy(case.join(format!("{variant}.out.npy"))).unwrap();
        assert!(fields.outer_iter().all(|field| Some(field) == fields.outer_iter().next()), "{variant}");
    }
}

#[test]
fn maps_of_any_real_type_and_order_are_read_and_others_refused() {
    let (folder, harness) = (tempfile::tempdir().unwrap(), InProcess::new::<Leukocyte>().unwrap());
    let path = folder.path().join("map.npy");
    let work = || {
        let records = harness.run(&format!("--edge-map '{}' --vy -0.5", path.display()), &["auto"]);
        records
            .map(|records| (records[0].work, records[0].accuracy.unwrap().max_error))
            .map_err(|error| error.to_string())
    };
    let map = Array2::from_shape_fn((9, 14), |(i, j)| (i * j % 7) as u8);
    write_npy(&path, &map.mapv(f64::from)).unwrap();
    let clean = work().unwrap();
    write_npy(&path, &map).unwrap();
    assert_eq!(work().unwrap(), clean);
    write_npy(&path, &Array2::from_shape_fn((14, 9), |(j, i)| f32::from(map[(i, j)])).t()).unwrap();
    assert_eq!(work().unwrap(), clean);

    let by_hand = |kind: &str, shape: &str, bytes: Vec<u8>| {
        let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}}}\n");
        std::fs::write(&path, [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), &bytes].concat())
            .unwrap();
        work()
    };
    assert_eq!(
        by_hand(">f8", "(9, 14)", map.iter().flat_map(|level| f64::from(*level).to_be_bytes()).collect()),
        Ok(clean)
    );
    let halves = map.iter().flat_map(|level| npyz::half::f16::from(*level).to_le_bytes());
    assert_eq!(by_hand("<f2", "(9, 14)", halves.collect()), Ok(clean));
    assert!(by_hand("<f8", "(99999, 999999)", vec![0; 8]).unwrap_err().contains("it is cut short"));
    assert!(by_hand("<c8", "(1, 1)", vec![0; 8]).unwrap_err().contains("its type is '<c8'"));

    write_npy(&path, &Array2::from_elem((2, 2), f64::NAN)).unwrap();
    assert!(work().unwrap_err().contains("NaN at row 0, column 0"));
    write_npy(&path, &Array3::<f64>::zeros((0, 2, 2))).unwrap();
    assert!(work().unwrap_err().contains("the shape is [0, 2, 2]"));
    std::fs::write(&path, "1,2\n3,4\n").unwrap();
    assert!(work().unwrap_err().contains("not a .npy file"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(2, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, ..Default::default()
    })]

    #[test]
    fn any_window_and_flow([rows, cols] in [1..40_usize, 1..40], [vx, vy] in [-2.0..2.0_f32, -2.0..2.0]) {
        all_pass(&format!("--cells 2 --window {rows}x{cols},{cols}x{rows} --vx {vx} --vy {vy}"));
    }
}

fn corpus(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("KERNELMARK_CORPUS").unwrap()).join("leukocyte").join(path)
}

#[test]
#[ignore = "needs KERNELMARK_CORPUS"]
fn corpus_fields_match_rodinias() {
    let mut table = csv::Reader::from_path(corpus("mgvf/cases.csv")).unwrap();
    let cases: Vec<(String, usize, usize, f32, f32, usize)> = table.deserialize().map(Result::unwrap).collect();
    assert_eq!(cases.len(), 3);
    for (case, _, _, vx, vy, sweeps) in cases {
        let [edges, field] = ["edges", "field"].map(|kind| corpus(&format!("mgvf/{case}-{kind}.npy")));
        let solution = Solution::new(&read_npy(&edges).unwrap(), Rule { flow: [vx, vy], ..Rule::default() });
        assert_eq!(solution.sweeps, sweeps);
        let difference = solution.field_after(sweeps).unwrap() - read_npy::<_, Array2<f64>>(field).unwrap();
        assert!(difference.iter().all(|difference| difference.abs() <= 1e-12), "{case}");
    }
    let files =
        [1, 2, 3].map(|case| format!("--edge-map '{}'", corpus(&format!("mgvf/case{case}-edges.npy")).display()));
    all_pass(&format!("{} --together --vy -0.5", files.join(" ")));
}

#[test]
#[ignore = "needs KERNELMARK_CORPUS"]
fn corpus_windows_of_the_real_frame() {
    let line = format!("--edge-map '{}'", corpus("real/frame0-windows.npy").display());
    let records = InProcess::new::<Leukocyte>().unwrap().run(&line, &["baseline", "patches", "auto"]).unwrap();
    assert!(records.iter().all(|record| record.accuracy.is_some()), "{records:?}");
    assert_eq!(records[0].work.flops, 32.0 * 5769.0 * 41.0 * 81.0);
}
