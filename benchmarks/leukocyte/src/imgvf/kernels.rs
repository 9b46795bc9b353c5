//! Building and launching the IMGVF kernels of `kernels/leukocyte`.

use super::Rule;
use super::reference::NEIGHBOURS;
use kernelmark_harness::device::{Argument, Program};
use kernelmark_harness::{Defines, Grid, Result, Setup, require};
use ndarray::Array2;

/// The most work-items whose changes `stop.cl` can add up in 32 bits.
const MAX_GROUP: usize = 1024;

/// Builds one kernel.
pub(crate) type Builder = fn(&mut Setup, &Workload) -> Result<Solver>;

/// The windows that a kernel must have room for.
pub(crate) struct Workload {
    pub sizes: Vec<[usize; 2]>,
    /// Whether a launch may have fewer windows, and smaller ones.
    pub may_be_smaller: bool,
    pub rule: Rule,
}

/// A kernel that takes `IMGVF_PARAMETERS` and then `extra`, with one work-group for each window.
pub(crate) struct Solver {
    program: Program,
    kernel: &'static str,
    group: usize,
    extra: Vec<Box<dyn Argument>>,
    rule: Rule,
}

impl Solver {
    /// Gives `launch` what it needs for that many windows. `buffers` are the first four of `IMGVF_PARAMETERS`.
    pub fn launch(
        &self,
        windows: usize,
        buffers: [&dyn Argument; 4],
        launch: impl FnOnce(&Program, &str, Grid, &[&dyn Argument]) -> Result<()>,
    ) -> Result<()> {
        let Rule { flow: [vx, vy], step_width, limit, cutoff } = self.rule;
        let rule: [&dyn Argument; 5] = [&vx, &vy, &(step_width as f32), &(limit as u32), &(cutoff as f32)];
        let arguments: Vec<_> =
            buffers.into_iter().chain(rule).chain(self.extra.iter().map(|extra| &**extra)).collect();
        launch(&self.program, self.kernel, Grid::groups([windows], [self.group]), &arguments)
    }
}

/// The images in one buffer.
pub(crate) fn pack<'a>(images: impl IntoIterator<Item = &'a Array2<f64>>) -> Vec<f32> {
    let mut pixels = Vec::new();
    images.into_iter().for_each(|image| image.iter().for_each(|value| pixels.push(*value as f32)));
    pixels
}

/// The offset there, the rows and the columns of images of these sizes.
pub(crate) fn table(sizes: impl IntoIterator<Item = [usize; 2]>) -> Vec<u32> {
    let window = |offset: &mut usize, [rows, cols]: [usize; 2]| {
        *offset += rows * cols;
        Some([*offset - rows * cols, rows, cols].map(|number| number as u32))
    };
    sizes.into_iter().scan(0, window).flatten().collect()
}

impl Workload {
    pub fn build(&self, setup: &mut Setup, builder: Builder) -> Result<Solver> {
        require!(self.pixels() < 1 << 31, "indexes the pixels of all windows in 32 bits");
        builder(setup, self)
    }

    pub fn pixels(&self) -> usize {
        self.sizes.iter().map(|[rows, cols]| rows * cols).sum()
    }

    fn most(&self, need: impl Fn(usize, usize) -> usize) -> usize {
        self.sizes.iter().map(|[rows, cols]| need(*rows, *cols)).max().unwrap_or(1)
    }

    /// The hard step where it is close enough. It is off by e / (pi c) in each term of each sweep, c being the flow
    /// along that neighbour's direction, so a c that is small but not zero needs the soft one.
    fn step(&self) -> Defines {
        let Rule { flow: [vx, vy], step_width, limit, .. } = self.rule;
        let along = NEIGHBOURS.map(|(down, across)| f64::from(across as f32 * vx + down as f32 * vy).abs());
        let hard = along.iter().all(|along| *along == 0.0 || *along >= 2e4 * limit as f64 * step_width);
        Defines::new().flag("HARD_STEP", hard).with("FLOW_X", format!("{vx:e}f")).with("FLOW_Y", format!("{vy:e}f"))
    }

    /// The kernel `name` of the file of that name, unless that is a keyword.
    fn solver(&self, setup: &mut Setup, name: &'static str, defines: Defines, group: usize) -> Result<Solver> {
        let program = setup.program(&format!("leukocyte/{name}.cl"), &defines.with("GROUP", group))?;
        let kernel = if name == "global" { "in_global_memory" } else { name };
        Ok(Solver { program, kernel, group, extra: Vec::new(), rule: self.rule })
    }
}

pub(crate) fn baseline(setup: &mut Setup, workload: &Workload) -> Result<Solver> {
    in_chunks(setup, workload, Defines::new().flag("HARD_STEP", false))
}

pub(crate) fn hard_step(setup: &mut Setup, workload: &Workload) -> Result<Solver> {
    in_chunks(setup, workload, workload.step())
}

fn in_chunks(setup: &mut Setup, workload: &Workload, step: Defines) -> Result<Solver> {
    let group = setup.params("leukocyte/baseline", &[("group", setup.group_size(256))])?["group"];
    let area = workload.most(|rows, cols| rows * cols);
    require!(workload.most(|_, cols| cols) < group, "needs rows shorter than its work-group of {group}");
    setup.require_local_memory(4 * (area + group))?;
    workload.solver(setup, "baseline", step.with("AREA", area), group)
}

pub(crate) fn global(setup: &mut Setup, workload: &Workload) -> Result<Solver> {
    let group = setup.params("leukocyte/global", &[("group", setup.group_size(512))])?["group"];
    let spare = setup.scratch::<f32>(workload.pixels())?;
    Ok(Solver { extra: vec![Box::new(spare)], ..workload.solver(setup, "global", workload.step(), group)? })
}

pub(crate) fn strips(setup: &mut Setup, workload: &Workload) -> Result<Solver> {
    let (area, limit) = (workload.most(|rows, cols| rows * cols), setup.group_size(MAX_GROUP));
    let items = |strip: usize| workload.most(|rows, cols| rows.div_ceil(strip) * cols);
    let strip = [7, 8, 10, 12, 14, 16, 21].into_iter().find(|strip| items(*strip) <= limit.min(640)).unwrap_or(21);
    let params = setup.params("leukocyte/strips", &[("strip", strip)])?;
    let group = items(params["strip"]);
    require!(group <= limit, "needs work-groups of {group}, and the limit is {limit}");
    setup.require_local_memory(8 * area + 16)?;
    workload.solver(setup, "strips", params.defines().with("AREA", area).and(workload.step()), group)
}

pub(crate) fn patches(setup: &mut Setup, workload: &Workload) -> Result<Solver> {
    let (device, limit, params) =
        (setup.device(), setup.group_size(MAX_GROUP), setup.params("leukocyte/patches", &[])?);
    let patch = [params["rows"], params["cols"]];
    let group = workload.most(|rows, cols| rows.div_ceil(patch[0]) * cols.div_ceil(patch[1])).next_multiple_of(32);
    require!(group <= limit, "needs work-groups of {group}, and the limit is {limit}");
    setup.require_local_memory(16 * (patch[0] + patch[1]) * group + 16)?;
    let [ghost_rows, ghost_cols] = [0, 1].map(|axis| {
        let exact = workload.sizes.iter().fold(0, |bits, size| bits | 1 << (size[axis] % patch[axis]));
        (if workload.may_be_smaller { (1 << patch[axis]) - 1 } else { exact }) & !1_u32
    });
    let defines = params.defines().with("GHOST_ROWS", ghost_rows).with("GHOST_COLS", ghost_cols);
    let defines = defines.flag("INTEL_CPU", device.is_cpu() && device.platform.starts_with("Intel"));
    workload.solver(setup, "patches", defines.and(workload.step()), group)
}

pub(crate) fn simd(setup: &mut Setup, workload: &Workload) -> Result<Solver> {
    require!(setup.device().is_cpu(), "is for CPUs");
    let (params, mut starts, mut len) = (setup.params("leukocyte/simd", &[])?, Vec::new(), 0);
    for [rows, cols] in &workload.sizes {
        starts.push(len as u64);
        len += 3 * rows * (cols.next_multiple_of(params["lanes"]) + 2 * params["lanes"]);
    }
    let extra: Vec<Box<dyn Argument>> = vec![Box::new(setup.scratch::<f32>(len)?), Box::new(setup.input(&starts)?)];
    Ok(Solver { extra, ..workload.solver(setup, "simd", params.defines().and(workload.step()), 1)? })
}
