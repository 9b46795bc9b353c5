//! oneDNN's convolution, on the host, from NCHW to NCHW by way of whichever layout is fastest.

mod api;

use crate::{Activation, Convolution, Filters};
use api::{Dnnl, Format, Object, PostOp, Role, Step};
use kernelmark_bench::device::Aligned;
use kernelmark_bench::{Error, Result, Setup};
use kernelmark_peers::host_threads;
use std::ptr::null_mut;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// The layouts of input and output that are tried. Its own choice takes no account of the reorders around it.
const FORMATS: [(&str, [Format; 2]); 6] = [
    ("its own layout", [Format::Any; 2]),
    ("NCHW", [Format::Nchw; 2]),
    ("NCHW and its own layout", [Format::Nchw, Format::Any]),
    ("NHWC", [Format::Nhwc; 2]),
    ("blocks of 16 channels", [Format::BlocksOf16; 2]),
    ("blocks of 8 channels", [Format::BlocksOf8; 2]),
];
/// The routes take this many turns, each of at least one launch and this long.
const TURNS: u32 = 4;
const TURN: Duration = Duration::from_millis(4);

/// The fastest of the routes that oneDNN has for the layer.
pub fn convolve(setup: &mut Setup, convolution: &Convolution) -> Result<()> {
    let filters = convolution.single()?;
    let problem = Rc::new(Problem {
        dnnl: Dnnl::open(host_threads(setup)?)?,
        input: Aligned::new(&convolution.input),
        bias: Aligned::new(&filters.bias),
    });
    let len = filters.layer.output_len();
    let route = setup.prepare(|| fastest(routes(&problem, filters, convolution.case.activation)?, len))?;
    setup.describe(format!("{}, {}", problem.dnnl.about, route.name));
    // A launch that fails leaves an output that fails its check.
    setup.on_host(len, None, move |output: &mut [f32]| route.run(output).unwrap_or_else(|_| output.fill(f32::NAN)));
    Ok(())
}

/// What all routes share.
struct Problem {
    dnnl: Dnnl,
    input: Aligned<f32>,
    bias: Aligned<f32>,
}

/// A convolution between the reorders that it needs.
struct Route {
    name: String,
    steps: Vec<Step>,
    /// NCHW, and without data between launches.
    output: Object,
    output_len: usize,
    problem: Rc<Problem>,
}

impl Route {
    fn run(&self, output: &mut [f32]) -> Result<()> {
        assert_eq!(output.len(), self.output_len);
        self.problem.dnnl.point_at(&self.output, output.as_mut_ptr())?;
        // SAFETY: the output has the layer's size, the problem keeps the input and the bias, and the rest is oneDNN's own.
        unsafe { self.problem.dnnl.run(&self.steps) }
    }
}

/// A route for each distinct pair of layouts that oneDNN has a kernel for, with its weights reordered.
fn routes(problem: &Rc<Problem>, filters: &Filters, activation: Activation) -> Result<Vec<Route>> {
    let (dnnl, layer) = (&problem.dnnl, &filters.layer);
    let [input_shape, [k, c, r, s], output_shape] = layer.shapes();
    let (weights_shape, weights_format) = match layer.groups {
        1 => (vec![k, c, r, s], Format::Nchw),
        groups => (vec![groups, k / groups, c, r, s], Format::Grouped),
    };
    let given = |shape: &[usize], format, data: *const f32| {
        dnnl.layout(shape, format).and_then(|layout| Ok([dnnl.memory(&layout, data.cast_mut())?, layout]))
    };
    let input = given(&input_shape, Format::Nchw, problem.input.as_ptr())?;
    let weights = given(&weights_shape, weights_format, filters.weights.as_ptr())?;
    let bias = (!problem.bias.is_empty()).then(|| given(&[k], Format::Vector, problem.bias.as_ptr())).transpose()?;
    let output = given(&output_shape, Format::Nchw, null_mut())?;
    let steps = [layer.stride, layer.dilation.map(|dilation| dilation - 1), layer.pad, layer.pad_end];
    let post_op = match activation {
        Activation::None => None,
        Activation::Relu => Some(PostOp::Relu { slope: 0.0 }),
        Activation::LeakyRelu => Some(PostOp::Relu { slope: 0.1 }),
        Activation::Relu6 => Some(PostOp::Clip { most: 6.0 }),
    };

    let (mut routes, mut tried) = (Vec::new(), Vec::<[Object; 2]>::new());
    for (formats, [from, to]) in FORMATS {
        let (from, to) = (dnnl.layout(&input_shape, from)?, dnnl.layout(&output_shape, to)?);
        let wanted = [&from, &dnnl.layout(&weights_shape, Format::Any)?, &to];
        let Ok(plan) = dnnl.plan_convolution(wanted, bias.as_ref().map(|[_, layout]| layout), steps, post_op) else {
            continue;
        };
        let (name, [from, inner, to]) = (dnnl.name_of(&plan)?, dnnl.layouts_of(&plan)?);
        let is_same = |one, other| dnnl.are_equal([one, other]).unwrap_or(false);
        // Its reference code takes any layout, and a hundred times as long.
        let is_needless = name.starts_with("ref") && !routes.is_empty();
        if is_needless || tried.iter().any(|old| is_same(&old[0], &from) && is_same(&old[1], &to)) {
            continue;
        }
        let own = |layout, [_, plain]: &[Object; 2]| {
            (!dnnl.are_equal([layout, plain])?).then(|| dnnl.allocate(layout)).transpose()
        };
        let (source, reordered, destination) = (own(&from, &input)?, dnnl.allocate(&inner)?, own(&to, &output)?);
        // SAFETY: `filters` has the weights, and the destination is oneDNN's own.
        unsafe { dnnl.run(&[dnnl.reorder(weights.each_ref(), [&reordered, &inner])?]) }?;
        let mut tensors = vec![
            (Role::Source, source.as_ref().unwrap_or(&input[0])),
            (Role::Weights, &reordered),
            (Role::Destination, destination.as_ref().unwrap_or(&output[0])),
        ];
        tensors.extend(bias.as_ref().map(|[memory, _]| (Role::Bias, memory)));
        let steps = [
            source.as_ref().map(|source| dnnl.reorder(input.each_ref(), [source, &from])),
            Some(dnnl.step(&plan, &tensors)),
            destination.as_ref().map(|destination| dnnl.reorder([destination, &to], output.each_ref())),
        ];
        routes.push(Route {
            name: format!("{name} on {formats}"),
            steps: steps.into_iter().flatten().collect::<Result<_>>()?,
            output: output[0].clone(),
            output_len: layer.output_len(),
            problem: problem.clone(),
        });
        tried.push([from, to]);
    }
    Ok(routes)
}

/// The route with the shortest launch. After two turns, those that take twice as long as another drop out.
fn fastest(routes: Vec<Route>, output_len: usize) -> Result<Route> {
    let mut output = Aligned::new(&vec![0.0; output_len]);
    let mut timed: Vec<_> = routes.into_iter().map(|route| (Duration::MAX, route)).collect();
    for turn in 1..=TURNS {
        for (best, route) in &mut timed {
            let end = Instant::now() + TURN;
            while let start = Instant::now()
                && (start < end || *best == Duration::MAX)
            {
                route.run(&mut output)?;
                *best = start.elapsed().min(*best);
            }
        }
        timed.sort_by_key(|(best, _)| *best);
        let least = timed.first().map_or(Duration::ZERO, |(best, _)| *best);
        timed.retain(|(best, _)| turn < 2 || *best <= 2 * least);
    }
    timed
        .into_iter()
        .next()
        .map(|(_, route)| route)
        .ok_or_else(|| Error::Unsupported("has no kernel for this layer".into()))
}
