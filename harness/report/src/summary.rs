//! `summary.md`: the answer, without plots or single cases.

use super::sheet::{Sheet, markdown};
use super::{Report, answer, claims, facts, ratios, rivals};

pub(super) fn text(report: &Report) -> String {
    let list = |lines: &[String]| lines.iter().map(|line| format!("- {}\n", markdown(line))).collect::<String>();
    let answers = answer::answers(&report.units);
    let mut parts = vec![format!("# {}\n", markdown(&report.title())), list(&report.alarms)];
    parts.extend(
        (!answers.is_empty()).then(|| [answers.markdown(), format!("{}\n", answer::KEY)]).into_iter().flatten(),
    );
    parts.push(list(&[answer::footnotes(&report.units), report.remarks.clone()].concat()));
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
        let mut lines = Vec::new();
        for group in rivals::groups(&unit.records) {
            let (all, own) = (rivals::joined(&group), group.iter().map(|task| (*task, ratios::of_task(task))));
            for (records, sentences) in own.chain([(&all[..], ratios::of_winners(&all))]) {
                lines.extend(sentences.iter().map(|line| format!("{}: {line}", rivals::name(records))));
            }
        }
        let facts = facts::environment(unit).into_iter().map(|(name, value)| ([name, value], false));
        parts.push(format!("## On {}\n", markdown(&unit.label)));
        parts.extend([list(&lines), Sheet::new(["environment", "value"], facts).markdown()]);
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
