//! Which cells are still followed, and why the others are not.

use super::belief::Belief;
use super::distance;
use super::snake::{Cell, Point, State};

/// Two cells meet only once they are this many pixels nearer than they were found.
const APPROACH: f64 = 2.0;
/// They have merged when their outlines overlap by this many, or are this near and one is lost.
const MERGED_OVERLAP: f64 = 2.0;
/// A cell has left when its outline is this many pixels beyond the outermost ones.
const OVERHANG: f64 = 1.0;

/// Why a track ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Lost,
    Left,
    /// With the cell of that number.
    Merged(usize),
}

/// A cell that is still followed.
pub struct Member {
    pub number: usize,
    pub cell: Cell,
    pub state: State,
    start: Point,
    belief: Belief,
}

impl Member {
    pub fn radius(&self) -> f64 {
        self.cell.radius + f64::from(self.state.growth)
    }
}

pub struct Cast {
    pub members: Vec<Member>,
    /// Of every cell that was found.
    pub ends: Vec<Option<End>>,
    /// The rows and columns of a frame.
    size: [usize; 2],
}

impl Cast {
    pub fn new(found: Vec<(Cell, State)>, size: [usize; 2]) -> Self {
        let member = |(number, (cell, state)): (usize, (Cell, State))| Member {
            number,
            cell,
            state,
            start: state.place(),
            belief: Belief::new(&state),
        };
        Self { ends: vec![None; found.len()], members: found.into_iter().enumerate().map(member).collect(), size }
    }

    /// Takes each member's snake in the next frame, and drops those that end there.
    pub fn advance(&mut self, states: &[State]) {
        for (member, after) in self.members.iter_mut().zip(states) {
            // What is not believed is left where it last was.
            let is_believed = member.belief.holds(&member.state, after);
            member.state = if is_believed { *after } else { member.state };
            let ([x, y], [bottom, right]) = (member.state.place(), self.size.map(|size| size as f64 - 1.0));
            let room = x.min(y).min(right - x).min(bottom - y) - member.radius();
            self.ends[member.number] = match is_believed {
                true => (room < -OVERHANG).then_some(End::Left),
                false => Some(if room < OVERHANG { End::Left } else { End::Lost }),
            };
        }
        for [one, other] in self.merging() {
            (self.ends[one], self.ends[other]) = (Some(End::Merged(other)), Some(End::Merged(one)));
        }
        self.members.retain(|member| self.ends[member.number].is_none());
    }

    /// The pairs that have run into each other: deeply, or so that one of them is lost.
    fn merging(&self) -> Vec<[usize; 2]> {
        let span = |member: &Member| [-1.0, 1.0].map(|side| member.state.place()[0] + side * member.radius());
        let (mut sorted, mut pairs) = (Vec::from_iter(&self.members), Vec::new());
        sorted.sort_by(|a, b| span(a)[0].total_cmp(&span(b)[0]));
        for (index, a) in sorted.iter().enumerate() {
            for b in sorted[index + 1..].iter().take_while(|b| span(b)[0] < span(a)[1] + MERGED_OVERLAP) {
                let (apart, numbers) = (distance(a.state.place(), b.state.place()), [a.number, b.number]);
                let is_one_lost = numbers.iter().any(|number| self.ends[*number] == Some(End::Lost));
                let overlap = if is_one_lost { -MERGED_OVERLAP } else { MERGED_OVERLAP };
                if apart < a.radius() + b.radius() - overlap && apart < distance(a.start, b.start) - APPROACH {
                    pairs.push(numbers);
                }
            }
        }
        pairs
    }
}
