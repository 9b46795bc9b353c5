//! Every variant of `hotspot` under criterion.

fn main() -> std::process::ExitCode {
    kernelmark_criterion::main::<hotspot::Hotspot>()
}
