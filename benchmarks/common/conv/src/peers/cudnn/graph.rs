//! cuDNN's graph interface: the engines, with their settings, that its heuristics propose for one convolution.

use super::{Algorithm, CROSS_CORRELATION, FLOAT, Operands};
use kernelmark_bench::Result;
use kernelmark_peers::{Cleanup, Library, Pointer, call};
use std::cell::RefCell;
use std::ptr::null_mut;
use std::rc::Rc;

/// The most proposals taken from each heuristic: A, B and the fallback list.
const PROPOSALS: usize = 48;
const HEURISTICS: [i32; 3] = [3, 1, 2];
/// The numerical notes of engines that are not FP32: tensor cores, narrowed inputs and narrow sums.
const INEXACT: [i32; 3] = [0, 1, 2];
/// Those of FFT and of Winograd.
const TRANSFORMS: [(i32, &str); 2] = [(3, "FFT"), (5, "Winograd")];
/// The identifiers of the input, the weights and the output.
const TENSORS: [i64; 3] = [1, 2, 3];

/// `cudnnBackendDescriptorType_t`.
#[derive(Clone, Copy)]
enum Kind {
    Convolution = 1,
    Engine = 2,
    Settings = 3,
    Heuristic = 4,
    Plan = 5,
    Forward = 10,
    Graph = 15,
    Addresses = 16,
    Tensor = 17,
}

/// `cudnnBackendAttributeType_t`.
#[derive(Clone, Copy)]
enum Type {
    Handle = 0,
    Data = 1,
    Long = 3,
    Float = 4,
    Address = 6,
    Mode = 7,
    Heuristic = 8,
    Note = 11,
    Descriptor = 15,
}

/// An attribute's number in `cudnnBackendAttributeName_t`, its type, and the count and bytes of its values.
struct Attribute(i32, Type, usize, Vec<u64>);

fn one<T: Copy>(name: i32, kind: Type, value: T) -> Attribute {
    many(name, kind, &[value])
}

fn many<T: Copy>(name: i32, kind: Type, values: &[T]) -> Attribute {
    let mut words = vec![0; size_of_val(values).div_ceil(8)];
    // SAFETY: `words` has room for the values, and none of their types needs more alignment than it has.
    unsafe { words.as_mut_ptr().cast::<T>().copy_from_nonoverlapping(values.as_ptr(), values.len()) };
    Attribute(name, kind, values.len(), words)
}

struct Descriptor {
    library: Library,
    raw: Pointer,
    _owned: Cleanup,
}

impl Descriptor {
    fn empty(library: Library, kind: Kind) -> Result<Self> {
        let mut raw = null_mut();
        // SAFETY: the types are those of cudnn_graph.h, and the descriptor is destroyed once.
        unsafe {
            call!(library, cudnnBackendCreateDescriptor(kind as i32 => i32, &mut raw => *mut Pointer))?;
            let _owned = Cleanup(Box::new(move || call!(library, cudnnBackendDestroyDescriptor(raw => Pointer))));
            Ok(Self { library, raw, _owned })
        }
    }

    fn new(library: Library, kind: Kind, attributes: &[Attribute]) -> Result<Self> {
        let this = Self::empty(library, kind)?;
        // SAFETY: the types are those of cudnn_graph.h; each attribute holds `count` values of its type.
        unsafe {
            for Attribute(name, kind, count, words) in attributes {
                call!(library, cudnnBackendSetAttribute(
                    this.raw => Pointer, *name => i32, *kind as i32 => i32, *count as i64 => i64,
                    words.as_ptr() => *const u64,
                ))?;
            }
            call!(library, cudnnBackendFinalize(this.raw => Pointer))?;
        }
        Ok(this)
    }

    /// Reads an attribute into `values`, which are of type `kind`, and returns how many it has.
    fn get<T>(&self, name: i32, kind: Type, values: &mut [T]) -> Result<usize> {
        let mut count = 0;
        // SAFETY: the types are those of cudnn_graph.h, and no more values are asked for than there is room for.
        unsafe {
            call!(self.library, cudnnBackendGetAttribute(
                self.raw => Pointer, name => i32, kind as i32 => i32, values.len() as i64 => i64,
                &mut count => *mut i64, values.as_mut_ptr() => *mut T,
            ))?;
        }
        Ok(values.len().min(count as usize))
    }

    fn number(&self, name: i32) -> Result<i64> {
        let mut value = [0];
        self.get(name, Type::Long, &mut value).map(|_| value[0])
    }

    /// The descriptors that an attribute lists, up to `most`.
    fn children(&self, name: i32, kind: Kind, most: usize) -> Result<Vec<Self>> {
        let mut children = (0..most).map(|_| Self::empty(self.library, kind)).collect::<Result<Vec<_>>>()?;
        let count =
            self.get(name, Type::Descriptor, &mut children.iter().map(|child| child.raw).collect::<Vec<_>>())?;
        children.truncate(count);
        Ok(children)
    }
}

/// Every proposal that computes in FP32 and can be made into a plan.
pub(super) fn algorithms(operands: &Rc<Operands>) -> Result<Vec<Algorithm>> {
    let (library, parts) = (operands.library, Rc::new(graph(operands)?));
    let mut all = Vec::new();
    for mode in HEURISTICS {
        let attributes = [one(200, Type::Heuristic, mode), one(201, Type::Descriptor, parts[0].raw)];
        // Heuristic B knows no groups or dilation.
        let heuristic = Descriptor::new(library, Kind::Heuristic, &attributes);
        let proposals = heuristic.and_then(|heuristic| heuristic.children(202, Kind::Settings, PROPOSALS));
        all.extend(proposals.into_iter().flatten().filter_map(|settings| algorithm(operands, &parts, settings).ok()?));
    }
    Ok(all)
}

/// The graph of one convolution, followed by the descriptors that it refers to.
fn graph(operands: &Operands) -> Result<[Descriptor; 6]> {
    let Operands { library, handle, layer, .. } = *operands;
    let tensor = |index: usize| {
        let shape @ [_, c, h, w] = layer.shapes()[index].map(|size| size as i64);
        let attributes = [
            one(900, Type::Long, 32_i64),
            one(901, Type::Data, FLOAT),
            many(902, Type::Long, &shape),
            many(903, Type::Long, &[c * h * w, h * w, w, 1]),
            one(906, Type::Long, TENSORS[index]),
        ];
        Descriptor::new(library, Kind::Tensor, &attributes)
    };
    let pair = |name, pair: [usize; 2]| many(name, Type::Long, &pair.map(|size| size as i64));
    let attributes = [
        one(100, Type::Data, FLOAT),
        one(101, Type::Mode, CROSS_CORRELATION),
        one(106, Type::Long, 2_i64),
        pair(102, layer.dilation),
        pair(103, layer.stride),
        pair(104, layer.pad_end),
        pair(105, layer.pad),
    ];
    let convolution = Descriptor::new(library, Kind::Convolution, &attributes)?;
    let (input, weights, output) = (tensor(0)?, tensor(1)?, tensor(2)?);
    let attributes = [
        one(702, Type::Descriptor, convolution.raw),
        one(703, Type::Descriptor, weights.raw),
        one(704, Type::Descriptor, input.raw),
        one(705, Type::Descriptor, output.raw),
        one(700, Type::Float, 1.0_f32),
        one(701, Type::Float, 0.0_f32),
    ];
    let forward = Descriptor::new(library, Kind::Forward, &attributes)?;
    let attributes = [one(800, Type::Handle, handle), one(801, Type::Descriptor, forward.raw)];
    Ok([Descriptor::new(library, Kind::Graph, &attributes)?, forward, convolution, input, weights, output])
}

fn algorithm(operands: &Rc<Operands>, graph: &Rc<[Descriptor; 6]>, settings: Descriptor) -> Result<Option<Algorithm>> {
    let Operands { library, handle, input, weights, .. } = **operands;
    let Some(engine) = settings.children(300, Kind::Engine, 1)?.pop() else { return Ok(None) };
    let mut notes = [0_i32; 32];
    let count = engine.get(1303, Type::Note, &mut notes)?;
    if notes[..count].iter().any(|note| INEXACT.contains(note)) {
        return Ok(None);
    }
    let transform = TRANSFORMS.iter().find(|(note, _)| notes[..count].contains(note));
    let name =
        format!("{} {}", transform.map_or("engine".into(), |(_, name)| format!("{name} engine")), engine.number(1301)?);
    let plan = Descriptor::new(
        library,
        Kind::Plan,
        &[one(400, Type::Handle, handle), one(401, Type::Descriptor, settings.raw)],
    )?;
    let workspace_bytes = plan.number(402)? as usize;

    let (kept, last) = ((plan, settings, graph.clone(), operands.clone()), RefCell::new(None));
    let launch = move |workspace: u64, output: u64| {
        // Describing the addresses takes longer than a short launch, so it is done only when they change.
        let addresses = match last.take() {
            Some((key, addresses)) if key == [workspace, output] => addresses,
            _ => Descriptor::new(
                library,
                Kind::Addresses,
                &[
                    many(1000, Type::Long, &TENSORS),
                    many(1001, Type::Address, &[input, weights, output]),
                    one(1003, Type::Address, workspace),
                ],
            )?,
        };
        let (plan, ..) = &kept;
        // SAFETY: the types are those of cudnn_graph.h. The closure keeps the descriptors alive, and the runner that
        // holds it also holds the memory.
        unsafe {
            call!(library, cudnnBackendExecute(handle => Pointer, plan.raw => Pointer, addresses.raw => Pointer))?
        };
        last.replace(Some(([workspace, output], addresses)));
        Ok(())
    };
    Ok(Some(Algorithm { name, workspace_bytes, transforms: transform.is_some(), launch: Box::new(launch) }))
}
