//! Launching the kernels of `kernels/spmv-csr`, in either precision.

use crate::csr::{Csr, LIMIT};
use crate::sliced::{self, SlicedEll};
use kernelmark_harness::check::Real;
use kernelmark_harness::device::Argument;
use kernelmark_harness::{Defines, Grid, Result, Setup, require};

/// The most that sliced ELL may store, as a multiple of the entries.
const MAX_PADDING: f64 = 3.0;

pub(crate) fn baseline<T: Real>(setup: &mut Setup, csr: &Csr, x: &[f64]) -> Result<()> {
    let params = setup.params("spmv-csr/baseline", &[("group", setup.group_size(128))])?;
    let grid = Grid::covering([csr.rows()], [params["group"]]);
    Operands::<T>::csr(csr, x).launch(setup, "baseline", Defines::new(), grid, &[])
}

pub(crate) fn vector<T: Real>(setup: &mut Setup, csr: &Csr, x: &[f64]) -> Result<()> {
    // About four entries for each work-item, but more work-items where rows are uneven or too few to fill the device.
    let (mean, longest) = (csr.values.len() / csr.rows(), sliced::widths(csr, csr.rows())[0]);
    let few = csr.rows() < 256 * setup.device().compute_units;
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
    let grid = Grid::groups([csr.rows().div_ceil(group / team)], [group]);
    Operands::<T>::csr(csr, x).launch(setup, "vector", params.defines(), grid, &[])
}

pub(crate) fn sliced_ell<T: Real>(setup: &mut Setup, csr: &Csr, x: &[f64]) -> Result<()> {
    let params = setup.params("spmv-csr/sliced-ell", &[("group", setup.group_size(128))])?;
    let ratio = padding(csr, params["slice"]);
    require!(ratio <= MAX_PADDING, "padding would make the matrix {ratio:.1} times as large");
    require!(ratio * csr.values.len() as f64 <= LIMIT as f64, "padding would take the matrix past {LIMIT} entries");
    let SlicedEll::<T> { starts, pair_starts, columns, values } =
        setup.prepare(|| SlicedEll::new(csr, params["slice"]));
    let defines = params.defines().flag("NEAR", pair_starts.is_some());
    let (pair_starts, grid) =
        (setup.input(&pair_starts.unwrap_or_default())?, Grid::covering([csr.rows()], [params["group"]]));
    Operands { rows: csr.rows(), starts: &starts, columns: &columns, values, x }.launch(
        setup,
        "sliced-ell",
        defines,
        grid,
        &[&pair_starts],
    )
}

/// The entries that sliced ELL stores for each real one.
pub(crate) fn padding(csr: &Csr, slice: usize) -> f64 {
    (sliced::widths(csr, slice).iter().sum::<usize>() * slice) as f64 / csr.values.len().max(1) as f64
}

pub(crate) fn simd<T: Real>(setup: &mut Setup, csr: &Csr, x: &[f64]) -> Result<()> {
    require!(setup.device().is_cpu(), "is for CPUs");
    let runs = setup.params("spmv-csr/simd", &[])?["runs"] * setup.device().compute_units;
    let bound = |run: usize| csr.starts.partition_point(|start| (*start as usize) < csr.values.len() * run / runs);
    let bounds: Vec<_> = setup.prepare(|| (0..runs).map(bound).chain([csr.rows()]).map(|row| row as u32).collect());
    let bounds = setup.input(&bounds)?;
    Operands::<T>::csr(csr, x).launch(setup, "simd", Defines::new(), Grid::groups([runs], [1]), &[&bounds])
}

/// What `SPMV_PARAMETERS` are made from.
struct Operands<'a, T> {
    rows: usize,
    starts: &'a [u32],
    columns: &'a [u32],
    values: Vec<T>,
    x: &'a [f64],
}

impl<'a, T: Real> Operands<'a, T> {
    fn csr(csr: &'a Csr, x: &'a [f64]) -> Self {
        Self { rows: csr.rows(), starts: &csr.starts, columns: &csr.columns, values: rounded(&csr.values), x }
    }

    fn launch(
        &self,
        setup: &mut Setup,
        file: &str,
        defines: Defines,
        grid: Grid,
        extra: &[&dyn Argument],
    ) -> Result<()> {
        let double = size_of::<T>() == 8;
        require!(!double || setup.device().f64, "the device has no f64; add --precision f32");
        let (starts, columns, values) =
            (setup.input(self.starts)?, setup.input(self.columns)?, setup.input(&self.values)?);
        let (x, y) = (setup.input(&rounded::<T>(self.x))?, setup.output::<T>(self.rows)?);
        let program = setup.program(&format!("spmv-csr/{file}.cl"), &defines.flag("DOUBLE", double))?;
        let common: [&dyn Argument; 6] = [&(self.rows as u32), &starts, &columns, &values, &x, &y];
        setup.launch(&program, &file.replace('-', "_"), grid, &[&common, extra].concat())
    }
}

pub(crate) fn rounded<T: Real>(values: &[f64]) -> Vec<T> {
    values.iter().map(|value| T::round_from(*value)).collect()
}
