//! Published claims as tables.

use crate::Screen;
use crate::sheet::{Need, Sheet, Tone};
use kernelmark_model::text::{figure, spelling};
use kernelmark_model::{Agreement, Claim, Study};

/// The rule, as it is stated above the claims.
pub fn rule() -> String {
    use super::rule::{ABSOLUTE, RELATIVE};
    format!(
        "On the same kind of hardware, a figure is reproduced if it is within a factor of {ABSOLUTE} of the published \
         one. On other hardware of the same class, GPU or CPU, a ratio between two variants is reproduced if it is \
         within a factor of {RELATIVE}. Outside those, in either direction, it differs. All else is not comparable."
    )
}

pub(crate) fn heading(study: &Study) -> String {
    format!("{}: published for {}, measured on {}", study.title, study.hardware, study.device)
}

/// How many claims have each verdict.
pub(crate) fn tally<'a>(claims: impl Iterator<Item = &'a Claim> + Clone) -> [usize; 3] {
    [Agreement::Reproduced, Agreement::Differs, Agreement::NotComparable]
        .map(|verdict| claims.clone().filter(|claim| claim.verdict == verdict).count())
}

/// A row for each study.
pub(crate) fn overview<'a>(studies: impl Iterator<Item = &'a Study>) -> Sheet {
    let row = |study: &Study| {
        let [yes, no, neither] = tally(study.claims.iter()).map(|count| count.to_string());
        ([study.title.clone(), study.hardware.clone(), study.device.clone(), yes, no, neither], false)
    };
    Sheet::new(
        ["study", "published for", "measured on", "#reproduced", "#differs", "#not comparable"],
        studies.map(row),
    )
}

/// A study's claims, and what is said once because it holds for them all.
pub(crate) fn sheet(study: &Study) -> (Sheet, String) {
    let shared = |text: fn(&Claim) -> &String| {
        let first = text(study.claims.first()?);
        study.claims.iter().all(|claim| text(claim) == first).then_some(first.as_str())
    };
    let (problem, reason) = (shared(|claim| &claim.problem), shared(|claim| &claim.reason));
    let row = |claim: &Claim| {
        let own = |shared: Option<&str>, text: &String| if shared.is_some() { String::new() } else { text.clone() };
        let ratio =
            claim.measured.filter(|_| claim.verdict != Agreement::NotComparable).map(|own| own / claim.published);
        let cells = [
            own(problem, &claim.problem),
            claim.name.clone(),
            claim.variant.clone(),
            figure(claim.published),
            claim.measured.map(figure).unwrap_or_default(),
            claim.unit.clone(),
            ratio.map(figure).unwrap_or_default(),
            spelling(claim.verdict),
            own(reason, &claim.reason),
        ];
        (cells, false)
    };
    let headings = ["case", "kernel", "variant", "#published", "#measured", "unit", "#ratio", "verdict", "why"];
    let said = [("Case: ", problem), ("Why: ", reason)].map(|(what, text)| Some(format!("{what}{}.", text?)));
    let preface =
        [Some(format!("Source: {}.", study.source)), Some(study.note.clone())].into_iter().chain(said).flatten();
    let sheet = Sheet::new(headings, study.claims.iter().map(row));
    (
        sheet.needing(Need::Note, &["why"]).needing(Need::High, &["variant", "ratio"]),
        preface.collect::<Vec<_>>().join(" "),
    )
}

/// Every study, for the terminal.
pub fn terminal(studies: &[Study], screen: Screen) -> String {
    let one = |study: &Study| {
        let (sheet, preface) = sheet(study);
        screen.say(&heading(study), Tone::Heading) + &screen.paragraph(&preface) + &sheet.terminal(screen) + "\n"
    };
    studies.iter().map(one).chain([overview(studies.iter()).terminal(screen)]).collect()
}
