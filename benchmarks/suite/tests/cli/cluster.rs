//! Several devices, on one machine and under a launcher. PoCL is asked to be two.

use crate::{STORE, Sandbox};
use kernelmark_harness::record::Status;

const SMALL: &str = "run sgemm --size 8 --variant naive --check";

fn two_devices() -> Sandbox {
    // PoCL's driver for CPUs is `pthread` up to version 3, and `cpu` from then on. Later ones take either name.
    Sandbox::new().with("POCL_DEVICES", "pthread pthread")
}

#[test]
fn all_devices_run_and_are_drawn_against_each_other() {
    let sandbox = two_devices();
    assert_eq!(sandbox.kernelmark("run sgemm --size 8 --variant naive --quick --device all --out out").code, 0);
    let run = sandbox.stored("out");
    assert!(run.devices.len() >= 2 && [run.peaks.len(), run.records.len()] == [run.devices.len(); 2]);
    assert!(sandbox.read("out/sgemm-devices.svg").contains("(device 1)"));
}

#[test]
fn each_task_of_srun_takes_its_own_device_and_folder() {
    let sandbox = two_devices().with("SLURM_JOB_ID", 77).with("SLURM_STEP_ID", 0).with("SLURM_STEP_NUM_TASKS", 4);
    let task = |rank| {
        sandbox.shell(&format!("SLURM_PROCID={rank} SLURM_LOCALID={rank} $KERNELMARK {SMALL} --device portable"))
    };
    assert_eq!([0, 1, 2].map(|rank| task(rank).stderr.contains("shares one")), [false, false, true]);
    let [first, second, third] =
        [0, 1, 2].map(|rank| sandbox.stored(&format!("reports/runs/job-77.0/rank-{rank}")).devices[0].index);
    assert!(first != second && first == third);
    let report = sandbox.kernelmark("report reports/runs/job-77.0");
    assert!(report.code == 1 && report.stdout.contains("1 of 4 ranks left no results here: 3"), "{}", report.stdout);
}

/// Rank 0 is wrong, and done long before rank 1 begins its cases. Open MPI kills all ranks when one exits with a failure.
#[test]
#[ignore = "needs Open MPI"]
fn mpirun_ranks_are_merged_and_a_wrong_one_is_named_and_stops_no_other() {
    let sandbox = two_devices().with("OMPI_ALLOW_RUN_AS_ROOT", 1).with("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", 1);
    sandbox.plant("sgemm/naive.cl", STORE, "store(g, row, col, sum + 1);");
    let rank = format!("-n 1 $KERNELMARK {SMALL} --device portable --out job");
    // Opening a named pipe waits for its writer.
    let script = format!(
        "mkfifo late; (sleep 8; echo '--size 9' > late) & \
         mpirun --oversubscribe --bind-to none {rank} --kernel-dir kernels : {rank} --set late"
    );
    let finished = sandbox.shell(&script);
    assert_eq!(
        (finished.code, sandbox.list("job")),
        (1, vec!["rank-0".to_owned(), "rank-1".into()]),
        "{}",
        finished.stderr
    );
    let [wrong, right] = [0, 1].map(|rank| sandbox.stored(&format!("job/rank-{rank}")));
    assert!(
        wrong.devices != right.devices
            && !right.unfinished
            && right.records.iter().all(|record| record.status == Status::Ok)
    );

    let report = sandbox.kernelmark("report job --out merged");
    let named: Vec<_> = report.stdout.lines().filter(|line| line.starts_with("wrong: ")).collect();
    assert!(report.code == 1 && named.len() == 1 && named[0].contains("(rank 0"), "{}", report.stdout);
    assert_eq!(sandbox.read("merged/results.csv").lines().count(), 4);
}
