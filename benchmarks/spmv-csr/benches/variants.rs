//! Every variant of `spmv-csr` under criterion.

fn main() -> std::process::ExitCode {
    kernelmark_criterion::main::<spmv_csr::Spmv>()
}
