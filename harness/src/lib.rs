//! The harness of kernelmark: a benchmark declares, the harness measures.
//!
//! A [`Benchmark`] says what its cases are, how to make inputs, what the right answer is and how each [`Variant`]
//! launches. [`main`] turns one or more of them into a program that checks, times, tunes and reports;
//! [`InProcess`] runs them inside a test or under criterion. This crate is the command line, and has the names of the
//! others that a benchmark needs.

mod ab;
mod compare;
mod console;
mod gate;
mod invocation;
mod names;
mod options;
mod program;
mod published;
mod report;
mod reproduce;
mod request;
mod rerun;
mod sanitize;
mod score;
mod tasks;
mod tools;

pub use kernelmark_bench::*;
pub use kernelmark_engine::InProcess;
pub use program::{main, suite_main};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// A wrong answer, a failed case or a regression.
const FAILED: u8 = 1;
/// Usage, input or no device.
const COULD_NOT_RUN: u8 = 2;
/// A comparison that cannot rule out a large slowdown.
const UNDECIDED: u8 = 3;

/// The files of all these benchmarks.
fn files_of<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Files {
    entries.into_iter().map(|entry| &entry.files).collect()
}

/// Prints an error, if there is one.
fn status(outcome: Result<u8>) -> u8 {
    outcome.unwrap_or_else(|error| {
        note!("error: {error}");
        COULD_NOT_RUN
    })
}
