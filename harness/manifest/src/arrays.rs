//! The inputs and outputs of a manifest that is a benchmark of its own.

use crate::element::{self, is_float, with_element};
use crate::expression::Scope;
use crate::format::{ArraySpec, Spec, Text};
use kernelmark_bench::check::{Expected, Reference, Verdict, exactly, is_poison};
use kernelmark_bench::device::Element;
use kernelmark_bench::{Array, Error, Outputs, Result, npy, random};
use num_traits::{NumCast, ToPrimitive};
use rand::Rng;
use std::path::PathBuf;

/// What the elements of a generated input lie within, the second not included: floats, and integers.
const RANGES: [[f64; 2]; 2] = [[-1.0, 1.0], [0.0, 100.0]];

/// An array whose type and shape are known.
pub(crate) struct Layout<'a> {
    pub spec: &'a ArraySpec,
    pub element: &'static str,
    pub shape: Vec<usize>,
    pub file: Option<PathBuf>,
}

/// A benchmark's own sizes cannot rule its cases out.
pub(crate) fn as_mistake(error: Error) -> Error {
    Error::Input(error.to_string())
}

impl<'a> Layout<'a> {
    /// Also adds its sizes to the scope, as `NAME_len`, `NAME_dim0` and so on.
    pub fn of(manifest: &Spec, spec: &'a ArraySpec, scope: &mut Scope) -> Result<Self> {
        let (name, file) = (&spec.name, spec.file.as_ref().map(|file| manifest.folder.join(&file.text)));
        let stored = file.as_deref().map(npy::header).transpose().map_err(|why| {
            name.fault(format!(
                "{why}; name a .npy file by its path from the manifest, or write a type and a size, as in \"float[n]\""
            ))
        })?;
        let (element, shape) = match (&spec.array, &stored) {
            (Some(array), Some((_, shape))) if !array.text.contains('[') => {
                (element::named(array, scope)?, shape.clone())
            }
            (Some(array), _) => {
                let (element, sizes) = element::array(array)?;
                let shape = sizes.iter().map(|size| scope.size(size)).collect::<Result<_>>().map_err(as_mistake)?;
                (element::named(&element, scope)?, shape)
            }
            (None, Some((element, shape))) => {
                let element = element.replace("half", "float").replace("bool", "uchar");
                (element::named(&name.part(&element), scope)?, shape.clone())
            }
            (None, None) => return Err(name.fault("give it a type and a size, as in array = \"float[n]\"")),
        };
        let layout = Self { spec, element, shape, file };
        if let Some((stored, shape)) = stored {
            let len = shape.iter().fold(1, |len: usize, size| len.saturating_mul(*size));
            if len != layout.len() || len == 0 {
                return Err(
                    name.fault(format!("its file has the shape {shape:?}; give it that size, which must not be 0"))
                );
            } else if !is_float(element) && (is_float(stored) || stored == "half") {
                return Err(name.fault(format!("its file has {stored}, not whole numbers; save it as integers")));
            }
        }
        scope.define(&name.part(&format!("{}_len", name.text)), layout.len().into())?;
        for (axis, size) in layout.shape.iter().enumerate() {
            scope.define(&name.part(&format!("{}_dim{axis}", name.text)), (*size).into())?;
        }
        Ok(layout)
    }

    pub fn len(&self) -> usize {
        self.shape.iter().fold(1, |len, size| len.saturating_mul(*size))
    }

    pub fn bytes(&self) -> f64 {
        self.len() as f64 * with_element!(self.element, T => size_of::<T>()) as f64
    }

    /// Adds the contents of its file, or seeded ones.
    pub fn add_to(&self, all: Outputs, scope: &Scope, seed: u64) -> Result<Outputs> {
        with_element!(self.element, T => self.values::<T>(scope, seed).map(|values| all.with(values)))
    }

    fn values<T: Element + NumCast + Default>(&self, scope: &Scope, seed: u64) -> Result<Vec<T>> {
        let ArraySpec { name, range, .. } = self.spec;
        if let Some(file) = &self.file {
            return Ok(npy::read::<T>(file).map_err(|why| name.fault(why))?.into_iter().collect());
        }
        let ends = range.iter().map(|end| scope.real(end)).collect::<Result<Vec<_>>>()?;
        let [low, high] =
            if ends.is_empty() { Some(RANGES[if T::IS_FLOAT { 0 } else { 1 }]) } else { ends.try_into().ok() }
                .filter(|[low, high]| low < high && (high - low).is_finite())
                .filter(|[low, high]| T::from(*low).and(T::from(high - if T::IS_FLOAT { 0.0 } else { 1.0 })).is_some())
                .ok_or_else(|| {
                    name.fault(format!("write its range as [LOW, HIGH], within what a {} holds", T::NAME))
                })?;
        Ok(random::values(seed, &name.text, self.len(), |rng| {
            let value = rng.random_range(low..high);
            T::from(if T::IS_FLOAT { value } else { value.floor() }).unwrap_or_default()
        }))
    }
}

/// An array in a list of them.
#[derive(Clone)]
pub(crate) struct Slot {
    pub name: Text,
    pub element: &'static str,
    pub shape: Vec<usize>,
    pub index: usize,
}

impl Slot {
    pub fn array(&self, all: &Outputs) -> Array {
        with_element!(self.element, T => Array::new(&self.shape, all.get::<T>(self.index).to_vec()))
    }

    /// Whether two lists have the same bits there, none of which are a float's poison.
    pub fn is_settled(&self, [one, other]: &[Outputs; 2]) -> bool {
        with_element!(self.element, T => {
            let bits = |all: &Outputs| Vec::from_iter(all.get::<T>(self.index).iter().map(|value| value.to_ne_bytes()));
            bits(one) == bits(other) && !(is_float(self.element) && one.get::<T>(self.index).iter().any(is_poison))
        })
    }
}

/// What one output must be.
pub(crate) enum Answer {
    Near(Reference),
    /// The array of that number there.
    Exactly(Outputs, usize),
}

impl Answer {
    /// The array of that number in `all`. A float may be off by `tolerance` times its size plus that of a typical one.
    pub fn of(all: &Outputs, index: usize, slot: &Slot, tolerance: f64) -> Self {
        if !is_float(slot.element) {
            return Self::Exactly(all.clone(), index);
        }
        let values: Vec<_> =
            with_element!(slot.element, T => all.get::<T>(index).iter().filter_map(T::to_f64).collect());
        let finite = values.iter().filter(|value| value.is_finite());
        let largest = finite.clone().fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
        let typical =
            largest * (finite.map(|value| (value / largest).powi(2)).sum::<f64>() / values.len() as f64).sqrt();
        let tolerances = values.iter().map(|value| tolerance * (value.abs() + typical)).collect();
        Self::Near(Reference::within(&slot.shape, values, tolerances))
    }

    pub fn check(&self, slot: &Slot, outputs: &Outputs) -> Verdict {
        match self {
            Self::Near(reference) if slot.element == "float" => reference.check(outputs.get::<f32>(slot.index)),
            Self::Near(reference) => reference.check(outputs.get::<f64>(slot.index)),
            Self::Exactly(all, index) => {
                with_element!(slot.element, T => exactly::<T>(&slot.shape, all.get(*index), outputs.get(slot.index)))
            }
        }
    }

    pub fn expected(&self, slot: &Slot) -> Expected {
        match self {
            Self::Near(reference) => Expected::Near(reference.clone()),
            Self::Exactly(all, index) => with_element!(slot.element, T => Expected::exactly(all.get::<T>(*index))),
        }
    }
}
