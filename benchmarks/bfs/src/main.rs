//! The `bfs` program.

fn main() -> std::process::ExitCode {
    kernelmark_harness::main::<bfs::Bfs>()
}
