//! The check of a frame's windows and snakes: each against f64, from the same state and the same field.

use super::cast::Member;
use super::distance;
use super::snake::State;
use crate::tracking::fields::Solved;
use crate::video::Frame;
use kernelmark_harness::check::Mismatch;

/// The error allowed in an edge map and in a snake's slopes, for each unit of the window's steepest slope.
const EDGE_TOLERANCE: f64 = 1e-5;
const SLOPE_TOLERANCE: f64 = 1e-2;
/// That allowed in a snake's place, move and growth, in pixels, beside the spacing of f32 at that place.
const SNAKE_TOLERANCE: f64 = 1e-2;
/// A change in its last move that is too small to matter.
const PUSH: f32 = 2e-4;

/// The first pair of an expected and an actual value that are further apart than this, and its number.
fn first_fault(pairs: impl Iterator<Item = (f64, f64)>, tolerance: f64) -> Option<(usize, String)> {
    let (at, (expected, actual)) =
        pairs.enumerate().find(|(_, (expected, actual))| actual.is_nan() || (expected - actual).abs() > tolerance)?;
    Some((at, format!("expected {expected:.6}, actual {actual:.6}")))
}

fn widened<'a>(expected: &'a [f32], actual: &'a [f32]) -> impl Iterator<Item = (f64, f64)> {
    expected.iter().zip(actual).map(|(expected, actual)| (f64::from(*expected), f64::from(*actual)))
}

/// `member` is as it was before the frame. The field is checked by `check_field`, between the two.
pub(super) fn check(
    frame: &Frame,
    (member, solved, actual): (&Member, &Solved, &State),
    check_field: impl FnOnce() -> Result<(), Mismatch>,
) -> Result<(), Mismatch> {
    let (number, window) = (member.number, member.cell.window(frame, &member.state));
    let steepest = window.slopes.fold(1.0, |steepest, slope| slope.abs().max(steepest));
    let edges = window.edges.iter().copied().zip(solved.edges.iter().copied());
    if let Some((at, how)) = first_fault(edges, EDGE_TOLERANCE * steepest) {
        let (row, col) = (at / member.cell.side, at % member.cell.side);
        return Err(Mismatch(format!("the window of cell {number}, at [{row}, {col}]: {how}")));
    }
    check_field()?;

    let numbers = |State { centre: [x, y], last_move: [across, down], growth, .. }| [x, y, across, down, growth];
    let expected = member.cell.moved(&member.state, &window, &solved.field);
    let spacing = 2.0 * f32::EPSILON * expected.centre[0].max(expected.centre[1]);
    let fault = |leeway: f64| {
        let tolerance = SNAKE_TOLERANCE + f64::from(spacing) + leeway;
        let fault = first_fault(widened(&numbers(expected), &numbers(*actual)), tolerance);
        fault.map(|(at, how)| (["x", "y", "move in x", "move in y", "growth"][at].to_owned(), how)).or_else(|| {
            let fault = first_fault(widened(&expected.slopes, &actual.slopes), (SLOPE_TOLERANCE + leeway) * steepest);
            fault.map(|(at, how)| (format!("slope {at}"), how))
        })
    };
    // Between two ridges, the least push decides where a snake goes, in f64 too.
    let pushed = |push: [f32; 2]| {
        let last_move = [0, 1].map(|axis| member.state.last_move[axis] + push[axis] * (PUSH + 2.0 * spacing));
        distance(
            member.cell.moved(&State { last_move, ..member.state }, &window, &solved.field).place(),
            expected.place(),
        )
    };
    let leeway = || [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]].into_iter().map(pushed).fold(0.0, f64::max);
    let fault = fault(0.0).and_then(|_| fault(leeway()));
    fault.map_or(Ok(()), |(part, how)| Err(Mismatch(format!("the snake of cell {number}, in its {part}: {how}"))))
}
