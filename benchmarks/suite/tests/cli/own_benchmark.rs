//! A manifest that is a whole benchmark.

use crate::Sandbox;
use kernelmark_harness::record::Status;
use ndarray::array;
use ndarray_npy::write_npy;

const RUN: &str = "mine/mine.toml --check --size n=64";

#[test]
fn its_reference_kernel_checks_it_and_the_variants_that_others_add() {
    let sandbox = Sandbox::with_starter("own");
    let (finished, records) = sandbox.run("mine/mine.toml --budget 0.01");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
    let rows = Vec::from_iter(records.iter().map(|record| (&*record.case, record.work.flops, record.timing.is_some())));
    assert_eq!(rows, [("n=4096", 8192.0, true), ("n=4000000", 8e6, true)]);
    assert_eq!(sandbox.kernelmark("rerun out --out again").code, 0);

    sandbox.write("other.cl", "kernel void other(global const float *x, global float *y) { y[get_global_id(0)] += 2.001f * x[get_global_id(0)]; }");
    sandbox.write("other.toml", "name = 'other'\nbenchmark = 'mine'\nsource = 'other.cl'\n[[launch]]\nkernel = 'other'\narguments = ['x', 'y']\nglobal = 'n'");
    let (finished, records) = sandbox.run(&format!("{RUN} --kernel other.toml"));
    assert!(records[0].status == Status::Ok && records[1].reason.starts_with("in y, at index"), "{records:?}");
    let command =
        finished.stderr.split_once("reproduce: ").unwrap().1.lines().next().unwrap().split_once(' ').unwrap().1;
    assert_eq!(sandbox.kernelmark(command).code, 1);
}

#[test]
fn its_inputs_and_answers_may_be_files() {
    let sandbox = Sandbox::new();
    write_npy(sandbox.path("x.npy"), &array![[1.0, 2.0, 3.0], [4.0, 5.0, -6.0]]).unwrap();
    write_npy(sandbox.path("sums.npy"), &array![6.0, 3.0]).unwrap();
    write_npy(sandbox.path("counts.npy"), &array![3_i64, 2]).unwrap();
    sandbox.write(
        "k.cl",
        "kernel void rows(int cols, global const float *x, global float *sums, global int *counts) {
            const int row = get_global_id(0);
            sums[row] = counts[row] = 0;
            for (int i = row * cols; i < (row + 1) * cols; i++) sums[row] += x[i], counts[row] += x[i] > 0;
        }",
    );
    sandbox.write(
        "k.toml",
        "name = 'rows'\nsource = 'k.cl'\ntolerance = 1e-6\n[inputs]\nx = { array = 'float', file = 'x.npy' }\n[outputs]\n\
         sums = { array = 'float', expected = 'sums.npy' }\ncounts = { array = 'int[x_dim0]', expected = 'counts.npy' }\n\
         [[launch]]\nkernel = 'rows'\narguments = ['x_dim1', 'x', 'sums', 'counts']\nglobal = 'x_dim0'",
    );
    assert_eq!(sandbox.run("k.toml --check").1[0].status, Status::Ok);
    sandbox.edit("k.cl", "> 0", "> 1");
    assert!(sandbox.run("k.toml --check").1[0].reason.starts_with("in counts, at index 0 [0]: expected 3, actual 2"));
}

#[test]
fn it_is_refused_without_a_check_that_can_fail() {
    let reference = "[[reference]]\nkernel = \"plain\"\narguments = [\"2.0\", \"x\", \"y\"]\nglobal = [\"n\"]";
    for (old, new, why) in [
        (reference, "", "nothing could check this output"),
        ("\"plain\"", "\"mine\"", "a kernel cannot be its own reference"),
        ("tolerance = 1e-6", "", "floats need a tolerance"),
        ("1e-6", "1", "give a number from 0 to 0.1"),
        (", initial = \"start\"", "", "depends on what it held before"),
        ("x = \"float[n]\"", "x = \"x.npy\"", "name a .npy file by its path"),
        ("x = \"float[n]\"", "x = \"float[n * 1e12]\"", "is too large"),
    ] {
        let sandbox = Sandbox::with_starter("own");
        sandbox.edit("mine/mine.toml", old, new);
        let finished = sandbox.kernelmark(&format!("run {RUN} --device cpu"));
        assert!(finished.code != 0 && finished.stderr.contains(why), "{new}: {}", finished.stderr);
    }
}

#[test]
#[ignore = "needs Oclgrind"]
fn oclgrind_finds_nothing_in_a_workspace_that_is_larger_than_the_references_buffers() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void whole(global const int *x, global int *y) { y[0] = 0; for (int i = 0; i < 64; i++) y[0] += x[i]; }
        kernel void copy(global const int *x, global int *y) { y[get_global_id(0)] = x[get_global_id(0)]; }",
    );
    let launch = |table, kernel, from, to, items| {
        format!("[[{table}]]\nkernel = '{kernel}'\narguments = ['{from}', '{to}']\nglobal = {items}\n")
    };
    let launches = [
        launch("reference", "whole", "x", "y", 1),
        launch("launch", "copy", "x", "w", 64),
        launch("launch", "whole", "w", "y", 1),
    ];
    let arrays = "inputs.x = 'int[64]'\noutputs.y = 'int[1]'\nworkspaces.w = 'int[64]'";
    sandbox.write("k.toml", &format!("name = 'sum'\nsource = 'k.cl'\n{arrays}\n{}", launches.concat()));
    let finished = sandbox.kernelmark("sanitize k.toml");
    assert_eq!(finished.code, 0, "{}", finished.stderr);
}
