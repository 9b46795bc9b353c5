//! `kernelmark report`: its arguments, and where it may write.

use crate::console::print;
use crate::invocation::{self, STYLES};
use crate::options::{Destination, trimmed};
use crate::{Entry, Error, FAILED, Result, files_of, note};
use kernelmark_model::{RESULTS, Run};
use kernelmark_report::{Folder, Report, Screen, Selection, paper, read_runs};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Merge {
    /// A run's folder, or a folder of them
    #[arg(value_name = "DIR", required = true)]
    runs: Vec<PathBuf>,
    #[command(flatten)]
    to: Destination,
    /// Only these benchmarks
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = trimmed)]
    benchmark: Vec<String>,
    /// Only the cases of this name, in which * stands for any text. Repeatable
    #[arg(long, value_name = "NAME")]
    case: Vec<String>,
    /// Only these variants, in this order
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = trimmed)]
    variant: Vec<String>,
    /// Show a benchmark, case, variant, device or label under another name. Repeatable
    #[arg(long, value_name = "OLD=NEW")]
    rename: Vec<String>,
    /// In place of the page, write figures without titles as PDF and SVG, and tables as LaTeX
    #[arg(long)]
    paper: bool,
    /// The width of the paper's column, in in, mm, cm or pt
    #[arg(long, value_name = "LENGTH", requires = "paper", default_value = "3.33in", value_parser = points)]
    width: f64,
    /// Print a table for every case, with every column and the reason for every skip
    #[arg(long, short)]
    verbose: bool,
}

/// A length in PDF's points, of which an inch has 72. TeX's, which `\the\columnwidth` prints, are smaller.
fn points(text: &str) -> Result<f64, &'static str> {
    let inches =
        |(unit, in_an_inch): (&str, f64)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? / in_an_inch);
    let inches = [("in", 1.0), ("mm", 25.4), ("cm", 2.54), ("pt", 72.27)].into_iter().find_map(inches);
    inches
        .filter(|own| (2.5..=7.5).contains(own))
        .map(|own| 72.0 * own)
        .ok_or("expected from 2.5in to 7.5in, such as 85mm")
}

impl Merge {
    pub fn run(self, entries: &[Entry]) -> Result<u8> {
        let stored = read_runs(&self.runs)?;
        // A family's name, such as `conv`, stands for those of its benchmarks that ran.
        let members = |name: String| {
            let has_run =
                |entry: &&Entry| stored.iter().flat_map(|run| &run.records).any(|own| own.benchmark == entry.name);
            let members = Vec::from_iter(entries.iter().filter(|entry| entry.answers_to(&name)).filter(has_run));
            if members.is_empty() { vec![name] } else { members.iter().map(|entry| entry.name.clone()).collect() }
        };
        let benchmarks = self.benchmark.into_iter().flat_map(members).collect();
        let selection = Selection { benchmarks, cases: self.case, variants: self.variant, renames: self.rename };
        if let Some(own) = self.to.out.as_ref().map(|out| out.join(RESULTS)).filter(|own| own.exists()) {
            let json = |runs: &[Run]| serde_json::to_value(runs).ok();
            if json(&[Run::read(&own)?]) != json(&stored) {
                return Err(Error::Input(format!("{} is of another run; name another folder", own.display())));
            } else if self.paper || !selection.is_whole() {
                return Err(Error::Input(format!(
                    "the files beside {} are of the whole run; name another folder",
                    own.display()
                )));
            }
        }
        let runs = selection.apply(stored)?;
        let mut report = Report::merged(&runs);
        report.has_named_variants = !selection.variants.is_empty();
        let (path, styles) = (invocation::folder(&self.to, "report")?, files_of(entries).toml(STYLES)?);
        let written = if self.paper {
            paper::write(&report, &styles, self.width, &path, self.to.overwrite)?;
            format!("the figures and tables are in {}; pdflatex {} shows them all", path.display(), paper::PREVIEW)
        } else {
            Folder::claim(&path, self.to.overwrite, styles)?.save_report(&report)?;
            format!("report.html, summary.md, results.csv and the plots are in {}", path.display())
        };
        print(&Screen::standard(self.verbose).report(&report))?;
        note!("{written}");
        Ok(FAILED * u8::from(!report.alarms.is_empty()))
    }
}
