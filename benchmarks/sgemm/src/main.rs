//! The `sgemm` program.

fn main() -> std::process::ExitCode {
    kernelmark_harness::main::<sgemm::Sgemm>()
}
