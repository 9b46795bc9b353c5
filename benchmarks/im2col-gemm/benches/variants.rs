//! Every variant of `im2col-gemm` under criterion.

fn main() -> std::process::ExitCode {
    kernelmark_criterion::main::<im2col_gemm::Im2colGemm>()
}
