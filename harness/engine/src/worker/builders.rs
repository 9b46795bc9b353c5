//! Building programs side by side. NVIDIA's compiler takes one at a time in a process, so other processes build them
//! ahead, and this one then finds them in the driver's cache. Nothing rests on their succeeding.

use crate::process::Process;
use crate::protocol::{Reply, Request, Worker};
use kernelmark_device::{Device, HostMemory, Program, Source};
use kernelmark_model::Result;
use std::ffi::OsString;
use std::process::Stdio;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const MOST: u64 = 12;
/// There is one for each this many bytes of the device and of the host, of which its context takes about a tenth.
const MEMORY_FOR_EACH: u64 = 4 << 30;
/// They are started for a rehearsal, or after a build this long, which no cache has served.
const SLOW_MS: f64 = 60.0;
const BUILD_LIMIT: Duration = Duration::from_secs(120);

#[derive(Default)]
struct Orders {
    waiting: Vec<Source>,
    building: Vec<Source>,
    /// With the milliseconds that each took.
    built: Vec<(Source, f64)>,
    /// The builders that have yet to open the device.
    starting: u64,
    /// Those that take orders, or soon will.
    living: u64,
    is_closed: bool,
}

#[derive(Default)]
struct Board(Mutex<Orders>, Condvar);

impl Board {
    fn when(&self, is_ready: impl Fn(&Orders) -> bool) -> MutexGuard<'_, Orders> {
        let orders = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        self.1.wait_while(orders, |orders| !is_ready(orders)).unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut Orders)) {
        change(&mut self.when(|_| true));
        self.1.notify_all();
    }

    /// Takes orders from the end of the list, since the worker itself begins at its start.
    fn serve(&self, device: usize, environment: &[(OsString, OsString)]) {
        let mut process = Process::start(environment, Stdio::null()).ok();
        let mut build = |text: &str, options: &str| {
            process.as_mut()?.send(Request::Build(device, [text.into(), options.into()]));
            process.as_mut()?.receive(BUILD_LIMIT).ok()
        };
        let mut is_alive = matches!(build("kernel void nothing(int unused) {}", ""), Some(Reply::Done));
        self.change(|orders| orders.starting -= 1);
        while is_alive {
            let mut orders = self.when(|orders| orders.is_closed || !orders.waiting.is_empty());
            let Some(source) = orders.waiting.pop() else { return };
            orders.building.push(source.clone());
            drop(orders);
            let began = Instant::now();
            is_alive = build(&source.text, &source.options).is_some();
            self.change(|orders| {
                orders.building.retain(|other| *other != source);
                orders.built.push((source, began.elapsed().as_secs_f64() * 1e3));
            });
        }
        self.change(|orders| orders.living -= 1);
    }
}

/// By default there are none.
#[derive(Default)]
pub(crate) struct Builders {
    count: u64,
    /// The index of the device, and the variables that they start with.
    target: (usize, Vec<(OsString, OsString)>),
    are_started: bool,
    board: Arc<Board>,
}

impl Builders {
    pub fn for_device(device: &Device, environment: Vec<(OsString, OsString)>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        let memory = device.usable_memory().min(HostMemory::limit().bytes);
        let count = MOST.min(cores * 3 / 4).min(memory / MEMORY_FOR_EACH);
        Self { count, target: (device.info.index, environment), are_started: false, board: Arc::default() }
    }

    pub fn exist(&self) -> bool {
        self.count > 0
    }

    /// Asks for those of these programs that are not built.
    pub fn order(&self, programs: &[Program]) {
        let sources = programs.iter().filter(|program| self.exist() && !program.is_built()).map(Program::source);
        self.board.change(|orders| {
            for source in sources {
                let built = orders.built.iter().map(|(source, _)| source);
                if !orders.waiting.iter().chain(&orders.building).chain(built).any(|other| other == source) {
                    orders.waiting.push(source.clone());
                }
            }
        });
    }

    /// Builds a program here, after any builder that has begun on it. Returns the milliseconds of both.
    pub fn build(&mut self, program: &Program, device: &Device) -> Result<f64> {
        let source = program.source();
        let mut orders = self.board.when(|orders| !orders.building.contains(source));
        orders.waiting.retain(|other| other != source);
        let elsewhere_ms = orders.built.extract_if(.., |(other, _)| other == source).map(|(_, ms)| ms).sum();
        let is_more = !orders.waiting.is_empty();
        drop(orders);
        let ms = program.build(device, elsewhere_ms)?;
        if ms > SLOW_MS && is_more {
            self.start();
        }
        Ok(ms)
    }

    pub fn start(&mut self) {
        if !std::mem::replace(&mut self.are_started, true) {
            self.board.change(|orders| (orders.starting, orders.living) = (self.count, self.count));
            for (board, target) in std::iter::repeat_n((self.board.clone(), self.target.clone()), self.count as usize) {
                std::thread::spawn(move || board.serve(target.0, &target.1));
            }
        }
    }

    /// Waits until they have nothing to do, so that none disturbs what is timed next.
    pub fn rest(&self) {
        let is_idle = |orders: &Orders| orders.starting == 0 && orders.building.is_empty() && orders.waiting.is_empty();
        drop(self.board.when(|orders| orders.living == 0 || is_idle(orders)));
    }
}

impl Drop for Builders {
    fn drop(&mut self) {
        self.board.change(|orders| (orders.is_closed, orders.waiting) = (true, Vec::new()));
    }
}
