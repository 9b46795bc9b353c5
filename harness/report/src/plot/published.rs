//! Published figures beside measured ones.

use super::marks::{self, Mark, Row};
use super::picture::Picture;
use super::style::{Style, Styles, UPRIGHT, tagged};
use kernelmark_model::text::{distinct, spelling};
use kernelmark_model::{Claim, Study};

/// A panel for each unit, with the claims that were measured.
pub(super) fn draw(picture: &mut Picture, study: &Study, styles: &Styles) {
    let claims = || study.claims.iter().filter(|claim| claim.measured.is_some());
    let [has_problems, has_kernels] = [|claim: &Claim| claim.problem.clone(), |claim: &Claim| claim.name.clone()]
        .map(|part| distinct(claims().map(part)).len() > 1);
    let row = |claim: &Claim| {
        let published = Mark { name: "published".into(), style: Style::ink(UPRIGHT), value: claim.published, lane: 0 };
        let (name, style) = (tagged(&claim.variant, claim.kind), styles.named(&claim.variant, claim.kind));
        let measured = claim.measured.map(|value| Mark { name, style, value, lane: 0 });
        let name = match (has_problems, has_kernels) {
            (true, true) => format!("{}: {}", claim.problem, claim.name),
            (true, false) => claim.problem.clone(),
            _ => claim.name.clone(),
        };
        Row { name, marks: [published].into_iter().chain(measured).collect(), cells: vec![spelling(claim.verdict)] }
    };
    for unit in distinct(claims().map(|claim| &claim.unit)) {
        let rows: Vec<_> = claims().filter(|claim| claim.unit == *unit).map(row).collect();
        marks::draw(picture, &rows, &[[String::new(), "verdict".into()]], &unit.replacen("x ", "speed over ", 1));
    }
}
