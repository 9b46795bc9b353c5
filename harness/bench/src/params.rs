//! Kernel parameters: their choices and defaults from `parameters/*.toml`, and the overrides of users and the tuner.

use crate::{Defines, DeviceInfo, Error, Files, Result, require};
use kernelmark_model::{DeviceKind, Values};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Definition {
    choices: Vec<usize>,
    /// Absent if the variant derives the default from the case.
    default: Option<usize>,
    cpu: Option<usize>,
    /// For CPUs whose vectors hold 16 floats.
    wide_cpu: Option<usize>,
    nvidia: Option<usize>,
}

impl Definition {
    /// The largest choice up to `value`, or else the first.
    fn at_most(&self, value: usize) -> usize {
        self.choices.iter().copied().filter(|choice| *choice <= value).max().unwrap_or(self.choices[0])
    }

    fn default_for(&self, device: &DeviceInfo) -> Option<usize> {
        match device.kind {
            DeviceKind::Cpu if device.vector_width >= 16 => self.wide_cpu.or(self.cpu).or(self.default),
            DeviceKind::Cpu => self.cpu.or(self.default),
            _ if device.nvidia_capability.is_some() => self.nvidia.or(self.default),
            _ => self.default,
        }
    }
}

/// Every parameter table, by `FOLDER/KERNEL`.
#[derive(Default)]
pub struct Catalogue(BTreeMap<String, BTreeMap<String, Definition>>);

impl Catalogue {
    /// That of a benchmark's files.
    pub fn load(files: &Files) -> Result<Self> {
        let mut all = BTreeMap::new();
        for (folder, path) in files.data_in("parameters", ".toml") {
            let tables: BTreeMap<String, _> = files.toml(path)?;
            all.extend(tables.into_iter().map(|(kernel, table)| (format!("{folder}/{kernel}"), table)));
        }
        Ok(Self(all))
    }

    /// The values that a parameter may take in any table; empty if there is no such parameter.
    pub fn choices(&self, key: &str) -> Vec<usize> {
        let (table, name) = key.split_once('.').map_or((None, key), |(table, name)| (Some(table), name));
        let tables = self.0.iter().filter(|(other, _)| table.is_none_or(|table| table == *other));
        let mut choices: Vec<_> = tables.filter_map(|(_, t)| t.get(name)).flat_map(|d| d.choices.clone()).collect();
        choices.sort_unstable();
        choices.dedup();
        choices
    }

    /// One table's values. The first to name a parameter wins: each of `overrides`, `derived`, the shipped default.
    pub(crate) fn resolve(
        &self,
        table: &str,
        device: &DeviceInfo,
        overrides: &[&Values],
        derived: &[(&str, usize)],
    ) -> Result<Params> {
        let missing = |what: &str| Error::Input(format!("the parameter table {table} {what}"));
        let mut values = Values::new();
        for (name, definition) in self.0.get(table).ok_or_else(|| missing("does not exist"))? {
            let key = format!("{table}.{name}");
            let value = (overrides.iter().find_map(|values| values.get(&key).or(values.get(name))).copied())
                .or(derived.iter().find(|(other, _)| other == name).map(|(_, value)| definition.at_most(*value)))
                .or(definition.default_for(device))
                .ok_or_else(|| missing(&format!("has no default for {name}")))?;
            require!(definition.choices.contains(&value), "{name} is {value}, not one of {:?}", definition.choices);
            values.insert(name.clone(), value);
        }
        Ok(Params(values))
    }
}

/// The values of one parameter table for one launch. Index it by name.
#[derive(Clone, Debug)]
pub struct Params(pub(crate) Values);

impl Params {
    /// Each parameter as a macro of the same name in capitals.
    pub fn defines(&self) -> Defines {
        self.0.iter().fold(Defines::new(), |defines, (name, value)| defines.with(&name.to_uppercase(), *value))
    }
}

impl std::ops::Index<&str> for Params {
    type Output = usize;

    fn index(&self, name: &str) -> &usize {
        &self.0[name]
    }
}
