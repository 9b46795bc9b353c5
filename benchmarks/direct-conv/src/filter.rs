//! The filters of `--filter`.

/// One square filter, or the two of a gradient.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Filter {
    /// As the command line spells it.
    pub spelling: String,
    pub side: usize,
    /// Row by row, one filter after another.
    pub weights: Vec<f32>,
}

impl Filter {
    pub fn count(&self) -> usize {
        self.weights.len() / (self.side * self.side)
    }

    fn named(name: &str) -> Option<Self> {
        let (weights, divisor): (&[i8], f32) = match name {
            "laplacian" => (&[0, 1, 0, 1, -4, 1, 0, 1, 0], 8.0),
            "sobel" => (&[-1, 0, 1, -2, 0, 2, -1, 0, 1, -1, -2, -1, 0, 0, 0, 1, 2, 1], 1.0),
            "gaussian" => (&[1, 2, 1, 2, 4, 2, 1, 2, 1], 16.0),
            "box" => (&[1; 9], 9.0),
            "sharpen" => (&[0, -1, 0, -1, 5, -1, 0, -1, 0], 1.0),
            _ => return None,
        };
        Some(Self {
            spelling: name.into(),
            side: 3,
            weights: weights.iter().map(|weight| f32::from(*weight) / divisor).collect(),
        })
    }
}

/// The filters of one pass.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Filters(pub Vec<Filter>);

impl Filters {
    /// Those of every `--filter`, each once, or the Laplacian.
    pub fn joined(lists: Vec<Self>) -> Self {
        let mut all = Vec::new();
        for filter in lists.into_iter().flat_map(|list| list.0) {
            if !all.contains(&filter) {
                all.push(filter);
            }
        }
        Self(if all.is_empty() { Vec::from_iter(Filter::named("laplacian")) } else { all })
    }

    /// The side of the largest.
    pub fn side(&self) -> usize {
        self.0.iter().map(|filter| filter.side).max().unwrap_or(1)
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(Filter::count).sum()
    }

    /// One square after another, the smaller ones with zeros around them.
    pub fn weights(&self) -> Vec<f32> {
        let (side, mut all) = (self.side(), Vec::new());
        for filter in &self.0 {
            let margin = (side - filter.side) / 2;
            for square in filter.weights.chunks(filter.side.pow(2)) {
                let mut padded = vec![0.0; side * side];
                for (to, row) in padded.chunks_mut(side).skip(margin).zip(square.chunks(filter.side)) {
                    to[margin..side - margin].copy_from_slice(row);
                }
                all.extend(padded);
            }
        }
        all
    }
}

impl std::str::FromStr for Filters {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words: Vec<_> =
            text.split(|c: char| c.is_whitespace() || ",;[]".contains(c)).filter(|word| !word.is_empty()).collect();
        let named: Option<Vec<_>> = words.iter().map(|word| Filter::named(&word.to_lowercase())).collect();
        if let Some(named) = named.filter(|named| !named.is_empty()) {
            return Ok(Self(named));
        }
        let number = |word: &&str| {
            let number = word.parse::<f32>().ok().filter(|number| number.abs() <= 1e30);
            number.ok_or_else(|| format!("`{word}` is neither a number nor laplacian, sobel, gaussian, box or sharpen"))
        };
        let unnamed = words.iter().filter(|word| Filter::named(&word.to_lowercase()).is_none());
        let (weights, side) = (unnamed.map(number).collect::<Result<Vec<_>, _>>()?, words.len().isqrt());
        if weights.len() < words.len() {
            return Err("names and numbers need a --filter each".into());
        }
        match side * side == weights.len() && side % 2 == 1 {
            true => Ok(Self(vec![Filter { spelling: words.join(","), side, weights }])),
            false => Err(format!("{} numbers are not a square of odd side, such as 9 or 25", weights.len())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Filters;

    #[test]
    fn numbers_may_be_typed_in_several_ways() {
        let plain: Filters = "0,-1,0,-1,5,-1,0,-1,0".parse().unwrap();
        assert_eq!(plain.weights(), "Sharpen".parse::<Filters>().unwrap().weights());
        assert_eq!("[[0, -1, 0]; [-1 5 -1]\n[0, -1, 0]]".parse(), Ok(plain));
    }

    #[test]
    fn other_text_is_refused_with_its_cause() {
        assert!("1 2 3".parse::<Filters>().unwrap_err().contains("3 numbers"));
        assert!("blur".parse::<Filters>().unwrap_err().contains("`blur`"));
        assert!("box, blur".parse::<Filters>().unwrap_err().contains("`blur`"));
        assert!("box 1".parse::<Filters>().unwrap_err().contains("a --filter each"));
        assert!("nan".parse::<Filters>().is_err());
    }
}
