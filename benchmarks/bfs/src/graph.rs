//! A directed graph, the reference search, and the reversed edges that a bottom-up search needs.

use kernelmark_sparse::matrix::{Matrix, pieces};
use rayon::prelude::*;

/// The bit of a lead which says that its node has other origins too.
const HAS_MORE: u32 = 1 << 31;

/// Each node's edges, one node after another. Loops and repeated edges are kept.
#[derive(Clone, Debug)]
pub struct Graph {
    /// Where each node's edges begin in `targets`, and where the last one's end.
    pub starts: Vec<u32>,
    pub targets: Vec<u32>,
}

/// What a bottom-up search needs. It depends on the graph alone.
pub struct Reversed {
    /// None if every edge goes both ways, as the graph is then its own reverse.
    pub graph: Option<Graph>,
    /// For each node, of the origins of its edges the one with the most edges into it, or else the node itself. They
    /// go on to a multiple of 32 nodes.
    pub leads: Vec<u32>,
}

impl Graph {
    /// From origins and targets, which keep their order. Each thread sees all, and places its own nodes' edges.
    pub fn new(nodes: usize, edges: impl Iterator<Item = [u32; 2]> + Clone + Sync) -> Self {
        let mut starts = vec![0; nodes + 1];
        let share = nodes.div_ceil(rayon::current_num_threads());
        starts[1..].par_chunks_mut(share).enumerate().for_each(|(part, degrees)| {
            edges.clone().for_each(|[origin, _]| {
                degrees.get_mut((origin as usize).wrapping_sub(part * share)).into_iter().for_each(|count| *count += 1);
            });
        });
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);

        let mut targets = vec![0; starts[nodes] as usize];
        let lengths =
            (0..nodes).step_by(share).map(|first| (starts[nodes.min(first + share)] - starts[first]) as usize);
        let parts = pieces(&mut targets, lengths).into_par_iter().zip(starts[..nodes].par_chunks(share));
        parts.enumerate().for_each(|(part, (targets, starts))| {
            let mut places = Vec::from_iter(starts.iter().map(|start| start - starts[0]));
            edges.clone().for_each(|[origin, target]| {
                if let Some(place) = places.get_mut((origin as usize).wrapping_sub(part * share)) {
                    targets[*place as usize] = target;
                    *place += 1;
                }
            });
        });
        Self { starts, targets }
    }

    /// The same with each edge both ways.
    pub fn undirected(nodes: usize, edges: impl Iterator<Item = [u32; 2]> + Clone + Sync) -> Self {
        Self::new(nodes, edges.flat_map(|[a, b]| [[a, b], [b, a]]))
    }

    /// Each entry is an edge from its row to its column, whatever its value.
    pub fn of_matrix(matrix: &Matrix) -> Result<Self, String> {
        let pattern = matrix.pattern();
        match (pattern.rows(), pattern.cols) {
            (rows, cols) if rows == cols => Ok(Self { starts: pattern.starts.into(), targets: pattern.columns.into() }),
            (rows, cols) => Err(format!("a matrix of {rows} x {cols} is not square, so it is no graph's")),
        }
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn targets_of(&self, node: u32) -> &[u32] {
        &self.targets[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    pub fn edges(&self) -> impl Iterator<Item = [u32; 2]> + Clone + Sync {
        (0..self.nodes() as u32).flat_map(|node| self.targets_of(node).iter().map(move |target| [node, *target]))
    }

    /// Each node's least number of edges from `source`, or -1.
    pub fn levels(&self, source: u32) -> Vec<i32> {
        let (mut levels, mut queue) = (vec![-1; self.nodes()], std::collections::VecDeque::from([source]));
        levels[source as usize] = 0;
        while let Some(node) = queue.pop_front() {
            for &target in self.targets_of(node) {
                if levels[target as usize] < 0 {
                    levels[target as usize] = levels[node as usize] + 1;
                    queue.push_back(target);
                }
            }
        }
        levels
    }

    /// Whether the edges are their own reverses, judged by sums of their 64-bit hashes.
    pub fn is_symmetric(&self) -> bool {
        let hash = |a: u32, b: u32| {
            let stir = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            stir(stir(stir(u64::from(a) << 32 | u64::from(b))))
        };
        let of_node = |node: u32| {
            let differences = self.targets_of(node).iter().map(|&to| hash(node, to).wrapping_sub(hash(to, node)));
            differences.fold(0, u64::wrapping_add)
        };
        (0..self.nodes() as u32).into_par_iter().map(of_node).reduce(|| 0, u64::wrapping_add) == 0
    }

    pub fn reversed(&self) -> Reversed {
        let graph = (!self.is_symmetric()).then(|| Self::new(self.nodes(), self.edges().map(|[a, b]| [b, a])));
        let inward = graph.as_ref().unwrap_or(self);
        let lead = |node: u32| {
            let origins = if (node as usize) < self.nodes() { inward.targets_of(node) } else { &[] };
            let others = origins.iter().filter(|origin| **origin != node);
            let best = others.clone().max_by_key(|origin| inward.targets_of(**origin).len());
            best.map_or(node, |best| if others.clone().any(|other| other != best) { best | HAS_MORE } else { *best })
        };
        Reversed { leads: (0..self.nodes().next_multiple_of(32) as u32).into_par_iter().map(lead).collect(), graph }
    }
}
