//! The `leukocyte` program.

fn main() -> std::process::ExitCode {
    kernelmark_harness::main::<leukocyte::Leukocyte>()
}
