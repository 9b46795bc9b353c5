//! What a benchmark adds to a record under a name of its own.

use serde::{Deserialize, Serialize};

/// It is stored beside the record's own fields, so its name must not be one of theirs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Attachment {
    /// How many pieces a launch works through, one after another. Reports give their rate.
    Items(u64),
    /// A picture of the case's input. One record of a case has it for all.
    Preview(Preview),
    /// A field of a later release, which is kept as it is.
    Unknown(serde_json::Value),
}

/// A picture of an input: a map and a histogram.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// The input in a line.
    pub caption: String,
    /// Rows of cells from the top, each cell a digit from 0 (empty) to 9 (the fullest).
    pub map: Vec<String>,
    /// What the histogram counts.
    pub histogram_title: String,
    /// The label and the count of each bar.
    pub histogram: Vec<(String, u64)>,
}

impl Preview {
    /// A map of these counts, on a logarithmic scale.
    pub fn shades(counts: &[Vec<u64>]) -> Vec<String> {
        let fullest = counts.iter().flatten().max().map_or(0.0, |count| *count as f64);
        let shade = |&count: &u64| match count {
            0 => '0',
            _ => char::from(b'9' - ((fullest / count as f64).log2() as u8).min(8)),
        };
        counts.iter().map(|row| row.iter().map(shade).collect()).collect()
    }
}
