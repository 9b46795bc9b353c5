//! The autotuner and its cache.

use crate::{Sandbox, delay};
use kernelmark_harness::record::Status;

const BASELINE: &str = "sgemm --size 64 --variant baseline --quick --kernel-dir kernels";
const TILE: &str = "sgemm/baseline.tile";

/// The shipped tile of 16 is made very slow. Of the others, 32 does no work, 8 is wrong only on awkward shapes, and 4
/// is right but slower than those.
fn rigged() -> Sandbox {
    let sandbox = Sandbox::new();
    let rigging =
        format!("if (TILE == 32) return; {} float sum = TILE == 8 && m % 8;", delay("(TILE == 16 ? 40000 : 0)"));
    sandbox.plant("sgemm/baseline.cl", "float sum = 0.0f;", &rigging);
    sandbox
}

#[test]
fn fast_wrong_candidates_lose_and_the_winner_is_used_later() {
    let sandbox = rigged();
    let (finished, records) = sandbox.run(&format!("{BASELINE} --tune --tune-budget 600"));
    assert!(finished.stderr.contains("with tile=32: at index 0"), "{}", finished.stderr);
    assert_eq!((finished.code, records[0].params[TILE], records[0].tuned), (0, 4, true), "{}", finished.stderr);

    let tile = |arguments: &str| sandbox.run(&format!("{BASELINE} --check {arguments}")).1[0].params[TILE];
    assert_eq!([tile(""), tile("--untuned"), tile("--param tile=8")], [4, 16, 8]);
}

#[test]
fn a_stale_or_damaged_cache_is_ignored_with_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.plant("sgemm/baseline.cl", "// TILE ", "// TILE ");
    sandbox.run(&format!("{BASELINE} --tune --tune-budget 0.001"));
    let file = sandbox.path("cache/tuned").read_dir().unwrap().next().unwrap().unwrap().path();
    let (good, name) = (std::fs::read_to_string(&file).unwrap(), file.to_str().unwrap());
    let ignored = |cause: &str| {
        let (finished, records) = sandbox.run(&format!("{BASELINE} --check"));
        assert!(
            finished.stderr.contains("warning: ignoring") && finished.stderr.contains(cause),
            "{}",
            finished.stderr
        );
        assert_eq!((records[0].status, records[0].tuned), (Status::Ok, false));
    };
    for (text, cause) in
        [(good[..20].to_owned(), "damaged"), (good.replace("\"driver\": \"", "\"driver\": \"old "), "driver old")]
    {
        sandbox.write(name, &text);
        ignored(cause);
    }
    sandbox.write(name, &good);
    sandbox.plant("sgemm/operands.cl", "#define ", "#define  ");
    ignored("sgemm/baseline.cl has changed");
}

#[test]
fn a_search_with_a_fixed_parameter_does_not_reach_other_runs() {
    let sandbox = Sandbox::new();
    let arguments = "sgemm --size 64 --variant baseline --quick";
    assert!(sandbox.run(&format!("{arguments} --tune --param tile=4")).1[0].tuned);
    let (_, records) = sandbox.run(arguments);
    assert_eq!((records[0].params[TILE], records[0].tuned), (16, false));
}

#[test]
fn tuning_finds_parameters_for_a_device_that_the_defaults_do_not_fit() {
    let sandbox = Sandbox::new().with("POCL_MAX_WORK_GROUP_SIZE", 16);
    let (_, records) = sandbox.run("sgemm --size 64 --variant baseline --quick --tune --tune-budget 600");
    assert_eq!((records[0].status, records[0].params[TILE]), (Status::Ok, 4));
}
