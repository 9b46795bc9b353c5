//! A matrix at a glance: where its entries are, and how long its rows are.

use kernelmark_harness::record::Preview;
use kernelmark_sparse::matrix::Pattern;
use rayon::prelude::*;

/// The most cells along each side of the picture.
const CELLS: usize = 48;

pub(crate) fn of(pattern: Pattern) -> Preview {
    let (rows, cols, entries) = (pattern.rows(), pattern.cols, pattern.entries());
    // The shorter side has fewer cells, but enough to be seen.
    let [down, across] = [rows, cols].map(|side| (CELLS * side / rows.max(cols)).max(CELLS / 4).min(side));
    let strip = |strip: usize| {
        let mut counts = vec![0; across];
        let entries = pattern.span((strip * rows).div_ceil(down)..((strip + 1) * rows).div_ceil(down));
        pattern.columns[entries].iter().for_each(|col| counts[*col as usize * across / cols] += 1);
        counts
    };
    let counts: Vec<Vec<u64>> = (0..down).into_par_iter().map(strip).collect();

    // Class 0 has the empty rows, and class c the lengths from 2^(c - 1) up to 2^c.
    let class = |length: usize| (usize::BITS - length.leading_zeros()) as usize;
    let longest = pattern.longest();
    let mut classes = vec![0; class(longest) + 1];
    (0..rows).for_each(|row| classes[class(pattern.row(row).len())] += 1);
    let labelled = classes.into_iter().enumerate().map(|(class, count)| (label((1 << class) / 2), count));
    let mean = entries as f64 / rows as f64;
    Preview {
        caption: format!("{rows} x {cols}, {entries} entries; a row has {mean:.1} on average and at most {longest}"),
        map: Preview::shades(&counts),
        histogram_title: "rows, by the power of two that their length reaches".into(),
        histogram: labelled.collect(),
    }
}

fn label(power_of_two: u64) -> String {
    match power_of_two {
        0..0x400 => power_of_two.to_string(),
        0x400..0x10_0000 => format!("{}K", power_of_two >> 10),
        _ => format!("{}M", power_of_two >> 20),
    }
}

#[cfg(test)]
mod tests {
    use crate::generated as generate;

    #[test]
    fn a_band_is_drawn_on_the_diagonal() {
        let preview = super::of(generate("banded:4x3").pattern());
        assert_eq!(preview.map, ["9900", "9990", "0999", "0099"]);
        assert_eq!(preview.histogram, [("0", 0), ("1", 0), ("2", 4)].map(|(label, rows)| (label.to_owned(), rows)));
        let wide = super::of(generate("wide:3x5000x2000").pattern());
        assert_eq!((wide.map.len(), wide.map[0].len(), wide.histogram.last()), (3, 48, Some(&("1K".into(), 3))));
    }
}
