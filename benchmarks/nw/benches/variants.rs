//! Every variant of `nw` under criterion.

fn main() -> std::process::ExitCode {
    kernelmark_criterion::main::<nw::Nw>()
}
