//! The lines of data. Memory grows with what is really there, never by the header's word.

use super::Fault;
use super::header::{Header, Symmetry};
use super::lines::{Lines, quoted, words};
use crate::csr::{Csr, Entry};

pub(super) fn read(header: &Header, lines: &mut Lines) -> Result<Csr, Fault> {
    let Header { rows, cols, symmetry, listed, .. } = *header;
    let top = |col: usize| match symmetry {
        Symmetry::General => 0,
        Symmetry::Symmetric => col,
        Symmetry::Skew => col + 1,
    };
    let mut array_order = (0..cols).flat_map(|col| (top(col)..rows).map(move |row| (row as u32, col as u32)));
    let (mut entries, mut found) = (Vec::new(), 0);
    while lines.advance_to_data()? {
        found += 1;
        if found <= listed {
            let position = if header.array { array_order.next() } else { None };
            entries.push(entry(header, position, &lines.text()).map_err(|cause| lines.fault(cause))?);
        }
    }
    if found != listed {
        return Err(Fault::Whole(format!("{listed} entries declared, {found} found")));
    }
    if symmetry != Symmetry::General {
        mirror(&mut entries, if symmetry == Symmetry::Skew { -1.0 } else { 1.0 })?;
    }
    Ok(Csr::from_entries(rows, cols, entries))
}

/// One line. An array's entries have their `position` already.
fn entry(header: &Header, position: Option<(u32, u32)>, line: &str) -> Result<Entry, String> {
    let mut words = words(line);
    let (row, col) = match position {
        Some(position) => position,
        None => (index(words.next(), "row", header.rows)?, index(words.next(), "column", header.cols)?),
    };
    let value = if header.pattern { 1.0 } else { number(words.next().ok_or("value missing")?)? };
    match words.next() {
        Some(_) if header.array => Err("one value per line expected".into()),
        Some(extra) => Err(format!("{} is one word too many for this banner", quoted(extra))),
        None if header.symmetry == Symmetry::Skew && row == col && value != 0.0 => {
            Err("the diagonal of a skew-symmetric matrix must be zero".into())
        }
        None => Ok((row, col, value)),
    }
}

/// An index from 0. Programs that write everything as floats spell 3 as 3.0 or 3.000e+00.
fn index(word: Option<&str>, what: &str, size: usize) -> Result<u32, String> {
    let word = word.ok_or_else(|| format!("{what} missing"))?;
    match number(word).ok().filter(|index| index.fract() == 0.0) {
        Some(index) if index < 1.0 => Err(format!("index {index}, indices start at 1")),
        Some(index) if index > size as f64 => Err(format!("{what} {index} exceeds {size}")),
        Some(index) => Ok(index as u32 - 1),
        None => Err(format!("the {what} {} is not a whole number", quoted(word))),
    }
}

/// Fortran writes the exponent of a double with a D.
fn number(word: &str) -> Result<f64, String> {
    match word.parse().or_else(|_| word.replace(['d', 'D'], "e").parse::<f64>()) {
        Ok(value) if value.is_finite() => Ok(value),
        Ok(_) => Err(format!("{} is not a finite number", quoted(word))),
        Err(_) if word.contains(',') => Err(format!("{} is not a number; write decimals with a point", quoted(word))),
        Err(_) => Err(format!("{} is not a number", quoted(word))),
    }
}

/// Adds the other triangle. Either one may be the listed one, but a position listed in both could mean their sum or
/// just one of them.
fn mirror(entries: &mut Vec<Entry>, sign: f64) -> Result<(), Fault> {
    let mut upper: Vec<_> = entries.iter().filter(|(row, col, _)| row < col).map(|&(row, col, _)| (col, row)).collect();
    upper.sort_unstable();
    if let Some((row, col, _)) = entries.iter().find(|(row, col, _)| upper.binary_search(&(*row, *col)).is_ok()) {
        let (row, col) = (row + 1, col + 1);
        return Err(Fault::Whole(format!("both ({row},{col}) and ({col},{row}) are given in a symmetric file")));
    }
    for index in 0..entries.len() {
        let (row, col, value) = entries[index];
        entries.extend((row != col).then_some((col, row, sign * value)));
    }
    Ok(())
}
