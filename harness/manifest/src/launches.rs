//! A manifest's launches on what a benchmark offers.

use crate::element::{self, with_element};
use crate::expression::{Scope, names, spelled};
use crate::format::{Launch, Spec, Text};
use crate::signature::{self, Given};
use kernelmark_bench::device::{Argument, Value};
use kernelmark_bench::offer::Number;
use kernelmark_bench::{Defines, Error, Grid, Offer, Result, Setup};
use std::collections::{BTreeMap, BTreeSet};

/// Declares these of a manifest's launches, where these conditions hold, with those values of its parameters. A mistake is reported before any reason
/// to skip the case.
pub(crate) fn declare(
    setup: &mut Setup,
    spec: &Spec,
    require: &[Text],
    launches: &[Launch],
    params: &[usize],
    offer: &Offer,
) -> Result<()> {
    let (scope, defines) = scope(spec, params, offer)?;
    let used = used_names(spec, launches, &scope, offer)?;
    if let Some(claims) = offer.unusual.iter().find(|claims| claims.iter().all(|name| !used.contains(name))) {
        let value = scope.get(&claims[0]).map(|value| format!(" = {}", spelled(value))).unwrap_or_default();
        return Err(spec
            .name
            .skip(format!("this case has {}{value}, and the manifest does not use that name", claims[0])));
    }
    for condition in require {
        if scope.real(condition)? == 0.0 {
            return Err(condition.skip(format!("requires {}, and here {}", condition.text, scope.explain(condition))));
        }
    }
    let grids = launches.iter().map(|launch| grid(launch, &scope)).collect::<Result<Vec<_>>>()?;

    let mut buffers = BTreeMap::<&str, Value>::new();
    for buffer in offer.buffers.iter().filter(|buffer| buffer.is_output || used.contains(&buffer.name)) {
        buffers.insert(&buffer.name, (buffer.declare)(setup)?);
    }
    for (name, array) in spec.workspaces.iter().filter(|(name, _)| used.contains(&name.text)) {
        let (element, len) = element::flat_array(array, &scope)?;
        buffers.insert(&name.text, with_element!(element, T => setup.scratch::<T>(len)?.value()));
    }
    for (launch, grid) in launches.iter().zip(grids) {
        let program = setup.program(&spec.source_name(&launch.source), &defines).map_err(|error| match error {
            Error::Input(why) => {
                launch.source.fault(format!("{why}; an #include is looked for beside the file that has it"))
            }
            other => other,
        })?;
        let (kernel, kernels) = (&launch.kernel, setup.kernels(&program)?);
        if !kernels.contains(&kernel.text) {
            let (file, kernels) = (&launch.source.text, kernels.join(", "));
            return Err(kernel.fault(format!("{file} has no kernel `{}`; name one of its own: {kernels}", kernel.text)));
        }
        let values = signature::arguments(launch, &setup.parameters(&program, &kernel.text)?, &scope, &buffers)?;
        launch.zero.iter().for_each(|name| setup.zero(&buffers[name.text.as_str()]));
        setup.launch(
            &program,
            &kernel.text,
            grid,
            &Vec::from_iter(values.iter().map(|value| value as &dyn Argument)),
        )?;
    }
    Ok(())
}

/// The offered numbers, the parameters and the macros; and the last two for the compiler.
fn scope(spec: &Spec, params: &[usize], offer: &Offer) -> Result<(Scope, Defines)> {
    let (mut scope, mut defines) = (Scope::from_iter(offer.numbers.clone()), Defines::new());
    for ((name, _), value) in spec.params.iter().zip(params) {
        scope.define(name, (*value).into())?;
        defines = defines.with(&name.text, value);
    }
    for (name, expression) in &spec.macros {
        let value = element::named(expression, &scope).map(Number::Type).or_else(|_| scope.evaluate(expression))?;
        defines = match value {
            Number::Real(real) if f64::from(real as f32) == real => defines.with(&name.text, format!("{real:?}f")),
            _ => defines.with(&name.text, spelled(&value)),
        };
        // A macro may pass a number on under its own name.
        if name.text != expression.text {
            scope.define(name, value)?;
        }
    }
    Ok((scope, defines))
}

/// The numbers and buffers that these launches depend on. They must all exist.
fn used_names(spec: &Spec, launches: &[Launch], scope: &Scope, offer: &Offer) -> Result<BTreeSet<String>> {
    let (mut buffers, mut used) = (Vec::from_iter(offer.buffers.iter().map(|buffer| &*buffer.name)), BTreeSet::new());
    let mut expressions: Vec<Text> =
        spec.require.iter().chain(spec.macros.iter().map(|(_, value)| value)).cloned().collect();
    expressions.retain(|text| element::named(text, &Scope::default()).is_err());
    for (name, array) in &spec.workspaces {
        if buffers.contains(&&*name.text) || scope.get(&name.text).is_some() {
            return Err(name.fault(format!("`{}` already has a meaning; rename it", name.text)));
        }
        buffers.push(&name.text);
        expressions.extend(element::array(array)?.1);
    }
    let is_input = |name: &str| offer.buffers.iter().any(|buffer| buffer.name == name && !buffer.is_output);
    for launch in launches {
        if let Some(name) = launch.zero.iter().find(|name| !buffers.contains(&&*name.text) || is_input(&name.text)) {
            return Err(name.fault(format!("`{}` cannot be zeroed; name an output or a workspace", name.text)));
        }
        used.extend(launch.zero.iter().map(|name| name.text.clone()));
        for argument in &launch.arguments {
            match Given::of(argument, |name| buffers.contains(&name), scope) {
                Given::Buffer(name) => used.extend([name.text]),
                Given::Local(array) => expressions.extend(element::array(&array)?.1),
                Given::Scalar(_, expression) => expressions.push(expression),
            }
        }
        expressions.extend(launch.global.iter().chain(&launch.local).cloned());
    }
    for expression in &expressions {
        scope.check(expression, &buffers)?;
        used.extend(names(expression)?);
    }
    match offer.buffers.iter().find(|buffer| buffer.is_output && !used.contains(&buffer.name)) {
        Some(output) => {
            Err(launches[0].listed.fault(format!("no launch is given the output `{}`; add it", output.name)))
        }
        None => Ok(used),
    }
}

fn grid(launch: &Launch, scope: &Scope) -> Result<Grid> {
    let sizes = |texts: &[Text]| {
        let sizes = texts.iter().map(|text| scope.size(text)).collect::<Result<Vec<_>>>()?;
        Ok::<[_; 3], Error>(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)))
    };
    let (global, local) = (sizes(&launch.global)?, sizes(&launch.local)?);
    if let Some(axis) = (0..3).find(|axis| global[*axis] % local[*axis] != 0) {
        let (text, [items, group]) = (&launch.global[axis], [global[axis], local[axis]]);
        return Err(text.skip(format!(
            "`{}` is {items}, which groups of {group} do not divide; write round_up({}, {}), or add a `require`",
            text.text, text.text, launch.local[axis].text
        )));
    }
    Ok(if launch.local.is_empty() { Grid::items(global) } else { Grid::covering(global, local) })
}
