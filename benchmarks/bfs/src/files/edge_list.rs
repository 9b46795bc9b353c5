//! Edge lists, as SNAP, KONECT, networkx and spreadsheets save them: an origin and a target on each line.

use super::{Loaded, rodinia};
use crate::graph::Graph;
use kernelmark_harness::record::text::printable;
use kernelmark_harness::{Error, Result, note};
use kernelmark_sparse::matrix::LIMIT;
use rayon::prelude::*;
use std::ops::RangeInclusive;
use std::path::Path;

/// The lines of titles and headings that may come before the first edge.
const MOST_HEADINGS: usize = 4;
/// The headings of the origins' column and of the targets'. Without them, those are the first two.
const HEADINGS: [[&str; 4]; 2] = [["source", "src", "from", "origin"], ["target", "dst", "to", "destination"]];
/// Those of a first column that only counts the lines.
const INDEX_HEADINGS: [&str; 4] = ["", "id", "index", "edge"];
/// Those of a column that has no nodes.
const VALUE_HEADINGS: [&str; 8] = ["weight", "w", "cost", "length", "distance", "value", "time", "timestamp"];
/// Nodes keep their numbers as indices if none is above this many for each edge, or above the least limit.
const NODES_PER_EDGE: u64 = 16;
const LEAST_LIMIT: u64 = 1 << 20;

/// How the lines of edges are laid out.
struct Layout {
    /// None for spaces.
    separator: Option<char>,
    columns: [usize; 2],
    /// How many fields a line may have. Spreadsheets may leave out empty ones at its end.
    widths: RangeInclusive<usize>,
}

/// Whether it starts with what a spreadsheet saves for a failed formula, such as `#N/A`, `#REF!` or German's `#NV`.
fn is_failed_formula(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('#') else { return false };
    let word = rest.split(|c: char| c.is_whitespace() || ",;|\"".contains(c)).next().unwrap_or(rest);
    let is_shouted = word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
    word == "NV" || is_shouted && (word.starts_with("N/") || word.ends_with(['!', '?']))
}

/// A line without its comment, and without the attributes that networkx writes.
fn content(line: &str) -> &str {
    let is_end = |(at, byte): (usize, u8)| matches!(byte, b'#' | b'%' | b'{') && !is_failed_formula(&line[at..]);
    let line = &line[..line.bytes().enumerate().position(is_end).unwrap_or(line.len())];
    if line.starts_with("//") || line.bytes().all(|byte| b" \t,;\"\x1a".contains(&byte)) { "" } else { line }
}

/// Whichever of the usual separators comes first, but a tab or a semicolon before a comma that may be within a number.
fn separator_of(line: &str) -> Option<char> {
    let is_spaced = line.split_whitespace().take(2).filter(|word| node_number(word).is_some()).count() == 2;
    [';', '\t', ',', '|'].into_iter().find(|separator| !is_spaced && line.trim_end().contains(*separator))
}

fn fields(line: &str, separator: Option<char>) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let fields = line.split(move |c: char| {
        is_quoted ^= c == '"';
        !is_quoted && separator.map_or(c.is_whitespace(), |separator| c == separator)
    });
    fields.map(|field| field.trim().trim_matches('"')).filter(move |field| separator.is_some() || !field.is_empty())
}

/// A whole number, which NumPy and pandas may have written as a float.
fn node_number(field: &str) -> Option<u64> {
    let is_exact = |number: &f64| number.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(number);
    field.parse().ok().or_else(|| field.parse().ok().filter(is_exact).map(|number: f64| number as u64))
}

/// Whether a line before the first edge is a title or headings. One word beside a number is rather a damaged edge.
fn is_heading(line: &str) -> bool {
    let is_number = |field: &str| field.parse::<f64>().is_ok() || is_failed_formula(field);
    let are_numbers = Vec::from_iter(fields(line, separator_of(line)).map(is_number));
    let numbers = are_numbers.iter().filter(|is_number| **is_number).count();
    numbers == 0 || numbers == 1 && are_numbers.len() > 2 && !are_numbers[0]
}

/// Whether one of `names` is a word of a heading such as `from_id` or `FromNodeId`.
fn has_word(heading: &str, names: &[&str]) -> bool {
    let words = heading.as_bytes().chunk_by(|a, b| {
        a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    });
    words.into_iter().any(|word| names.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes())))
}

/// The columns of the origins and of the targets, if the headings name both.
fn named_columns(headings: &[&str]) -> Option<[usize; 2]> {
    let [origin, target] = HEADINGS.map(|names| headings.iter().position(|field| has_word(field, &names)));
    Some([origin?, target?]).filter(|_| origin != target)
}

/// The headings in a comment above this line, where NumPy and SNAP put them. Unlike those of a sentence, its words are
/// one for each column, and name the two ends side by side.
fn commented_headings<'a>(comment: &'a str, line: &str) -> Option<&'a str> {
    let headings = Vec::from_iter(fields(comment, separator_of(comment)));
    let [origin, target] = named_columns(&headings)?;
    (origin.abs_diff(target) == 1 && headings.len() == fields(line, separator_of(line)).count()).then_some(comment)
}

impl Layout {
    /// From the first line of an edge, and the line of headings before it.
    fn new(path: &Path, line: &str, headings: &str) -> Self {
        let headings = Vec::from_iter(fields(headings, separator_of(headings)));
        let separator = separator_of(line);
        let width = fields(line, separator).count();
        // pandas leaves the heading of its index empty, and R leaves it out.
        let unnamed = usize::from(headings.len() > 1 && headings.len() + 1 == width && line.starts_with('"'));
        let has_index = headings.len() > 2
            && INDEX_HEADINGS.contains(&&*headings[0].to_lowercase())
            && !has_word(headings[2], &VALUE_HEADINGS);
        let columns = named_columns(&headings).unwrap_or_else(|| {
            let columns = [0, 1].map(|column| column + usize::from(has_index));
            if headings.len() > 2 && headings.len() == width {
                let [origin, target] = columns.map(|column| printable(headings[column]));
                note!("{}: edges are taken to run from the column `{origin}` to `{target}`", path.display());
            }
            columns
        });
        Self {
            separator,
            columns: columns.map(|column| unnamed + column),
            widths: if separator.is_some() { 2..=width.max(headings.len()) } else { width..=width },
        }
    }

    fn edge(&self, line: &str) -> Result<[u64; 2], String> {
        let (mut ends, mut width) = ([""; 2], 0);
        for field in fields(line, self.separator) {
            self.columns
                .iter()
                .zip(&mut ends)
                .filter(|(column, _)| **column == width)
                .for_each(|(_, end)| *end = field);
            width += 1;
        }
        let number = |field: &str| {
            node_number(field).ok_or_else(|| match field {
                "" if width == 1 && node_number(ends[0]).is_some() => {
                    "a number stands alone; if this is Rodinia's format, its first line must be the number of nodes"
                        .into()
                }
                "" => format!("expected an origin and a target, found `{:.40}`", printable(line.trim())),
                _ => format!("expected a node as a whole number from 0, found `{:.40}`", printable(field)),
            })
        };
        let edge = [number(ends[0])?, number(ends[1])?];
        match self.widths.contains(&width) {
            true => Ok(edge),
            false => Err(format!("this line has {width} fields, and the first has {}", self.widths.end())),
        }
    }
}

pub fn read(path: &Path, text: &str) -> Result<Loaded> {
    let whole = |why: &str| Error::Input(format!("{}: {why}", path.display()));
    let at = |line: usize, why: &str| Error::Input(format!("{}, line {}: {why}", path.display(), line + 1));
    let lines = text.split('\n').map(content).enumerate().filter(|(_, line)| !line.is_empty());
    let headings = Vec::from_iter(lines.clone().take_while(|(_, line)| is_heading(line)).take(MOST_HEADINGS + 1));
    let Some((first, line)) = lines.clone().nth(headings.len()).filter(|_| headings.len() <= MOST_HEADINGS) else {
        return Err(match headings.last() {
            Some((line, _)) if headings.len() > 1 => {
                at(*line, "nodes must be whole numbers; number any that have names")
            }
            _ => whole("it has no edges"),
        });
    };
    let opening = text.split('\n').take(first).filter(|line| !line.trim().is_empty());
    let opening = Vec::from_iter(opening.map(|line| line.trim_start_matches(['#', '%', ' '])));
    let names = headings.last().map(|(_, line)| *line).or_else(|| commented_headings(opening.last()?, line));
    let layout = Layout::new(path, line, names.unwrap_or(""));
    let edges = lines.skip(headings.len()).map(|(number, line)| layout.edge(line).map_err(|why| at(number, &why)));
    let edges = edges.collect::<Result<Vec<_>>>()?;

    // KONECT and SNAP say in their opening comments what kind of graph follows.
    let words = |line: &str| line.trim_start().to_lowercase().replace(char::is_whitespace, " ") + " ";
    let says = |kind: &str| opening.iter().any(|line| words(line).starts_with(kind));
    let is_undirected = says("sym ") || says("undirected graph");
    let largest = |edges: &[[u64; 2]]| edges.as_flattened().iter().copied().max().unwrap_or(0);
    let ([nodes, count], rest) = (edges[0], &edges[1..]);
    let (width, third) =
        (fields(line, layout.separator).count(), fields(line, layout.separator).nth(2).and_then(node_number));
    let are_counts =
        count > 2 && count == rest.len() as u64 || count > 1 && nodes == count && third == Some(rest.len() as u64);
    if says("bip ") {
        return Err(whole("the graph is bipartite, and its two columns number different nodes"));
    } else if headings.is_empty() && rodinia::is_table_of_nodes(&edges) {
        let why = "these look like the nodes of a damaged Rodinia file; put a line `source target` above any edges";
        return Err(at(first, why));
    } else if headings.is_empty() && width == edges.len() && (width > 4 || width > 2 && largest(&edges) < 2) {
        return Err(at(first, "this looks like a full adjacency matrix; list its edges, or save it as Matrix Market"));
    } else if headings.is_empty() && are_counts && nodes >= largest(rest) {
        let why = "this could be an edge, or the counts of nodes and edges; put a line `source target` above an edge, \
                   or a # before counts";
        return Err(at(first, why));
    } else if edges.len() > LIMIT / 2 {
        return Err(whole(&format!("its edges are over the limit of {} for an edge list", LIMIT / 2)));
    }

    let limit = (NODES_PER_EDGE * edges.len() as u64).clamp(LEAST_LIMIT, LIMIT as u64);
    let numbers = (largest(&edges) >= limit).then(|| {
        let mut numbers = edges.as_flattened().to_vec();
        numbers.par_sort_unstable();
        numbers.dedup();
        note!(
            "{}: its {} nodes have sparse numbers, and are counted in the order of those",
            path.display(),
            numbers.len()
        );
        numbers
    });
    let index = |number: u64| numbers.as_ref().map_or(number as u32, |all| all.partition_point(|n| *n < number) as u32);
    let nodes = numbers.as_ref().map_or_else(|| largest(&edges) as usize + 1, Vec::len);
    let edges: Vec<_> = edges.into_par_iter().map(|edge| edge.map(index)).collect();
    Ok(Loaded { numbers, is_undirected, ..Graph::new(nodes, edges.iter().copied()).into() })
}
