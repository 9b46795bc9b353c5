//! The `kernelmark` program: every benchmark behind one command.

use kernelmark_harness::{Entry, suite_main};

fn main() -> std::process::ExitCode {
    suite_main(&[
        Entry::of::<sgemm::Sgemm>(),
        Entry::of::<direct_conv::DirectConv>(),
        Entry::of::<im2col_gemm::Im2colGemm>(),
        Entry::of::<spmv_csr::Spmv>(),
        Entry::of::<leukocyte::Leukocyte>(),
        Entry::of::<hotspot::Hotspot>(),
        Entry::of::<srad::Srad>(),
        Entry::of::<bfs::Bfs>(),
        Entry::of::<lud::Lud>(),
        Entry::of::<nw::Nw>(),
        Entry::of::<pathfinder::Pathfinder>(),
    ])
}
