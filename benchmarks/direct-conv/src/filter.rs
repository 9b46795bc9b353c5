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

impl Default for Filter {
    fn default() -> Self {
        Self::named("laplacian").expect("it is in the list")
    }
}

impl std::str::FromStr for Filter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(filter) = Self::named(&text.trim().to_lowercase()) {
            return Ok(filter);
        }
        let words: Vec<_> =
            text.split(|c: char| c.is_whitespace() || ",;[]".contains(c)).filter(|word| !word.is_empty()).collect();
        let number = |word: &&str| {
            let number = word.parse::<f32>().ok().filter(|number| number.abs() <= 1e30);
            number.ok_or_else(|| format!("`{word}` is neither a number nor laplacian, sobel, gaussian, box or sharpen"))
        };
        let (weights, side) = (words.iter().map(number).collect::<Result<Vec<_>, _>>()?, words.len().isqrt());
        match side * side == weights.len() && side % 2 == 1 {
            true => Ok(Self { spelling: words.join(","), side, weights }),
            false => Err(format!("{} numbers are not a square of odd side, such as 9 or 25", weights.len())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Filter;

    #[test]
    fn numbers_may_be_typed_in_several_ways() {
        let plain: Filter = "0,-1,0,-1,5,-1,0,-1,0".parse().unwrap();
        assert_eq!(plain.weights, "Sharpen".parse::<Filter>().unwrap().weights);
        assert_eq!("[[0, -1, 0]; [-1 5 -1]\n[0, -1, 0]]".parse(), Ok(plain));
    }

    #[test]
    fn other_text_is_refused_with_its_cause() {
        assert!("1 2 3".parse::<Filter>().unwrap_err().contains("3 numbers"));
        assert!("blur".parse::<Filter>().unwrap_err().contains("`blur`"));
        assert!("nan".parse::<Filter>().is_err());
    }
}
