//! A user's OpenCL kernel, described in TOML, as a variant of a benchmark or as a benchmark of its own.

mod arrays;
mod benchmark;
mod element;
mod expression;
mod format;
mod launches;
mod signature;
mod sources;
pub mod starter;

pub use sources::read;

use format::Spec;
use kernelmark_bench::entry::{Guest, VariantSpec};
use kernelmark_bench::record::text::fingerprint;
use kernelmark_bench::record::{Kind, Manifest};
use kernelmark_bench::{Entry, Offer, Result, Setup, included};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The name of the benchmark that a manifest adds to or is, and that of its variant.
pub fn identity(manifest: &Manifest) -> Result<[String; 2]> {
    Spec::of(manifest).map(|spec| [spec.benchmark.unwrap_or(spec.name.clone()).text, spec.name.text])
}

/// These benchmarks with the manifests' variants, and then those that the manifests are.
pub fn extended(entries: &[Entry], manifests: &[Manifest]) -> Result<Vec<Entry>> {
    let mut entries = Vec::from_iter(entries.iter().map(Entry::copy));
    let mut specs = manifests.iter().map(|one| Ok((Arc::new(Spec::of(one)?), one))).collect::<Result<Vec<_>>>()?;
    specs.sort_by_key(|(spec, _)| spec.benchmark.is_some());
    for (spec, manifest) in specs {
        let host = spec.benchmark.as_ref().unwrap_or(&spec.name);
        let (is_known, names) =
            (entries.iter().any(|entry| entry.answers_to(&host.text)), entries.iter().map(|entry| &*entry.name));
        match (&spec.benchmark, is_known) {
            (Some(_), false) => {
                let names = Vec::from_iter(names).join(", ");
                return Err(host.fault(format!("there is no benchmark `{}`; name one of {names}", host.text)));
            }
            (None, true) => {
                return Err(host.fault(format!("there is a benchmark `{}`; choose another name", host.text)));
            }
            (None, false) => entries.push(benchmark::entry(&spec)?),
            (Some(_), true) => {}
        }
        for entry in entries.iter_mut().filter(|entry| entry.answers_to(&host.text)) {
            add_variant(entry, &spec, manifest)?;
        }
    }
    Ok(entries)
}

/// It goes before the peers, and its parameters are a table like any other kernel's.
fn add_variant(entry: &mut Entry, spec: &Arc<Spec>, manifest: &Manifest) -> Result<()> {
    let (name, file) = (&spec.name.text, format!("parameters/{}.toml", entry.name));
    let (table, tables) = (name.to_lowercase(), entry.files.toml::<toml::Table>(&file)?);
    if entry.variants.iter().any(|variant| variant.name.eq_ignore_ascii_case(name)) || tables.contains_key(&table) {
        return Err(spec.name.fault(format!("{} already has a `{name}`; choose another name", entry.name)));
    }
    let text = entry.files.data.entry(file).or_default().to_mut();
    *text += &format!("\n[{table}]\n");
    for (param, choices) in &spec.params {
        let mut sorted = choices.clone();
        sorted.sort_unstable();
        *text += &format!("{} = {{ choices = {sorted:?}, default = {} }}\n", param.text.to_lowercase(), choices[0]);
    }
    entry.files.kernels.extend(manifest.sources.iter().map(|(path, text)| (path.clone(), text.clone().into())));

    let (own, table) = (spec.clone(), format!("{}/{table}", entry.name));
    let set_up = move |setup: &mut Setup, offer: Offer| {
        let params = setup.params(&table, &[])?;
        let values = Vec::from_iter(own.params.iter().map(|(name, _)| params[&name.text.to_lowercase()]));
        launches::declare(setup, &own, &own.require, &own.launches, &values, &offer)
    };
    let code = |text: &String| fingerprint(&String::from_iter(text.lines().filter(|line| included(line).is_none())));
    let guest = Guest {
        manifest: manifest.path.clone(),
        fingerprint: fingerprint(&manifest.text),
        code: fingerprint(&String::from_iter(BTreeSet::from_iter(manifest.sources.values().map(code)))),
        set_up: Arc::new(set_up),
    };
    let place = entry.variants.iter().take_while(|variant| variant.kind != Kind::Peer).count();
    entry.variants.insert(place, VariantSpec { name: name.clone(), guest: Some(guest), ..VariantSpec::default() });
    Ok(())
}
