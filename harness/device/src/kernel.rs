//! A kernel with its arguments checked and set.

use super::buffer::Memory;
use super::handle::{Event, Handle, failed};
use super::recipe::Command;
use super::{Argument, Device, Grid, Parameter, Program, Value};
use crate::{Error, Result, require};
use cl3::error_codes as codes;
use cl3::kernel as cl;
use kernelmark_model::KernelFacts;
use std::cell::{OnceCell, RefCell};
use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::rc::{Rc, Weak};

/// A kernel of a built program, which all its launches share.
pub(super) struct Function {
    handle: Handle,
    /// Where they are not known, the driver still checks their sizes.
    pub parameters: Vec<Option<Parameter>>,
    /// The arguments that are set.
    given: RefCell<Weak<Vec<Value>>>,
}

impl Function {
    pub fn new(program: &Handle, name: &str) -> Result<Self> {
        let action = format!("setting up kernel {name}");
        let c_name = CString::new(name).map_err(|error| Error::Input(error.to_string()))?;
        let handle = cl::create_kernel(program.raw(), &c_name).map_err(failed(&action))?;
        let handle = Handle::new(handle, cl::release_kernel);
        let count = u32::from(cl::get_kernel_info(handle.raw(), cl::CL_KERNEL_NUM_ARGS).map_err(failed(&action))?);
        let parameters = (0..count).map(|index| Parameter::of(&handle, index)).collect();
        Ok(Self { parameters, handle, given: RefCell::default() })
    }
}

/// The most kernels that a device keeps the facts of.
const MOST_FACTS: usize = 64;

/// One launch, ready to be queued any number of times. Its program need not be built before the first.
pub struct Kernel {
    pub(super) name: String,
    program: Program,
    function: OnceCell<Rc<Function>>,
    grid: Grid,
    arguments: Rc<Vec<Value>>,
}

impl Kernel {
    /// Or a skip, if the device has no room for its groups.
    pub fn new(
        device: &Device,
        program: &Program,
        name: &str,
        grid: Grid,
        arguments: &[&dyn Argument],
    ) -> Result<Self> {
        grid.fit(&device.info)?;
        let values: Vec<_> = arguments.iter().map(|argument| argument.value()).collect();
        let add = |sum: u64, value: &Value| sum.saturating_add(value.local_bytes() as u64);
        let (local, limit) = (values.iter().fold(0, add), device.info.local_memory);
        require!(local <= limit, "needs {local} bytes of local memory, and the device has {limit}");
        Ok(Self {
            name: name.into(),
            program: program.clone(),
            function: OnceCell::new(),
            grid,
            arguments: Rc::new(values),
        })
    }

    /// Its function, if that takes these arguments.
    fn function(&self, device: &Device) -> Result<&Function> {
        if let Some(function) = self.function.get() {
            return Ok(function);
        }
        let shared = (0..self.arguments.len()).filter(|&index| self.arguments[index].is_shared()).collect();
        let (name, function) = (&self.name, self.program.function(device, &self.name, shared)?);
        let (takes, given) = (function.parameters.len(), self.arguments.len());
        if takes != given {
            return Err(Error::Driver(format!("kernel {name} takes {takes} arguments, not {given}")));
        }
        for (index, (value, declared)) in self.arguments.iter().zip(&function.parameters).enumerate() {
            if let Some(declared) = declared.as_ref().filter(|declared| !value.suits(declared)) {
                let given = value.parameter();
                return Err(Error::Driver(format!("argument {index} of kernel {name} is {declared}, not {given}")));
            }
        }
        Ok(self.function.get_or_init(|| function))
    }

    /// Queues the launch. An event costs the device microseconds, so there is one only if `timed`.
    pub(super) fn enqueue(&self, device: &Device, timed: bool) -> Result<Option<Event>> {
        let function = self.function(device)?;
        let is_set = function.given.take().as_ptr() == Rc::as_ptr(&self.arguments);
        // A buffer can have a stand-in in one launch and none in the next.
        for (index, value) in (0..).zip(&*self.arguments).filter(|(_, value)| !is_set || value.is_pointer()) {
            value
                .set(&function.handle, index)
                .map_err(|code| failed(&format!("setting up kernel {}", self.name))(code))?;
        }
        function.given.replace(Rc::downgrade(&self.arguments));
        if let Some(all) = device.launched.borrow_mut().as_mut().filter(|all| all.len() < MOST_FACTS)
            && !device.is_helper(&self.program)
        {
            let facts = self.facts(device, function);
            all.extend((!all.contains(&facts)).then_some(facts));
        }
        let (global, local) =
            (self.grid.global.as_ptr(), self.grid.local.as_ref().map_or(null(), |local| local.as_ptr()));
        let mut event = null_mut();
        let wanted = if timed { &raw mut event } else { null_mut() };
        let (queue, kernel) = (device.queue.raw(), function.handle.raw());
        // opencl3 has no launch without an event, so this calls the library that it loaded.
        let status = cl3::load_library().as_ref().ok().and_then(|library| {
            library.clEnqueueNDRangeKernel(queue, kernel, 3, null(), global, local, 0, null(), wanted)
        });
        match status.unwrap_or(codes::DLOPEN_FUNCTION_NOT_AVAILABLE) {
            codes::CL_SUCCESS => Ok(timed.then(|| Event::new(event))),
            code => Err(self.refusal(device, function, code)),
        }
    }

    /// Its arguments must be set, since those in local memory count.
    fn facts(&self, device: &Device, function: &Function) -> KernelFacts {
        let ask = |what| cl::get_kernel_work_group_info(function.handle.raw(), device.id, what).ok().map(u64::from);
        let [local_bytes, private_bytes] = [cl::CL_KERNEL_LOCAL_MEM_SIZE, cl::CL_KERNEL_PRIVATE_MEM_SIZE].map(ask);
        let Grid { global, local } = self.grid;
        KernelFacts { name: self.name.clone(), global, local, local_bytes, private_bytes }
    }

    pub(super) fn command(&self, device: &Device, index_of: &dyn Fn(&Rc<Memory>) -> usize) -> Result<Command> {
        let arguments = self.arguments.iter().map(|value| value.operand(device, index_of)).collect::<Result<_>>()?;
        let (source, Grid { global, local }) = (self.program.source().clone(), self.grid);
        Ok(Command::Kernel { source, name: self.name.clone(), global, local, arguments })
    }

    /// The kernel's own group limit is consulted only after a refusal: NVIDIA reports 256 for kernels that run 1024.
    fn refusal(&self, device: &Device, function: &Function, code: i32) -> Error {
        let limit = cl::get_kernel_work_group_info(function.handle.raw(), device.id, cl::CL_KERNEL_WORK_GROUP_SIZE);
        let (name, size, limit) = (&self.name, self.grid.group_size(), limit.map_or(usize::MAX, usize::from));
        match code {
            codes::CL_INVALID_WORK_GROUP_SIZE | codes::CL_OUT_OF_RESOURCES if size > limit => Error::Unsupported(
                format!("needs work-groups of {size}, and the device allows {limit} for kernel {name}"),
            ),
            _ => failed(&format!("launching kernel {name}"))(code),
        }
    }
}
