//! Rodinia's format: the number of nodes; each node's first edge and degree; a source; the number of edges; and each
//! edge's target and weight.

use super::Loaded;
use crate::graph::Graph;
use kernelmark_harness::{Error, Result};
use kernelmark_rodinia::Numbers;
use kernelmark_sparse::matrix::LIMIT;
use std::path::Path;

/// More numbers than these on a first line are no edge with its weights.
const MOST_COLUMNS: usize = 8;

/// Whether the first line has one number alone, or all of them.
pub fn is_start_of(text: &str) -> bool {
    let mut lines = text.split('\n').map(|line| line.split(['#', '%']).next().unwrap_or_default().trim());
    let line = lines.find(|line| !line.is_empty()).unwrap_or_default();
    let count = line.split_whitespace().take(MOST_COLUMNS + 1).take_while(|word| word.parse::<u64>().is_ok()).count();
    count > MOST_COLUMNS || count == 1 && !line.contains(char::is_whitespace)
}

/// Whether pairs of numbers are the nodes of such a file, whose first line has been lost.
pub fn is_table_of_nodes(pairs: &[[u64; 2]]) -> bool {
    let follows = |two: &[[u64; 2]]| two[0][0].checked_add(two[0][1]) == Some(two[1][0]);
    pairs.len() >= 4 && pairs[0][0] == 0 && pairs.windows(2).all(follows) && pairs.iter().any(|pair| pair[1] > 1)
}

pub fn read(path: &Path, text: String) -> Result<Loaded> {
    parse(Numbers::of(path, text)).map_err(|error| {
        Error::Input(format!("{error} (by its first line, this is Rodinia's format and no edge list)"))
    })
}

fn parse(mut file: Numbers) -> Result<Loaded> {
    let nodes: usize = file.take(format_args!("1 to {LIMIT} nodes"), |nodes| (1..=LIMIT).contains(nodes))?;
    let (mut ranges, mut least_edges) = (Vec::new(), 0);
    for node in 0..nodes {
        let first: usize = file.take(format_args!("the first edge of node {node}"), |first| *first <= LIMIT)?;
        let degree: usize = file.take(format_args!("the degree of node {node}"), |degree| *degree <= LIMIT - first)?;
        ranges.push(if degree > 0 { first..first + degree } else { 0..0 });
        least_edges = least_edges.max(ranges[node].end);
    }
    let (last, is_node) = (nodes - 1, |node: &u32| (*node as usize) < nodes);
    let source = file.take(format_args!("a source from 0 to {last}"), is_node)?;
    let degrees: usize = ranges.iter().map(|range| range.len()).sum();
    let edges: usize = file.take("the number of edges", |edges| *edges <= LIMIT)?;
    if edges != degrees {
        return Err(file.fault(format!("there are said to be {edges} edges, but the degrees add up to {degrees}")));
    }
    let mut sorted = ranges.clone();
    sorted.sort_unstable_by_key(|range| (range.start, range.end));
    if let Some(two) = sorted.windows(2).find(|two| two[0].end > two[1].start) {
        return Err(file.fault(format!("edge {} is given to two nodes above", two[1].start)));
    } else if least_edges > edges {
        return Err(file.fault(format!("there are {edges} edges, but a node above has edge {}", least_edges - 1)));
    }
    let mut listed = Vec::new();
    for edge in 0..edges {
        listed.push(file.take(format_args!("the target of edge {edge}, from 0 to {last}"), is_node)?);
        file.take(format_args!("the weight of edge {edge}"), |_: &f64| true)?;
    }
    file.finish(format_args!("the {edges} edges"))?;

    let mut graph = Graph { starts: vec![0], targets: Vec::with_capacity(edges) };
    for range in ranges {
        graph.targets.extend(&listed[range]);
        graph.starts.push(graph.targets.len() as u32);
    }
    Ok(Loaded { source: Some(source), ..graph.into() })
}
