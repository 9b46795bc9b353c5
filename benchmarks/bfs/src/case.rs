//! The command line of bfs, and the cases that it names.

use crate::files::{self, Loaded};
use crate::generators::{Generator, SPELLINGS};
use kernelmark_harness::{Error, Footprint, Result};
use kernelmark_sparse::generators::SPELLINGS as MATRIX_SPELLINGS;
use kernelmark_sparse::named::{self, Named};

/// Each node's least number of edges from a source.
#[derive(clap::Args)]
pub struct Args {
    /// A graph in Rodinia's format, an edge list, a square sparse matrix (.mtx, .npz or an archive), a folder of them,
    /// or a generator: rodinia:NODES, kronecker:SCALE, kronecker:SCALExEDGE_FACTOR, mesh:ROWSxCOLUMNS,
    /// roads:ROWSxCOLUMNS, star:NODES, or one of spmv-csr's
    #[arg(value_name = "GRAPH")]
    graphs: Vec<String>,
    /// The node to start from: as an edge list numbers it, and otherwise counted from 0 [default: that of a Rodinia
    /// file, or the first node with an edge to another]
    #[arg(long, value_name = "N")]
    source: Option<u64>,
    /// Follow every edge both ways
    #[arg(long)]
    undirected: bool,
}

/// One search of one graph.
pub struct Case {
    graph: Named<Generator>,
    pub(crate) source: Option<u64>,
    pub(crate) undirected: bool,
}

impl Args {
    pub(crate) fn cases(self) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for word in &self.graphs {
            let graphs = named::by(word, Generator::parse, &files::ENDINGS)?.ok_or_else(|| {
                let spellings = SPELLINGS.join(", ");
                Error::Input(format!(
                    "{word} is neither a file, a folder nor a generator ({spellings}, {MATRIX_SPELLINGS})"
                ))
            })?;
            cases.extend(graphs.into_iter().map(|graph| Case {
                graph,
                source: self.source,
                undirected: self.undirected,
            }));
        }
        Ok(cases)
    }
}

impl Case {
    pub(crate) fn load(&self, seed: u64) -> Result<Loaded> {
        match &self.graph.source {
            named::Source::File(path) => files::read(path),
            named::Source::Generated(generator) => {
                generator.generate(seed).map(Loaded::from).map_err(|why| self.fault(why))
            }
        }
    }

    pub(crate) fn fault(&self, why: String) -> Error {
        Error::Input(format!("{}: {why}", self.graph.word))
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        let source = self.source.map(|source| format!(",from{source}")).unwrap_or_default();
        self.graph.name(&files::ENDINGS) + &source + if self.undirected { ",undirected" } else { "" }
    }

    fn arguments(&self) -> Vec<String> {
        let source = self.source.map(|source| format!("--source={source}"));
        [self.graph.word.clone()]
            .into_iter()
            .chain(source)
            .chain(self.undirected.then(|| "--undirected".into()))
            .collect()
    }

    fn is_one_of_many(&self) -> bool {
        self.graph.in_folder
    }

    /// Only a matrix file says how large its graph is. Any other is read whole.
    fn footprint(&self) -> Footprint {
        let ([nodes, edges], text) = match &self.graph.source {
            named::Source::File(path) => match kernelmark_sparse::files::read_size(path) {
                Ok(size) => ([size.rows, size.entries], 0),
                Err(_) => ([0, 0], path.metadata().map_or(0, |file| file.len())),
            },
            named::Source::Generated(generator) => (generator.size(), 0),
        };
        let [nodes, edges] = [nodes, edges].map(|count| count as f64);
        Footprint {
            buffers: vec![4.0 * nodes, 4.0 * edges, 4.0 * nodes],
            host: 32.0 * nodes + 24.0 * edges + 2.0 * text as f64,
        }
    }
}
