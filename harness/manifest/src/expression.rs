//! The arithmetic in a manifest, which is Jinja's with a few functions, and with C's `&&`, `||` and `!`.

use crate::format::Text;
use kernelmark_bench::Result;
use kernelmark_bench::offer::Number;
use minijinja::value::{Rest, ValueKind};
use minijinja::{Environment, UndefinedBehavior, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

const FUNCTIONS: [&str; 5] = ["ceil", "floor", "round_up", "min", "max"];

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let (mut environment, [ceil, floor, round_up, min, max]) = (Environment::empty(), FUNCTIONS);
    let whole = |value: f64| if value.fract() == 0.0 { Value::from(value as i64) } else { Value::from(value) };
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_function(ceil, move |value: f64| whole(value.ceil()));
    environment.add_function(floor, move |value: f64| whole(value.floor()));
    environment.add_function(round_up, move |value: f64, step: f64| whole((value / step).ceil() * step));
    environment.add_function(min, move |all: Rest<f64>| whole(all.iter().copied().fold(f64::NAN, f64::min)));
    environment.add_function(max, move |all: Rest<f64>| whole(all.iter().copied().fold(f64::NAN, f64::max)));
    environment
});

fn in_jinja(text: &Text) -> String {
    text.text.replace("&&", " and ").replace("||", " or ").replace('!', " not ").replace(" not =", "!=")
}

fn unreadable(text: &Text, error: &minijinja::Error) -> kernelmark_bench::Error {
    let why = error.detail().map_or(error.kind().to_string(), str::to_owned);
    text.fault(format!(
        "`{}` cannot be worked out ({why}); use numbers, names, + - * / // % and comparisons",
        text.text
    ))
}

/// The names that an expression uses.
pub(crate) fn names(text: &Text) -> Result<BTreeSet<String>> {
    let expression = ENVIRONMENT.compile_expression_owned(in_jinja(text)).map_err(|error| unreadable(text, &error))?;
    Ok(expression.undeclared_variables(false).into_iter().filter(|name| !FUNCTIONS.contains(&name.as_str())).collect())
}

/// What names stand for.
#[derive(Clone, Default)]
pub(crate) struct Scope(BTreeMap<String, Number>);

impl FromIterator<(String, Number)> for Scope {
    fn from_iter<I: IntoIterator<Item = (String, Number)>>(numbers: I) -> Self {
        Self(numbers.into_iter().collect())
    }
}

pub(crate) fn spelled(number: &Number) -> String {
    match number {
        Number::Whole(whole) => whole.to_string(),
        Number::Real(real) => format!("{real:?}"),
        Number::Type(name) => name.to_string(),
    }
}

impl Scope {
    pub fn numbers(&self) -> impl Iterator<Item = (&String, &Number)> {
        self.0.iter()
    }

    pub fn get(&self, name: &str) -> Option<&Number> {
        self.0.get(name)
    }

    pub fn define(&mut self, name: &Text, number: Number) -> Result<()> {
        let is_taken = self.0.insert(name.text.clone(), number).is_some() || FUNCTIONS.contains(&name.text.as_str());
        if is_taken { Err(name.fault(format!("`{}` already has a meaning; rename it", name.text))) } else { Ok(()) }
    }

    /// Refuses an expression with a name that stands for nothing. `buffers` are names that could have been meant.
    pub fn check(&self, text: &Text, buffers: &[&str]) -> Result<()> {
        let Some(unknown) = names(text)?.into_iter().find(|name| !self.0.contains_key(name)) else { return Ok(()) };
        let known = Vec::from_iter(buffers.iter().copied().chain(self.0.keys().map(String::as_str))).join(", ");
        Err(text.fault(format!("there is no `{unknown}`; use one of {known}, or define it in [params] or [macros]")))
    }

    /// A quotient that is whole counts as a whole number.
    pub fn evaluate(&self, text: &Text) -> Result<Number> {
        self.check(text, &[])?;
        if let Some(number) = self.0.get(&text.text) {
            return Ok(number.clone());
        }
        let values = self.0.iter().map(|(name, number)| match *number {
            Number::Whole(whole) => (name.as_str(), Value::from(whole)),
            Number::Real(real) => (name.as_str(), Value::from(real)),
            Number::Type(element) => (name.as_str(), Value::from(element)),
        });
        let value =
            ENVIRONMENT.compile_expression_owned(in_jinja(text)).and_then(|one| one.eval(Value::from_iter(values)));
        let value = value.map_err(|error| unreadable(text, &error))?;
        let is_written_real = text.text.parse::<f64>().is_ok() && text.text.parse::<i64>().is_err();
        match (value.kind(), f64::try_from(value.clone())) {
            (ValueKind::Bool, _) => Ok(value.is_true().into()),
            (ValueKind::String, _) => crate::element::named(&text.part(&value.to_string()), self).map(Number::Type),
            _ if value.is_integer() && value.as_i64().is_some() => Ok(Number::Whole(value.as_i64().unwrap_or(0))),
            (_, Ok(real)) if real.fract() == 0.0 && real.abs() < 9e15 && !is_written_real => {
                Ok(Number::Whole(real as i64))
            }
            (_, Ok(real)) => Ok(Number::Real(real)),
            _ => Err(text.fault(format!("`{}` is {value}; it must be a number", text.text))),
        }
    }

    /// The values of the names in an expression, to explain it.
    pub fn explain(&self, text: &Text) -> String {
        let value = |name: String| Some(format!("{name} = {}", spelled(self.0.get(&name)?)));
        Vec::from_iter(names(text).unwrap_or_default().into_iter().filter_map(value)).join(", ")
    }

    pub fn real(&self, text: &Text) -> Result<f64> {
        match self.evaluate(text)? {
            Number::Whole(whole) => Ok(whole as f64),
            Number::Real(real) => Ok(real),
            Number::Type(_) => Err(text.fault(format!("`{}` is a type; it must be a number", text.text))),
        }
    }

    /// A case for which it is no whole number from 1 up is not for this kernel.
    pub fn size(&self, text: &Text) -> Result<usize> {
        match self.real(text)? {
            size if size.fract() == 0.0 && (1.0..9e15).contains(&size) => Ok(size as usize),
            other => Err(text.skip(format!(
                "`{}` is {other}, and a size must be a whole number from 1 up; round it with ceil(), or add a `require`",
                text.text
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::Spec;
    use kernelmark_bench::record::Manifest;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn spec(text: &str) -> Result<Spec> {
        Spec::of(&Manifest { path: "m.toml".into(), text: text.into(), sources: Default::default() })
    }

    const PLAIN: &str =
        "name = 'x'\nbenchmark = 'b'\nsource = 's'\n[[launch]]\nkernel = 'k'\narguments = []\nglobal = 1\n";

    fn value(expression: &str, n: usize, m: usize) -> Result<Number> {
        let scope = Scope::from_iter([("n".into(), n.into()), ("M".into(), m.into())]);
        scope.evaluate(&spec(PLAIN)?.name.part(expression))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn arithmetic_is_that_of_integers(n in 1..1_usize << 40, m in 1..300_usize) {
            for (expression, expected) in [
                ("round_up(n, M)", n.next_multiple_of(m)),
                ("ceil(n / M) + n // M", n.div_ceil(m) + n / m),
                ("n * M / M % 7", n % 7),
                ("min(n, M, 9) * max(M, 2)", n.min(m).min(9) * m.max(2)),
                ("n % 2 != 0 && !(M > 99) || M == 1", usize::from(n % 2 != 0 && m <= 99 || m == 1)),
            ] {
                prop_assert_eq!(value(expression, n, m)?, expected.into(), "{}", expression);
            }
            prop_assert_eq!(matches!(value("n / M", n, m)?, Number::Whole(_)), n % m == 0);
        }

        #[test]
        fn a_damaged_manifest_is_read_or_refused_with_its_place(at in 0..PLAIN.len(), cut in 0..9_usize, noise in "[\\[\\]=',a1é\n]{0,3}") {
            let text = format!("{}{noise}{}", &PLAIN[..at], &PLAIN[PLAIN.len().min(at + cut)..]);
            prop_assert!(spec(&text).err().is_none_or(|error| error.to_string().starts_with("m.toml:")));
        }
    }
}
