//! Values and names as text.

use serde::Serialize;
use sha2::{Digest, Sha256};
use std::collections::HashSet;
use std::hash::Hash;
use std::path::PathBuf;

/// A unit variant of an enum as it is spelled in results.
pub fn spelling(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

/// Each value once, in the order of first appearance.
pub fn distinct<T: Clone + Eq + Hash>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    values.filter(|value| seen.insert(value.clone())).collect()
}

/// A number with three significant digits, or all those before the point.
pub fn figure(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).clamp(0.0, 9.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

/// Text from outside with its control characters, which terminals obey and XML forbids, made visible.
pub fn printable(text: &str) -> String {
    text.replace(['\n', '\t'], " ")
        .replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

/// A short, stable name for a text.
pub fn fingerprint(text: &str) -> String {
    format!("{:.16x}", Sha256::digest(text))
}

/// A case's name as one harmless path component, short enough for any file system.
pub fn folder_name(case: &str) -> PathBuf {
    let keep = |(index, c): (usize, char)| match c {
        '.' if index > 0 => c,
        _ if c.is_alphanumeric() || "-+=,".contains(c) => c,
        _ => '_',
    };
    let name: String = case.chars().enumerate().map(keep).collect();
    let start = (name.len().saturating_sub(200)..).find(|&index| name.is_char_boundary(index)).unwrap_or(0);
    name[start..].into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::path::Path;

    #[test]
    fn case_names_cannot_leave_the_folder() {
        assert_eq!(folder_name("../../etc"), Path::new("_._.._etc"));
        assert_eq!(folder_name("n=1,c=3 a.mtx"), Path::new("n=1,c=3_a.mtx"));
        assert_eq!(folder_name(&"é".repeat(300)).as_os_str().len(), 200);
    }
}
