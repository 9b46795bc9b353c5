//! The kernels that give whole rows to work-items.

use super::tools::Tools;
use super::{Operands, rounded};
use kernelmark_harness::check::Real;
use kernelmark_harness::device::Image;
use kernelmark_harness::{Defines, Grid, Result, Setup, require};

pub(crate) fn baseline<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    let params = setup.params("spmv-csr/baseline", &[("group", setup.group_size(128))])?;
    let grid = Grid::covering([operands.pattern.rows()], [params["group"]]);
    operands.launch(setup, "baseline", grid)
}

pub(crate) fn image<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    let params = setup.params("spmv-csr/image", &[("group", setup.group_size(128))])?;
    let x = setup.image(&rounded::<T>(operands.x))?;
    let program = operands.program(setup, "image", Defines::new().with("WIDTH", Image::WIDTH))?;
    let (csr, y) = (operands.csr(setup)?, operands.y(setup)?);
    setup.launch(&program, "image", Grid::covering([operands.pattern.rows()], [params["group"]]), &csr.and(&[&x, &y]))
}

pub(crate) fn vector<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    let (pattern, csr) = (operands.pattern, operands.csr(setup)?);
    let team_for = |team| setup.trial_params("spmv-csr/vector", &[("team", team), ("group", 1)]).map(|all| all["team"]);
    // A team that is set from outside needs no look at the matrix.
    let longest = if team_for(1)? == team_for(2)? {
        0
    } else {
        let tools = Tools::new(setup)?;
        tools.survey_rows(setup, &csr)?;
        tools.read(setup)?.longest
    };
    // About four entries for each work-item, but more work-items where rows are uneven or too few to fill the device.
    let mean = pattern.entries() / pattern.rows();
    let few = pattern.rows() < 256 * setup.device().compute_units;
    let team = if few {
        longest / 4
    } else if longest > 16 * mean {
        mean
    } else {
        mean / 4
    };
    let group = setup.group_size(256);
    let params = setup.params("spmv-csr/vector", &[("team", team.min(32).min(group)), ("group", group)])?;
    let (team, group) = (params["team"], params["group"]);
    require!(team <= group, "a team of {team} does not fit in a group of {group}");
    let grid = Grid::groups([pattern.rows().div_ceil(group / team)], [group]);
    let (program, x, y) =
        (operands.program(setup, "vector", params.defines())?, operands.x(setup)?, operands.y(setup)?);
    setup.launch(&program, "vector", grid, &csr.and(&[&x, &y]))
}
