//! `report.html`: one page that needs no other file.

use super::plot::Plot;
use super::{table, view};
use crate::record::{Record, Run};
use minijinja::{Environment, Value, context};
use std::io::{self, Write};

pub(super) fn write(run: &Run, plots: &[Plot], out: &mut dyn Write) -> io::Result<()> {
    let case = |case: &[Record]| {
        let row = |record: &Record| context!(cells => view::cells(record, case), failed => record.status.is_failure());
        context!(name => case[0].case, rows => case.iter().map(row).collect::<Value>())
    };
    let task = |(index, task): (usize, &[Record])| {
        // Plotters escapes the text in its SVG.
        let own = plots.iter().filter(|plot| plot.task == index).map(|plot| Value::from_safe_string(plot.svg.clone()));
        context! {
            benchmark => task[0].benchmark,
            device => task[0].device,
            summary => view::summary(task),
            plots => own.collect::<Value>(),
            cases => view::cases(task).map(case).collect::<Value>(),
        }
    };
    let device = |device| context!(info => device, facts => table::device_facts(device));
    let failures = run.records.iter().filter(|record| record.status.is_failure());
    let page = context! {
        started => run.started,
        version => run.version,
        system => run.system,
        command => run.command.join(" "),
        columns => view::COLUMNS,
        failures => failures.map(Value::from_serialize).collect::<Value>(),
        tasks => view::tasks(&run.records).enumerate().map(task).collect::<Value>(),
        devices => run.devices.iter().map(device).collect::<Value>(),
    };
    // The name's ending turns escaping on.
    let html = Environment::new().render_named_str("page.html", include_str!("page.html"), page);
    out.write_all(html.map_err(io::Error::other)?.as_bytes())
}
