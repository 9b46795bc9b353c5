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

/// With a wrong `naive` in the folder `kernels`.
fn with_a_wrong_kernel() -> Sandbox {
    let sandbox = two_devices().with("OMPI_ALLOW_RUN_AS_ROOT", 1).with("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", 1);
    sandbox.plant("sgemm/naive.cl", STORE, "store(g, row, col, sum + 1);");
    sandbox
}

/// Rank 0 is wrong, and done long before rank 1 begins its cases. Open MPI kills all ranks when one exits with a failure.
fn ranks_are_merged_and_a_wrong_one_is_named_and_stops_no_other(launcher: &str) {
    let sandbox = with_a_wrong_kernel();
    let rank = format!("-n 1 $KERNELMARK {SMALL} --device portable --out job");
    // Opening a named pipe waits for its writer.
    let script = format!(
        "mkfifo late; (sleep 8; echo '--size 9' > late) & \
         {launcher} {rank} --kernel-dir kernels : {rank} --set late"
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

/// Each rank has a folder of its own, as if on its own disk. The second starts well after the first has failed.
fn a_wrong_rank_stops_no_other_without_a_shared_disk(launcher: &str) {
    let (sandbox, run) = (with_a_wrong_kernel(), format!("$KERNELMARK {SMALL} --device portable"));
    sandbox.write("wrong.sh", &format!("{run} --kernel-dir kernels --out first; status=$?; touch ended; exit $status"));
    sandbox.write("late.sh", &format!("until [ -e ended ]; do sleep 0.1; done; sleep 3; {run} --out second"));
    let finished = sandbox.shell(&format!("{launcher} -n 1 sh wrong.sh : -n 1 sh late.sh"));
    assert!(sandbox.path("second").exists(), "{}", finished.stderr);
    let statuses = ["first/rank-0", "second/rank-1"].map(|folder| sandbox.stored(folder).records[0].status);
    assert_eq!(statuses, [Status::Wrong, Status::Ok]);
    assert_eq!(sandbox.kernelmark("report first second --out merged").code, 1);
}

/// The recipes of `docs/ci.md`. Versions 4 and 5 spell the option for jobs without a shared disk differently.
fn open_mpi_recipes_work(mpirun: &str) {
    let launcher = format!("{mpirun} --map-by ppr:2:node --oversubscribe --bind-to none");
    ranks_are_merged_and_a_wrong_one_is_named_and_stops_no_other(&launcher);
    let option = match Sandbox::new().shell(&format!("{mpirun} --version")).stdout.contains("(Open MPI) 4.") {
        true => "--mca orte_abort_on_non_zero_status 0",
        false => "--runtime-options error-nonzero-status=false",
    };
    a_wrong_rank_stops_no_other_without_a_shared_disk(&format!("{launcher} {option}"));
}

#[test]
#[ignore = "needs Open MPI"]
fn mpirun_recipes_work() {
    open_mpi_recipes_work("mpirun");
}

#[test]
#[ignore = "needs KERNELMARK_OPEN_MPI_5"]
fn open_mpi_5_recipes_work() {
    open_mpi_recipes_work("\"$KERNELMARK_OPEN_MPI_5\"");
}

/// Hydra starts a proxy for each name of a host, as it would over several machines.
const HYDRA: &str = "mpiexec.hydra -launcher fork -hosts localhost,127.0.0.1";

#[test]
#[ignore = "needs MPICH"]
fn mpich_jobs_each_get_one_folder_for_all_their_hosts() {
    let sandbox = two_devices();
    for _ in 0..2 {
        let finished = sandbox.shell(&format!("{HYDRA} -n 4 -ppn 2 $KERNELMARK {SMALL} --device portable"));
        assert_eq!(finished.code, 0, "{}{}", finished.stdout, finished.stderr);
    }
    let jobs = sandbox.list("reports/runs");
    assert_eq!(jobs.len(), 2, "{jobs:?}");
    for job in jobs {
        assert_eq!(sandbox.list(&format!("reports/runs/{job}")), ["rank-0", "rank-1", "rank-2", "rank-3"]);
        assert_eq!(sandbox.kernelmark(&format!("report reports/runs/{job}")).code, 0);
    }
}

#[test]
#[ignore = "needs MPICH"]
fn mpich_lets_the_others_finish_when_a_rank_is_wrong() {
    a_wrong_rank_stops_no_other_without_a_shared_disk(HYDRA);
}

#[test]
fn a_rank_whose_socket_is_gone_still_runs_and_writes_to_no_other_file() {
    let sandbox = Sandbox::new().with("PMI_RANK", 1).with("PMI_SIZE", 2).with("MPI_LOCALRANKID", 0).with("PMI_FD", 9);
    for redirection in ["9>&-", "9>other"] {
        let finished = sandbox.shell(&format!("$KERNELMARK {SMALL} --device cpu --out job --overwrite {redirection}"));
        assert_eq!((finished.code, sandbox.list("job")), (0, vec!["rank-1".to_owned()]), "{}", finished.stderr);
    }
    assert_eq!(sandbox.read("other"), "");
}
