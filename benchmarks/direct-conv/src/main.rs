//! The `direct-conv` program.

fn main() -> std::process::ExitCode {
    kernelmark_harness::main::<direct_conv::DirectConv>()
}
