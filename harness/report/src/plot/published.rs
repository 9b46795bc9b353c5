//! Published figures beside measured ones.

use super::axis::Axis;
use super::marks::{self, Mark, Row};
use super::picture::Picture;
use super::style::{Style, Styles, UPRIGHT};
use kernelmark_model::text::{distinct, spelling};
use kernelmark_model::{Claim, Study};

/// A panel for each unit, with the claims that were measured.
pub(super) fn draw(picture: &mut Picture, study: &Study, styles: &Styles) {
    let claims = || study.claims.iter().filter(|claim| claim.measured.is_some());
    let [has_problems, has_kernels] = [|claim: &Claim| claim.problem.clone(), |claim: &Claim| claim.name.clone()]
        .map(|part| distinct(claims().map(part)).len() > 1);
    let row = |picture: &Picture, claim: &Claim| {
        let published = Mark { name: "published".into(), style: Style::ink(UPRIGHT), value: claim.published };
        let (name, style) = (picture.tagged(&claim.variant, claim.kind), styles.named(&claim.variant, claim.kind));
        let measured = claim.measured.map(|value| Mark { name, style, value });
        let name = match (has_problems, has_kernels) {
            (true, true) => format!("{}: {}", claim.problem, claim.name),
            (true, false) => claim.problem.clone(),
            _ => claim.name.clone(),
        };
        Row { name, marks: [published].into_iter().chain(measured).collect(), cells: vec![spelling(claim.verdict)] }
    };
    for unit in distinct(claims().map(|claim| &claim.unit)) {
        let rows: Vec<_> = claims().filter(|claim| claim.unit == *unit).map(|claim| row(picture, claim)).collect();
        marks::draw(
            picture,
            &rows,
            &[[String::new(), "verdict".into()]],
            &Axis::plain(&unit.replacen("x ", "speed over ", 1)),
        );
    }
}
