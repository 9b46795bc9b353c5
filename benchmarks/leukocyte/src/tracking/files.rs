//! What is written of a tracked video.

use super::pipeline::Tracked;
use super::snake::Window;
use super::{Style, Tracking, pictures};
use kernelmark_harness::{Outputs, Result};
use ndarray::Array2;

impl Tracking {
    pub fn files(&self, outputs: &Outputs) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let (task, tracked) = (&self.task, Tracked::of(outputs, self.task.frames));
        let (starts, ends) = (tracked.centres(0), tracked.centres(task.frames));
        let mut cells = "cell,peak_x,peak_y,gicov,start_x,start_y\n".to_owned();
        for (cell, (peak, [x, y])) in tracked.peaks.chunks(3).zip(&starts).enumerate() {
            cells += &format!("{cell},{},{},{:.6},{x:.6},{y:.6}\n", peak[0], peak[1], peak[2]);
        }
        let mut tracks = "frame,cell,x,y,radius\n".to_owned();
        for (frame, states) in tracked.tracks.outer_iter().enumerate() {
            for (cell, state) in states.outer_iter().enumerate() {
                tracks += &format!("{frame},{cell},{:.6},{:.6},{:.6}\n", state[0], state[1], state[2]);
            }
        }
        let paths = pictures::paths(&task.video.frame(task.frames)?, &task.region, tracked.tracks)?;
        let mut files = vec![("tracks.csv", tracks.into()), ("cells.csv", cells.into()), ("tracks.png", paths)];

        if let Some(start) = starts.first().filter(|_| task.frames > 0) {
            let Window { rows, cols } = Window::around(*start, task.video.size);
            let field = Array2::from_shape_fn((rows.len(), cols.len()), |(y, x)| tracked.fields[y * cols.len() + x]);
            files.push(("field.png", pictures::field(&field)?));
        }
        if task.style == Style::Rodinia {
            let lines = ends.iter().enumerate().map(|(cell, [x, y])| format!("\n{cell},{x:.6},{y:.6}"));
            files.push(("result.txt", lines.collect::<String>().into()));
        }
        Ok(files)
    }
}
