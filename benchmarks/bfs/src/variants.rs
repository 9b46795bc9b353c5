//! The buffers and launches of each variant.

use crate::Bfs;
use kernelmark_harness::device::Argument;
use kernelmark_harness::{Buffer, Defines, Grid, Params, Result, Setup, require};

/// The most edges in an entry of `hybrid`'s queue.
const PIECE: usize = 256;
/// The local memory that each unit of its parameter `room` takes, rounded up.
const BYTES_OF_ROOM: usize = 18;
/// The nodes and edges that are worth a work-item.
const WORK_PER_ITEM: usize = 4;
/// The words in which its steps report to each other and to the host.
const NOTES: usize = 4 * 32;
/// The steps that `hybrid` queues before it first asks whether the search has ended, and the most after that.
const BATCHES: [u32; 2] = [14, 64];
/// The shares of a level for each core, which even out their work.
const SHARES_PER_CORE: usize = 8;
/// Cores contend for the levels, so a push must have this many edges, over their number, to be worth sharing.
const SOLO_ON_ONE_CORE: usize = 1 << 21;

/// What every variant has on the device.
struct Operands {
    nodes: u32,
    edges: u32,
    source: u32,
    starts: Buffer<u32>,
    targets: Buffer<u32>,
    levels: Buffer<i32>,
}

impl Operands {
    fn new(setup: &mut Setup, Bfs { graph, source, .. }: &Bfs) -> Result<Self> {
        Ok(Self {
            nodes: graph.nodes() as u32,
            edges: graph.targets.len() as u32,
            source: *source,
            starts: setup.input(&graph.starts)?,
            targets: setup.input(&graph.targets)?,
            levels: setup.output(graph.nodes())?,
        })
    }

    /// The arguments of a kernel that can pull, up to its workspaces. If it never does, nothing is prepared.
    fn with_reversed(self, setup: &mut Setup, bfs: &Bfs, params: &Params) -> Result<Arguments> {
        let Self { nodes, edges, source, starts, targets, levels } = self;
        let reversed = (params["alpha"] > 0).then(|| setup.prepare(|| bfs.graph.reversed()));
        let leads = reversed.as_ref().map_or(Ok(starts.clone()), |reversed| setup.input(&reversed.leads))?;
        let [in_starts, origins] = match reversed.and_then(|reversed| reversed.graph) {
            Some(graph) => [setup.input(&graph.starts)?, setup.input(&graph.targets)?],
            None => [starts.clone(), targets.clone()],
        };
        let sizes = Arguments(Vec::new()).and([nodes, edges, source]);
        Ok(sizes.and([starts, targets, in_starts, origins, leads]).and([levels]))
    }
}

/// A list of arguments that a steering function can keep.
struct Arguments(Vec<Box<dyn Argument>>);

impl Arguments {
    fn and<T: Argument + 'static, const N: usize>(mut self, more: [T; N]) -> Self {
        self.0.extend(more.map(|argument| Box::new(argument) as Box<dyn Argument>));
        self
    }

    fn then<'a>(&'a self, last: &[&'a dyn Argument]) -> Vec<&'a dyn Argument> {
        self.0.iter().map(|argument| &**argument).chain(last.iter().copied()).collect()
    }
}

pub fn baseline(setup: &mut Setup, bfs: &Bfs) -> Result<()> {
    let params = setup.params("bfs/baseline", &[("group", setup.group_size(256))])?;
    let (program, count) = (setup.program("bfs/baseline.cl", &Defines::new())?, bfs.graph.nodes());
    let Operands { nodes, source, starts, targets, levels, .. } = Operands::new(setup, bfs)?;
    let mut flags = || setup.scratch::<u8>(count);
    let (frontier, next, visited, has_grown) = (flags()?, flags()?, flags()?, setup.scratch::<u32>(1)?);
    let grid = Grid::covering([count], [params["group"]]);
    setup.launch(&program, "start", grid, &[&nodes, &source, &levels, &frontier, &next, &visited])?;
    setup.steer("levels", move |queue| {
        loop {
            queue.zero(&has_grown)?;
            queue.launch(
                &program,
                "expand",
                grid,
                &[&nodes, &starts, &targets, &levels, &frontier, &next, &visited],
            )?;
            queue.launch(&program, "advance", grid, &[&nodes, &frontier, &next, &visited, &has_grown])?;
            if queue.read(&has_grown)? == [0] {
                return Ok(());
            }
        }
    });
    Ok(())
}

pub fn queue(setup: &mut Setup, bfs: &Bfs) -> Result<()> {
    let (count, degree) = (bfs.graph.nodes(), bfs.graph.targets.len() / bfs.graph.nodes());
    let team = if setup.device().is_cpu() { 1 } else { (2 * degree).max(1) };
    let params = setup.params("bfs/queue", &[("group", setup.group_size(256)), ("team", team)])?;
    let program = setup.program("bfs/queue.cl", &Defines::new().with("TEAM", params["team"]))?;
    let Operands { nodes, source, starts, targets, levels, .. } = Operands::new(setup, bfs)?;
    let (found, tail, group) = (setup.scratch::<u32>(count)?, setup.scratch::<u32>(1)?, [params["group"]]);
    setup.launch(&program, "start", Grid::covering([count], group), &[&nodes, &source, &levels, &found, &tail])?;
    setup.steer("levels", move |queue| {
        let (mut head, mut end, mut level) = (0_u32, 1_u32, 1_i32);
        while head < end && end <= nodes {
            let grid = Grid::covering([(end - head) as usize * params["team"]], group);
            queue.launch(
                &program,
                "expand",
                grid,
                &[&head, &end, &level, &starts, &targets, &levels, &found, &tail],
            )?;
            (head, [end], level) = (end, queue.read(&tail)?, level + 1);
        }
        Ok(())
    });
    Ok(())
}

/// With `is_persistent`, all steps are one launch.
pub fn hybrid(setup: &mut Setup, bfs: &Bfs, is_persistent: bool) -> Result<()> {
    let (device, count, edges) = (setup.device(), bfs.graph.nodes(), bfs.graph.targets.len());
    is_persistent.then(|| setup.require_groups_together()).transpose()?;
    // PoCL builds wrong code from barriers in branches, unless a group is one work-item.
    let is_pocl = device.is_cpu() && device.platform == "Portable Computing Language";
    let widest = if device.nvidia_capability.is_some() { 1024 } else { 256 };
    let group = if is_pocl { 1 } else { setup.group_size(widest) };
    let room = (device.local_memory as usize / BYTES_OF_ROOM).min(4 * group.max(256));
    let params = setup.params("bfs/hybrid", &[("group", group), ("per_unit", 1024 / group), ("room", room)])?;
    require!(!is_pocl || params["group"] == 1, "needs groups of one work-item on PoCL, which miscompiles its barriers");
    let (group, per_unit, local_bytes) = (params["group"], params["per_unit"], params["room"] * BYTES_OF_ROOM);
    require!(params["room"] >= group * params["items"], "needs room for a node from each item of each work-item");
    setup.require_local_memory(local_bytes)?;
    // Every GPU that runs groups together holds this much on a compute unit, at 64 registers.
    let is_resident = per_unit * group <= 1024 && per_unit * local_bytes <= 60 << 10;
    require!(!is_persistent || is_resident, "needs more groups at once than a compute unit is sure to hold");
    let defines = params.defines().with_registers(device, 64);
    let program = setup.program(if is_persistent { "bfs/persistent.cl" } else { "bfs/hybrid.cl" }, &defines)?;
    let groups = (count + edges).div_ceil(WORK_PER_ITEM * group).min(device.compute_units * per_unit);
    let (grid, capacity) = (Grid::groups([groups], [group]), count + edges / PIECE);

    let workspaces = [setup.scratch::<u32>(4 * capacity)?, setup.scratch(2 * count.div_ceil(32))?];
    let arguments = Operands::new(setup, bfs)?.with_reversed(setup, bfs, &params)?;
    let (arguments, notes) = (arguments.and([capacity as u32]).and(workspaces), setup.scratch::<u32>(NOTES)?);
    if is_persistent {
        let arrivals = setup.counters(1)?;
        return setup.launch(&program, "all_steps", grid, &arguments.then(&[&notes, &arrivals]));
    }
    for step in 0..BATCHES[0] {
        setup.launch(&program, "one_step", grid, &arguments.then(&[&notes, &step]))?;
    }
    setup.steer("more steps", move |queue| {
        let mut steps = 0..BATCHES[0];
        while queue.read(&notes)? != [0] {
            steps = steps.end..steps.end + (steps.end / 2).min(BATCHES[1]);
            for step in steps.clone() {
                queue.launch(&program, "one_step", grid, &arguments.then(&[&notes, &step]))?;
            }
        }
        Ok(())
    });
    Ok(())
}

pub fn cpu(setup: &mut Setup, bfs: &Bfs) -> Result<()> {
    let (device, count, edges) = (setup.device(), bfs.graph.nodes(), bfs.graph.targets.len());
    require!(device.is_cpu(), "is for CPUs");
    let params = setup.params("bfs/cpu", &[("solo", (SOLO_ON_ONE_CORE / device.compute_units).max(1 << 14))])?;
    let [alpha, few, solo] = ["alpha", "few", "solo"].map(|name| params[name] as u32);
    let program = setup.program("bfs/cpu.cl", &Defines::new())?;
    let shares = (count + edges).div_ceil(4 * params["few"]).min(device.compute_units * SHARES_PER_CORE);
    let [one, all] = [1, shares].map(|items| Grid::groups([items], [1]));

    let workspaces = [setup.scratch::<u32>(count + 1)?, setup.scratch(2 * count.div_ceil(32))?];
    let arguments = Operands::new(setup, bfs)?.with_reversed(setup, bfs, &params)?.and(workspaces);
    let notes = setup.scratch::<u32>(8)?;
    setup.steer("levels", move |queue| {
        let mut task = (shares > 1).then_some("start");
        loop {
            task.iter().try_for_each(|kernel| queue.launch(&program, kernel, all, &arguments.then(&[&notes])))?;
            let is_first = u32::from(task.is_none());
            queue.launch(&program, "walk", one, &arguments.then(&[&notes, &alpha, &few, &solo, &is_first]))?;
            task = match queue.read(&notes)? {
                [1] => Some("push"),
                [2] => Some("pull"),
                _ => return Ok(()),
            };
        }
    });
    Ok(())
}
