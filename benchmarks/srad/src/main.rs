//! The `srad` program.

fn main() -> std::process::ExitCode {
    kernelmark_harness::main::<srad::Srad>()
}
