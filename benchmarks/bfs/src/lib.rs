//! Breadth-first search in OpenCL, checked and timed, on graph files and generated graphs.

mod case;
mod files;
mod generators;
mod graph;
mod variants;

use case::{Args, Case};
use files::Loaded;
use graph::Graph;
use kernelmark_harness::check::{Expected, Verdict, exactly};
use kernelmark_harness::record::Preview;
use kernelmark_harness::{Array, Assets, Benchmark, Outputs, Result, Variant, Work};
use kernelmark_sparse::matrix::LIMIT;

/// The cells along each side of the preview's map, and the most bars of its histogram.
const MAP_SIDE: usize = 48;
const BARS: usize = 12;
/// The fewest levels whose time says much about that of more.
const FEWEST_LEVELS: f64 = 32.0;

/// A graph, a source and the right answer.
pub struct Bfs {
    graph: Graph,
    source: u32,
    levels: Vec<i32>,
    /// Each node's number in its file, if that is not its index.
    numbers: Option<Vec<u64>>,
}

impl Bfs {
    fn reached(&self) -> impl Iterator<Item = u32> {
        (0..self.graph.nodes() as u32).filter(|node| self.levels[*node as usize] >= 0)
    }

    fn edges_reached(&self) -> usize {
        self.reached().map(|node| self.graph.targets_of(node).len()).sum()
    }
}

impl Benchmark for Bfs {
    const NAME: &'static str = "bfs";
    const ABOUT: &'static str = "Breadth-first search: each node's least number of edges from a source";
    const EXAMPLES: &'static [&'static str] =
        &["graph1MW_6.txt", "edges.csv --undirected --source 17", "kronecker:20 mesh:1024x1024"];
    const ASSETS: Assets = kernelmark_support::ASSETS;

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        args.cases()
    }

    fn generate(case: Case, seed: u64) -> Result<Self> {
        let Loaded { mut graph, source, numbers, is_undirected } = case.load(seed)?;
        if (case.undirected || is_undirected) && !graph.is_symmetric() {
            if graph.targets.len() > LIMIT / 2 {
                return Err(case.fault(format!("both ways, its edges are over the limit of {LIMIT}")));
            }
            graph = Graph::undirected(graph.nodes(), graph.edges());
        }
        let source = match (case.source, &numbers) {
            (Some(number), Some(numbers)) => {
                numbers.binary_search(&number).map_err(|_| case.fault(format!("--source {number} is in no edge")))?
                    as u32
            }
            (Some(node), None) if node < graph.nodes() as u64 => node as u32,
            (Some(node), None) => {
                return Err(case.fault(format!("--source {node} is not among the nodes, 0 to {}", graph.nodes() - 1)));
            }
            (None, _) => source.or_else(|| graph.edges().find(|[a, b]| a != b).map(|[a, _]| a)).unwrap_or(0),
        };
        Ok(Self { levels: graph.levels(source), graph, source, numbers })
    }

    /// Each level is written, and the start and the edges of each node that is reached are read.
    fn work(&self) -> Work {
        Work { flops: 0.0, bytes: 4.0 * (self.graph.nodes() + self.reached().count() + self.edges_reached()) as f64 }
    }

    /// A bottom-up search may read as little as one edge into each node.
    fn avoidable_work(&self) -> Work {
        Work { flops: 0.0, bytes: 4.0 * (self.edges_reached() + 1) as f64 }
    }

    fn counted(&self) -> Option<(&'static str, usize)> {
        Some(("edges", self.edges_reached()))
    }

    /// The first levels of a deep search: the other nodes lose their edges.
    fn smaller(&self, share: f64) -> Option<(Self, f64)> {
        let depth = f64::from(*self.levels.iter().max()?);
        let kept = (depth * share).ceil().max(FEWEST_LEVELS);
        let edges = self.graph.edges().filter(|[origin, _]| f64::from(self.levels[*origin as usize]) < kept);
        let graph = (2.0 * kept <= depth).then(|| Graph::new(self.graph.nodes(), edges))?;
        let share = (kept / depth).max(graph.targets.len() as f64 / self.graph.targets.len() as f64);
        (share <= 0.5)
            .then(|| (Self { levels: graph.levels(self.source), graph, source: self.source, numbers: None }, share))
    }

    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("baseline", variants::baseline),
            Variant::portable("queue", variants::queue).left_out_of(&["quick", "default-cpu"]),
            Variant::portable("hybrid", |setup, bfs| variants::hybrid(setup, bfs, false)).left_out_of(&["default-cpu"]),
            Variant::ptx("persistent", |setup, bfs| variants::hybrid(setup, bfs, true)).left_out_of(&["quick"]),
            Variant::portable("cpu", variants::cpu),
        ]
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        exactly(&[self.levels.len()], &self.levels, outputs.get(0))
    }

    fn expected(&self, _: &Outputs) -> Vec<Expected> {
        vec![Expected::exactly(&self.levels)]
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        let Self { graph: Graph { starts, targets }, source, numbers, .. } = self;
        let arrays = [("starts", &starts[..]), ("targets", targets), ("source", &[*source])];
        let numbers = numbers.as_ref().map(|numbers| ("numbers", Array::vector(numbers)));
        arrays.map(|(name, values)| (name, Array::vector(values))).into_iter().chain(numbers).collect()
    }

    fn output(&self, outputs: &Outputs) -> Array {
        Array::vector(outputs.get::<i32>(0))
    }

    /// The adjacency matrix, and the nodes in each level.
    fn preview(&self) -> Option<Preview> {
        let (nodes, edges) = (self.graph.nodes(), self.graph.targets.len());
        let side = MAP_SIDE.min(nodes);
        let (mut cells, cell) = (vec![vec![0; side]; side], |node: u32| node as usize * side / nodes);
        self.graph.edges().for_each(|[origin, target]| cells[cell(origin)][cell(target)] += 1);
        let depth = *self.levels.iter().max()? as usize + 1;
        let span = depth.div_ceil(BARS);
        let mut histogram = Vec::from_iter((0..depth).step_by(span).map(|level| (level.to_string(), 0)));
        self.reached().for_each(|node| histogram[self.levels[node as usize] as usize / span].1 += 1);
        let caption = format!("{nodes} nodes, {edges} edges; {} reached in {depth} levels", self.reached().count());
        Some(Preview { caption, map: Preview::shades(&cells), histogram_title: "nodes by level".into(), histogram })
    }
}
