//! Every variant of `pathfinder` under criterion.

fn main() -> std::process::ExitCode {
    kernelmark_criterion::main::<pathfinder::Pathfinder>()
}
