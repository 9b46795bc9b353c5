//! The order of frames by the numbers in their names: `f2` before `f10`, `t0.25` before `t0.5`, and `t-1` before `t0`.

use std::cmp::Reverse;

pub(super) struct Order {
    pub indexes: Vec<usize>,
    /// A place in `indexes` whose name means the same as the next.
    pub tie: Option<usize>,
    /// Whether the names differ only in their numbers.
    pub is_one_series: bool,
}

/// Digits of any length: how many there are before the point, those, and the ones after it.
type Size<'a> = (usize, &'a str, &'a str);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Number<'a> {
    None,
    Negative(Reverse<Size<'a>>),
    Positive(Size<'a>),
}

/// A run of digits, the text before it, and any digits after a decimal point.
#[derive(Clone, Copy)]
struct Piece<'a> {
    text: &'a str,
    whole: &'a str,
    fraction: &'a str,
}

/// A date such as 24.12.2026 has no decimal point.
fn pieces(mut name: &str, has_decimals: bool) -> Vec<Piece<'_>> {
    let mut all = Vec::new();
    while !name.is_empty() {
        let (text, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        let (whole, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        all.push(Piece { text, whole, fraction: "" });
        name = rest;
    }
    let is_dotted = |at: usize| at > 0 && all.get(at).is_some_and(|piece| piece.text == "." && !piece.whole.is_empty());
    let is_fraction = |at: usize| has_decimals && is_dotted(at) && !is_dotted(at - 1) && !is_dotted(at + 1);
    let joined = |at: usize| Piece { fraction: if is_fraction(at + 1) { all[at + 1].whole } else { "" }, ..all[at] };
    (0..all.len()).filter(|at| !is_fraction(*at)).map(joined).collect()
}

pub(super) fn of(names: &[String]) -> Order {
    let names = Vec::from_iter(names.iter().map(|name| name.to_lowercase()));
    let split = |has_decimals| Vec::from_iter(names.iter().map(|name| pieces(name, has_decimals)));
    let mut split_names = split(true);
    // Decimals are written with all their places or with no last zero, so 1.9 and 1.10 are a series and a count.
    let is_padded = |piece: &Piece| piece.fraction.len() > 1 && piece.fraction.ends_with('0');
    let column = |names: &[Vec<Piece>], at: usize, holds: &dyn Fn(&Piece) -> bool| {
        names.iter().filter_map(|name| name.get(at)).any(holds)
    };
    let columns = split_names.iter().map(Vec::len).max().unwrap_or(0);
    let is_count = |at| {
        let padded = split_names.iter().filter_map(|name| name.get(at)).find(|piece| is_padded(piece));
        padded.is_some_and(|padded| {
            column(&split_names, at, &|piece| (1..padded.fraction.len()).contains(&piece.fraction.len()))
        })
    };
    if (0..columns).any(is_count) {
        split_names = split(false);
    }

    // A hyphen is a sign where some names have none.
    let columns = split_names.iter().map(Vec::len).max().unwrap_or(0);
    let is_bare = |piece: &Piece| !piece.text.ends_with('-') && !piece.whole.is_empty();
    let bare =
        |at| split_names.iter().filter_map(|name| name.get(at)).find(|piece| is_bare(piece)).map(|piece| piece.text);
    let unsigned = Vec::from_iter((0..columns).map(bare));
    let keys = Vec::from_iter(split_names.iter().map(|name| {
        Vec::from_iter(name.iter().zip(&unsigned).map(|(piece, unsigned)| {
            let whole = piece.whole.trim_start_matches('0');
            let size = (whole.len(), whole, piece.fraction.trim_end_matches('0'));
            match piece.text.strip_suffix('-').filter(|text| Some(*text) == *unsigned) {
                _ if piece.whole.is_empty() => (piece.text, Number::None),
                Some(text) => (text, Number::Negative(Reverse(size))),
                None => (piece.text, Number::Positive(size)),
            }
        }))
    }));
    let mut indexes = Vec::from_iter(0..keys.len());
    indexes.sort_by_key(|index| &keys[*index]);
    let texts = |index: usize| keys[index].iter().map(|(text, _)| text);
    Order {
        tie: indexes.windows(2).position(|pair| keys[pair[0]] == keys[pair[1]]),
        is_one_series: (1..keys.len()).all(|index| texts(index).eq(texts(0))),
        indexes,
    }
}

#[cfg(test)]
mod tests {
    use super::of;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn is_restored(names: &[String]) -> bool {
        let order = of(&Vec::from_iter(names.iter().rev().cloned()));
        order.tie.is_none() && order.is_one_series && order.indexes.into_iter().eq((0..names.len()).rev())
    }

    fn names(list: &str) -> Vec<String> {
        list.split(' ').map(String::from).collect()
    }

    #[test]
    fn names_are_ordered_as_their_numbers_are_meant() {
        for list in [
            "f1 F2 f10",
            "t0 t0.05 t0.25 t0.5 t1.0 t10",
            "run1.1 run1.2 run1.9 run1.10 run1.11 run2.1",
            "frame-1 frame-2 frame-10",
            "t-2s t-1.5s t0s t1s",
            "2026.9.30 2026.10.1 2026.10.12",
            "20261231235959999999998 20261231235959999999999",
        ] {
            assert!(is_restored(&names(list)), "{list}");
        }
        assert_eq!(of(&names("f2 f01 f1")).tie, Some(0));
        assert!(!of(&names("red1 green1")).is_one_series);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn times_come_back_in_order_however_they_are_printed(first in -20..20, step in 1..300, is_fixed: bool) {
            let time = |index: i32| f64::from((first + index) * step) / 200.0;
            let name = |index| if is_fixed { format!("t{:.3}s", time(index)) } else { format!("t{}s", time(index)) };
            prop_assert!(is_restored(&Vec::from_iter((0..25).map(name))));
        }
    }
}
