//! The best alignment, traced back through F, as text and as a picture.

use crate::Nw;
use crate::blosum::{ALPHABET, score};
use kernelmark_harness::Result;
use kernelmark_rodinia::picture::{Palette, Picture};

/// The columns of the alignment on a line of text.
const LINE: usize = 60;

/// `alignment.txt` and `matrix.png`.
pub fn files(problem: &Nw, f: &[i32]) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let shape = problem.shape();
    let cell = |[i, j]: [usize; 2]| f[i * shape[1] + j];
    let path = best_path(problem, cell);
    let text = text(problem, &path, cell(shape.map(|side| side - 1)));
    let picture = Picture::of(shape, Palette::Levels, |i, j| cell([i, j]).into()).marked(path);
    Ok(vec![("alignment.txt", text.into_bytes()), ("matrix.png", picture.png()?)])
}

/// The cells from the first corner to the last. Of equal steps back, a pair goes first, and then a gap in b.
fn best_path(Nw { a, b, penalty, .. }: &Nw, cell: impl Fn([usize; 2]) -> i32) -> Vec<[usize; 2]> {
    let back = |&here @ [i, j]: &[usize; 2]| match here {
        [0, 0] => None,
        [0, _] => Some([0, j - 1]),
        [_, 0] => Some([i - 1, 0]),
        _ if cell(here) == cell([i - 1, j - 1]) + score(a[i - 1], b[j - 1]) => Some([i - 1, j - 1]),
        _ if cell(here) == cell([i - 1, j]) - penalty => Some([i - 1, j]),
        _ => Some([i, j - 1]),
    };
    let mut path = Vec::from_iter(std::iter::successors(Some([a.len(), b.len()]), back));
    path.reverse();
    path
}

/// a above b. Between them `|` marks the same letter, and `:` another with a score above zero.
fn text(Nw { a, b, penalty, .. }: &Nw, path: &[[usize; 2]], total: i32) -> String {
    let letter = |code: Option<u8>| code.map_or('-', |code| ALPHABET[usize::from(code)].into());
    let column = |step: &[[usize; 2]]| {
        let [x, y] = [(0, a), (1, b)].map(|(axis, of)| (step[1][axis] > step[0][axis]).then(|| of[step[0][axis]]));
        let mark = match x.zip(y) {
            Some((x, y)) if x == y => '|',
            Some((x, y)) if score(x, y) > 0 => ':',
            _ => ' ',
        };
        [letter(x), mark, letter(y)]
    };
    let columns = Vec::from_iter(path.windows(2).map(column));
    let same = columns.iter().filter(|column| column[1] == '|').count();
    let gaps = columns.iter().filter(|column| column.contains(&'-')).count();
    let mut text = format!("score {total} by BLOSUM62 with a gap penalty of {penalty}\n");
    text += &format!("{} columns, {same} identical, {gaps} with a gap\n", columns.len());
    for line in columns.chunks(LINE) {
        let [a, marks, b] = [0, 1, 2].map(|row| String::from_iter(line.iter().map(|column| column[row])));
        text += &format!("\na {a}\n  {marks}\nb {b}\n");
    }
    text
}
