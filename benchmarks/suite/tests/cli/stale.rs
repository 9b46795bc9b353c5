//! Kernels that are right from poison, but depend on what their buffers held or spoil them for later.

use crate::{STORE, Sandbox};
use kernelmark_harness::record::Status;

const SUM: &str = "float sum = 0.0f;";

/// Plants an edit, and returns why the variant is wrong.
fn why_wrong(file: &str, old: &str, new: &str, arguments: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.plant(file, old, new);
    let (finished, mut records) = sandbox.run(&format!("{arguments} --kernel-dir kernels"));
    assert_eq!((finished.code, records[0].status, records[0].median_ms()), (1, Status::Wrong, None), "{new}");
    records.remove(0).reason
}

#[test]
fn whatever_an_output_held_must_not_matter() {
    let old = "*c_address(g, row, col)";
    // It trusts a finished first row, which it can tell by its first element.
    let first_is_done =
        "float first = 0.0f; for (uint i = 0; i < g.k; i++) first += element(g.a, 0, i) * element(g.b, 0, i);
        if (row > 0 && !isnan(*c_address(g, row, col)) && *c_address(g, row, col) != 0.0f
            && *c_address(g, row, col) < 2.0f && *c_address(g, 0, 0) == first) return;";
    for (statements, found) in [
        (format!("if (!isnan({old})) return; {SUM}"), "zeros"),
        (format!("float sum = fmax({old}, 0.0f);"), "other numbers"),
        (format!("float sum = fmin({old}, 0.0f);"), "half of the last result"),
        (format!("{first_is_done} {SUM}"), "half of the last result"),
    ] {
        let reason =
            why_wrong("sgemm/naive.cl", SUM, &statements, "sgemm --size 9x8x1 --ldc 9 --check --variant naive");
        assert!(reason.contains(&format!("{found} in its outputs")), "{statements}: {reason}");
    }
}

#[test]
fn nor_does_that_pass_in_a_timed_batch() {
    let skip = format!("if (!isnan(*c_address(g, row, col))) return; {SUM}");
    assert!(why_wrong("sgemm/naive.cl", SUM, &skip, "sgemm --size 16 --quick --variant naive").contains("found zeros"));
}

#[test]
fn a_workspace_cannot_carry_work_from_one_launch_to_the_next() {
    let (first, arguments) = ("matrix[channel * TAPS * count + column]", "--layer c=2,h=5,w=5,k=2,r=3,s=3");
    for (is_done, found) in [
        (format!("!isnan({first})"), "zeros"),
        (format!("{first} == input_at(input, image, channel, y0, x0)"), "half of the last result"),
    ] {
        let (old, arguments) = ("for (int r = 0;", format!("im2col-gemm {arguments} --check --variant baseline"));
        let reason = why_wrong("im2col-gemm/im2col.cl", old, &format!("if ({is_done}) return; {old}"), &arguments);
        assert!(reason.contains(&format!("found {found}")), "{reason}");
    }
}

/// One bit, too low to move the result: from the first launch on, and only in a later one.
#[test]
fn an_input_must_come_back_unchanged() {
    for when in ["true", "old == 0.0f"] {
        let new = format!("float old = *c; {STORE} if ({when}) *(global uint *)b = *(global uint *)b + 1;");
        let reason = why_wrong("sgemm/naive.cl", STORE, &new, "sgemm --size 1x1x400 --variant naive --check");
        assert!(reason.ends_with("an input was changed (buffer 1)"), "{reason}");
    }
}
