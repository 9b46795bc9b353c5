//! One line of data: quickly if it is spelled plainly, and otherwise with care.

use super::header::{Field, Header, Symmetry};
use super::text::{quoted, words};
use crate::files::assemble::{Entry, MIRRORED};

impl<const PARTS: usize> Entry<PARTS> {
    /// The entry on the first line of a coordinate file's `text`, and the text after that line. None unless the line
    /// is right and has only what programs usually write.
    #[inline]
    pub(super) fn plain<'a>(header: &Header, text: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (row, rest) = plain_index(after_spaces(text), header.rows)?;
        let (col, mut rest) = plain_index(after_gap(rest)?, header.cols)?;
        let mut value = [1.0; PARTS];
        if header.field != Field::Pattern {
            for part in &mut value {
                rest = after_gap(rest)?;
                let (number, length) = fast_float2::parse_partial::<f64, _>(rest).ok()?;
                (*part, rest) = (Some(number).filter(|number| number.is_finite())?, &rest[length..]);
            }
        }
        let entry = Self { row, col, value };
        match after_spaces(rest) {
            [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] => entry.suits(header).ok().map(|()| (entry, rest)),
            _ => None,
        }
    }

    /// The entry on any line of data, or what is wrong with it. An array's entries have their `position` already.
    pub(super) fn parse(header: &Header, position: Option<(u32, u32)>, line: &str) -> Result<Self, String> {
        let mut words = words(line);
        let (row, col) = match position {
            Some(position) => position,
            None => self::position(header, &mut words)?,
        };
        let mut value = [1.0; PARTS];
        if header.field != Field::Pattern {
            for (part, missing) in value.iter_mut().zip(["value missing", "imaginary part missing"]) {
                *part = number(words.next().ok_or(missing)?)?;
            }
        }
        let entry = Self { row, col, value };
        match words.next() {
            Some(_) if header.array => Err("one value per line expected".into()),
            Some(extra) => Err(format!("{} is one word too many for this banner", quoted(extra))),
            None => entry.suits(header).map(|()| entry).map_err(String::from),
        }
    }

    fn suits(&self, header: &Header) -> Result<(), &'static str> {
        let is_zero = |parts: &[f64]| self.row != self.col || parts.iter().all(|part| *part == 0.0);
        match header.symmetry {
            Symmetry::Skew if !is_zero(&self.value) => Err("the diagonal of a skew-symmetric matrix must be zero"),
            Symmetry::Hermitian if !is_zero(&self.value[1..]) => Err("the diagonal of a hermitian matrix must be real"),
            _ => Ok(()),
        }
    }

    /// The entry in the other triangle that this one stands for, if any.
    pub(super) fn mirrored(&self, symmetry: Symmetry) -> Option<Self> {
        let signs = match symmetry {
            Symmetry::General => return None,
            Symmetry::Symmetric => [1.0, 1.0],
            Symmetry::Skew => [-1.0, -1.0],
            Symmetry::Hermitian => [1.0, -1.0],
        };
        let value = std::array::from_fn(|part| signs[part] * self.value[part]);
        (self.row != self.col).then_some(Self { row: self.col, col: self.row | MIRRORED, value })
    }
}

#[inline]
fn after_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

#[inline]
fn after_gap(text: &[u8]) -> Option<&[u8]> {
    matches!(text, [b' ' | b'\t', ..]).then(|| after_spaces(text))
}

#[inline]
fn plain_index(mut text: &[u8], size: usize) -> Option<(u32, &[u8])> {
    let mut index = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        (index, text) = (10 * index + u64::from(digit - b'0'), rest);
        if index > size as u64 {
            return None;
        }
    }
    Some((index.checked_sub(1)? as u32, text))
}

/// The row and the column that a line of a coordinate file starts with.
pub(super) fn position<'a>(header: &Header, words: &mut impl Iterator<Item = &'a str>) -> Result<(u32, u32), String> {
    Ok((index(words.next(), "row", header.rows)?, index(words.next(), "column", header.cols)?))
}

/// Programs that write everything as floats spell 3 as 3.0 or 3.000e+00.
fn index(word: Option<&str>, what: &str, size: usize) -> Result<u32, String> {
    let word = word.ok_or_else(|| format!("{what} missing"))?;
    match number(word).ok().filter(|index| index.fract() == 0.0) {
        Some(index) if index < 1.0 => Err(format!("index {index}, indices start at 1")),
        Some(index) if index > size as f64 => Err(format!("{what} {index} exceeds {size}")),
        Some(index) => Ok(index as u32 - 1),
        None => Err(format!("the {what} {} is not a whole number", quoted(word))),
    }
}

/// Fortran writes the exponent of a double with a D, and one of three digits with no letter at all.
pub(super) fn number(word: &str) -> Result<f64, String> {
    let spelled_out = || match word.split_at_checked(word.len().saturating_sub(4)) {
        Some((digits, power))
            if digits.contains('.') && power.starts_with(['+', '-']) && !digits.ends_with(char::is_alphabetic) =>
        {
            format!("{digits}e{power}")
        }
        _ => word.replace(['d', 'D'], "e"),
    };
    match word.parse().or_else(|_| spelled_out().parse::<f64>()) {
        Ok(value) if value.is_finite() => Ok(value),
        Ok(_) => Err(format!("{} is not a finite number", quoted(word))),
        Err(_) if word.contains(',') => Err(format!("{} is not a number; write decimals with a point", quoted(word))),
        Err(_) => Err(format!("{} is not a number", quoted(word))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_is_read_quickly_is_read_the_same_with_care(
            indices in "[ \t]?[0-9]{1,2}[ \t.]{1,2}[0-9]{1,2}[ \t-]{1,2}",
            value in "[+-]?[0-9]{0,20}\\.?[0-9]{0,3}([eEd][+-]?[0-9]{0,3})?[ x]?",
        ) {
            let line = indices + &value;
            let header = Header { rows: 50, cols: 60, ..Header::default() };
            if let Some((entry, rest)) = Entry::<1>::plain(&header, format!("{line}\r\nnext").as_bytes()) {
                prop_assert_eq!((Ok(entry), rest), (Entry::parse(&header, None, &line), &b"next"[..]));
            }
        }
    }
}
