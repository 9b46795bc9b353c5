//! Cases whose names differ in one number, such as `256x256x256` and `512x512x512`.

use kernelmark_model::Record;
use kernelmark_model::text::distinct;

/// Some cases, by rising size.
pub(super) struct Sweep<'a> {
    /// What the number is, for its axis.
    pub title: String,
    pub cases: Vec<(f64, &'a [Record])>,
}

/// A name as its numbers, and the text before each and after the last. Digits within a word, as in `stencil5`, are text.
fn split(name: &str) -> (Vec<f64>, Vec<String>) {
    let (mut numbers, mut texts, mut rest) = (Vec::new(), vec![String::new()], name);
    while let Some(first) = rest.chars().next() {
        let run;
        (run, rest) =
            rest.split_at(rest.find(|c: char| c.is_ascii_digit() != first.is_ascii_digit()).unwrap_or(rest.len()));
        let before = texts.last_mut().expect("there is one from the start");
        match run.parse() {
            Ok(number) if first.is_ascii_digit() && (before == "x" || !before.ends_with(char::is_alphabetic)) => {
                numbers.push(number);
                texts.push(String::new());
            }
            _ => *before += run,
        }
    }
    (numbers, texts)
}

/// The sweeps that these cases make, if every one is in a sweep.
pub(super) fn sweeps<'a>(cases: &[&'a [Record]]) -> Option<Vec<Sweep<'a>>> {
    let names = Vec::from_iter(cases.iter().map(|case| (split(&case[0].case), *case)));
    let sweep = |texts: &Vec<String>| {
        let own = Vec::from_iter(
            names.iter().filter(|((_, its), _)| its == texts).map(|((numbers, _), case)| (numbers, *case)),
        );
        let varying =
            Vec::from_iter((0..texts.len() - 1).filter(|at| own.iter().any(|(all, _)| all[*at] != own[0].0[*at])));
        let sized = |(numbers, case): &(&Vec<f64>, &'a [Record])| {
            let size = numbers[*varying.first()?];
            (size.is_normal() && varying.iter().all(|at| numbers[*at] == size)).then_some((size, *case))
        };
        let mut cases = own.iter().map(sized).collect::<Option<Vec<_>>>()?;
        cases.sort_by(|a, b| a.0.total_cmp(&b.0));
        let keys = varying.iter().map(|at| texts[*at].strip_suffix('=')?.rsplit([',', ':', ' ']).next());
        let number = |at: usize| {
            if varying.contains(&at) { "N".into() } else { own[0].0.get(at).map(f64::to_string).unwrap_or_default() }
        };
        let pattern = String::from_iter(texts.iter().enumerate().map(|(at, text)| format!("{text}{}", number(at))));
        let title = keys.collect::<Option<Vec<_>>>().map_or(format!("size N in {pattern}"), |keys| keys.join(" = "));
        // A number that is no size, such as a seed, leaves the work as it is.
        let work = |case: &[Record]| case.iter().map(Record::amount).fold(0.0, f64::max);
        (work(cases[0].1) != work(cases[cases.len() - 1].1)).then_some(Sweep { title, cases })
    };
    distinct(names.iter().map(|((_, texts), _)| texts)).into_iter().map(sweep).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::fixtures::timed;

    fn found(names: &str) -> Option<String> {
        let mut records = Vec::from_iter(names.split(' ').map(|name| timed(name, "auto", 1.0)));
        records.iter_mut().zip(1..).for_each(|(record, flops)| record.work.flops = f64::from(flops));
        let sweeps = sweeps(&Vec::from_iter(records.chunks(1)))?;
        let spelled =
            sweeps.iter().map(|own| format!("{} {:?}", own.title, Vec::from_iter(own.cases.iter().map(|case| case.0))));
        Some(Vec::from_iter(spelled).join("; "))
    }

    #[test]
    fn one_number_that_varies_is_the_size() {
        assert_eq!(found("512x512x512 64x64x64").unwrap(), "size N in NxNxN [64.0, 512.0]");
        assert_eq!(found("8x8x8,TN 8x16x8,TN").unwrap(), "size N in 8xNx8,TN [8.0, 16.0]");
        assert_eq!(found("n=1,h=7,w=7,relu6 n=1,h=9,w=9,relu6").unwrap(), "h = w [7.0, 9.0]");
        assert_eq!(found("a5:1 a7:3 a5:2 a7:4").unwrap(), "size N in a5:N [1.0, 2.0]; size N in a7:N [3.0, 4.0]");
        assert_eq!(["8x8x8 9x9x4", "ibm01 ibm02", "a:1 a:2 b:1", "a:0 a:1", "é1 nan"].map(found), [const { None }; 5]);
    }
}
