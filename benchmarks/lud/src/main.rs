//! The `lud` program.

fn main() -> std::process::ExitCode {
    kernelmark_harness::main::<lud::Lud>()
}
