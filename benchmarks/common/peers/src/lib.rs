//! Other people's libraries, loaded at run time so that building needs none of them, and what runs CUDA's as peers.
#![allow(unsafe_code)]

mod cuda;
mod cuda_runner;
mod host;
mod library;
pub mod mkl;

pub use cuda::{Cleanup, Cuda, Memory};
pub use cuda_runner::{CudaRunner, Launch, Output};
pub use host::{host_threads, threads_in_words};
pub use library::{Library, Pointer, dotted};
