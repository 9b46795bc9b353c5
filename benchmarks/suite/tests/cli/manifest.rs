//! A user's kernel as a variant.

use crate::Sandbox;
use kernelmark_harness::record::Status::{self, Skipped, Wrong};
use kernelmark_harness::record::{Cause, Record};

impl Sandbox {
    /// With that benchmark's starter in `mine`.
    pub fn with_starter(benchmark: &str) -> Self {
        let sandbox = Self::new();
        assert_eq!(sandbox.kernelmark(&format!("kernels new {benchmark} mine")).code, 0);
        sandbox
    }

    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{file} has no `{old}`");
        self.write(file, &text.replacen(old, new, 1));
    }

    fn mine(&self, arguments: &str) -> Vec<Record> {
        self.run(&format!("mine/mine.toml --variant mine --check {arguments}")).1
    }

    /// With the files of the tutorial, and its commands.
    fn with_tutorial() -> (Self, Vec<&'static str>) {
        let blocks = |kind: &'static str| {
            include_str!("../../../../docs/tutorial.md").split("```").filter_map(move |block| block.strip_prefix(kind))
        };
        let sandbox = Self::new();
        sandbox.write("gemm.cl", &String::from_iter(blocks("c\n")));
        sandbox.write("gemm.toml", &String::from_iter(blocks("toml\n")));
        (sandbox, blocks("sh\nkernelmark ").collect())
    }
}

fn statuses(records: &[Record]) -> Vec<Status> {
    records.iter().map(|record| record.status).collect()
}

#[test]
fn every_starter_passes_and_is_not_overwritten() {
    for (benchmark, cases) in [
        ("sgemm", "--size 33x17x9"),
        ("direct-conv", "--layer n=2,c=3,h=9,w=7,k=2,r=3,s=2,stride=2x1,pad=1 --bias"),
        ("im2col-gemm", "--layer c=2,h=5,w=5,k=3,r=1,s=1"),
        ("spmv-csr", "stencil5:9"),
        ("spmv-csr", "stencil5:9 --precision f32"),
        ("leukocyte", "--cells 2 --window 9x15,7x4 --vy -0.5"),
    ] {
        let sandbox = Sandbox::with_starter(benchmark);
        let records = sandbox.mine(cases);
        assert!(statuses(&records) == [Status::Ok] && records[0].benchmark == benchmark, "{records:?}");
        assert_eq!(sandbox.kernelmark(&format!("kernels new {benchmark} mine")).code, 2);
    }
}

#[test]
fn the_tutorial_ends_in_a_tuned_plot() {
    let (sandbox, commands) = Sandbox::with_tutorial();
    let [check, tune] = [0, 1].map(|at| sandbox.kernelmark(&format!("{} --device cpu", commands[at].trim())));
    assert!(
        check.code == 0 && check.stdout.contains("gemm.toml:4: requires m % TS == 0, and here TS = 8, m = 100"),
        "{}",
        check.stdout
    );
    assert_eq!(tune.code, 0, "{}", tune.stderr);
    let record = sandbox.stored("tuned").records.into_iter().find(|record| record.variant == "tiled").unwrap();
    let skipped = record.trials.iter().filter(|trial| trial.status == Skipped && trial.reason.contains("WPT < TS"));
    assert!(
        record.tuned && record.trials.iter().filter(|trial| trial.ms.is_some()).count() == 5 && skipped.count() == 1
    );
    let from_elsewhere =
        format!("'{}' --size 256 --layout col --variant tiled --check", sandbox.path("gemm.toml").display());
    assert!(sandbox.run(&from_elsewhere).1[0].tuned);
    sandbox.edit("gemm.cl", "0.0f", "0");
    assert!(sandbox.run(&from_elsewhere).0.stderr.contains("its kernel has changed"));
    for (plot, text) in [("tuning-tiled", "ts=32 wpt=8"), ("ladder", "tiled")] {
        assert!(sandbox.read(&format!("tuned/sgemm-device{}-{plot}.svg", record.device_index)).contains(text));
    }
}

#[test]
#[ignore = "needs Oclgrind"]
fn oclgrind_finds_a_missing_barrier_in_a_manifests_kernel() {
    let (sandbox, _) = Sandbox::with_tutorial();
    sandbox.write("set", "--size 16 --layout col");
    assert_eq!(sandbox.kernelmark("sanitize gemm.toml --set set").code, 0);
    sandbox.edit("gemm.cl", "barrier(CLK_LOCAL_MEM_FENCE);\n    }", "}");
    let finished = sandbox.kernelmark("sanitize sgemm --kernel gemm.toml");
    assert!(finished.code == 1 && finished.stderr.contains("data race"), "{}", finished.stderr);
}

#[test]
#[ignore = "needs Oclgrind"]
fn oclgrind_finds_a_missing_bounds_check() {
    let sandbox = Sandbox::with_starter("sgemm");
    sandbox.edit("mine/mine.cl", "row >= m", "row > m");
    assert_eq!(sandbox.kernelmark("sanitize mine/mine.toml").code, 1);
}

#[test]
fn a_case_is_run_only_if_the_manifest_claims_it() {
    let sandbox = Sandbox::with_starter("sgemm");
    let unusual = ["trans NT", "trans TN", "layout col", "alpha 2", "beta 1", "ldb 9", "offsets 0,0,1"];
    sandbox.write("set", &String::from_iter(unusual.map(|flag| format!("--size 8 --{flag}\n"))));
    let records = sandbox.mine("--set set");
    assert!(
        statuses(&records) == [Skipped; 7] && records[0].reason.contains("this case has trans_b = 1"),
        "{records:?}"
    );
    sandbox.edit("mine/mine.toml", r#""c"]"#, r#""c", "alpha"]"#);
    sandbox.edit("mine/mine.cl", "float *c)", "float *c, float alpha)");
    assert_eq!(sandbox.mine("--set set")[3].status, Wrong);
    sandbox.edit("mine/mine.cl", "= sum;", "= alpha * sum;");
    assert_eq!(sandbox.mine("--set set")[3].status, Status::Ok);
}

#[test]
fn launches_share_workspaces_and_may_have_local_memory_includes_and_typedefs() {
    let sandbox = Sandbox::with_starter("sgemm");
    sandbox.write("mine/types.h", "\u{feff}typedef long Size;\r\n");
    sandbox.write(
        "mine/mine.cl",
        r#"#include "types.h"
        kernel void half_of(Size n, ushort k, global const float *a, global const float *b, global float *part, local float *own) {
            const int col = get_global_id(0), row = get_global_id(1), side = get_global_id(2);
            own[0] = 0;
            for (int i = side; i < k; i += HALVES) own[0] += a[row * k + i] * b[i * n + col];
            part[(row * n + col) * 2 + side] = own[0];
        }
        kernel void add(global const float2 *part, global float *c) { c[get_global_id(0)] += dot(part[get_global_id(0)], 1.0f); }"#,
    );
    sandbox.write(
        "mine/mine.toml",
        "name = 'mine'\nbenchmark = 'sgemm'\nsource = 'mine.cl'\n[macros]\nHALVES = 2\n[workspaces]\npart = 'float[m][n][HALVES]'\n\
         [[launch]]\nkernel = 'half_of'\narguments = ['(long) n', 'k', 'a', 'b', 'part', 'local float[3]']\nglobal = ['n', 'm', 2]\nlocal = [1, 1, 1]\n\
         [[launch]]\nkernel = 'add'\narguments = ['part', 'c']\nglobal = 'm * n'\nzero = 'c'\n",
    );
    let records = sandbox.mine("--size 5x6x7 --size 1x1x70000");
    assert!(
        statuses(&records) == [Status::Ok, Skipped] && records[1].reason.contains("ushort cannot hold"),
        "{records:?}"
    );
    let [first, second] = &records[0].kernels[..] else { panic!("{records:?}") };
    assert_eq!((first.global, first.local, second.global, second.local), ([6, 5, 2], Some([1; 3]), [30, 1, 1], None));
    assert!(first.local_bytes >= Some(12) && first.private_bytes.is_some() && records[0].costs.workspace_bytes == 240);
    sandbox.edit("mine/mine.toml", "zero = 'c'", "");
    assert_eq!(sandbox.mine("--size 5x6x7")[0].status, Wrong);
}

#[test]
fn a_mistake_names_its_line_and_its_cure() {
    for (old, new, line, cure) in [
        ("name = \"mine\"", "name = \"naive\"", 2, "already has a `naive`; choose another name"),
        ("benchmark = \"sgemm\"", "benchmark = \"gemm\"", 3, "name one of sgemm,"),
        ("source = \"mine.cl\"", "source = \"my.cl\"", 4, "by its path from the manifest"),
        ("[params]", "[parameters]", 7, "expected one of"),
        ("8, 32]", "8, 32]\nrequire = [\"m > 1\"]", 9, "move it above the first one"),
        ("[16, 4,", "[1.5, 4,", 8, "must be whole numbers"),
        ("[[launch]]", "[launch]", 12, "write [[launch]]"),
        ("kernel = \"mine\"", "kernel = \"main\"", 13, "name one of its own: mine"),
        ("\"a\", \"b\"", "\"A\", \"b\"", 14, "there is no `A`; use one of a, b, c,"),
        (", \"c\"]", "]", 14, "no launch is given the output `c`"),
        (
            "\"k\", \"a\"",
            "\"a\", \"k\"",
            14,
            "\n  int k       a    <- this is float*\n  float* a    k    <- a number, where a buffer",
        ),
        ("\"m\", \"n\", ", "\"m\", ", 14, "\n  float* c    (none)"),
        ("round_up(n, TILE)", "round_up(n, TILE", 15, "cannot be worked out"),
        ("round_up(n, TILE)", "n / 5", 15, "round it with ceil(), or add a `require`"),
        ("round_up(n, TILE)", "n", 15, "write round_up(n, TILE)"),
        ("[\"TILE\", \"TILE\"]", "[\"TILE\"]", 16, "give `local` 2 sizes"),
    ] {
        let sandbox = Sandbox::with_starter("sgemm");
        sandbox.edit("mine/mine.toml", old, new);
        let finished = sandbox.kernelmark("run mine/mine.toml --size 8 --variant mine --check --device cpu");
        let told = finished.stderr + &finished.stdout;
        assert!(told.contains(&format!("mine/mine.toml:{line}: ")) && told.contains(cure), "{new}: {told}");
        assert!(finished.code != 0 || told.contains("skipped"), "{told}");
    }
}

#[test]
fn a_crash_costs_only_its_row_and_a_repeat_runs_the_stored_kernel() {
    let sandbox = Sandbox::with_starter("sgemm");
    sandbox.run("sgemm --kernel mine/mine.toml --size 8 --variant naive --param TILE=4 --quick");
    sandbox.edit("mine/mine.cl", "c[row * n + col]", "c[1L << 44]");
    let (again, changed) = (
        sandbox.kernelmark("rerun out --out again"),
        sandbox.kernelmark("rerun out --kernel mine/mine.toml --out changed"),
    );
    assert!(again.code == 0 && again.stderr.contains("runs the stored kernel"), "{}", again.stderr);
    assert!(changed.code == 1 && changed.stderr.contains("--kernel mine/mine.toml"), "{}", changed.stderr);
    let causes =
        Vec::from_iter(sandbox.stored("changed").records.into_iter().map(|record| (record.variant, record.cause)));
    assert_eq!(causes, [("naive".into(), None), ("mine".into(), Some(Cause::Crash))]);
    assert!(sandbox.kernelmark("compare again changed").stdout.contains("newly failing"));
}
