//! Every variant of `direct-conv` under criterion.

fn main() -> std::process::ExitCode {
    kernelmark_criterion::main::<direct_conv::DirectConv>()
}
