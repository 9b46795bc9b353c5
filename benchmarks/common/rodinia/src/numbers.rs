//! Text files of numbers between white space, as Rodinia's are. A `#` or `%` starts a comment.

use kernelmark_bench::record::files::read_text;
use kernelmark_bench::record::text::printable;
use kernelmark_bench::{Error, Result};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// A file that is read number by number. Its errors name the file and the line.
pub struct Numbers {
    path: PathBuf,
    text: String,
    /// Where the latest word starts and ends.
    word: [usize; 2],
}

impl Numbers {
    /// Reads the file.
    pub fn open(path: &Path) -> Result<Self> {
        read_text(path).map(|text| Self::of(path, text))
    }

    /// The same for its text, which must have plain line ends.
    pub fn of(path: &Path, text: String) -> Self {
        Self { path: path.into(), text, word: [0, 0] }
    }

    /// Where the next word starts, if there is one.
    fn next_start(&self) -> Option<usize> {
        let (bytes, mut at) = (self.text.as_bytes(), self.word[1]);
        loop {
            match bytes.get(at)? {
                b'#' | b'%' => at += self.text[at..].find('\n')?,
                byte if byte.is_ascii_whitespace() => at += 1,
                _ => return Some(at),
            }
        }
    }

    /// The next word, whatever it is.
    pub fn word(&mut self) -> Option<&str> {
        let start = self.next_start()?;
        let is_inside = |byte: &u8| !byte.is_ascii_whitespace() && *byte != b'#';
        self.word = [start, start + self.text.bytes().skip(start).take_while(is_inside).count()];
        Some(&self.text[start..self.word[1]])
    }

    /// Whether no word is left.
    pub fn is_at_end(&self) -> bool {
        self.next_start().is_none()
    }

    /// Whether no word is left on the line of the latest.
    pub fn is_at_end_of_line(&self) -> bool {
        self.next_start().is_none_or(|start| self.text[self.word[1]..start].contains('\n'))
    }

    /// The next number, which `is_valid` must accept. `what` names it, as in "a temperature".
    pub fn take<T: FromStr>(&mut self, what: impl Display, is_valid: impl FnOnce(&T) -> bool) -> Result<T> {
        let found = match self.word() {
            Some(word) => match word.parse().ok().filter(is_valid) {
                Some(number) => return Ok(number),
                None => format!("found `{:.40}`", printable(word)),
            },
            None => "but the file ends".into(),
        };
        Err(self.fault(format!("expected {what}, {found}")))
    }

    /// The next number, which must be finite as an f32.
    pub fn real(&mut self, what: impl Display) -> Result<f32> {
        self.take(what, |value: &f32| value.is_finite())
    }

    /// Refuses any more words. `last` names what should have been the last.
    pub fn finish(mut self, last: impl Display) -> Result<()> {
        let Some(word) = self.word().map(printable) else { return Ok(()) };
        Err(self.fault(format!("found `{word:.40}` after {last}")))
    }

    /// An error on the line of the latest word.
    pub fn fault(&self, why: impl Display) -> Error {
        let line = 1 + self.text[..self.word[0]].matches('\n').count();
        Error::Input(format!("{}, line {line}: {why}", self.path.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn numbers(text: &str) -> Numbers {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Numbers::open(file.path()).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_spacing_gives_the_same_numbers(
            words in prop::collection::vec((-1e30_f32..1e30, "[ \t]{1,2}|\r\n|\n\n|\r| ?# é 1\n|\n% 2\n"), 1..20),
        ) {
            let text: String = words.iter().map(|(value, gap)| format!("{value:e}{gap}")).collect();
            let mut file = numbers(&format!("\u{feff}{text}"));
            for (value, _) in words {
                prop_assert_eq!(file.real("a value").unwrap(), value);
            }
            prop_assert!(file.is_at_end() && file.finish("the values").is_ok());
        }
    }

    #[test]
    fn faults_have_their_line() {
        let fault = |text: &str| {
            let mut file = numbers(text);
            let read = (0..2).try_for_each(|_| file.real("a value").map(drop));
            read.and_then(|()| file.finish("two values")).unwrap_err().to_string()
        };
        assert!(fault("1\r\n\r\n2,5").ends_with("line 3: expected a value, found `2,5`"));
        assert!(fault("1 nan").ends_with("line 1: expected a value, found `nan`"));
        assert!(fault("\n1\n").ends_with("line 2: expected a value, but the file ends"));
        assert!(fault("1 2\n3").ends_with("line 2: found `3` after two values"));
    }
}
