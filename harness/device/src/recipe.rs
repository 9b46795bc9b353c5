//! A variant's buffers and commands as plain data, from which another program can repeat them.

use crate::Source;

/// All that a launch needs.
pub struct Recipe {
    /// In the order in which they were declared.
    pub buffers: Vec<Contents>,
    /// One launch.
    pub commands: Vec<Command>,
}

/// One buffer.
pub struct Contents {
    /// Its size.
    pub bytes: usize,
    /// Whether its elements have 8 bytes.
    pub is_wide: bool,
    /// What it holds at the start of every launch. Without that, it may hold anything.
    pub initial: Option<Vec<u8>>,
    /// Its number among the outputs, and the type of its elements. A buffer with neither this nor `initial` is a workspace.
    pub output: Option<(usize, &'static str)>,
}

/// Buffers are named by their places in [`Recipe::buffers`].
pub enum Command {
    /// A kernel's launch.
    Kernel {
        /// Its program.
        source: Source,
        /// Its name.
        name: String,
        /// The work-items in each dimension.
        global: [usize; 3],
        /// Those of a group, unless the driver chooses.
        local: Option<[usize; 3]>,
        /// In order.
        arguments: Vec<Operand>,
    },
    /// Zeroing a buffer.
    Zero(usize),
    /// Copying one to the host and back.
    RoundTrip(usize),
    /// These, that often.
    Repeat(Vec<Command>, usize),
}

/// An argument of a kernel.
pub enum Operand {
    /// Of that type, with these bytes.
    Scalar(&'static str, Vec<u8>),
    /// That buffer.
    Buffer(usize),
    /// An [`crate::Image`] of these bytes.
    Image(Vec<u8>),
    /// That many bytes of local memory.
    Local(usize),
}
