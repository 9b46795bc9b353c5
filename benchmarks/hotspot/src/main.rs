//! The `hotspot` program.

fn main() -> std::process::ExitCode {
    kernelmark_harness::main::<hotspot::Hotspot>()
}
