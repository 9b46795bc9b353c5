//! Running benchmarks. The parent holds no OpenCL context, because OpenCL cannot cancel a kernel and a bad one can kill
//! its process. It schedules jobs, chooses for `auto`, tunes and saves; its workers check and time.

mod in_process;
mod job;
pub mod parent;
mod process;
mod protocol;
mod worker;

pub use in_process::InProcess;
pub use job::Row;
pub use protocol::WORKER_FLAG;
pub use worker::serve;
