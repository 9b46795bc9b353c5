//! Every variant of `leukocyte` under criterion.

fn main() -> std::process::ExitCode {
    kernelmark_criterion::main::<leukocyte::Leukocyte>()
}
