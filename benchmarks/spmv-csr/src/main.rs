//! The `spmv-csr` program.

fn main() -> std::process::ExitCode {
    kernelmark_harness::main::<spmv_csr::Spmv>()
}
