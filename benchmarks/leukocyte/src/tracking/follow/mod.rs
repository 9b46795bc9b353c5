//! Following cells through a video: each has a window and a snake of its own size, for as long as that is believed.

mod belief;
mod cast;
mod check;
pub(super) mod device;
pub(super) mod outline;
pub(super) mod snake;

pub(super) use cast::{Cast, End, Member};

use super::engines::Engine;
use super::pipeline::{Task, Tracks};
use super::{Threads, check::digest_of};
use crate::video::Frame;
use bytemuck::cast_slice;
use kernelmark_harness::Result;
use kernelmark_harness::device::{Application, digest};
use snake::Point;

pub(super) fn distance(a: Point, b: Point) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

/// Each frame is read while the engine works on the one before.
pub(super) fn track<E: Engine>(
    task: &Task,
    (engine, application): (&E, &mut Application),
    mut cast: Cast,
    mut read: impl FnMut(&mut Application) -> Result<Frame>,
) -> Result<Tracks> {
    let mut tracks = Tracks::new(cast.ends.len());
    let record = |tracks: &mut Tracks, cast: &Cast| {
        tracks.add_frame(cast.members.iter().map(|member| (member.number, member.state.place(), member.radius())));
    };
    record(&mut tracks, &cast);
    let (mut next, mut loaded) = ((task.frames > 0).then(|| read(application)).transpose()?, 0);
    for index in 1..=task.frames {
        let frame = next.take().expect("it was read ahead");
        let mut read_next = |application: &mut Application| {
            (index < task.frames).then(|| read(application)).transpose().map(|frame| next = frame)
        };
        let members = &cast.members[..];
        if members.is_empty() {
            read_next(application)?;
        } else {
            let is_new = std::mem::replace(&mut loaded, members.len()) != members.len();
            let (states, solved) = engine.follow(application, &frame, (members, is_new), &mut read_next)?;
            application.check(|application| {
                let solved = solved(application)?;
                let before = Vec::from_iter(members.iter().map(|member| member.state));
                let key = digest(&[
                    digest_of(&solved),
                    digest::<f32>(cast_slice(&before)),
                    digest::<f32>(cast_slice(&states)),
                ]);
                task.frame_check.check((index, key), members.len(), |at, rule| {
                    let field = || solved[at].check(members[at].number, rule);
                    check::check(&frame, (&members[at], &solved[at], &states[at]), field)
                })?;
                tracks.samples.extend(task.is_checked(index).then_some(solved).into_iter().flatten());
                Ok(())
            })?;
            cast.advance(&states);
        }
        record(&mut tracks, &cast);
        application.end_stage("belief");
    }
    Ok(Tracks { ends: cast.ends, ..tracks })
}

/// The frames that each cell has a window in. With its edge map for a field, a snake nearly always does the same.
pub(super) fn lifetimes(task: &Task, mut cast: Cast) -> Result<Vec<usize>> {
    let (mut lifetimes, mut read) = (vec![0; cast.ends.len()], task.video.reader(1));
    for _ in 0..task.frames {
        let (frame, members) = (read()?, &cast.members);
        members.iter().for_each(|member| lifetimes[member.number] += 1);
        cast.advance(&Threads::All.map(members.len(), |at| {
            let window = members[at].cell.window(&frame, &members[at].state);
            members[at].cell.moved(&members[at].state, &window, &window.edges)
        }));
    }
    Ok(lifetimes)
}
