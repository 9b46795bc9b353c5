//! `bfs` on the default device.

#[path = "bfs/reading.rs"]
mod reading;

use bfs::Bfs;
use kernelmark_harness::InProcess;
use kernelmark_harness::record::Status;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use tempfile::NamedTempFile;

/// With these, small graphs take the paths of large ones: lists overflow, groups run ahead, and levels are pulled.
const CRAMPED: [(&str, usize); 7] = [
    ("bfs/hybrid.per_unit", 4),
    ("bfs/hybrid.room", 64),
    ("bfs/hybrid.items", 2),
    ("few", 16),
    ("bfs/hybrid.share", 4),
    ("solo", 16),
    ("team", 2),
];

fn harness(params: &[(&str, usize)]) -> InProcess {
    let mut harness = InProcess::new::<Bfs>().unwrap();
    harness.settings.params = params.iter().map(|(name, value)| (name.to_string(), *value)).collect();
    if params.contains(&CRAMPED[0]) && !harness.device().is_cpu() {
        harness.settings.params.insert("bfs/hybrid.group".into(), 16);
    }
    harness
}

/// Every variant that suits the device passes.
fn all_pass(harness: &InProcess, line: &str) {
    let (device, mut variants) = (harness.device(), harness.variants());
    variants
        .retain(|name| (*name != "cpu" || device.is_cpu()) && (*name != "persistent" || device.runs_groups_together()));
    assert_eq!(harness.passing(line, &variants), variants, "{line}");
}

#[test]
fn generated_graphs_of_every_kind() {
    let tiny = ["mesh:1x1", "rodinia:1", "star:2", "kronecker:1", "dense:300", "mesh:1x1100 --source 30"];
    let larger = ["rodinia:70001", "kronecker:13", "roads:70x50", "star:40000", "hubs:20000x2", "power-law:9001x9"];
    for harness in [harness(&[("team", 2)]), harness(&CRAMPED)] {
        tiny.iter().chain(&larger).chain(&["stencil7:20", "banded:2000x21"]).for_each(|line| all_pass(&harness, line));
    }
}

#[test]
fn graphs_that_are_never_pulled() {
    let harness = harness(&[&CRAMPED[..], &[("alpha", 0)]].concat());
    ["kronecker:11", "hubs:9000x2", "rodinia:5000"].iter().for_each(|line| all_pass(&harness, line));
}

/// Edges from each of a run of nodes to some of another run: chains, fans in and out, and dense blocks.
fn bundle() -> impl Strategy<Value = Vec<[usize; 2]>> {
    let run = || (0..1500_usize, prop_oneof![Just(1), 2..40_usize, 200..700_usize]);
    (run(), run(), 1..4_usize, any::<bool>()).prop_map(|((from, origins), (to, targets), turns, is_chain)| {
        let edge = |at: usize| [from + at % origins, to + (at + at / origins) % targets];
        let link = |at: usize| [from + at / turns, from + at / turns + 1 + at % turns];
        (0..turns * origins.max(targets)).map(|at| if is_chain { link(at) } else { edge(at) }).collect()
    })
}

/// An edge list, and the word that names it.
fn saved(edges: impl IntoIterator<Item = [usize; 2]>) -> (NamedTempFile, String) {
    let (file, lines) = (NamedTempFile::new().unwrap(), edges.into_iter().map(|[from, to]| format!("{from},{to}\n")));
    std::fs::write(&file, format!("source,target\n{}", String::from_iter(lines))).unwrap();
    let word = format!("'{}'", file.path().display());
    (file, word)
}

#[test]
fn graphs_of_random_parts() {
    let harness = harness(&CRAMPED);
    let config = ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 50, ..Default::default() };
    let graphs = (prop::collection::vec(bundle(), 1..14), any::<bool>());
    let result = TestRunner::new(config).run(&graphs, |(bundles, is_undirected)| {
        let ((_file, word), flag) = (saved(bundles.concat()), if is_undirected { "--undirected" } else { "" });
        all_pass(&harness, &format!("{word} --source {} {flag}", bundles[0][0][0]));
        Ok(())
    });
    result.unwrap();
}

/// Forty chains from the source. A hub in one stops its group, while the other groups run on.
fn chains_with_a_hub() -> impl Iterator<Item = [usize; 2]> {
    (1..4000_usize).map(|node| [node.saturating_sub(40), node]).chain((4000..4300).map(|leaf| [810, leaf]))
}

#[test]
fn groups_that_stop_at_different_levels() {
    let (_file, word) = saved(chains_with_a_hub());
    all_pass(&harness(&CRAMPED), &word);
}

#[test]
fn planted_faults_are_caught() {
    let (_file, chains) = saved(chains_with_a_hub());
    for (variant, file, old, new, line) in [
        ("baseline", "baseline.cl", "levels[node] + 1", "min(levels[node] + 1, 298)", "mesh:1x300"),
        ("queue", "queue.cl", "if (node < nodes)", "if (node + 1 < nodes)", "mesh:4x4"),
        ("hybrid", "hybrid/pull.cl", "looks_on &= ~(old | found)", "looks_on = 0", "rodinia:3000"),
        ("hybrid", "hybrid/plan.cl", "is_ragged ? GATHER", "false ? GATHER", &chains),
    ] {
        let (mut harness, path) = (harness(&CRAMPED), format!("bfs/{file}"));
        let shipped = std::fs::read_to_string(format!("{}/../../kernels/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert!(shipped.contains(old), "{old}");
        harness.settings.edits = Some([(path, shipped.replace(old, new))].into());
        let record = harness.run(line, &[variant]).unwrap().remove(0);
        assert!(record.status == Status::Wrong && record.reason.contains("are wrong"), "{new}: {}", record.reason);
    }
}

#[test]
fn the_rate_counts_edges_from_nodes_that_are_reached() {
    let (_file, word) = saved([[0, 1], [1, 0], [1, 1], [2, 0], [2, 1]]);
    let record = harness(&[]).run(&word, &["baseline"]).unwrap().remove(0);
    assert_eq!(record.items(), Some(("edges", 3)));
    // Three levels are written, and one edge must be read.
    assert_eq!(record.work.bytes - record.avoidable_work.unwrap().bytes, 16.0);
}
