//! Every variant of `sgemm` under criterion.

fn main() -> std::process::ExitCode {
    kernelmark_criterion::main::<sgemm::Sgemm>()
}
