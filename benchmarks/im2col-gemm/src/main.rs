//! The `im2col-gemm` program.

fn main() -> std::process::ExitCode {
    kernelmark_harness::main::<im2col_gemm::Im2colGemm>()
}
