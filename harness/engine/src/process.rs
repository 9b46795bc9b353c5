//! A worker that is this program, started again.

use crate::protocol::{MARK, Reply, Request, WORKER_FLAG, Worker};
use kernelmark_device::{HostMemory, Setter};
use kernelmark_model::{Error, Result, note};
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

pub(crate) struct Process {
    child: Child,
    replies: Receiver<Reply>,
}

impl Process {
    /// With these variables added to its environment, and its standard error going there.
    pub fn start(environment: &[(OsString, OsString)], stderr: Stdio) -> Result<Self> {
        let program = std::env::current_exe().map_err(Error::at("this program"))?;
        let mut command = Command::new(&program);
        let child = command
            .arg(WORKER_FLAG)
            .envs(preloaded_oclgrind().map(|runtime| ("OPENCL_DYLIB_PATH", runtime)))
            .envs(environment.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr)
            .spawn();
        let mut child = child.map_err(Error::at(&program))?;
        let (sender, replies) = mpsc::channel();
        let lines = child.stdout.take().into_iter().flat_map(|out| BufReader::new(out).split(b'\n'));
        std::thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                let (chatter, reply) = line.split_once(MARK).unwrap_or((&line, ""));
                if !chatter.is_empty() {
                    note!("{chatter}");
                }
                if !reply.is_empty() {
                    let garbled = |error| Reply::Refused(format!("the worker's reply is garbled: {error}"));
                    let _ = sender.send(serde_json::from_str(reply).unwrap_or_else(garbled));
                }
            }
        });
        Ok(Self { child, replies })
    }
}

impl Worker for Process {
    fn send(&mut self, request: Request) {
        // A path that is not UTF-8 has no JSON. Closing the pipe then ends the worker.
        let line = serde_json::to_string(&request).map(|json| json + "\n");
        self.child.stdin.take_if(|stdin| !line.is_ok_and(|line| stdin.write_all(line.as_bytes()).is_ok()));
    }

    fn receive(&mut self, limit: Duration) -> Result<Reply, RecvTimeoutError> {
        self.replies.recv_timeout(limit)
    }

    fn end(&mut self) -> String {
        let _ = self.child.kill();
        self.child.wait().map_or_else(|error| error.to_string(), |status| cause_of_death(status, HostMemory::limit()))
    }
}

/// The runtime that `oclgrind PROGRAM` preloads. OpenCL's library is opened by name, so preloading does not replace it.
fn preloaded_oclgrind() -> Option<String> {
    let preloaded = std::env::var("LD_PRELOAD").ok()?;
    preloaded.split([':', ' ']).find(|library| library.contains("liboclgrind-rt")).map(str::to_owned)
}

/// The system kills a process that outgrows the memory or its cgroup. Under `ulimit`, an allocation fails, and Rust and
/// most drivers then abort.
fn cause_of_death(status: ExitStatus, memory: HostMemory) -> String {
    #[cfg(unix)]
    let [is_killed, is_aborted] = [libc::SIGKILL, libc::SIGABRT]
        .map(|signal| std::os::unix::process::ExitStatusExt::signal(&status) == Some(signal));
    #[cfg(not(unix))]
    let [is_killed, is_aborted] = [false; 2];
    match memory.setter == Setter::Ulimit {
        is_limited if is_killed || is_limited && is_aborted => {
            format!("the worker most likely ran out of memory ({status}): {memory}")
        }
        true => format!("the worker crashed ({status}), perhaps out of memory: {memory}"),
        false => format!("the worker crashed ({status})"),
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}
