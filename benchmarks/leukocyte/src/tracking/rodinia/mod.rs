//! Tracking as Rodinia does it, faults and all: windows of one size and snakes on the host, and no track ever ends.

mod snake;
mod spline;

pub(super) use snake::Window;

use super::Threads;
use super::check::digest_of;
use super::detect::Peak;
use super::engines::Engine;
use super::pipeline::{Task, Tracks};
use super::plane::gradient;
use crate::imgvf::reference::normalise;
use crate::video::Frame;
use kernelmark_harness::Result;
use kernelmark_harness::device::Application;
use ndarray::ArrayView2;
use snake::Snake;

/// The frames whose mean y a snake is pulled towards.
const RECENT_FRAMES: usize = 10;

/// The x and y that each peak's track starts from. `band` is the frame from row `top` down.
pub(super) fn starts(peaks: &[Peak], band: ArrayView2<f32>, top: usize, threads: Threads) -> Vec<[f64; 2]> {
    let slopes = gradient(band.mapv(f64::from).view());
    threads.map(peaks.len(), |cell| spline::start(&peaks[cell], &slopes, top))
}

pub(super) fn track<E: Engine>(
    task: &Task,
    (engine, application): (&E, &mut Application),
    starts: Vec<[f64; 2]>,
    mut read: impl FnMut(&mut Application) -> Result<Frame>,
) -> Result<Tracks> {
    let (cells, mut snakes) = (starts.len(), Vec::from_iter(starts.into_iter().map(Snake::at)));
    let record = |tracks: &mut Tracks, snakes: &[Snake]| {
        tracks.add_frame(snakes.iter().enumerate().map(|(cell, snake)| (cell, snake.centre, snake.radius())));
    };
    let mut tracks = Tracks::new(cells);
    record(&mut tracks, &snakes);
    for index in 1..=task.frames {
        let frame = read(application)?;
        let windows: Vec<_> = snakes.iter().map(|snake| Window::around(snake.centre, frame.size())).collect();
        let edges = E::THREADS.map(cells, |cell| normalise(&windows[cell].edges(&frame)));
        application.end_stage("windows");
        let solved = engine.solve(application, edges)?;
        application.check(|_| {
            tracks.samples.extend(solved.iter().filter(|_| task.is_checked(index)).cloned());
            task.frame_check.check((index, digest_of(&solved)), cells, |cell, rule| solved[cell].check(cell, rule))
        })?;
        snakes = E::THREADS.map(cells, |cell| {
            let recent = index.saturating_sub(RECENT_FRAMES)..index;
            let row =
                recent.clone().map(|frame| tracks.places[frame * cells + cell][1]).sum::<f64>() / recent.len() as f64;
            snakes[cell].evolved(&solved[cell].field, &windows[cell], row)
        });
        record(&mut tracks, &snakes);
        application.end_stage("snakes");
    }
    Ok(tracks)
}
