//! Devices, sets and refusals.

use crate::Sandbox;
use kernelmark_harness::record::Status;

#[test]
fn devices_are_listed_with_their_limits() {
    let finished = Sandbox::new().kernelmark("devices");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
    assert!(["0: ", "(default)", "local memory", "work-group"].iter().all(|part| finished.stdout.contains(part)));
}

/// `scripts/test` asks this before it runs the others.
#[test]
fn a_cpu_device_is_present() {
    assert!(Sandbox::new().kernelmark("devices").stdout.lines().any(|line| line.ends_with(" cpu")));
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_platform_the_install_command_is_given() {
    let sandbox = Sandbox::new();
    let empty = sandbox.path("");
    let sandbox = sandbox.with("OCL_ICD_VENDORS", empty.display()).with("OCL_ICD_FILENAMES", "");
    for arguments in ["devices", "run sgemm"] {
        let finished = sandbox.kernelmark(arguments);
        assert!(
            finished.code == 2 && finished.stderr.contains("no OpenCL platform") && finished.stderr.contains(" pocl")
        );
    }
}

#[test]
fn bad_arguments_are_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.txt", "--size 8\n--size 8x8\n");
    for (arguments, cause) in [
        ("sgemm --size 0", "cannot be zero"),
        ("sgemm --size 12x", "not a whole number"),
        ("sgemm --size 99999999999999999999999", "too large"),
        ("sgemm --size 2000000000", "too large: needs"),
        ("sgemm --size 1000000x1000000x1", "too large: needs"),
        ("sgemm --size 64 --lda 63", "--lda is 63, but 64x64x64 needs at least 64"),
        ("sgemm --alpha nan", "expected 0"),
        ("sgemm --variant fastest", "no variant `fastest`; it has naive"),
        ("sgemm --set missing", "neither a file nor a set"),
        ("sgemm --set bad.txt", "bad.txt, line 2"),
        ("sgemm --param tiel=8", "no variant has a parameter `tiel`"),
        ("sgemm --param tile=7", "tile cannot be 7"),
        ("sgemm --device abacus", "no device matches"),
        ("sgemm --kernel-dir .", "not a copy of the folder kernels/"),
        ("--size 8", "kernelmark run BENCHMARK [OPTIONS]"),
        ("direct-conv --layer c=1,h=2,w=2,k=1,r=3,s=3", "r=3 spans 3"),
        ("im2col-gemm --layer n=999999,c=9999,h=999,w=999,k=1,r=1,s=1", "too large: needs"),
        ("spmv-csr missing.mtx", "neither a file"),
        ("leukocyte --edge-map missing.npy", "missing.npy: "),
    ] {
        let finished = sandbox.kernelmark(&format!("run {arguments}"));
        assert!(finished.code == 2 && finished.stderr.contains(cause), "{arguments}: {}", finished.stderr);
    }
    assert!(!sandbox.path("reports").exists());
}

#[test]
fn a_set_file_takes_comments_windows_line_ends_and_modifiers() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "cases.txt",
        "\u{feff}--size 8 --beta 1 # small\r\n\r\n# it's large\r--size 2000000000\r\n--size 8 --beta 1\r\n",
    );
    let (finished, records) = sandbox.run("sgemm --set cases.txt --alpha -2 --check --variant naive");
    let rows: Vec<_> = records.iter().map(|record| (record.case.as_str(), record.status)).collect();
    assert_eq!(
        rows,
        [("8x8x8,alpha=-2,beta=1", Status::Ok), ("2000000000x2000000000x2000000000,alpha=-2", Status::Skipped)]
    );
    assert_eq!(finished.code, 0);
}

#[test]
fn named_sets_have_their_cases() {
    for (arguments, cases) in [
        ("sgemm --set deepbench", 22),
        ("sgemm --set square", 9),
        ("sgemm --set awkward", 15),
        ("direct-conv --set resnet50", 23),
    ] {
        // A batch or leading dimension that fits nowhere lists the cases without computing them.
        let huge =
            if arguments.starts_with("sgemm") { "--ldc 2000000000 --lda 2000000000" } else { "--batch 1000000000" };
        let (_, records) = Sandbox::new().run(&format!("{arguments} {huge} --variant auto"));
        assert_eq!(records.len(), cases, "{arguments}");
    }
}

#[test]
fn flags_count_on_both_sides_of_the_benchmarks_name() {
    let (_, records) =
        Sandbox::new().run("--save-arrays leukocyte --variant naive --check sgemm --size 8 --variant coalesced");
    assert_eq!(records.iter().map(|record| &record.variant).collect::<Vec<_>>(), ["naive", "coalesced"]);
}

#[test]
fn a_quick_run_says_what_it_leaves_out() {
    let (finished, records) = Sandbox::new().run("sgemm --quick --check");
    assert!(
        finished.stderr.contains("leaves out coalesced") && records.iter().all(|record| record.variant != "coalesced")
    );
}

#[test]
fn a_parameter_is_used_and_recorded() {
    let (_, records) = Sandbox::new().run("sgemm --size 20 --check --variant baseline --param tile=8");
    assert_eq!((records[0].status, records[0].params["sgemm/baseline.tile"]), (Status::Ok, 8));
}

#[test]
fn an_absent_peer_is_skipped_with_a_reason() {
    let sandbox = Sandbox::new().with("KERNELMARK_OPENBLAS", "absent.so");
    let (finished, records) = sandbox.run("sgemm --size 8 --variant openblas");
    assert!(
        finished.code == 0
            && records[0].status == Status::Skipped
            && records[0].reason.contains("absent.so cannot be loaded")
    );
}

#[test]
fn help_has_examples_that_parse_and_there_are_completions() {
    let sandbox = Sandbox::new();
    assert!(sandbox.kernelmark("--version").stdout.contains(env!("CARGO_PKG_VERSION")));
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.kernelmark(&format!("completions {shell}")).stdout;
        assert!(["sanitize", "spmv-csr", "kernel-dir"].iter().all(|word| script.contains(word)), "{shell}");
    }
    let benchmarks = crate::BENCHMARKS.map(|name| format!("run {name}"));
    for command in ["", "run", "compare", "report", "rerun", "reproduce", "score", "sanitize"]
        .into_iter()
        .chain(benchmarks.iter().map(String::as_str))
    {
        let help = sandbox.kernelmark(&format!("{command} --help")).stdout;
        for example in help.split_once("Examples:\n").unwrap().1.lines() {
            let words = example.trim().strip_prefix("kernelmark ").unwrap().split("  ").next().unwrap();
            assert_eq!(sandbox.kernelmark(&format!("{words} --help")).code, 0, "{example}");
        }
    }
}
