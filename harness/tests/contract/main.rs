//! The parts of the contract that no shipped benchmark uses, through a benchmark that inverts bytes.

use include_dir::{Dir, include_dir};
use kernelmark_harness::check::{Verdict, exactly};
use kernelmark_harness::device::Program;
use kernelmark_harness::record::{Record, Status, Timer};
use kernelmark_harness::*;

static KERNELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/tests/contract/kernels");
static DATA: Dir = include_dir!("$CARGO_MANIFEST_DIR/tests/contract/data");

/// A multiple of 256, so that decrementing this often leaves a byte as it was.
const LAUNCHES: usize = 256 * 12;

#[derive(clap::Args)]
struct Args {
    #[arg(long)]
    length: usize,
    #[arg(long, default_value_t = 0)]
    fault: u8,
}

impl Case for Args {
    fn name(&self) -> String {
        self.length.to_string()
    }
    fn arguments(&self) -> Vec<String> {
        vec![format!("--length={}", self.length), format!("--fault={}", self.fault)]
    }
    fn footprint(&self) -> Footprint {
        Footprint::default()
    }
}

struct Invert {
    bytes: Vec<u8>,
    inverted: Vec<u8>,
    fault: u8,
}

impl Invert {
    fn start(&self, setup: &mut Setup) -> Result<(Program, Buffer<u8>, Grid)> {
        let program = setup.program("all.cl", &Defines::new().with("FAULT", self.fault))?;
        Ok((program, setup.input(&self.bytes)?, Grid::items([self.bytes.len()])))
    }

    fn plain(setup: &mut Setup, problem: &Self) -> Result<()> {
        let ((program, bytes, grid), inverted) = (problem.start(setup)?, setup.output::<u8>(problem.bytes.len())?);
        setup.launch(&program, "invert", grid, &[&bytes, &inverted])
    }

    fn through_local_memory(setup: &mut Setup, problem: &Self) -> Result<()> {
        let ((program, bytes, _), len) = (problem.start(setup)?, problem.bytes.len());
        let (inverted, local) =
            (setup.output::<u8>(len)?, Local::<u8>::new(if problem.fault == 4 { 1 << 40 } else { len }));
        let last: &dyn device::Argument = if problem.fault == 5 { &bytes } else { &local };
        setup.launch(&program, "invert_through", Grid::groups([1], [len]), &[&bytes, &inverted, last])
    }

    fn repeated(setup: &mut Setup, problem: &Self) -> Result<()> {
        let ((program, bytes, grid), inverted) = (problem.start(setup)?, setup.output::<u8>(problem.bytes.len())?);
        setup.launch(&program, "invert", grid, &[&bytes, &inverted])?;
        setup.repeat(LAUNCHES + usize::from(problem.fault), |setup| {
            setup.launch(&program, "decrement", grid, &[&inverted])
        })
    }

    fn steered(setup: &mut Setup, problem: &Self) -> Result<()> {
        let ((program, bytes, grid), moved) = (problem.start(setup)?, setup.scratch::<i32>(1)?);
        let inverted = setup.in_out(&Vec::from_iter(problem.inverted.iter().map(|byte| byte.wrapping_sub(2))))?;
        setup.steer("approach", move |queue| {
            loop {
                queue.zero(&moved)?;
                queue.launch(&program, "approach", grid, &[&bytes, &inverted, &moved])?;
                if queue.read(&moved)? == [0] {
                    return Ok(());
                }
            }
        });
        Ok(())
    }

    /// It is right only if its buffer is restored before every launch.
    fn application(setup: &mut Setup, problem: &Self) -> Result<()> {
        let ((program, _, grid), len) = (problem.start(setup)?, problem.bytes.len());
        let inverted = setup.in_out(&Vec::from_iter(problem.inverted.iter().map(|byte| byte.wrapping_add(1))))?;
        setup.works_through("bytes", len)?;
        setup.as_application(move |application| {
            application.launch(&program, "decrement", grid, &[&inverted])?;
            Ok(Outputs::default().with(application.read(&inverted, len)?))
        });
        Ok(())
    }

    fn on_host(setup: &mut Setup, problem: &Self) -> Result<()> {
        let (bytes, skips_zeros) = (problem.bytes.clone(), problem.fault == 1);
        setup.on_host(bytes.len(), None, move |inverted: &mut [u8]| {
            let pairs = inverted.iter_mut().zip(&bytes).filter(|(_, byte)| !(skips_zeros && **byte == 0));
            pairs.for_each(|(inverted, byte)| *inverted = !byte);
        });
        Ok(())
    }
}

impl Benchmark for Invert {
    const NAME: &'static str = "invert";
    const ABOUT: &'static str = "";
    const ASSETS: Assets = Assets { kernels: &KERNELS, data: &DATA };
    type Args = Args;
    type Case = Args;

    fn cases(args: Args) -> Result<Vec<Args>> {
        Ok(vec![args])
    }
    fn generate(Args { length, fault }: Args, _: u64) -> Result<Self> {
        // The inverse of the first five is the poison value.
        let bytes: Vec<_> = (0..length).map(|at| (at.saturating_sub(4) * 37) as u8).collect();
        Ok(Self { inverted: bytes.iter().map(|byte| !byte).collect(), bytes, fault })
    }
    fn work(&self) -> Work {
        Work { flops: 0.0, bytes: 2.0 * self.bytes.len() as f64 }
    }
    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("plain", Self::plain),
            Variant::portable("twin", Self::plain),
            Variant::portable("local", Self::through_local_memory),
            Variant::portable("repeated", Self::repeated),
            Variant::portable("steered", Self::steered),
            Variant::portable("application", Self::application),
            Variant::peer("host", Self::on_host),
        ]
    }
    fn check(&self, outputs: &Outputs) -> Verdict {
        exactly(&[self.bytes.len()], &self.inverted, outputs.get(0))
    }
}

fn run(line: &str, variant: &str) -> Record {
    let mut harness = InProcess::new::<Invert>().unwrap();
    harness.settings.budget_ms = Some(1.0);
    harness.run(line, &[variant]).unwrap().remove(0)
}

#[test]
fn every_way_to_launch_passes_on_bytes_of_any_length() {
    let harness = InProcess::new::<Invert>().unwrap();
    for length in [1, 6, 7, 8] {
        assert_eq!(harness.passing(&format!("--length {length}"), &harness.variants()), harness.variants());
    }
    assert_eq!(harness.passing("--length 200003", &["plain", "host"]), ["plain", "host"]);
}

#[test]
fn a_fault_of_one_byte_is_caught() {
    for (fault, variant, cause) in [
        (1, "plain", "found zeros"),
        (1, "host", "found zeros"),
        (2, "plain", "just past the end"),
        (3, "plain", "an input was changed"),
        (6, "repeated", "7 of 7 elements are wrong"),
    ] {
        let record = run(&format!("--length 7 --fault {fault}"), variant);
        assert!(record.status == Status::Wrong && record.reason.contains(cause), "{fault}: {}", record.reason);
    }
}

#[test]
fn a_large_input_is_uploaded_once_for_variants_that_take_turns() {
    let mut harness = InProcess::new::<Invert>().unwrap();
    harness.settings.budget_ms = Some(1.0);
    let records = harness.run("--length 8400000", &["plain", "twin"]).unwrap();
    assert!(records.iter().all(|record| record.status == Status::Ok), "{records:?}");
    assert_eq!(records[0].costs.upload_ms, records[1].costs.upload_ms);
}

#[test]
fn local_memory_must_fit_and_be_given_where_it_is_declared() {
    assert!(run("--length 7 --fault 4", "local").reason.starts_with("needs 1099511627776 bytes of local memory"));
    assert!(run("--length 7 --fault 5", "local").reason.starts_with("argument 2 of kernel invert_through is local "));
}

#[test]
fn loops_are_timed_by_events_from_first_to_last() {
    let [plain, repeated, steered] =
        ["plain", "repeated", "steered"].map(|name| run("--length 7", name).timing.unwrap());
    assert_eq!([repeated.timer, steered.timer], [Timer::OpenclEvents; 2]);
    assert_eq!(Vec::from_iter(repeated.stages.iter().map(|stage| &stage.name)), ["invert", "decrement"]);
    // Thousands of launches take longer than one on any machine.
    assert!(repeated.min_ms > plain.min_ms && repeated.stages[1].ms > plain.min_ms);
}

#[test]
fn an_application_starts_each_launch_afresh_and_names_its_items() {
    let record = run("--length 7", "application");
    assert_eq!((record.status, record.items()), (Status::Ok, Some(("bytes", 7))), "{}", record.reason);
}

#[test]
fn a_preparation_never_starts_on_what_an_earlier_buffer_left() {
    let device = device::Device::open(InProcess::new::<Invert>().unwrap().device().index).unwrap();
    for _ in 0..20 {
        let mut plan = device::Plan::new(device.clone());
        let mut preparation = plan.preparation();
        for buffer in [preparation.result::<u32>(64).unwrap(), preparation.scratch(64).unwrap()] {
            assert_eq!(preparation.read(&buffer).unwrap(), [0; 64]);
            buffer.there_and_back(&device, &mut [7; 64]).unwrap();
        }
    }
}
