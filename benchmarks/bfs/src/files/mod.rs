//! Reading graphs. A file is known by its contents.

mod edge_list;
mod rodinia;

use crate::graph::Graph;
use kernelmark_harness::{Error, Result};
use kernelmark_sparse::files as matrices;
use std::path::Path;

/// The endings by which a graph that is no matrix is found in a folder.
pub const ENDINGS: [&str; 6] = [".txt", ".csv", ".tsv", ".edges", ".edgelist", ".el"];

/// A graph, and what else its file says.
pub struct Loaded {
    pub graph: Graph,
    pub source: Option<u32>,
    /// Each node's number in the file, ascending, if that is not its index.
    pub numbers: Option<Vec<u64>>,
    /// Whether each edge is meant both ways.
    pub is_undirected: bool,
}

impl From<Graph> for Loaded {
    fn from(graph: Graph) -> Self {
        Self { graph, source: None, numbers: None, is_undirected: false }
    }
}

/// The graph in a file. A refusal names the file, the cause and, where one is at fault, the line.
pub fn read(path: &Path) -> Result<Loaded> {
    let Some(text) = matrices::other_text(path)? else {
        let graph = Graph::of_matrix(&matrices::read(path)?);
        return graph.map(Loaded::from).map_err(|why| Error::Input(format!("{}: {why}", path.display())));
    };
    if rodinia::is_start_of(&text) { rodinia::read(path, text) } else { edge_list::read(path, &text) }
}
