//! The chip's constants, and the forms that kernels take them in.

/// The side of the chip, in metres.
const SIDE: f64 = 0.016;
/// Its heat capacity for each square metre.
const CAPACITY: f64 = 437.5;
/// The resistance between two cells.
const RESISTANCE_ACROSS: f64 = 10.0;
/// The resistance between a square metre and the air.
const RESISTANCE_UPWARD: f64 = 5e-6;
const AMBIENT: f64 = 80.0;
/// Rodinia's step in time, in seconds.
const TIME_STEP: f64 = 0.001 * CAPACITY / 3e6;
/// The finest grid on which a cell gives away no more heat in that time than it has. Finer ones would oscillate.
const FINEST_STABLE: usize = 1385;

/// A step adds `gain (power + across (sum of neighbours - 4 cell) + upward (ambient - cell))` to a cell.
#[derive(Clone, Copy)]
pub struct Chip {
    pub gain: f64,
    pub across: f64,
    pub upward: f64,
    pub ambient: f64,
}

/// The area of one of n x n cells, in square metres.
pub fn cell_area(n: usize) -> f64 {
    (SIDE / n as f64).powi(2)
}

impl Chip {
    /// Rodinia's, on n x n cells. Past the finest stable grid, the step in time shrinks with a cell's area.
    pub fn divided(n: usize) -> Self {
        let gain = TIME_STEP / (CAPACITY * cell_area(n.min(FINEST_STABLE)));
        Self { gain, across: 1.0 / RESISTANCE_ACROSS, upward: cell_area(n) / RESISTANCE_UPWARD, ambient: AMBIENT }
    }

    /// The weight of each neighbour in a cell's next value.
    pub fn share(&self) -> f64 {
        self.gain * self.across
    }

    /// That of the air.
    pub fn loss(&self) -> f64 {
        self.gain * self.upward
    }

    /// As `Chip` in `cell.cl`.
    pub fn constants(&self) -> [f32; 4] {
        [self.gain, self.across, self.upward, self.ambient].map(|constant| constant as f32)
    }

    /// As `Weights` in `folded.cl`.
    pub fn weights(&self) -> [f32; 5] {
        let share = f64::from(self.share() as f32);
        let keep = 1.0 - 4.0 * share - self.loss();
        [keep, share, self.gain, self.loss() * self.ambient, keep - f64::from(keep as f32)].map(|weight| weight as f32)
    }
}
