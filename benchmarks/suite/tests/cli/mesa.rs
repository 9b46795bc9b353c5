//! Mesa's rusticl on llvmpipe, which runs on the CPU and can call itself a GPU. `KERNELMARK_MESA` has, for each version,
//! a command that runs a program on it, with colons between.

use crate::Sandbox;
use crate::second_runtime::assert_each_passed_a_case;
use kernelmark_harness::device::DeviceKind;
use kernelmark_harness::record::{Record, Status};

/// The awkward cases, and some that have several tiles and work-groups. Mesa has no f64.
pub const CASES: [&str; 14] = [
    "sgemm --set sanitize",
    "sgemm --size 130x293x237",
    "conv --set sanitize",
    "conv --layer n=3,c=128,h=7,w=7,k=72,r=3,s=3,pad=1,groups=2 --bias",
    "spmv-csr dense:1 stencil27:12 power-law:3001x9 --precision f32",
    "spmv-csr wide:2x9000x5000 wide:900x4000000x2 wide:10000x1x1 --precision f32",
    "leukocyte --set sanitize",
    "leukocyte --cells 12 --window 41x55 --sweep-limit 60",
    "hotspot --set probe",
    "srad --set probe",
    "bfs --set probe",
    "lud --set probe",
    "nw --set probe",
    "pathfinder --set probe",
];

pub fn versions() -> Vec<String> {
    std::env::var("KERNELMARK_MESA").unwrap().split(':').map(String::from).collect()
}

/// Every portable variant for that kind of device must pass, and run at least one case. Returns the standard error.
pub fn all_pass(version: &str, kind: DeviceKind, cases: impl IntoIterator<Item = String>) -> String {
    let sandbox = Sandbox::new().with("MESA", version).with("RUSTICL_DEVICE_TYPE", format!("{kind:?}").to_lowercase());
    let sandbox = sandbox.with("KERNELMARK_CLBLAST", "absent.so");
    let (mut records, mut stderr) = (Vec::<Record>::new(), String::new());
    for case in cases {
        // A case that asks for f64 gets llvmpipe's, which is off by default.
        let features = if case.contains("f64") { "RUSTICL_FEATURES=fp64" } else { "" };
        // A first launch compiles, which must not time out on a slow or busy machine.
        let flags = "--check --launch-limit 50 --out out --overwrite";
        let finished = sandbox.shell(&format!(r#"{features} "$MESA" "$KERNELMARK" run {case} {flags}"#));
        assert_eq!(finished.code, 0, "{case} on {version}: {}{}", finished.stdout, finished.stderr);
        let run = sandbox.stored("out");
        assert_eq!((run.devices[0].platform.as_str(), run.devices[0].kind), ("rusticl", kind));
        records.extend(run.records);
        stderr += &finished.stderr;
    }
    records.retain(|record| kind == DeviceKind::Cpu || record.reason != "is for CPUs");
    assert_each_passed_a_case(&records);
    stderr
}

/// One test has both kinds, so that the second finds most programs in Mesa's cache.
#[test]
#[ignore = "needs KERNELMARK_MESA"]
fn mesa_passes_every_portable_variant_as_a_gpu_and_as_a_cpu() {
    for version in versions() {
        for kind in [DeviceKind::Gpu, DeviceKind::Cpu] {
            all_pass(&version, kind, CASES.map(String::from));
        }
    }
}

#[test]
#[ignore = "needs KERNELMARK_MESA"]
fn mesa_has_no_f64_so_spmv_runs_in_f32_unless_told_otherwise() {
    let sandbox = Sandbox::new().with("MESA", &versions()[0]);
    let run = |arguments: &str| {
        let flags = "--quick --check --variant vector --out out --overwrite";
        let finished = sandbox.shell(&format!(r#""$MESA" "$KERNELMARK" run {arguments} {flags}"#));
        let record = sandbox.stored("out").records.pop().unwrap();
        (finished.stderr.contains("has no f64, so spmv-csr runs with --precision=f32"), record.case, record.status)
    };
    assert_eq!(run(""), (true, "stencil27:24,f32".into(), Status::Ok));
    assert_eq!(run("spmv-csr dense:2"), (true, "dense:2,f32".into(), Status::Ok));
    assert_eq!(run("spmv-csr dense:2 --precision f64"), (false, "dense:2".into(), Status::Skipped));
}

/// With no cache at all, llvmpipe would compile in every timed launch.
#[test]
#[ignore = "needs KERNELMARK_MESA"]
fn mesa_has_a_cache_of_its_own_while_builds_are_cold() {
    let finished = Sandbox::new().with("MESA", &versions()[0]).shell(
        r#"mkdir tmp
        TMPDIR=$PWD/tmp "$MESA" "$KERNELMARK" run sgemm --size 8 --variant naive --check --cold-builds --out out >&2 &
        while kill -0 $! 2>/dev/null; do find tmp -type f -printf 'cached\n' -quit; sleep 0.05; done | uniq
        wait $! && rmdir tmp"#,
    );
    assert_eq!((finished.code, finished.stdout.as_str()), (0, "cached\n"), "{}", finished.stderr);
}

/// Only on a GPU are cases got ready ahead, with their programs built in other processes.
#[test]
#[ignore = "needs KERNELMARK_MESA"]
fn mesa_is_timed_as_a_gpu_and_a_bad_file_that_is_read_ahead_costs_only_its_own_case() {
    let sandbox = Sandbox::new().with("MESA", versions().pop().unwrap()).with("RUSTICL_DEVICE_TYPE", "gpu");
    std::fs::write(sandbox.path("cut.mtx"), "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n").unwrap();
    let cases = "stencil5:20 cut.mtx stencil5:21 stencil5:22";
    let finished =
        sandbox.shell(&format!(r#""$MESA" "$KERNELMARK" run spmv-csr {cases} --quick --variant auto --out out"#));
    let is_searched =
        |record: Record| record.timing.is_some() && record.search.is_some_and(|search| search.candidates_ms.len() > 3);
    let searched: Vec<_> = sandbox.stored("out").records.into_iter().map(is_searched).collect();
    assert_eq!((finished.code, searched), (2, vec![true, false, true, true]), "{}", finished.stderr);
}
