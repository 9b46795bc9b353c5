//! The suite through its real binary, on the CPU device.

mod ab;
#[cfg(unix)]
mod amd;
mod arguments;
mod auto;
#[cfg(unix)]
mod cluster;
mod compare;
mod convolution;
#[cfg(target_os = "linux")]
mod drivers;
#[cfg(target_os = "linux")]
mod energy;
#[cfg(unix)]
mod export;
mod faults;
mod gate;
#[cfg(unix)]
mod isolation;
mod iterations;
mod leukocyte;
#[cfg(target_os = "linux")]
mod limits;
mod manifest;
#[cfg(unix)]
mod mesa;
mod oclgrind;
mod outputs;
mod own_benchmark;
#[cfg(unix)]
mod own_kernel;
#[cfg(unix)]
mod page;
mod paper;
mod report;
mod reproduce;
mod rodinia;
mod score;
#[cfg(unix)]
mod second_runtime;
mod stale;
mod stored;
mod timing;
mod tuner;

use kernelmark_harness::record::{Record, Run};
use std::path::PathBuf;
use std::process::Command;

const BENCHMARKS: [&str; 11] = [
    "sgemm",
    "direct-conv",
    "im2col-gemm",
    "spmv-csr",
    "leukocyte",
    "hotspot",
    "srad",
    "bfs",
    "lud",
    "nw",
    "pathfinder",
];

/// A scratch folder to run in, with a tuning cache of its own.
struct Sandbox {
    folder: tempfile::TempDir,
    environment: Vec<(&'static str, String)>,
}

struct Finished {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Sandbox {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), environment: Vec::new() }
    }

    fn with(mut self, variable: &'static str, value: impl ToString) -> Self {
        self.environment.push((variable, value.to_string()));
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kernelmark"));
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.folder);
        command
            .env("KERNELMARK_CACHE", self.path("cache"))
            .env_remove("COLUMNS")
            .env_remove("NO_COLOR")
            .envs(self.environment.clone());
        command
    }

    fn kernelmark(&self, arguments: &str) -> Finished {
        Self::finish(&mut self.command(arguments))
    }

    /// Runs a shell script in which `$KERNELMARK` is the program.
    #[cfg(unix)]
    fn shell(&self, script: &str) -> Finished {
        let mut command = Command::new("bash");
        command.args(["-c", script]).current_dir(&self.folder).env("KERNELMARK", env!("CARGO_BIN_EXE_kernelmark"));
        Self::finish(command.env("KERNELMARK_CACHE", self.path("cache")).envs(self.environment.clone()))
    }

    fn finish(command: &mut Command) -> Finished {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Finished { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// Runs into the folder `out`, and returns what was stored there too.
    fn run(&self, arguments: &str) -> (Finished, Vec<Record>) {
        let finished = self.kernelmark(&format!("run {arguments} --device cpu --out out --overwrite"));
        let run =
            Run::read(&self.path("out/results.json")).unwrap_or_else(|error| panic!("{error}: {}", finished.stderr));
        (finished, run.records)
    }

    fn stored(&self, folder: &str) -> Run {
        Run::read(&self.path(folder).join("results.json")).unwrap()
    }

    /// Stores a changed copy of a run in another folder.
    fn store_changed(&self, from: &str, to: &str, change: impl FnOnce(&mut Run)) {
        let mut run = self.stored(from);
        change(&mut run);
        std::fs::create_dir_all(self.path(to)).unwrap();
        self.write(&format!("{to}/results.json"), &serde_json::to_string(&run).unwrap());
    }

    /// The names in a folder, sorted.
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// With a stored run of every benchmark in the folder `suite`, and no OpenCL to be found.
    fn without_opencl() -> Self {
        let sandbox = Self::new().with("OPENCL_DYLIB_PATH", "absent.so").with("OCL_ICD_VENDORS", "absent");
        std::fs::create_dir(sandbox.path("suite")).unwrap();
        sandbox.write("suite/results.json", include_str!("../stored/format-1-peaks.json"));
        sandbox
    }

    /// Edits a file in `kernels`, a copy of the real kernel folder.
    fn plant(&self, file: &str, old: &str, new: &str) {
        if !self.path("kernels").exists() {
            assert_eq!(self.kernelmark("kernels export kernels").code, 0);
        }
        let (name, source) = (format!("kernels/{file}"), self.read(&format!("kernels/{file}")));
        assert!(source.contains(old), "{file} has no `{old}`");
        self.write(&name, &source.replacen(old, new, 1));
    }
}

/// The last statement of `sgemm/naive.cl`, where most faults are planted.
const STORE: &str = "store(g, row, col, sum);";

/// A statement that takes a time in proportion to `steps`.
fn delay(steps: &str) -> String {
    format!("for (volatile int wasted = 0; wasted < {steps}; wasted++) {{}}")
}
