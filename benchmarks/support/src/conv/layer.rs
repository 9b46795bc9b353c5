//! The shape of a convolution layer, and its spelling on the command line.

use kernelmark_harness::Defines;
use std::collections::HashMap;
use std::fmt;

/// Kernels index a plane, and count channels and filters, in 32 bits.
const LIMIT: usize = 1 << 30;

/// A forward convolution of NCHW tensors. Pairs are `[height, width]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer {
    /// The images.
    pub batch: usize,
    /// The input's channels.
    pub channels: usize,
    /// The size of an input plane.
    pub size: [usize; 2],
    /// The output's channels.
    pub filters: usize,
    /// The size of a filter.
    pub taps: [usize; 2],
    /// The step between outputs.
    pub stride: [usize; 2],
    /// The zeros on each side.
    pub pad: [usize; 2],
    /// The step between taps.
    pub dilation: [usize; 2],
    /// The independent parts that channels and filters are divided into.
    pub groups: usize,
}

impl Layer {
    /// The inputs along one axis that `outputs` neighbouring outputs depend on.
    pub fn reach(&self, axis: usize, outputs: usize) -> usize {
        (outputs - 1) * self.stride[axis] + (self.taps[axis] - 1) * self.dilation[axis] + 1
    }

    /// The size of an output plane.
    pub fn out_size(&self) -> [usize; 2] {
        [0, 1].map(|axis| (self.size[axis] + 2 * self.pad[axis] - self.reach(axis, 1)) / self.stride[axis] + 1)
    }

    /// The products in one output.
    pub fn terms(&self) -> usize {
        self.channels / self.groups * self.taps[0] * self.taps[1]
    }

    /// The shapes of the input, the weights and the output.
    pub fn shapes(&self) -> [[usize; 4]; 3] {
        let ([h, w], [r, s], [p, q]) = (self.size, self.taps, self.out_size());
        [
            [self.batch, self.channels, h, w],
            [self.filters, self.channels / self.groups, r, s],
            [self.batch, self.filters, p, q],
        ]
    }

    /// The layer, or what makes it impossible.
    pub fn checked(self) -> Result<Self, String> {
        for (name, count) in [("c", self.channels), ("k", self.filters)] {
            if !count.is_multiple_of(self.groups) {
                return Err(format!("groups={} does not divide {name}={count}", self.groups));
            }
        }
        let padded = [0, 1].map(|axis| self.size[axis] + 2 * self.pad[axis]);
        for (axis, [taps, size]) in [["r", "h"], ["s", "w"]].into_iter().enumerate() {
            let (reach, padded) = (self.reach(axis, 1), padded[axis]);
            if reach > padded {
                return Err(format!(
                    "{taps}={} spans {reach}, more than the {padded} of {size} with its padding",
                    self.taps[axis]
                ));
            }
        }
        if padded[0] * padded[1] > LIMIT {
            return Err(format!("h x w with its padding is over the limit of {LIMIT}"));
        }
        match (self.channels / self.groups).saturating_mul(self.taps[0] * self.taps[1]) > LIMIT {
            true => Err(format!("c x r x s is over the limit of {LIMIT}")),
            false => Ok(self),
        }
    }

    /// The macros of `kernels/conv/layer.cl` that describe the shape.
    pub(super) fn defines(&self) -> Defines {
        let pairs = [
            (["BATCH", "GROUPS"], [self.batch, self.groups]),
            (["CHANNELS", "FILTERS"], [self.channels, self.filters]),
            (["HEIGHT", "WIDTH"], self.size),
            (["OUT_HEIGHT", "OUT_WIDTH"], self.out_size()),
            (["TAPS_Y", "TAPS_X"], self.taps),
            (["STRIDE_Y", "STRIDE_X"], self.stride),
            (["PAD_Y", "PAD_X"], self.pad),
            (["DILATION_Y", "DILATION_X"], self.dilation),
        ];
        let named = pairs.into_iter().flat_map(|(names, values)| names.into_iter().zip(values));
        named.fold(Defines::new(), |defines, (name, value)| defines.with(name, value))
    }
}

impl std::str::FromStr for Layer {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FIELDS: [&str; 11] = ["n", "c", "h", "w", "k", "r", "s", "stride", "pad", "dilation", "groups"];
        let text = text.to_lowercase();
        let mut fields = HashMap::new();
        for field in text.split(',').filter(|field| !field.trim().is_empty()) {
            let (name, value) = field.split_once('=').ok_or_else(|| format!("`{field}` is not NAME=VALUE"))?;
            let name = name.trim();
            if !FIELDS.contains(&name) {
                return Err(format!("there is no field `{name}`; the fields are {}", FIELDS.join(", ")));
            } else if fields.insert(name, value).is_some() {
                return Err(format!("{name} is given twice"));
            }
        }
        let number = |name: &str, text: &str| {
            let least = usize::from(name != "pad");
            let number = text.trim().parse().ok().filter(|number| (least..=LIMIT).contains(number));
            number.ok_or_else(|| format!("{name} must be a whole number from {least} to {LIMIT}, not `{text}`"))
        };
        let one = |name: &str, default: Option<usize>| match fields.get(name) {
            Some(text) => number(name, text),
            None => default.ok_or_else(|| format!("{name} is missing")),
        };
        let two = |name: &str, default: usize| match fields.get(name).and_then(|text| text.split_once('x')) {
            Some((down, across)) => Ok([number(name, down)?, number(name, across)?]),
            None => one(name, Some(default)).map(|both| [both; 2]),
        };
        Self {
            batch: one("n", Some(1))?,
            channels: one("c", None)?,
            size: [one("h", None)?, one("w", None)?],
            filters: one("k", None)?,
            taps: [one("r", None)?, one("s", None)?],
            stride: two("stride", 1)?,
            pad: two("pad", 0)?,
            dilation: two("dilation", 1)?,
            groups: one("groups", Some(1))?,
        }
        .checked()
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
