//! Clocks, sustained load and energy, with a mock of NVML and mock files for Linux's counters.

use crate::drivers::{LOADER, mock};
use crate::{Sandbox, delay};
use kernelmark_harness::record::{Counter, Doubt, Record, Status, Sustained, Throttle};

const SGEMM: &str = "sgemm --size 128 --variant baseline --quick";

fn without_counters() -> Sandbox {
    Sandbox::new().with("KERNELMARK_SYSFS", "sys")
}

fn with_card() -> Sandbox {
    let sandbox = without_counters();
    let card = mock(&sandbox, "card", &[LOADER]);
    sandbox.with("OPENCL_DYLIB_PATH", &card).with("KERNELMARK_NVML", card)
}

fn steady(record: &Record) -> &Sustained {
    record.sustained.as_ref().unwrap_or_else(|| panic!("{record:?}"))
}

#[test]
fn rows_have_their_clock_and_only_a_throttled_one_is_marked() {
    let mut sandbox = with_card();
    for (card, mhz) in [("well", Some(1980.0)), ("capped", Some(1500.0)), ("idle", None), ("elsewhere", None)] {
        sandbox = sandbox.with("CARD", card);
        let (finished, records) = sandbox.run(&format!("{SGEMM} --budget 0.5"));
        let (clock, is_capped) = (records[0].clock.as_ref(), card == "capped");
        assert_eq!((finished.code, clock.map(|clock| clock.mhz), &records[0].sustained), (0, mhz, &None), "{card}");
        assert_eq!(clock.is_some_and(|clock| clock.reasons.contains(&Throttle::Power)), is_capped);
        assert_eq!(records[0].warnings.iter().any(|warning| warning.doubt == Doubt::Throttled), is_capped);
        assert_eq!(finished.stdout.contains("throttled"), is_capped);
        assert_eq!(sandbox.read("out/results.csv").contains(",1500.0,power,"), is_capped);
    }
}

#[test]
fn a_cards_energy_goes_to_its_kernels_and_not_to_a_peer_on_the_host() {
    let mut sandbox = with_card();
    for card in ["capped", "old"] {
        sandbox = sandbox.with("CARD", card);
        let (finished, records) = sandbox.run("spmv-csr stencil5:99 --quick --variant baseline,sprs --sustained=0.9");
        let (own, peer) = (steady(&records[0]), steady(&records[1]));
        let power = own.power.unwrap_or_else(|| panic!("{own:?}"));
        assert!(power.counter == Counter::Nvml && (350.0..1400.0).contains(&power.watts), "{own:?}");
        assert_eq!(own.clock.as_ref().unwrap().is_throttled(), card == "capped");
        assert!(peer.power.is_none() && peer.clock.is_none() && peer.unmetered.contains("no RAPL counter"), "{peer:?}");
        for text in [finished.stdout, sandbox.read("out/report.html")] {
            assert!(["watts", "no energy of sprs"].iter().all(|words| text.contains(words)), "{text}");
        }
        assert!(sandbox.read("out/spmv-csr-device0-energy.svg").contains("J a launch"));
    }
}

#[test]
fn a_variant_that_goes_wrong_under_load_has_no_time_at_all() {
    let (finished, records) = with_card().with("CARD", "weary").run(&format!("{SGEMM} --beta 1 --sustained=0.9"));
    assert_eq!((finished.code, records[0].status), (1, Status::Wrong));
    assert!(records[0].reason.contains("under sustained load") && finished.stderr.contains("--sustained=0.9"));
    assert!(records[0].timing.is_none() && records[0].sustained.is_none());
}

#[test]
fn without_a_counter_there_is_the_steady_time_and_the_reason() {
    let sandbox = without_counters();
    let (finished, records) = sandbox.run(&format!("{SGEMM} --sustained=0.05 --rounds 2 --tune --objective energy"));
    assert!(steady(&records[0]).launches > 1 && records[0].joules().is_none() && !records[0].tuned);
    assert!(finished.stderr.contains("not tuned for energy, since sys/class/powercap has no RAPL counter"));
    assert_eq!(sandbox.kernelmark("rerun out --out again").code, 0);
    assert!(sandbox.stored("again").records[0].sustained.is_some());
}

/// A tile of 4 is slower than one of 8, and draws far less.
#[test]
fn the_tuner_can_minimise_energy_and_keeps_those_winners_apart() {
    let sandbox = with_card();
    let rigging = format!("{} float sum = 0.0f;", delay("(TILE == 16 ? 9000 : TILE == 4 ? 900 : 600)"));
    sandbox.plant("sgemm/baseline.cl", "float sum = 0.0f;", &rigging);
    let case = "sgemm --size 32 --variant baseline --quick --kernel-dir kernels";
    let (finished, records) =
        sandbox.run(&format!("{case} --tune --tune-budget 600 --objective energy --sustained=0.6"));
    assert_eq!(records[0].params["sgemm/baseline.tile"], 4, "{}", finished.stderr);
    assert!(records[0].trials[0].joules > records[0].joules());
    assert!(sandbox.read("out/sgemm-device0-tuning-baseline.svg").contains("GFLOP/J"));
    let is_tuned = |arguments: &str| sandbox.run(&format!("{case} --check {arguments}")).1[0].tuned;
    assert_eq!([is_tuned(""), is_tuned("--objective energy")], [false, true]);
}
