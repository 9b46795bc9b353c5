//! What libraries that run on the host's cores have in common.

use kernelmark_bench::{Result, Setup, require};

/// The threads that such a library is to have: one for each compute unit. Beside a device that is no CPU, it is skipped.
pub fn host_threads(setup: &Setup) -> Result<i32> {
    require!(setup.device().is_cpu(), "runs on the host, so it is a peer of CPU devices only");
    Ok(setup.device().compute_units as i32)
}

/// A count of threads, as a row gives it.
pub fn threads_in_words(threads: i32) -> String {
    format!("{threads} thread{}", if threads == 1 { "" } else { "s" })
}
