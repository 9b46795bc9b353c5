//! `summary.md`: the answer, without plots or single cases.

use super::sheet::{Sheet, markdown};
use super::{Report, answer, claims, facts, view};

pub(super) fn text(report: &Report) -> String {
    let list = |lines: &[String]| lines.iter().map(|line| format!("- {}\n", markdown(line))).collect::<String>();
    let answers = answer::answers(&report.units);
    let mut parts = vec![format!("# {}\n", markdown(&report.title())), list(&report.alarms)];
    parts.extend(
        (!answers.is_empty()).then(|| [answers.markdown(), format!("{}\n", answer::KEY)]).into_iter().flatten(),
    );
    parts.push(list(&report.remarks));
    if report.studies().next().is_some() {
        parts.extend([
            "## Published claims\n".into(),
            claims::rule() + "\n",
            claims::overview(report.studies()).markdown(),
        ]);
    }
    for study in report.studies() {
        let (sheet, preface) = claims::sheet(study);
        parts.extend([
            format!("### {}\n", markdown(&claims::heading(study))),
            markdown(&preface) + "\n",
            sheet.markdown(),
        ]);
    }
    for unit in &report.units {
        let ratios = unit
            .tasks()
            .flat_map(|task| view::summary(task).into_iter().map(|line| format!("{}: {line}", task[0].benchmark)));
        let facts = facts::environment(unit).into_iter().map(|(name, value)| ([name, value], false));
        parts.push(format!("## On {}\n", markdown(&unit.label)));
        parts.extend([list(&ratios.collect::<Vec<_>>()), Sheet::new(["environment", "value"], facts).markdown()]);
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
