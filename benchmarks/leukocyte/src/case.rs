//! The command line of leukocyte, and the cases that it names.

use crate::imgvf::{Maps, Origin, Rule, WINDOW};
use crate::tracking::{Film, Footage, Style};
use kernelmark_harness::{Error, Footprint, Result};
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// Videos or edge maps, and the rule of IMGVF.
#[derive(clap::Args)]
pub struct Args {
    /// A TIFF stack, a folder of frames, an uncompressed AVI, or any other video if ffmpeg is installed
    #[arg(value_name = "VIDEO")]
    video: Vec<PathBuf>,
    /// Generate a video of this many cells. Repeatable
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    synthetic: Vec<u32>,
    /// The frames to track after the first [default: all; 10 of a generated video]
    #[arg(long, value_name = "N")]
    frames: Option<u32>,
    /// Look for cells only in these rows, counted from 0 at the top
    #[arg(long, value_name = "FIRST-LAST", value_parser = rows, conflicts_with = "as_rodinia")]
    rows: Option<RangeInclusive<usize>>,
    /// Reproduce Rodinia's numbers, faults and all, and write its result.txt
    #[arg(long)]
    as_rodinia: bool,
    /// Run only IMGVF, on a .npy file with one edge map or a stack of them. Repeatable
    #[arg(long, value_name = "FILE.npy")]
    edge_map: Vec<PathBuf>,
    /// Solve the maps of all those files in one launch, whatever their sizes
    #[arg(long, requires = "edge_map")]
    together: bool,
    /// Run only IMGVF, on the generated edge maps of this many cells. Repeatable
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cells: Vec<u32>,
    /// The size of a generated map, or a list of sizes that are taken in turn
    #[arg(long, value_name = "ROWSxCOLUMNS,...", default_value = "41x81", value_parser = windows)]
    window: Sizes,
    /// Solve each map this many times in the one launch
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// The flow along a row
    #[arg(long, default_value_t = 1.0, allow_hyphen_values = true, value_parser = within(-1e6..=1e6))]
    vx: f64,
    /// The flow down a column
    #[arg(long, default_value_t = 1.0, allow_hyphen_values = true, value_parser = within(-1e6..=1e6))]
    vy: f64,
    /// e, the width of the soft step
    #[arg(long, visible_alias = "e", value_name = "E", default_value = "1e-10", value_parser = within(1e-30..=1e6))]
    step_width: f64,
    /// The most sweeps of a window
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..=5000))]
    sweep_limit: u32,
    /// A window stops when the mean change of a sweep is at most this
    #[arg(long, value_name = "X", default_value = "1e-5", value_parser = within(0.0..=1.0))]
    cutoff: f64,
}

/// Under this name, clap takes the list as one value.
type Sizes = Vec<[usize; 2]>;

pub(crate) enum Source {
    Maps(Maps),
    Film(Film),
}

/// A video, or one launch's windows.
pub struct Case {
    pub(crate) source: Source,
    pub(crate) rule: Rule,
}

impl Args {
    pub(crate) fn cases(self) -> Result<Vec<Case>> {
        let style = if self.as_rodinia { Style::Rodinia } else { Style::Mended { rows: self.rows } };
        let frames = self.frames.map(|frames| frames as usize);
        let footage = self.video.into_iter().map(Footage::File);
        let footage = footage.chain(self.synthetic.iter().map(|cells| Footage::Synthetic(*cells as usize)));
        let films = footage.map(|footage| Film::new(footage, frames, style.clone()).map(Source::Film));

        let file = |path: &PathBuf| Ok((path.clone(), path.metadata().map_err(Error::at(path))?.len()));
        let files = self.edge_map.iter().map(file).collect::<Result<Vec<_>>>()?;
        let origins =
            files.chunks(if self.together { files.len() } else { 1 }).map(|files| Origin::Files(files.into()));
        let generated = self.cells.iter().map(|cells| Origin::Generated(*cells as usize, self.window.clone()));
        let maps =
            origins.chain(generated).map(|origin| Ok(Source::Maps(Maps { origin, repeat: self.repeat as usize })));

        let (flow, limit) = ([self.vx as f32, self.vy as f32], self.sweep_limit as usize);
        let rule = Rule { flow, step_width: self.step_width, limit, cutoff: self.cutoff };
        films.chain(maps).map(|source| source.map(|source| Case { source, rule })).collect()
    }
}

impl Case {
    /// `NAME=VALUE`, or `NAME` alone, for each flag beyond the source that is not at its default.
    fn modifiers(&self) -> Vec<String> {
        let mut all = Vec::new();
        let mut add = |applies: bool, text: String| all.extend(applies.then_some(text));
        match &self.source {
            Source::Maps(Maps { origin, repeat }) => {
                if let Origin::Generated(_, sizes) = origin {
                    let spelled: Vec<_> = sizes.iter().map(|[rows, cols]| format!("{rows}x{cols}")).collect();
                    add(*sizes != [WINDOW], format!("window={}", spelled.join(",")));
                }
                add(*repeat > 1, format!("repeat={repeat}"));
            }
            Source::Film(film) => {
                add(true, format!("frames={}", film.frames));
                match &film.style {
                    Style::Mended { rows: Some(rows) } => add(true, format!("rows={}-{}", rows.start(), rows.end())),
                    style => add(*style == Style::Rodinia, "as-rodinia".into()),
                }
            }
        }
        let (Rule { flow: [vx, vy], step_width, limit, cutoff }, usual) = (self.rule, Rule::default());
        add(vx != 1.0, format!("vx={vx}"));
        add(vy != 1.0, format!("vy={vy}"));
        add(step_width != usual.step_width, format!("step-width={step_width:e}"));
        add(limit != usual.limit, format!("sweep-limit={limit}"));
        add(cutoff != usual.cutoff, format!("cutoff={cutoff:e}"));
        all
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        let stem = |path: &PathBuf| path.file_stem().unwrap_or(path.as_os_str()).display().to_string();
        let source = match &self.source {
            Source::Maps(Maps { origin: Origin::Files(files), .. }) => {
                files.iter().map(|(path, _)| stem(path)).collect::<Vec<_>>().join("+")
            }
            Source::Maps(Maps { origin: Origin::Generated(cells, _), .. }) => format!("cells={cells}"),
            Source::Film(Film { footage: Footage::File(path), .. }) => stem(path),
            Source::Film(Film { footage: Footage::Synthetic(cells), .. }) => format!("synthetic={cells}"),
        };
        [vec![source], self.modifiers()].concat().join(",")
    }

    fn arguments(&self) -> Vec<String> {
        let flags = self.modifiers().into_iter().map(|flag| format!("--{flag}"));
        match &self.source {
            Source::Maps(Maps { origin: Origin::Files(files), .. }) => {
                let paths = files.iter().map(|(path, _)| format!("--edge-map={}", path.display()));
                paths.chain((files.len() > 1).then(|| "--together".into())).chain(flags).collect()
            }
            Source::Maps(Maps { origin: Origin::Generated(cells, _), .. }) => {
                [format!("--cells={cells}")].into_iter().chain(flags).collect()
            }
            Source::Film(Film { footage: Footage::File(path), .. }) => {
                flags.chain(["--".into(), path.display().to_string()]).collect()
            }
            Source::Film(Film { footage: Footage::Synthetic(cells), .. }) => {
                [format!("--synthetic={cells}")].into_iter().chain(flags).collect()
            }
        }
    }

    fn footprint(&self) -> Footprint {
        match &self.source {
            Source::Maps(maps) => maps.footprint(),
            Source::Film(film) => film.footprint(),
        }
    }

    /// The host takes seconds for a frame's windows, and so do most kernels on a CPU.
    fn irrelevant_variants(&self) -> Vec<&'static str> {
        let (is_long, kernels): (_, &[_]) = match &self.source {
            Source::Maps(maps) => (maps.pixels() > 2e5, &[]),
            Source::Film(film) => (film.frames > 3, &["baseline", "hard-step", "global", "strips", "patches", "simd"]),
        };
        kernels.iter().copied().chain(is_long.then_some("host")).collect()
    }
}

fn windows(text: &str) -> Result<Sizes, &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=1 << 30).contains(side));
    let size = |text: &str| text.split_once(['x', 'X']).and_then(|(rows, cols)| Some([side(rows)?, side(cols)?]));
    text.split(',').map(size).collect::<Option<_>>().ok_or("expected ROWSxCOLUMNS, such as 41x81")
}

fn rows(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let ends: Option<Vec<u32>> =
        text.replace("..", "-").split(['-', ':', ',']).map(|end| end.trim().parse().ok()).collect();
    match ends.as_deref() {
        Some(&[first, last]) if first <= last => Ok(first as usize..=last as usize),
        _ => Err("expected FIRST-LAST, such as 165-306"),
    }
}

fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("expected a number from {:e} to {:e}", range.start(), range.end()))
    }
}
