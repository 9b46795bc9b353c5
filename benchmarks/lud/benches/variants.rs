//! Every variant of `lud` under criterion.

fn main() -> std::process::ExitCode {
    kernelmark_criterion::main::<lud::Lud>()
}
