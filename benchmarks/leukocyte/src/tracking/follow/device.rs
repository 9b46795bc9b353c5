//! A frame's windows, fields and snakes on the device. Only the frame goes there, and only the snakes come back.

use super::cast::Member;
use super::snake::{DIRECTIONS, RAYS, Ray, State};
use crate::tracking::fields::Fields;
use crate::video::Frame;
use bytemuck::cast_slice;
use kernelmark_harness::device::{Application, Mailbox, Program};
use kernelmark_harness::{Buffer, Defines, Grid, Result, Setup};

const STATE_FLOATS: usize = size_of::<State>() / 4;

pub struct Follower {
    program: Program,
    /// The work-items of a group: of the windows, and of a snake.
    groups: [usize; 2],
    frame: Buffer<u8>,
    directions: Buffer<f32>,
    scales: Buffer<f32>,
    rays: Buffer<f32>,
    states: Buffer<f32>,
    slopes: Buffer<f32>,
    frame_out: Mailbox<u8>,
    states_in: Mailbox<f32>,
}

impl Follower {
    /// For frames of that size, and as many windows as `fields` has room for.
    pub fn new(setup: &mut Setup, [rows, cols]: [usize; 2], fields: &Fields) -> Result<Self> {
        let groups = [setup.group_size(128), if setup.device().is_cpu() { 1 } else { setup.group_size(RAYS) }];
        let cells = fields.capacity;
        Ok(Self {
            program: setup.program("leukocyte/follow.cl", &Defines::new().with("GROUP", groups[1]))?,
            frame: setup.scratch(4 * rows * cols)?,
            directions: setup.input(DIRECTIONS.map(|direction| direction.map(|part| part as f32)).as_flattened())?,
            scales: setup.scratch(cells)?,
            rays: setup.scratch(cells * RAYS * size_of::<Ray>() / 4)?,
            states: setup.scratch(cells * STATE_FLOATS)?,
            slopes: setup.scratch(fields.pixels)?,
            frame_out: setup.mailbox(4 * rows * cols)?,
            states_in: setup.mailbox(cells * STATE_FLOATS)?,
            groups,
        })
    }

    /// Tells the device which cells there are.
    pub fn load(&self, application: &Application, fields: &Fields, members: &[Member]) -> Result<()> {
        fields.lay_out(application, members.iter().map(|member| [member.cell.side; 2]))?;
        application.write(&self.scales, &Vec::from_iter(members.iter().map(|member| member.cell.scale)))?;
        application
            .write(&self.rays, cast_slice(&Vec::from_iter(members.iter().flat_map(|member| member.cell.rays))))?;
        application.write(&self.states, cast_slice(&Vec::from_iter(members.iter().map(|member| member.state))))
    }

    /// Starts the device on a frame.
    pub fn begin(
        &self,
        application: &mut Application,
        fields: &Fields,
        members: &[Member],
        frame: &Frame,
    ) -> Result<()> {
        let Self { program, groups, directions, scales, rays, states, slopes, .. } = self;
        let (Fields { table, edges, field, .. }, cells) = (fields, members.len());
        self.frame_out.send(frame.bytes(), &self.frame)?;
        application.end_stage("transfers");

        let ([rows, cols], has_floats) = (&frame.size().map(|side| side as i32), matches!(frame, Frame::Floats(_)));
        let area = members.iter().map(|member| member.cell.side.pow(2)).max().unwrap_or(1);
        let (grid, has_floats) = (Grid::covering([area, cells], [groups[0], 1]), &i32::from(has_floats));
        application.queue(
            "windows",
            program,
            "cut_windows",
            grid,
            &[&self.frame, has_floats, rows, cols, table, scales, states, slopes, edges],
        )?;
        application.end_stage("windows");
        fields.queue(application, cells)?;
        let grid = Grid::groups([cells], [groups[1]]);
        application.queue(
            "snakes",
            program,
            "move_snakes",
            grid,
            &[table, rays, directions, slopes, edges, field, states],
        )?;
        application.end_stage("snakes");
        self.states_in.request(states, cells * STATE_FLOATS)?;
        application.end_stage("transfers");
        Ok(())
    }

    /// Waits for the snakes.
    pub fn finish(&self, application: &mut Application) -> Result<Vec<State>> {
        application.wait()?;
        let floats = self.states_in.receive()?;
        application.end_stage("transfers");
        Ok(cast_slice(&floats).to_vec())
    }
}
