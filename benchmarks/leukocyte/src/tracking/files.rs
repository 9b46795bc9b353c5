//! What is written of a tracked video.

use super::follow::End;
use super::pipeline::Tracked;
use super::{Style, Tracking, pictures};
use kernelmark_harness::{Outputs, Result, note};

fn word(end: End) -> &'static str {
    match end {
        End::Lost => "lost",
        End::Left => "left",
        End::Merged(_) => "merged",
    }
}

impl Tracking {
    pub fn files(&self, outputs: &Outputs) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let (task, tracked) = (&self.task, Tracked::of(outputs, self.task.frames));
        let cells = Vec::from_iter(tracked.cells());
        let mut table = "cell,peak_x,peak_y,gicov,start_x,start_y,last_frame,end,merged_with\n".to_owned();
        for (cell, (peak, (track, end))) in tracked.peaks.chunks(3).zip(&cells).enumerate() {
            let ([x, y, _], last, why) = (track[0], track.len() - 1, end.map_or("", word));
            let other = if let Some(End::Merged(other)) = end { other.to_string() } else { String::new() };
            table += &format!("{cell},{},{},{:.6},{x:.6},{y:.6},{last},{why},{other}\n", peak[0], peak[1], peak[2]);
        }
        let mut tracks = "frame,cell,x,y,radius\n".to_owned();
        for frame in 0..=task.frames {
            for (cell, [x, y, radius]) in
                (0..).zip(&cells).filter_map(|(cell, (track, _))| Some((cell, track.get(frame)?)))
            {
                tracks += &format!("{frame},{cell},{x:.6},{y:.6},{radius:.6}\n");
            }
        }
        let paths = pictures::paths(&task.video.frame(task.frames)?.levels(), &task.region, &cells)?;
        let mut files = vec![("tracks.csv", tracks.into()), ("cells.csv", table.into()), ("tracks.png", paths)];

        if let Some([_, field]) = tracked.samples().first() {
            files.push(("field.png", pictures::field(&field.to_owned())?));
        }
        if task.style == Style::Rodinia {
            let lasts = cells.iter().filter_map(|(track, _)| track.last()).enumerate();
            let lines = lasts.map(|(cell, [x, y, _])| format!("\n{cell},{x:.6},{y:.6}"));
            files.push(("result.txt", lines.collect::<String>().into()));
        } else if task.frames > 0 {
            let count = |why| cells.iter().filter(|(_, end)| end.map_or("", word) == why).count();
            let ([held, lost, left, merged], found) = (["", "lost", "left", "merged"].map(count), cells.len());
            note!(
                "{held} of {found} cells were followed to the end; {lost} lost, {left} left the frame, {merged} merged"
            );
        }
        Ok(files)
    }
}
