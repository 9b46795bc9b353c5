//! Figures and tables for a paper, and a document that shows them all.

use super::contest::Contest;
use super::plot::{self, Medium, Names, Plot, Styles};
use super::quantity::{Measure, preparation_and};
use super::sheet::{Column, Sheet, Tone, latex};
use super::survey::Unit;
use super::{Report, answer, csv, energy, rivals, view, winners};
use kernelmark_model::files::{taken, write_atomically};
use kernelmark_model::text::{distinct, folder_name, spelling};
use kernelmark_model::{Error, Record, Result};
use rayon::prelude::*;
use std::io;
use std::path::Path;

/// The document's name.
pub const PREVIEW: &str = "kernelmark-preview.tex";
/// The most cases in one table, which cannot run over a page.
const ROWS: usize = 24;

struct Table {
    /// Its file name without an extension.
    name: String,
    caption: Vec<String>,
    latex: String,
}

/// Writes them for a column of so many points. No file is replaced without `overwrite`.
pub fn write(report: &Report, styles: &Styles, points: f64, folder: &Path, overwrite: bool) -> Result<()> {
    let files = files(report, styles, points).map_err(Error::at(folder))?;
    if let Some(file) = files.iter().map(|(name, _)| folder.join(name)).find(|file| !overwrite && file.exists()) {
        return Err(taken(&file));
    }
    std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
    files.iter().try_for_each(|(name, bytes)| write_atomically(&folder.join(name), |file| file.write_all(bytes)))
}

fn files(report: &Report, styles: &Styles, points: f64) -> io::Result<Vec<(String, Vec<u8>)>> {
    let plots = plot::plots(report, styles, Medium::Paper(points))?;
    let caption = [vec![report.title()], answer::devices(&report.units), answer::footnotes(&report.units)].concat();
    let mut tables =
        vec![Table { name: "answer".into(), caption, latex: answer::brief(&report.units).latex(points, false) }];
    tables.extend(report.units.iter().flat_map(|unit| tables_of(unit, points)));

    let preview = preview(&tables, &plots, points);
    let mut table = Vec::new();
    csv::write(report.runs, &mut table)?;
    let mut files = vec![(PREVIEW.to_owned(), preview.into_bytes()), (csv::FILE.into(), table)];
    files.extend(tables.into_iter().map(|table| (table.name + ".tex", table.latex.into_bytes())));
    files.extend(plots.iter().map(|plot| (plain(&plot.name) + ".svg", plot.svg.clone().into_bytes())));
    let pdfs: io::Result<Vec<_>> = plots.par_iter().map(|plot| Ok((plain(&plot.name) + ".pdf", plot.pdf()?))).collect();
    Ok([files, pdfs?].concat())
}

/// Each of them with a caption that says what its title would have, and its file.
fn preview(tables: &[Table], plots: &[Plot], points: f64) -> String {
    let shown = |kind: &str, body: String, name: &str, caption: &[String]| {
        let (caption, name) = (latex(&caption.join(". ")).replace(',', ",\\allowbreak{}"), latex(name));
        format!("\\shown{{{kind}}}{{{body}}}{{{caption}.}}{{{name}}}\n")
    };
    let tables =
        tables.iter().map(|own| shown("table", format!("\\input{{{}.tex}}", own.name), &own.name, &own.caption));
    let figure = |own: &Plot| {
        let name = plain(&own.name);
        shown("figure", format!("\\includegraphics{{{name}.pdf}}"), &name, &own.caption)
    };
    include_str!("preview.tex")
        .replace("COLUMNS", if points < 260.0 { "twocolumn" } else { "onecolumn" })
        .replace("WIDTH", &format!("{points:.2}bp"))
        .replace("CONTENTS", &String::from_iter(tables.chain(plots.iter().map(figure))))
}

/// A file's name that LaTeX takes as it is.
fn plain(name: &str) -> String {
    folder_name(name).display().to_string().replace(['.', ','], "_")
}

fn tables_of(unit: &Unit, points: f64) -> Vec<Table> {
    let mut tables = Vec::new();
    let mut add = |records: &[Record], kind: &str, page: usize, about: Vec<String>, latex: String| {
        let (name, page) = (rivals::name(records), if page == 0 { String::new() } else { format!("-{}", page + 1) });
        let caption = [format!("{name} on {}", unit.label)].into_iter().chain(about).collect();
        tables.push(Table { name: plain(&format!("{name}-device{}-{kind}{page}", unit.number)), caption, latex });
    };
    for group in rivals::groups(&unit.records) {
        let all = rivals::joined(&group);
        let ((short, shared), names) = (view::short_names(&all, true), Names::new(&all, Medium::Paper(points)));
        let shared = Vec::from_iter(shared.map(|parts| format!("All with {parts}")));
        let counted = all[0].iterations.map_or("one launch".into(), preparation_and);
        for (page, (cases, short)) in Vec::from_iter(view::cases(&all)).chunks(ROWS).zip(short.chunks(ROWS)).enumerate()
        {
            let numbers = Vec::from_iter(cases.iter().map(|case| names.of(case).clone()));
            if names.are_numbers {
                let key = Sheet::of(
                    [Column::figures("case", &numbers), Column::text("name", short)],
                    vec![Tone::Plain; short.len()],
                );
                add(&all, "cases", page, [vec!["The cases".into()], shared.clone()].concat(), key.latex(points, true));
            }
            let about = [vec![format!("The winner of each case, by the time of {counted}")], shared.clone()].concat();
            add(&all, "winners", page, about, winners::by_case(&cases.concat(), &numbers).latex(points, false));
        }
        for task in &group {
            let cases = Vec::from_iter(view::cases(task).filter(|case| Contest::of(case).is_some()));
            let times = Vec::from_iter(task.iter().filter_map(Record::total_ms));
            let measure = Measure::of_time(10.0 * times.iter().copied().fold(f64::INFINITY, f64::min));
            for (page, cases) in cases.chunks(ROWS).enumerate() {
                let about =
                    format!("The time of {counted} in {}, with the least in bold", measure.name.replace('u', "µ"));
                add(
                    task,
                    "times",
                    page,
                    [vec![about], shared.clone()].concat(),
                    times_of(cases, &names, &measure).latex(points, true),
                );
            }
            let sustained = cases.iter().filter(|case| case.iter().any(|record| record.sustained.is_some()));
            for (page, case) in sustained.take(view::DETAILED_CASES).enumerate() {
                let about = [vec![case[0].case.clone(), "Under sustained load".into()], energy::remarks(case)].concat();
                add(task, "sustained", page, about, energy::sheet(case).latex(points, false));
            }
            let totals = cases.iter().filter_map(|case| Some((case, winners::by_launches(Contest::of(case)?)?)));
            for (page, (case, sheet)) in totals.take(view::DETAILED_CASES).enumerate() {
                let about = vec![case[0].case.clone(), "The winner by preparation + launches".into()];
                add(task, "totals", page, about, sheet.latex(points, false));
            }
        }
    }
    tables
}

/// Every variant's time on every case. Whichever of those are more have the rows.
fn times_of(cases: &[&[Record]], names: &Names, measure: &Measure) -> Sheet {
    let ran =
        cases.iter().flat_map(|case| *case).filter(|record| record.timing.is_some() || record.status.is_failure());
    let variants = distinct(ran.map(|record| &record.variant));
    let cell = |case: &[Record], variant: &str| {
        let record = view::named(case, variant).filter(|own| own.timing.is_some() || own.status.is_failure());
        let text =
            record.map_or("–".into(), |own| own.total_ms().map_or(spelling(own.status), |ms| measure.figure(ms)));
        (text, view::speedup(record, view::fastest(case.iter())) == Some(1.0))
    };
    let column = |heading: &str, cells: Vec<(String, bool)>| {
        let best = cells.iter().enumerate().filter(|(_, (_, is_best))| *is_best).map(|(row, _)| row);
        Column::figures(heading, cells.iter().map(|(text, _)| text)).best_in(best)
    };
    let corner = format!("time in {}", measure.name.replace('u', "µ"));
    let (first, columns, rows) = if variants.len() > cases.len() {
        let columns =
            cases.iter().map(|case| column(names.of(case), variants.iter().map(|name| cell(case, name)).collect()));
        (Column::text(&corner, &variants), Vec::from_iter(columns), variants.len())
    } else {
        let columns = variants.iter().map(|name| column(name, cases.iter().map(|case| cell(case, name)).collect()));
        (Column::text(&corner, cases.iter().map(|case| names.of(case))), columns.collect(), cases.len())
    };
    Sheet::of([first].into_iter().chain(columns), vec![Tone::Plain; rows])
}
