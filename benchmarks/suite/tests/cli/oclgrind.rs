//! Under Oclgrind, which sees every access and can pretend to be a small device. Buffers there have no guard bands.
//! `sanitize` builds kernels as they are written, and the first tests build them optimised, on larger cases.

use crate::{STORE, Sandbox};
use kernelmark_harness::record::{Kind, Status};
use std::path::Path;

/// With Oclgrind's runtime in the loader's place.
fn sandbox() -> Sandbox {
    let folders = ["/usr/lib/oclgrind", "/usr/lib/x86_64-linux-gnu/oclgrind", "/usr/lib64/oclgrind", "/usr/local/lib"];
    let runtime = folders.iter().map(|folder| Path::new(folder).join("liboclgrind-rt.so")).find(|path| path.exists());
    Sandbox::new().with("OPENCL_DYLIB_PATH", runtime.unwrap().display()).with("OCLGRIND_DATA_RACES", 1)
}

/// Oclgrind's findings, which go to standard error and name the kernel.
fn findings(stderr: &str) -> bool {
    stderr.contains("\tKernel: ")
}

const OURS: &str = "naive,coalesced,baseline,local-tile,register-1d,register-2d,vector,warp-tile,split-k,skinny,packed";

#[test]
#[ignore = "needs Oclgrind"]
fn oclgrind_finds_no_stray_access_or_race_in_sgemm() {
    let sandbox = sandbox();
    let sizes = ["1x1x1", "4x5x4", "17x17x33", "127x129x65", "130x293x237", "9x7x133 --trans TT --beta 1"];
    sandbox.write("cases.txt", &sizes.map(|size| format!("--size {size} --inputs integers\n")).concat());
    let (finished, records) =
        sandbox.run(&format!("sgemm --set cases.txt --check --launch-limit 600 --variant {OURS}"));
    assert!(
        records.iter().all(|record| record.status == Status::Ok && record.device.contains("Oclgrind")),
        "{}",
        finished.stdout
    );
    assert!(!findings(&finished.stderr), "{}", finished.stderr);
}

#[test]
#[ignore = "needs Oclgrind"]
fn oclgrind_finds_none_in_the_other_benchmarks() {
    let strided = "--layer n=2,c=6,h=7,w=9,k=6,r=2,s=3,stride=2x1,pad=1,groups=2 --bias";
    let others = [
        &format!(
            "conv {strided} --param slices=2 --variant naive,baseline,register-tile,simd,warp-tile,packed,implicit"
        ),
        "conv --layer c=2,h=5,w=8,k=6,r=3,s=3,pad=1,groups=2 --bias --variant float4,depthwise,winograd",
        "conv --layer c=32,h=2,w=2,k=20,r=1,s=1 --layer c=16,h=3,w=3,k=40,r=2,s=2,pad=1 --variant implicit,register-tile",
        "direct-conv --layer c=3,h=3,w=7,k=3,r=3,s=3,pad=1,groups=3 --variant channels",
        "direct-conv --layer c=3,h=3,w=7,k=5,r=1,s=1 --variant blocked,pointwise",
        "spmv-csr stencil27:4 --variant baseline,image,vector,adaptive,merge-path,sliced-ell,tiles,simd,simd-ell,auto",
        "spmv-csr stencil27:4 power-law:900x4 --variant segments",
        "spmv-csr wide:2x90000x5000 --variant segments,panels",
        "spmv-csr wide:2x90000x5000 power-law:900x4 --variant adaptive,merge-path,tiles,simd-ell",
        "leukocyte --cells 3 --window 4x5,11x7,1x1 --sweep-limit 5",
    ];
    for arguments in others {
        let (finished, records) = sandbox().run(&format!("{arguments} --check --launch-limit 600"));
        assert!(
            records.iter().all(|record| record.status == Status::Ok || record.kind == Kind::Peer),
            "{}",
            finished.stdout
        );
        assert!(!findings(&finished.stderr), "{}", finished.stderr);
    }
}

/// The parameters are those that only GPUs get by themselves. A kernel that is added must be reached too.
#[test]
#[ignore = "needs Oclgrind"]
fn oclgrind_sees_every_kernel_of_spmv() {
    let (sandbox, mut printed) = (sandbox().with("OCLGRIND_INST_COUNTS", 1), String::new());
    let for_gpus = "--variant segments,panels,sliced-ell,tiles --param parts=2 --param even=1 --param sorted=1";
    for cases in ["--set sanitize", &format!("banded:200x5 wide:3x900x800 {for_gpus}")] {
        let finished = sandbox.kernelmark(&format!("run spmv-csr {cases} --check --launch-limit 600"));
        assert!(finished.code == 0 && !findings(&finished.stderr), "{}", finished.stderr);
        printed += &finished.stdout;
        printed += &finished.stderr;
    }
    assert_eq!(sandbox.kernelmark("kernels export kernels").code, 0);
    let names =
        sandbox.shell(r"grep -rhozP '(\bkernel\b[^;{/]*?void|GROUP_KERNEL)\s+\K\w+(?=\()' kernels/spmv-csr").stdout;
    let names = Vec::from_iter(names.split_terminator('\0'));
    let missed = Vec::from_iter(names.iter().filter(|name| !printed.contains(&format!("for kernel '{name}'"))));
    assert!(names.len() > 30 && missed.is_empty(), "{missed:?}");
}

#[test]
#[ignore = "needs Oclgrind"]
fn oclgrind_sanitize_passes_every_portable_variant() {
    let finished = Sandbox::new().kernelmark("sanitize");
    assert_eq!(finished.code, 0, "{}{}", finished.stdout, finished.stderr);
    // Oclgrind has no shared virtual memory, and that variant's kernels are those of `resident`. It also runs one
    // work-group at a time, so those of `relay`, which is `stream` otherwise, cannot wait for each other.
    let mut not_run = finished.stdout.lines().filter(|line| line.contains(" not run "));
    assert!(not_run.all(|line| line.contains(" svm ") || line.contains(" relay ")), "{}", finished.stdout);
}

/// None of these changes the output, so no check of that could find them.
#[test]
#[ignore = "needs Oclgrind"]
fn oclgrind_sanitize_fails_on_each_planted_fault() {
    for (statement, finding) in [
        ("volatile local uint shared; shared = get_local_id(0);", "data race"),
        ("if (a[m * k] == 7.0f) sum = 0;", "Invalid read"),
        ("float unset[2]; if (unset[row % 2] == 7.0f) sum = 0; /* read_imagef() */", "uninitialized"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.plant("sgemm/naive.cl", STORE, &format!("{statement} {STORE}"));
        let finished = sandbox.kernelmark("sanitize sgemm --variant naive,coalesced --kernel-dir kernels");
        assert!(
            finished.code == 1 && finished.stdout.contains("1 variants are clean, 1 failed"),
            "{}",
            finished.stdout
        );
        assert!(
            finished.stderr.contains(finding) && finished.stderr.contains("of sgemm/naive.cl"),
            "{}",
            finished.stderr
        );
    }
}

#[test]
fn sanitize_never_passes_without_it() {
    for sandbox in [Sandbox::new().with("PATH", ""), Sandbox::new().with("KERNELMARK_OCLGRIND", "absent.so")] {
        let finished = sandbox.kernelmark("sanitize");
        assert!(finished.code == 2 && finished.stderr.contains("Oclgrind"), "{}", finished.stderr);
    }
}

#[test]
#[ignore = "needs Oclgrind"]
fn oclgrind_does_find_a_planted_read() {
    let sandbox = sandbox();
    sandbox.plant("sgemm/naive.cl", STORE, "store(g, row, col, a[m * k] == 7.0f ? 0.0f : sum);");
    assert!(findings(&sandbox.run("sgemm --size 2 --check --variant naive --kernel-dir kernels").0.stderr));
}

#[test]
#[ignore = "needs Oclgrind"]
fn oclgrind_as_a_small_device_gets_adapted_or_skipped_variants() {
    let sandbox = sandbox().with("OCLGRIND_MAX_WGSIZE", 16).with("OCLGRIND_LOCAL_MEM_SIZE", 2048);
    let (finished, records) =
        sandbox.run("sgemm --size 3x1000x2048 --check --launch-limit 600 --variant baseline,warp-tile,skinny,auto");
    let statuses: Vec<_> = records.iter().map(|record| record.status).collect();
    assert_eq!((finished.code, statuses), (0, vec![Status::Skipped, Status::Skipped, Status::Ok, Status::Ok]));
    assert_eq!(records[0].reason, "needs work-groups of 256, and the device allows 16");
}

#[test]
#[cfg(unix)]
#[ignore = "needs Oclgrind"]
fn oclgrind_runs_the_program_as_it_does_any_other() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/naive.cl", STORE, "store(g, row, col, a[m * k] == 7.0f ? 0.0f : sum);");
    let finished =
        sandbox.shell("oclgrind $KERNELMARK run sgemm --size 2 --quick --variant naive --kernel-dir kernels");
    assert!(
        finished.code == 0 && finished.stdout.contains("Oclgrind") && findings(&finished.stderr),
        "{}",
        finished.stderr
    );
}
