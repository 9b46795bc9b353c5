//! All steps in one launch, with a tile of the picture in each compute unit.

use crate::Srad;
use crate::view::{PATCH, REGISTERS, View, program};
use kernelmark_harness::{DeviceInfo, Error, Grid, Params, Result, Setup};

const TABLE: &str = "srad/resident";
/// The sizes of a group, each with the heights of patch that suit it.
const PATCHES: [(usize, &[usize]); 3] = [(128, &[1, 2, 3, 4]), (256, &[2, 3, 4, 6, 8]), (512, &[6, 8, 12, 16])];

/// Takes the cheapest tiling that the device can hold all at once.
pub fn launch(setup: &mut Setup, problem: &Srad) -> Result<()> {
    let (view, device, mut fitting) = (View::of(problem), setup.device(), Vec::new());
    for (group, heights) in PATCHES {
        for &height in heights {
            for across in [4, 8, 16, 32, 64, 128, 256] {
                let derived = [("group", group), ("height", height), ("across", across)];
                let tiling = Tiling::of(view, &setup.trial_params(TABLE, &derived)?);
                fitting.extend(tiling.filter(|tiling| tiling.fits(device)).map(|tiling| (tiling, derived)));
            }
        }
    }
    let Some((tiling, derived)) = fitting.into_iter().min_by_key(|(tiling, _)| tiling.cost()) else {
        return Err(Error::Unsupported(match device.runs_groups_together() {
            true => "needs a picture that the compute units can hold".into(),
            false => "needs a picture that one work-group can hold, or a GPU known to run its groups together".into(),
        }));
    };
    let defines = setup.params(TABLE, &derived)?.defines().with_registers(device, (REGISTERS / tiling.group).min(255));
    let program = program(setup, "resident", defines)?;
    let (picture, result) = (setup.input(&problem.picture)?, setup.output::<f32>(view.pixels())?);
    let mail = setup.scratch::<u64>(2 * (tiling.group + tiling.groups * tiling.rim()))?;
    let [rows, columns, steps] = [view.rows, view.columns, problem.case.steps].map(|count| count as u32);
    let ([down, along], share, rate) = (view.strides, view.share(), problem.rate());
    setup.zero(&mail);
    setup.launch(
        &program,
        "diffuse",
        Grid::groups([tiling.groups], [tiling.group]),
        &[&rows, &columns, &down, &along, &share, &rate, &steps, &picture, &mail, &result],
    )
}

/// How the picture is divided, in the terms of `resident.cl`.
struct Tiling {
    groups: usize,
    group: usize,
    height: usize,
    tall: usize,
    wide: usize,
}

impl Tiling {
    /// None if a tile would be thinner than the ring around it.
    fn of(view: View, params: &Params) -> Option<Self> {
        let [group, height, across] = ["group", "height", "across"].map(|name| params[name]);
        let (tall, wide) = (group / across * height, PATCH * across);
        (tall >= 2).then(|| Self { groups: view.tiles([tall, wide]).iter().product(), group, height, tall, wide })
    }

    fn rim(&self) -> usize {
        3 * (self.tall + self.wide)
    }

    fn fits(&self, device: &DeviceInfo) -> bool {
        let together = device.groups_together();
        let local_memory = device.static_local_memory();
        let floats = (self.tall + 3) * (self.wide + 4) + 2 * self.group;
        self.groups <= together.min(self.group) && self.group <= device.max_group && 4 * floats as u64 <= local_memory
    }

    /// That of a step, counted in coefficients, of which a letter is worth about four.
    fn cost(&self) -> usize {
        self.group * ((PATCH + 1) * self.height + PATCH) + 4 * self.rim()
    }
}
