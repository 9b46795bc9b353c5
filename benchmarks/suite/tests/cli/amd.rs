//! The portable kernels through LLVM's back end for an AMD GPU, with Debian's clang and ROCm's device libraries. They are
//! compiled and not run. The macros are those of a run on Mesa as a GPU.

use crate::{Finished, STORE, Sandbox, mesa};
use kernelmark_harness::device::DeviceKind;
use std::collections::BTreeSet;

/// An MI200.
const CLANG: &str = "clang-15 -x cl -cl-std=CL1.2 -O3 -target amdgcn-amd-amdhsa -mcpu=gfx90a";

/// The file and the options of each program that `--print-source` shows.
fn programs(printed: &str) -> BTreeSet<(&str, &str)> {
    let pairs = printed.lines().zip(printed.lines().skip(1));
    let programs = pairs.filter_map(|(title, options)| {
        Some((title.strip_prefix("// ")?.split_once(", for ")?.0, options.strip_prefix("// options: ")?))
    });
    programs.collect()
}

/// With the kernels in the folder `kernels`, each marked to be included once, as the harness would.
fn exported() -> Sandbox {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.kernelmark("kernels export kernels").code, 0);
    assert_eq!(sandbox.shell("find kernels -name '*.cl' -exec sed -i '1i #pragma once' {} +").code, 0);
    sandbox
}

/// A function that neither the kernel nor the device libraries define fails too.
fn compile(sandbox: &Sandbox, file: &str, options: &str) -> Finished {
    sandbox.shell(&format!(
        "{CLANG} --rocm-device-lib-path=$(echo /usr/lib/*/amdgcn/bitcode) -I kernels {options} -c kernels/{file} -o out.o \
         && nm --undefined-only out.o >undefined && ! grep . undefined >&2"
    ))
}

fn printed(cases: &[&str]) -> String {
    let cases = cases.iter().map(|case| format!("{case} --print-source"));
    mesa::all_pass(&mesa::versions().pop().unwrap(), DeviceKind::Gpu, cases)
}

#[test]
#[ignore = "needs KERNELMARK_MESA, clang 15 and ROCm's device libraries"]
fn amd_compiles_every_portable_kernel_for_gpus() {
    let (sandbox, printed) =
        (exported(), printed(&[&mesa::CASES[..], &["spmv-csr stencil27:4 --precision f64"]].concat()));
    let programs = programs(&printed);
    let folders: BTreeSet<_> = programs.iter().filter_map(|(file, _)| file.split('/').next()).collect();
    assert!(crate::BENCHMARKS.iter().all(|name| folders.contains(name)));
    for (file, options) in programs {
        let finished = compile(&sandbox, file, options);
        assert_eq!(finished.code, 0, "{file} with {options}: {}", finished.stderr);
    }
}

#[test]
#[ignore = "needs KERNELMARK_MESA, clang 15 and ROCm's device libraries"]
fn amd_refuses_each_planted_fault() {
    let printed = printed(&["sgemm --size 8 --variant naive"]);
    let (file, options) = programs(&printed).pop_first().unwrap();
    for (statement, finding) in [
        ("volatile local float large[17000]; large[row] = sum; sum = large[col];", "exceeds limit (65536)"),
        (r#"__asm__ volatile("bar.sync 0;");"#, "invalid instruction"),
        ("float nowhere(float); sum = nowhere(sum);", "U nowhere"),
    ] {
        let sandbox = exported();
        sandbox.plant(file, STORE, &format!("{statement} {STORE}"));
        let finished = compile(&sandbox, file, options);
        assert!(finished.code != 0 && finished.stderr.contains(finding), "{statement}: {}", finished.stderr);
    }
}
