//! Every variant of `srad` under criterion.

fn main() -> std::process::ExitCode {
    kernelmark_criterion::main::<srad::Srad>()
}
