//! The environment of a run, as names and values.

use super::survey::Unit;
use bytesize::ByteSize;
use kernelmark_model::text::{distinct, figure, printable, spelling};
use kernelmark_model::{DeviceInfo, Kind, Peaks, Run};

pub(crate) type Facts = Vec<(String, String)>;

/// Those that have a value.
fn known<const N: usize>(facts: [(&str, String); N]) -> Facts {
    facts.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name.into(), value)).collect()
}

fn of_device(device: &DeviceInfo) -> Facts {
    let (memory, buffer) = (ByteSize(device.global_memory), ByteSize(device.max_buffer));
    known([
        ("kind", spelling(device.kind)),
        ("platform", device.platform.clone()),
        ("version", format!("{}, driver {}", device.version, device.driver)),
        ("compute units", format!("{} at {} MHz", device.compute_units, device.clock_mhz)),
        ("global memory", format!("{memory}, at most {buffer} in one buffer")),
        ("local memory", ByteSize(device.local_memory).to_string()),
        ("work-group", format!("at most {} work-items, {:?} by dimension", device.max_group, device.max_group_shape)),
        ("f64", if device.f64 { "yes" } else { "no" }.into()),
        ("PCI address", device.pci_address.clone().unwrap_or_default()),
    ])
}

fn of_peaks(peaks: &Peaks) -> Facts {
    let rates = |rates: &[(Option<f64>, &str)], unit: &str| {
        let each: Vec<_> =
            rates.iter().filter_map(|(rate, what)| Some(format!("{} {what}", figure((*rate)?)))).collect();
        if each.is_empty() { String::new() } else { format!("{} {unit}", each.join(", ")) }
    };
    let cached = peaks.read_gbps.iter().map(|(_, gbps)| *gbps).reduce(f64::max);
    let memory =
        [(Some(peaks.copy_gbps), "copying"), (Some(peaks.uncached_read_gbps()), "reading"), (cached, "from a cache")];
    known([
        ("arithmetic", rates(&[(Some(peaks.f32_gflops), "in f32"), (peaks.f64_gflops, "in f64")], "(GFLOP/s)")),
        ("tensor cores", rates(&[(peaks.tf32_gflops, "in TF32"), (peaks.f16_gflops, "in f16")], "(GFLOP/s)")),
        ("bandwidth", rates(&memory, "(GB/s)")),
        ("transfers", rates(&[(Some(peaks.upload_gbps), "up"), (Some(peaks.download_gbps), "down")], "(GB/s)")),
        (
            "launch floor",
            rates(&[(Some(peaks.launch_us), "alone"), (Some(peaks.batched_launch_us), "in a batch")], "(us)"),
        ),
    ])
}

/// What can make one unit's results differ from another's.
pub(crate) fn conditions(unit: &Unit) -> Facts {
    let of_runs = |fact: &dyn Fn(&Run) -> String| {
        distinct(unit.runs.iter().map(|run| fact(run)).filter(|value| !value.is_empty())).join("; ")
    };
    let edited =
        |run: &Run| Vec::from_iter(run.settings.edits.iter().flatten().map(|(file, _)| file.as_str())).join(", ");
    let manifests =
        |run: &Run| Vec::from_iter(run.settings.manifests.iter().map(|one| one.path.to_string_lossy())).join(", ");
    let mut facts = known([("label", of_runs(&|run| run.label.clone())), ("device", unit.device.name.clone())]);
    facts.extend(of_device(unit.device));
    facts.extend(known([
        ("host", of_runs(&|run| run.host.clone())),
        ("system", of_runs(&|run| run.system.clone())),
        ("kernelmark", of_runs(&|run| run.version.clone())),
        ("cache", of_runs(&|run| spelling(run.settings.cache))),
        ("seed", of_runs(&|run| run.settings.seed.to_string())),
        ("budget", of_runs(&|run| run.settings.budget_ms.map_or("no timing".into(), |ms| format!("{ms} ms")))),
        ("launches", of_runs(&|run| run.settings.launches.map(|count| count.to_string()).unwrap_or_default())),
        ("iterations", of_runs(&|run| run.settings.iterations.map(|count| count.to_string()).unwrap_or_default())),
        ("builds", of_runs(&|run| if run.settings.cold_builds { "cold" } else { "" }.into())),
        ("rounds", of_runs(&|run| run.settings.rounds.unwrap_or(1).to_string())),
        ("--param", of_runs(&|run| kernelmark_model::spell(&run.settings.params))),
        ("build options", of_runs(&|run| run.settings.build_options.clone())),
        ("edited kernels", of_runs(&edited)),
        ("manifests", of_runs(&manifests)),
    ]));
    // What a peer says about itself begins with its version, and goes on with what it chose for the case.
    let peers = unit.records.iter().filter(|record| record.kind == Kind::Peer && record.accuracy.is_some());
    let versions = peers.map(|peer| (peer.variant.clone(), peer.detail.split([',', ';']).next().unwrap_or_default()));
    let mut versions: Vec<_> = versions.filter(|(_, version)| version.contains('.')).collect();
    versions.sort();
    versions.dedup_by(|a, b| a.0 == b.0);
    facts.extend(versions.into_iter().map(|(name, version)| (name, version.to_owned())));
    facts
}

/// All there is to say about a unit.
pub(super) fn environment(unit: &Unit) -> Facts {
    let mut facts = conditions(unit);
    facts.extend(unit.run().environment.clone().into_iter().flatten());
    facts.extend(unit.peaks().iter().flat_map(of_peaks));
    for run in &unit.runs {
        let command = shlex::try_join(run.command.iter().map(String::as_str)).unwrap_or_default();
        facts.push((run.started.clone(), command));
    }
    facts
}

fn indented(facts: Facts) -> String {
    facts.iter().map(|(name, value)| format!("   {name:15}{}\n", printable(value))).collect()
}

/// The peaks of a device under a heading.
pub fn peak_table(device: &DeviceInfo, peaks: &Peaks) -> String {
    format!("measured peaks of {}\n{}\n", printable(&device.name), indented(of_peaks(peaks)))
}

/// One device in the output of `kernelmark devices`.
pub fn device_table(device: &DeviceInfo, is_default: bool, peaks: Option<&Peaks>) -> String {
    let facts = indented([of_device(device), peaks.map(of_peaks).unwrap_or_default()].concat());
    format!("{}: {}{}\n{facts}", device.index, device.name, if is_default { " (default)" } else { "" })
}
