//! The right answer, in f64, and how far from it f32 may end.

use crate::LEAST_Q0;
use crate::case::Case;
use kernelmark_harness::check::{Real, Reference};
use kernelmark_harness::random;
use rayon::prelude::*;
use std::ops::{Add, Div, Mul, Sub};

/// The roundings that are allowed for `exp`, `log` and the first steps, whose flows are as large as J.
const FIRST_ROUNDINGS: f64 = 64.0;
/// The most roundings by which the trial's first pixels are off.
const JITTER: f64 = 16.0;
/// How many times as far as the trial a kernel may stray.
const LEEWAY: f64 = 32.0;
/// The steps from one look at the trial to the next.
const COMPARED_EVERY: usize = 4;
/// The pixels that a thread takes at a time, if that makes at least `BAND_ROWS` rows.
const BAND_PIXELS: usize = 1 << 14;
const BAND_ROWS: usize = 16;

trait Float: Real + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + PartialOrd {}

impl Float for f32 {}
impl Float for f64 {}

/// With fixed coefficients a step is a weighted mean, which widens no error, so roundings add up to one a step at most.
/// But the coefficients follow the errors, and where a lone spot dissolves they can magnify them a thousandfold. How far
/// they do on this picture is measured by a trial in f32. Errors in the first eighth of the steps fade, or show later.
pub fn of(case: &Case, picture: &[f32]) -> Reference {
    let (jitter, exposed) = (random::uniform(0, "jitter", picture.len()), |at| (f64::from(picture[at]) / 255.0).exp());
    let mut exact = Diffusion::<f64>::new(case, exposed);
    let mut trial =
        Diffusion::<f32>::new(case, |at| exposed(at) * (1.0 + JITTER * f32::ROUNDOFF * f64::from(jitter[at])));
    let mut strayed = 0.0_f64;
    for step in 1..=case.steps {
        rayon::join(|| exact.step(), || trial.step());
        if step > case.steps / 8 && (case.steps - step).is_multiple_of(COMPARED_EVERY) {
            let bands = exact.j.par_chunks(BAND_PIXELS).zip(trial.j.par_chunks(BAND_PIXELS));
            strayed = strayed.max(bands.map(|(exact, trial)| farthest(exact, trial)).reduce(|| 0.0, f64::max));
        }
    }
    let tolerance = 255.0 * (f32::ROUNDOFF * (FIRST_ROUNDINGS + case.steps as f64)).max(LEEWAY * strayed);
    let level = |at: usize| 255.0 * exact.j[at + at / case.shape[1] * 2 + 1].ln();
    let levels = (0..picture.len()).into_par_iter().map(level).collect();
    Reference::within(&case.shape, levels, vec![tolerance; picture.len()])
}

/// The largest relative difference.
fn farthest(exact: &[f64], trial: &[f32]) -> f64 {
    let further = |most: f64, (exact, trial): (&f64, &f32)| match (exact - f64::from(*trial)).abs() {
        gap if gap > most * exact => gap / exact,
        _ => most,
    };
    exact.iter().zip(trial).fold(0.0, further)
}

/// J on its way. Each row has a copy of its first pixel before it, and of its last after it.
struct Diffusion<T> {
    j: Vec<T>,
    spare: Vec<T>,
    pitch: usize,
    rate: T,
    /// The latest mean, and the moments of J about that.
    shift: f64,
    sums: [f64; 2],
}

/// The sums of a row's deviations from `shift` and of their squares, in lanes that the compiler can vectorise.
fn moments<T: Float>(row: &[T], shift: f64) -> [f64; 2] {
    let (mut sums, mut squares) = ([0.0; 4], [0.0; 4]);
    let mut add = |values: &[T]| {
        for (lane, value) in values.iter().enumerate() {
            let deviation = (*value).into() - shift;
            sums[lane] += deviation;
            squares[lane] += deviation * deviation;
        }
    };
    let quads = row[1..row.len() - 1].chunks_exact(4);
    add(quads.remainder());
    quads.for_each(add);
    [sums, squares].map(|lanes| lanes.iter().sum())
}

fn added(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

impl<T: Float> Diffusion<T> {
    fn new(&Case { shape: [rows, columns], lambda, .. }: &Case, first: impl Fn(usize) -> f64 + Sync) -> Self {
        let (pitch, rate) = (columns + 2, T::round_from(f64::from(lambda) / 4.0));
        let pixel = |at: usize| T::round_from(first(at / pitch * columns + (at % pitch).clamp(1, columns) - 1));
        let j: Vec<T> = (0..rows * pitch).into_par_iter().map(pixel).collect();
        let about = |shift| j.chunks(pitch).map(|row| moments(row, shift)).fold([0.0; 2], added);
        let shift = about(0.0)[0] / (rows * columns) as f64;
        Self { sums: about(shift), spare: j.clone(), j, pitch, rate, shift }
    }

    fn step(&mut self) {
        let (pixels, band_rows) =
            (self.j.len() / self.pitch * (self.pitch - 2), (BAND_PIXELS / self.pitch).max(BAND_ROWS));
        let [offset, square] = self.sums.map(|sum| sum / pixels as f64);
        self.shift += offset;
        let q0 = T::round_from(((square - offset * offset) / (self.shift * self.shift)).max(LEAST_Q0.into()));
        let mut next = std::mem::take(&mut self.spare);
        let bands = next.par_chunks_mut(band_rows * self.pitch).enumerate();
        let sums: Vec<_> = bands.map(|(band, next)| self.band(band * band_rows, q0, next)).collect();
        self.sums = sums.into_iter().fold([0.0; 2], added);
        self.spare = std::mem::replace(&mut self.j, next);
    }

    /// A row's pixels, and their neighbours to the north, south, west and east.
    fn around(&self, row: usize) -> [&[T]; 5] {
        let last = self.j.len() / self.pitch - 1;
        let places = [(row, 1), (row.saturating_sub(1), 1), (row + 1, 1), (row, 0), (row, 2)];
        places.map(|(row, first)| &self.j[row.min(last) * self.pitch + first..][..self.pitch - 2])
    }

    fn coefficients(&self, row: usize, q0: T, c: &mut [T]) {
        let [one, half, quarter] = [1.0, 0.5, 0.25].map(T::round_from);
        let [own, north, south, west, east] = self.around(row);
        for (c, (own, ((north, south), (west, east)))) in
            c.iter_mut().zip(own.iter().zip(north.iter().zip(south).zip(west.iter().zip(east))))
        {
            let (n, s, w, e) = (*north - *own, *south - *own, *west - *own, *east - *own);
            let mean = quarter * (n + s + w + e);
            let q = (half * (n * n + s * s + w * w + e * e) - mean * mean) / ((*own + mean) * (*own + mean));
            let unclamped = q0 * (one + q0) / (q0 * q0 + q);
            *c = if unclamped < one { unclamped } else { one };
        }
    }

    /// Fills the rows from `first` on, and returns their moments.
    fn band(&self, first: usize, q0: T, next: &mut [T]) -> [f64; 2] {
        let (columns, mut sums) = (self.pitch - 2, [0.0; 2]);
        let [mut c, mut c_south] = [(); 2].map(|()| vec![T::round_from(0.0); columns + 1]);
        self.coefficients(first, q0, &mut c);
        for (row, next) in (first..).zip(next.chunks_mut(self.pitch)) {
            self.coefficients(row + 1, q0, &mut c_south);
            update(self.around(row), [&c, &c_south, &c[1..]], self.rate, &mut next[1..=columns]);
            (next[0], next[columns + 1]) = (next[1], next[columns]);
            sums = added(sums, moments(next, self.shift));
            std::mem::swap(&mut c, &mut c_south);
        }
        sums
    }
}

fn update<T: Float>(around: [&[T]; 5], coefficients: [&[T]; 3], rate: T, next: &mut [T]) {
    let [own, north, south, west, east] = around.map(|row| &row[..next.len()]);
    let [c, c_south, c_east] = coefficients.map(|row| &row[..next.len()]);
    for (x, next) in next.iter_mut().enumerate() {
        let j = own[x];
        let flow =
            c[x] * (north[x] - j) + c_south[x] * (south[x] - j) + c[x] * (west[x] - j) + c_east[x] * (east[x] - j);
        *next = j + rate * flow;
    }
}
