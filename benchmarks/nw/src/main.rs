//! The `nw` program.

fn main() -> std::process::ExitCode {
    kernelmark_harness::main::<nw::Nw>()
}
