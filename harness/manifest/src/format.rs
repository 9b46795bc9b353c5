//! A manifest's TOML, with the line of every value.

use kernelmark_bench::record::Manifest;
use kernelmark_bench::record::text::printable;
use kernelmark_bench::{Error, Result};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use toml::{Spanned, Value};

/// A string or a number, and where it stands.
#[derive(Clone)]
pub(crate) struct Text {
    pub text: String,
    /// `FILE:LINE`.
    place: String,
}

impl Text {
    /// A mistake here.
    pub fn fault(&self, why: impl Display) -> Error {
        Error::Input(format!("{}: {why}", self.place))
    }

    /// That this rules the case out.
    pub fn skip(&self, why: impl Display) -> Error {
        Error::Unsupported(format!("{}: {why}", self.place))
    }

    /// A part of it.
    pub fn part(&self, text: &str) -> Self {
        Self { text: text.trim().into(), place: self.place.clone() }
    }
}

pub(crate) struct Launch {
    pub kernel: Text,
    pub source: Text,
    pub arguments: Vec<Text>,
    /// Where those are listed.
    pub listed: Text,
    pub global: Vec<Text>,
    pub local: Vec<Text>,
    /// The buffers that are zeroed before it.
    pub zero: Vec<Text>,
}

/// An input or an output of a benchmark of its own.
pub(crate) struct ArraySpec {
    pub name: Text,
    /// Such as `float[n]`.
    pub array: Option<Text>,
    /// An input's contents, or those that an output must have.
    pub file: Option<Text>,
    /// What a generated input lies within.
    pub range: Vec<Text>,
    /// The input that an output starts as.
    pub initial: Option<Text>,
}

pub(crate) struct Spec {
    /// That of the manifest, which paths start from.
    pub folder: PathBuf,
    pub name: Text,
    /// None if it is a benchmark of its own.
    pub benchmark: Option<Text>,
    pub require: Vec<Text>,
    pub params: Vec<(Text, Vec<usize>)>,
    pub macros: Vec<(Text, Text)>,
    pub workspaces: Vec<(Text, Text)>,
    pub launches: Vec<Launch>,
    // The rest is for a benchmark of its own.
    pub sizes: Vec<(Text, Vec<usize>)>,
    pub inputs: Vec<ArraySpec>,
    pub outputs: Vec<ArraySpec>,
    pub reference: Vec<Launch>,
    pub tolerance: Option<Text>,
    pub flops: Option<Text>,
}

type Field = Spanned<Value>;
type Section = BTreeMap<String, Field>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawSpec {
    name: Option<Field>,
    benchmark: Option<Field>,
    source: Option<Field>,
    require: Option<Field>,
    tolerance: Option<Field>,
    flops: Option<Field>,
    params: Option<Section>,
    macros: Option<Section>,
    workspaces: Option<Section>,
    sizes: Option<Section>,
    inputs: Option<Section>,
    outputs: Option<Section>,
    launch: Option<Vec<Spanned<RawLaunch>>>,
    reference: Option<Vec<Spanned<RawLaunch>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawLaunch {
    kernel: Field,
    source: Option<Field>,
    arguments: Field,
    global: Field,
    local: Option<Field>,
    zero: Option<Field>,
}

/// The keys that TOML would take for part of a table if they stood below one.
const TOP_KEYS: [&str; 6] = ["name", "benchmark", "source", "require", "tolerance", "flops"];

struct Reader<'a>(&'a Manifest);

impl Reader<'_> {
    fn at(&self, offset: usize, text: &str) -> Text {
        let line = 1 + self.0.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        Text { text: text.trim().into(), place: printable(&format!("{}:{line}", self.0.path.display())) }
    }

    fn scalar(&self, offset: usize, value: &Value) -> Result<Text> {
        match value {
            Value::String(text) => Ok(self.at(offset, text)),
            Value::Integer(whole) => Ok(self.at(offset, &whole.to_string())),
            Value::Float(real) => Ok(self.at(offset, &format!("{real:?}"))),
            other => Err(self
                .at(offset, "")
                .fault(format!("write a number or a quoted text, not this {}", other.type_str()))),
        }
    }

    fn text(&self, field: &Option<Field>) -> Result<Option<Text>> {
        field.as_ref().map(|field| self.scalar(field.span().start, field.get_ref())).transpose()
    }

    /// One value stands for a list of one.
    fn items(&self, offset: usize, value: &Value) -> Result<Vec<Text>> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().map(|item| self.scalar(offset, item)).collect()
    }

    fn list(&self, field: Option<&Field>) -> Result<Vec<Text>> {
        field.map_or(Ok(Vec::new()), |field| self.items(field.span().start, field.get_ref()))
    }

    /// Each key of a table in the file's order, with what `read` makes of its value.
    fn section<T>(
        &self,
        section: &Option<Section>,
        read: impl Fn(&Text, &Field) -> Result<T>,
    ) -> Result<Vec<(Text, T)>> {
        let mut entries = Vec::from_iter(section.iter().flatten());
        entries.sort_by_key(|(_, field)| field.span().start);
        let entry = |(key, field): (&String, &Field)| {
            let name = self.at(field.span().start, key);
            if TOP_KEYS.contains(&key.as_str()) {
                Err(name.fault(format!("`{key}` is inside a [table]; move it above the first one")))
            } else if !is_identifier(key) {
                Err(name.fault(format!("`{key}` cannot be a name; use letters, digits and _")))
            } else {
                read(&name, field).map(|value| (name, value))
            }
        };
        entries.into_iter().map(entry).collect()
    }

    fn choices(&self, name: &Text, field: &Field) -> Result<Vec<usize>> {
        let values: Option<Vec<_>> = self.list(Some(field))?.iter().map(|value| value.text.parse().ok()).collect();
        values.filter(|values| !values.is_empty()).ok_or_else(|| {
            name.fault(format!(
                "`{}` must be whole numbers from 0 up, such as [16, 8, 32]; anything else is for [macros]",
                name.text
            ))
        })
    }

    fn launches(&self, all: &Option<Vec<Spanned<RawLaunch>>>, source: &Option<Text>) -> Result<Vec<Launch>> {
        let launch = |raw: &Spanned<RawLaunch>| {
            let RawLaunch { kernel, source: own, arguments, global, local, zero } = raw.get_ref();
            let (kernel, listed) =
                (self.scalar(kernel.span().start, kernel.get_ref())?, self.at(arguments.span().start, ""));
            let source = self.text(own)?.or(source.clone());
            let source = source.ok_or_else(|| kernel.fault("it has no file; add source = \"FILE.cl\" at the top"))?;
            let (grid, groups) = (self.list(Some(global))?, self.list(local.as_ref())?);
            if !(1..=3).contains(&grid.len()) {
                return Err(self.at(global.span().start, "").fault("give `global` one, two or three sizes"));
            } else if let Some(first) = groups.first().filter(|_| groups.len() != grid.len()) {
                return Err(first.fault(format!("give `local` {} sizes, as `global` has, or leave it out", grid.len())));
            }
            let (arguments, zero) = (self.list(Some(arguments))?, self.list(zero.as_ref())?);
            Ok(Launch { kernel, source, arguments, listed, global: grid, local: groups, zero })
        };
        all.iter().flatten().map(launch).collect()
    }

    /// `keys` are those beside `array`: the file's, and the other.
    fn arrays(&self, section: &Option<Section>, keys: [&str; 2]) -> Result<Vec<ArraySpec>> {
        let array = |name: &Text, field: &Field| {
            let (at, name) = (field.span().start, name.clone());
            let Some(table) = field.get_ref().as_table() else {
                let text = self.scalar(at, field.get_ref())?;
                let (file, array) = if text.text.ends_with(']') { (None, Some(text)) } else { (Some(text), None) };
                return Ok(ArraySpec { name, array, file, range: Vec::new(), initial: None });
            };
            if let Some(key) = table.keys().find(|key| *key != "array" && !keys.contains(&key.as_str())) {
                return Err(name.fault(format!("unknown key `{key}`; use `array`, `{}` or `{}`", keys[0], keys[1])));
            }
            let text = |key| table.get(key).map(|value| self.scalar(at, value)).transpose();
            let range = table.get("range").map_or(Ok(Vec::new()), |range| self.items(at, range))?;
            Ok(ArraySpec { name, array: text("array")?, file: text(keys[0])?, range, initial: text("initial")? })
        };
        Ok(self.section(section, array)?.into_iter().map(|(_, array)| array).collect())
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl Spec {
    pub fn of(manifest: &Manifest) -> Result<Self> {
        let (reader, text) = (Reader(manifest), &manifest.text);
        let raw: RawSpec = toml::from_str(text).map_err(|error| {
            let at = error.span().map_or(0, |span| span.start);
            let single = ["[launch]", "[reference]"].into_iter().find(|table| text[at..].starts_with(table));
            let cure = single.map(|table| format!("; write [{table}], with two brackets")).unwrap_or_default();
            reader.at(at, "").fault(format!("{}{cure}", error.message().trim()))
        })?;
        let (top, source) = (reader.at(0, ""), reader.text(&raw.source)?);
        let one = |_: &Text, field: &Field| reader.scalar(field.span().start, field.get_ref());
        let choices = |name: &Text, field: &Field| reader.choices(name, field);
        let spec = Self {
            params: reader.section(&raw.params, choices)?,
            sizes: reader.section(&raw.sizes, choices)?,
            macros: reader.section(&raw.macros, one)?,
            workspaces: reader.section(&raw.workspaces, one)?,
            inputs: reader.arrays(&raw.inputs, ["file", "range"])?,
            outputs: reader.arrays(&raw.outputs, ["expected", "initial"])?,
            folder: manifest.path.parent().unwrap_or(Path::new("")).into(),
            name: reader.text(&raw.name)?.ok_or_else(|| top.fault("it has no name; add name = \"mine\" at the top"))?,
            benchmark: reader.text(&raw.benchmark)?,
            require: reader.list(raw.require.as_ref())?,
            launches: reader.launches(&raw.launch, &source)?,
            reference: reader.launches(&raw.reference, &source)?,
            tolerance: reader.text(&raw.tolerance)?,
            flops: reader.text(&raw.flops)?,
        };
        spec.check(&top).map(|()| spec)
    }

    fn check(&self, top: &Text) -> Result<()> {
        let (name, arrays) = (&self.name, self.inputs.iter().chain(&self.outputs).map(|array| &array.name));
        let sizes = self.sizes.iter().map(|(name, _)| name);
        let mut of_a_benchmark = sizes
            .chain(arrays)
            .chain(self.reference.iter().map(|launch| &launch.kernel))
            .chain(&self.tolerance)
            .chain(&self.flops);
        let mut params = self.params.iter().enumerate();
        let twin = params.find(|(at, (one, _))| {
            self.params[..*at].iter().any(|(other, _)| one.text.eq_ignore_ascii_case(&other.text))
        });
        if name.text.len() > 64
            || name.text.starts_with('-')
            || !is_identifier(&format!("_{}", name.text.replace('-', "_")))
            || name.text.is_empty()
        {
            Err(name.fault("give it a name of up to 64 letters, digits, - and _"))
        } else if self.launches.is_empty() {
            Err(top.fault("nothing is launched; add a [[launch]] with `kernel`, `arguments` and `global`"))
        } else if let Some(stray) = of_a_benchmark.next().filter(|_| self.benchmark.is_some()) {
            Err(stray.fault("a variant takes its inputs and its check from its benchmark; remove this, or `benchmark`"))
        } else if self.benchmark.is_none() && self.outputs.is_empty() {
            Err(top.fault("add benchmark = \"NAME\" at the top for a variant, or [outputs] for a benchmark of its own"))
        } else if let Some((_, (twin, _))) = twin {
            Err(twin
                .fault(format!("--param could not tell `{}` from one that differs only in case; rename it", twin.text)))
        } else {
            Ok(())
        }
    }

    /// The name of a kernel file in messages and results. It starts as no shipped one does.
    pub fn source_name(&self, source: &Text) -> String {
        crate::sources::name_of(&self.folder.join(&source.text))
    }
}
