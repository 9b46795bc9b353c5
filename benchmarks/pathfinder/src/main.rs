//! The `pathfinder` program.

fn main() -> std::process::ExitCode {
    kernelmark_harness::main::<pathfinder::Pathfinder>()
}
