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

    fn two(&self, name: &str, default: usize) -> Result<[usize; 2], String> {
        match self.0.get(name).and_then(|text| text.split_once('x')) {
            Some((down, across)) => Ok([number(name, down)?, number(name, across)?]),
            None => self.one(name, Some(default)).map(|both| [both; 2]),
        }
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
        Layer {
            batch: input(0)?,
            channels: input(1)?,
            size: [input(2)?, input(3)?],
            filters: self.one("k", None)?,
            taps: [self.one("r", None)?, self.one("s", None)?],
            stride: self.two("stride", 1)?,
            pad: self.two("pad", 0)?,
            dilation: self.two("dilation", 1)?,
            groups: self.one("groups", Some(1))?,
        }
        .checked()
    }
}

fn number(name: &str, text: &str) -> Result<usize, String> {
    let least = usize::from(name != "pad");
    let number = text.trim().parse().ok().filter(|number| (least..=LIMIT).contains(number));
    number.ok_or_else(|| format!("{name} must be a whole number from {least} to {LIMIT}, not `{text}`"))
}

/// What one `--layer` or `--chain` names.
#[derive(Clone)]
pub(super) struct Layers {
    pub layers: Vec<Layer>,
    pub part: Option<Part>,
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
        let optional = [
            ("stride", self.stride, 1),
            ("pad", self.pad, 0),
            ("dilation", self.dilation, 1),
            ("groups", [self.groups; 2], 1),
        ];
        optional.into_iter().try_for_each(|(name, [down, across], default)| match down == across {
            true if down == default => Ok(()),
            true => write!(f, ",{name}={down}"),
            false => write!(f, ",{name}={down}x{across}"),
        })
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
            ("c=3,c=4", "c is given twice"),
            ("c=1,h=99999,w=99999,k=1,r=1,s=1", "over the limit"),
        ] {
            assert!(text.parse::<Layer>().unwrap_err().contains(cause), "{text}");
        }
    }
}
