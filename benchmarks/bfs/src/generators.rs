//! Seeded graphs, so that nothing needs a download.

use crate::graph::Graph;
use kernelmark_harness::random;
use kernelmark_rodinia::size::{shape, side};
use kernelmark_sparse::generators::Generator as Matrix;
use kernelmark_sparse::matrix::LIMIT;
use rand::Rng;
use rand::seq::SliceRandom;
use std::fmt;

/// How each generator of graphs is asked for.
pub const SPELLINGS: [&str; 5] =
    ["rodinia:NODES", "kronecker:SCALE[xEDGE_FACTOR]", "mesh:ROWSxCOLUMNS", "roads:ROWSxCOLUMNS", "star:NODES"];

/// Graph500's edges for each node, and the running sums of its chances of the four quadrants, out of 2^16.
const EDGE_FACTOR: usize = 16;
const QUADRANTS: [u16; 3] = [37356, 49807, 62259];
/// The share of a mesh's edges that `roads` keeps.
const ROADS_KEPT: f64 = 0.7;

/// A kind of graph and its size. All but the matrices have each edge both ways.
#[derive(Clone, Copy)]
pub enum Generator {
    /// Each node draws two to four partners.
    Rodinia(usize),
    /// Graph500's power law on 2^scale nodes, which are shuffled.
    Kronecker { scale: usize, edge_factor: usize },
    /// Each point of a grid is joined to its four neighbours.
    Mesh([usize; 2]),
    /// The same with random edges left out, except in the first row.
    Roads([usize; 2]),
    /// The last node is joined to all others.
    Star(usize),
    /// The pattern of a generated matrix.
    Matrix(Matrix),
}

impl Generator {
    /// None if the text does not start like a generator.
    pub fn parse(text: &str) -> Option<Result<Self, String>> {
        let (name, sizes) = text.split_once(':').unwrap_or((text, ""));
        let kronecker = |[scale, edge_factor]: [usize; 2]| Self::Kronecker { scale, edge_factor };
        let parsed = match name {
            "rodinia" => side(sizes).map(Self::Rodinia),
            "kronecker" => side(sizes).map(|scale| [scale, EDGE_FACTOR]).or_else(|_| shape(sizes)).map(kronecker),
            "mesh" => shape(sizes).map(Self::Mesh),
            "roads" => shape(sizes).map(Self::Roads),
            "star" => side(sizes).map(Self::Star),
            _ => return Some(Matrix::parse(text)?.map(Self::Matrix)),
        };
        let spelling = SPELLINGS.iter().find(|spelling| spelling.starts_with(name))?;
        Some(match parsed {
            Ok(generator) if generator.size().iter().all(|size| *size <= LIMIT * 3 / 4) => Ok(generator),
            Ok(_) => Err(format!("{text} is too large: a generator makes at most {} edges", LIMIT * 3 / 4)),
            Err(_) => Err(format!("{text}: expected {spelling}, in whole numbers from 1 to 2^30")),
        })
    }

    /// The nodes, and about how many edges.
    pub fn size(&self) -> [usize; 2] {
        let (nodes, degree) = match *self {
            Self::Rodinia(nodes) => (nodes, 6),
            Self::Kronecker { scale, edge_factor } => (1 << scale.min(32), 2 * edge_factor),
            Self::Mesh([rows, columns]) | Self::Roads([rows, columns]) => (rows * columns, 4),
            Self::Star(nodes) => (nodes, 2),
            Self::Matrix(matrix) => return [matrix.size()[0], matrix.size()[2]],
        };
        [nodes, nodes.saturating_mul(degree)]
    }

    /// The graph, which is the same for the same seed, unless it is a matrix that is not square.
    pub fn generate(&self, seed: u64) -> Result<Graph, String> {
        let ([nodes, _], mut rng) = (self.size(), random::generator(seed, "graph", 0));
        let (last, mut edges) = (nodes as u32 - 1, Vec::new());
        match *self {
            Self::Rodinia(_) => (0..=last).for_each(|node| {
                edges.extend((0..rng.random_range(2..=4)).map(|_| [node, rng.random_range(0..=last)]));
            }),
            Self::Kronecker { scale, edge_factor } => {
                let mut names = Vec::from_iter(0..=last);
                names.shuffle(&mut rng);
                let draw = |rng: &mut _| kronecker_edge(scale, rng).map(|node| names[node]);
                edges = random::values(seed, "edges", nodes * edge_factor, draw);
            }
            Self::Mesh([_, columns]) | Self::Roads([_, columns]) => {
                let (columns, kept) = (columns as u32, if let Self::Mesh(_) = self { 1.0 } else { ROADS_KEPT });
                let across = (0..=last).filter(|node| node % columns > 0).map(|node| [node - 1, node]);
                let down = (columns..=last).map(|node| [node - columns, node]);
                edges.extend(across.chain(down).filter(|[_, node]| *node < columns || rng.random_bool(kept)));
            }
            Self::Star(_) => edges.extend((0..last).map(|node| [node, last])),
            Self::Matrix(matrix) => return Graph::of_matrix(&matrix.generate(seed)),
        }
        Ok(Graph::undirected(nodes, edges.iter().copied()))
    }
}

/// Each bit of the two ends comes from a choice of a quadrant.
fn kronecker_edge(scale: usize, rng: &mut impl Rng) -> [usize; 2] {
    (0..scale).fold([0, 0], |[origin, target], _| {
        let chance: u16 = rng.random();
        let quadrant = QUADRANTS.iter().filter(|sum| chance >= **sum).count();
        [2 * origin + quadrant / 2, 2 * target + quadrant % 2]
    })
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Rodinia(nodes) => write!(f, "rodinia:{nodes}"),
            Self::Kronecker { scale, edge_factor: EDGE_FACTOR } => write!(f, "kronecker:{scale}"),
            Self::Kronecker { scale, edge_factor } => write!(f, "kronecker:{scale}x{edge_factor}"),
            Self::Mesh([rows, columns]) => write!(f, "mesh:{rows}x{columns}"),
            Self::Roads([rows, columns]) => write!(f, "roads:{rows}x{columns}"),
            Self::Star(nodes) => write!(f, "star:{nodes}"),
            Self::Matrix(matrix) => matrix.fmt(f),
        }
    }
}
