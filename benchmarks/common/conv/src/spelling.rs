//! Layers and chains as the command line spells them.

use super::layer::{LIMIT, Layer};
use kernelmark_bench::record::Part;
use std::collections::HashMap;
use std::fmt;

const FIELDS: [&str; 11] = ["n", "c", "h", "w", "k", "r", "s", "stride", "pad", "dilation", "groups"];
const MAX_CHAIN: usize = 256;

/// The values of a list of NAME=VALUE.
struct Fields(HashMap<String, String>);

impl Fields {
    /// Names are those of a layer, or `others`.
    fn parse(text: &str, others: &[&str]) -> Result<Self, String> {
        let (mut fields, known) = (HashMap::new(), [&FIELDS, others].concat());
        for field in text.to_lowercase().split(',').filter(|field| !field.trim().is_empty()) {
            let (name, value) = field.split_once('=').ok_or_else(|| format!("`{field}` is not NAME=VALUE"))?;
            let name = name.trim();
            if !known.contains(&name) {
                return Err(format!("there is no field `{name}`; the fields are {}", known.join(", ")));
            } else if fields.insert(name.to_owned(), value.trim().to_owned()).is_some() {
                return Err(format!("{name} is given twice"));
            }
        }
        Ok(Self(fields))
    }

    fn one(&self, name: &str, default: Option<usize>) -> Result<usize, String> {
        match self.0.get(name) {
            Some(text) => number(name, text),
            None => default.ok_or_else(|| format!("{name} is missing")),
        }
    }

    fn two(&self, name: &str) -> Result<[usize; 2], String> {
        let (down, across) = pair(self.0.get(name).map_or("1", String::as_str), 'x');
        Ok([number(name, down)?, number(name, across)?])
    }

    /// The zeros before and after each axis. `same` counts as none.
    fn padding(&self) -> Result<[[usize; 2]; 2], String> {
        let text = self.0.get("pad").map(String::as_str).filter(|text| !["same", "valid"].contains(text));
        let (down, across) = pair(text.unwrap_or("0"), 'x');
        let ((top, bottom), (left, right)) = (pair(down, ':'), pair(across, ':'));
        Ok([[number("pad", top)?, number("pad", left)?], [number("pad", bottom)?, number("pad", right)?]])
    }

    /// After another layer, the input is that one's output and need not be spelled.
    fn layer(&self, after: Option<&Layer>) -> Result<Layer, String> {
        let input = |axis: usize| {
            let (name, fixed) = (FIELDS[axis], after.map(|layer| layer.shapes()[2][axis]));
            match (self.one(name, fixed.or((axis == 0).then_some(1)))?, fixed) {
                (size, Some(fixed)) if size != fixed => {
                    Err(format!("{name}={size}, but the layer before gives {fixed}"))
                }
                (size, _) => Ok(size),
            }
        };
        let [pad, pad_end] = self.padding()?;
        let layer = Layer {
            batch: input(0)?,
            channels: input(1)?,
            size: [input(2)?, input(3)?],
            filters: self.one("k", None)?,
            taps: [self.one("r", None)?, self.one("s", None)?],
            stride: self.two("stride")?,
            pad,
            pad_end,
            dilation: self.two("dilation")?,
            groups: self.one("groups", Some(1))?,
        };
        if self.0.get("pad").is_some_and(|text| text == "same") { layer.padded_to_same() } else { layer }.checked()
    }
}

/// The two sides of a `separator`, or the whole text twice.
fn pair(text: &str, separator: char) -> (&str, &str) {
    text.split_once(separator).unwrap_or((text, text))
}

/// The reverse.
fn spell_pair<T: PartialEq + fmt::Display>([first, second]: [T; 2], separator: char) -> String {
    if first == second { first.to_string() } else { format!("{first}{separator}{second}") }
}

fn number(name: &str, text: &str) -> Result<usize, String> {
    let least = usize::from(name != "pad");
    let number = text.trim().parse().ok().filter(|number| (least..=LIMIT).contains(number));
    let others = if name == "pad" { ", or BEFORE:AFTER, same or valid" } else { "" };
    number.ok_or_else(|| format!("{name} must be a whole number from {least} to {LIMIT}{others}, not `{text}`"))
}

/// What one `--layer` or `--chain` names.
#[derive(Clone)]
pub(super) struct Layers {
    pub layers: Vec<Layer>,
    pub part: Option<Part>,
}

impl From<Layer> for Layers {
    fn from(layer: Layer) -> Self {
        Self { layers: vec![layer], part: None }
    }
}

/// The value of `--layer`.
pub(super) fn single(text: &str) -> Result<Layers, String> {
    let fields = Fields::parse(text, &["network", "count"])?;
    let count = fields.one("count", Some(1))? as u32;
    let part = match fields.0.get("network").filter(|name| !name.is_empty()) {
        None if fields.0.contains_key("count") => return Err("count needs a network=NAME".into()),
        name => name.map(|name| Part { of: name.clone(), count, total: 0 }),
    };
    Ok(Layers { layers: vec![fields.layer(None)?], part })
}

/// The value of `--chain`.
pub(super) fn chain(text: &str) -> Result<Layers, String> {
    let mut layers = Vec::new();
    for text in text.split('/').filter(|text| !text.trim().is_empty()) {
        let layer = Fields::parse(text, &[]).and_then(|fields| fields.layer(layers.last()));
        layers.push(layer.map_err(|why| format!("in layer {}, {why}", layers.len() + 1))?);
    }
    match layers.len() {
        2..=MAX_CHAIN => Ok(Layers { layers, part: None }),
        _ => Err(format!("a chain has 2 to {MAX_CHAIN} layers, with / between them")),
    }
}

/// A layer, or a chain without the inputs that follow from its first layer.
pub(super) fn spell(layers: &[Layer]) -> String {
    let later = layers[1..].iter().map(|layer| layer.to_string()).map(|all| all[all.find("k=").unwrap_or(0)..].into());
    [layers[0].to_string()].into_iter().chain(later).collect::<Vec<String>>().join("/")
}

impl std::str::FromStr for Layer {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Fields::parse(text, &[])?.layer(None)
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { batch, channels, size: [h, w], filters, taps: [r, s], .. } = self;
        write!(f, "n={batch},c={channels},h={h},w={w},k={filters},r={r},s={s}")?;
        let sides = [0, 1].map(|axis| spell_pair([self.pad[axis], self.pad_end[axis]], ':'));
        let optional = [
            ("stride", spell_pair(self.stride, 'x'), "1"),
            ("pad", spell_pair(sides, 'x'), "0"),
            ("dilation", spell_pair(self.dilation, 'x'), "1"),
            ("groups", self.groups.to_string(), "1"),
        ];
        let mut given = optional.into_iter().filter(|(_, value, default)| value != default);
        given.try_for_each(|(name, value, _)| write!(f, ",{name}={value}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_is_spelled_as_it_is_read() {
        let text = "n=2,c=4,h=9,w=11,k=6,r=4,s=3,stride=2x1,pad=1,dilation=1x2,groups=2";
        let layer: Layer = text.parse().unwrap();
        assert_eq!((layer.to_string().as_str(), layer.out_size()), (text, [4, 9]));
        assert_eq!(text.to_uppercase().replace(',', " , ").parse(), Ok(layer));
    }

    #[test]
    fn padding_may_be_uneven_or_the_same() {
        for (fields, pad, out, is_even) in [
            ("r=3,s=3,pad=0:1x2", "pad=0:1x2", [7, 9], false),
            ("r=3,s=3,stride=2,pad=same", "pad=0:1x1", [4, 4], false),
            ("r=3,s=3,stride=2,pad=1:0x1", "pad=1:0x1", [4, 4], true),
            ("r=4,s=3,dilation=1x3,pad=same", "pad=1:2x3", [8, 7], false),
            ("r=9,s=1,pad=0:1x0", "pad=0:1x0", [1, 7], false),
            ("r=1,s=1,stride=4,pad=same", "stride=4", [2, 2], true),
            ("r=2,s=2,pad=valid", "s=2", [7, 6], true),
        ] {
            let layer: Layer = format!("c=1,h=8,w=7,k=1,{fields}").parse().unwrap();
            assert_eq!((layer.out_size(), layer.is_evenly_padded()), (out, is_even), "{fields}");
            assert!(layer.to_string().contains(pad) && layer.to_string().parse() == Ok(layer), "{layer}");
        }
    }

    #[test]
    fn a_chain_infers_its_later_inputs_and_refuses_others() {
        let text = "n=2,c=4,h=9,w=9,k=6,r=3,s=3,stride=2/k=5,r=1,s=1";
        let layers = chain(text).unwrap().layers;
        assert_eq!((spell(&layers).as_str(), layers[1].shapes()[0]), (text, [2, 6, 4, 4]));
        assert_eq!(chain(&format!("{text},c=7")).err().unwrap(), "in layer 2, c=7, but the layer before gives 6");
        assert!(chain("c=1,h=1,w=1,k=1,r=1,s=1").err().unwrap().contains("2 to 256 layers"));
    }

    #[test]
    fn an_impossible_layer_names_the_field() {
        for (text, cause) in [
            ("c=3,h=8,w=8,k=4,r=3", "s is missing"),
            ("c=3,h=8,w=8,k=4,r=9,s=3", "r=9 spans 9"),
            ("c=3,h=8,w=8,k=4,r=3,s=3,dilation=1x4", "s=3 spans 9"),
            ("c=3,h=8,w=8,k=4,r=3,s=3,groups=2", "does not divide c=3"),
            ("c=3,h=8,w=8,k=4,r=3,s=3,stride=0", "stride must be"),
            ("c=3,h=8,w=8,k=4,r=3,s=3,padding=1", "no field `padding`"),
            ("c=3,h=8,w=8,k=4,r=3,s=3,pad=full", "BEFORE:AFTER, same or valid, not `full`"),
            ("c=3,c=4", "c is given twice"),
            ("c=1,h=99999,w=99999,k=1,r=1,s=1", "over the limit"),
        ] {
            assert!(text.parse::<Layer>().unwrap_err().contains(cause), "{text}");
        }
    }
}
