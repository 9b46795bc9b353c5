//! Sizes as they are typed, for clap's `value_parser`.

/// The largest side. Kernels count in 32 bits, and tiles reach a little past the edges.
pub const MAX_SIDE: usize = 1 << 30;

/// A whole number from 1 to [`MAX_SIDE`].
pub fn side(text: &str) -> Result<usize, String> {
    let side = text.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    side.ok_or_else(|| format!("expected a whole number from 1 to {MAX_SIDE}"))
}

/// `ROWSxCOLUMNS`, or one number for a square.
pub fn shape(text: &str) -> Result<[usize; 2], String> {
    match text.split(['x', 'X', '×']).map(side).collect::<Result<Vec<_>, _>>().as_deref() {
        Ok(&[side]) => Ok([side; 2]),
        Ok(&[rows, columns]) => Ok([rows, columns]),
        _ => Err(format!("expected ROWSxCOLUMNS, or one number for a square, each from 1 to {MAX_SIDE}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_has_one_or_two_sides_above_zero() {
        assert_eq!(["7", "3x4", "3 × 4", "3X4"].map(|text| shape(text).unwrap()), [[7, 7], [3, 4], [3, 4], [3, 4]]);
        for text in ["", "0", "3x", "3x0", "1x2x3", "-1", "2.5", "1073741825"] {
            assert!(shape(text).is_err(), "{text}");
        }
    }
}
