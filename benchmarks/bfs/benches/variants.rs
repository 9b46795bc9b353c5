//! Every variant of `bfs` under criterion.

fn main() -> std::process::ExitCode {
    kernelmark_criterion::main::<bfs::Bfs>()
}
