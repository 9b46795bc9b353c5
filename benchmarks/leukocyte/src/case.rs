//! The command line of leukocyte, and the cases that it names.

use kernelmark_harness::{Error, Footprint, Result};
use std::path::PathBuf;

/// Rodinia's window.
const WINDOW: [usize; 2] = [41, 81];

/// Edge maps from files or from a seed, and the direction of flow.
#[derive(clap::Args)]
pub struct Args {
    /// A .npy file with one edge map or a stack of them. Repeatable
    #[arg(long, value_name = "FILE.npy")]
    edge_map: Vec<PathBuf>,
    /// Generate the edge maps of this many cells. Repeatable
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cells: Vec<u32>,
    /// The size of a generated map
    #[arg(long, value_name = "ROWSxCOLUMNS", default_value = "41x81", value_parser = window)]
    window: [usize; 2],
    /// Solve each map this many times in the one launch
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// The flow along a row
    #[arg(long, default_value_t = 1.0, allow_hyphen_values = true, value_parser = flow)]
    vx: f32,
    /// The flow down a column
    #[arg(long, default_value_t = 1.0, allow_hyphen_values = true, value_parser = flow)]
    vy: f32,
}

#[derive(Clone)]
pub(crate) enum Source {
    File { path: PathBuf, bytes: u64 },
    Generated { cells: usize, window: [usize; 2] },
}

/// One launch's windows.
pub struct Case {
    pub(crate) source: Source,
    pub(crate) repeat: usize,
    pub(crate) flow: [f32; 2],
}

impl Args {
    pub(crate) fn cases(self) -> Result<Vec<Case>> {
        let file = |path: &PathBuf| {
            Ok(Source::File { bytes: path.metadata().map_err(Error::at(path))?.len(), path: path.clone() })
        };
        let generated = |cells: &u32| Ok(Source::Generated { cells: *cells as usize, window: self.window });
        let sources = self.edge_map.iter().map(file).chain(self.cells.iter().map(generated));
        sources
            .map(|source| source.map(|source| Case { source, repeat: self.repeat as usize, flow: [self.vx, self.vy] }))
            .collect()
    }
}

impl Case {
    /// `NAME=VALUE` for each flag beyond the source that is not at its default.
    fn modifiers(&self) -> impl Iterator<Item = String> {
        let window = match self.source {
            Source::Generated { window: window @ [rows, cols], .. } if window != WINDOW => {
                Some(format!("window={rows}x{cols}"))
            }
            _ => None,
        };
        let repeat = (self.repeat > 1).then(|| format!("repeat={}", self.repeat));
        let flow = ["vx", "vy"].into_iter().zip(self.flow).filter(|(_, value)| *value != 1.0);
        window.into_iter().chain(repeat).chain(flow.map(|(name, value)| format!("{name}={value}")))
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        let source = match &self.source {
            Source::File { path, .. } => path.file_stem().unwrap_or_default().display().to_string(),
            Source::Generated { cells, .. } => format!("cells={cells}"),
        };
        self.modifiers().fold(source, |name, modifier| format!("{name},{modifier}"))
    }

    fn arguments(&self) -> Vec<String> {
        let source = match &self.source {
            Source::File { path, .. } => format!("edge-map={}", path.display()),
            Source::Generated { cells, .. } => format!("cells={cells}"),
        };
        [source].into_iter().chain(self.modifiers()).map(|flag| format!("--{flag}")).collect()
    }

    fn footprint(&self) -> Footprint {
        let pixels = match self.source {
            Source::File { bytes, .. } => bytes as f64 / 8.0,
            Source::Generated { cells, window: [rows, cols] } => cells as f64 * rows as f64 * cols as f64,
        };
        // The reference keeps five planes of doubles for each distinct map.
        let buffer = 4.0 * pixels * self.repeat as f64;
        Footprint { buffers: vec![buffer; 2], host: 40.0 * pixels + 6.0 * buffer }
    }
}

fn window(text: &str) -> Result<[usize; 2], &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=1 << 30).contains(side));
    let sides = text.split_once(['x', 'X']).and_then(|(rows, cols)| Some([side(rows)?, side(cols)?]));
    sides.ok_or("expected ROWSxCOLUMNS, such as 41x81")
}

fn flow(text: &str) -> Result<f32, &'static str> {
    text.trim().parse().ok().filter(|value: &f32| value.abs() <= 1e6).ok_or("expected a number from -1e6 to 1e6")
}
