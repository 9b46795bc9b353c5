//! Running as one rank of `mpirun` or `srun`, which is known from the environment. No MPI library is used.

use kernelmark_model::text::folder_name;
use kernelmark_model::{RUNS, Rank};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How much later than one rank another may start.
const STAGGER: Duration = Duration::from_secs(3);

/// The variables with the rank, the number of ranks and the rank on this host, and those that name the job.
/// `mpirun` comes first, since it may itself start its ranks through `srun`.
const LAUNCHERS: [([&str; 3], &[&str]); 3] = [
    (["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"], &["PMIX_NAMESPACE"]),
    (["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"], &[]),
    (["SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"], &["SLURM_JOB_ID", "SLURM_STEP_ID"]),
];

/// This process's place in a job of several.
#[derive(Debug, PartialEq)]
pub struct Placement {
    /// Its rank.
    pub rank: Rank,
    /// Its number among the ranks on this host.
    pub local: usize,
    /// Open MPI kills all ranks as soon as one exits with a status other than 0.
    aborts: bool,
}

impl Placement {
    /// None unless a launcher has started several ranks.
    pub fn from_environment() -> Option<Self> {
        let mut placement = Self::from_variables(|name| std::env::var(name).ok())?;
        if placement.rank.job.is_empty() {
            placement.rank.job = hydra::job().unwrap_or_default();
        }
        Some(placement)
    }

    fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let read = |(number, (numbers, names)): (usize, &([&str; 3], &[&str]))| {
            let [index, size, local] = numbers.map(|name| variable(name)?.parse().ok());
            let job = names.iter().filter_map(|name| variable(name)).collect::<Vec<_>>().join(".");
            Some(Self { rank: Rank { index: index?, size: size?, job }, local: local?, aborts: number == 0 })
        };
        LAUNCHERS.iter().enumerate().find_map(read).filter(|placement| placement.rank.size > 1)
    }

    /// The folder that all ranks write their own folders in.
    pub fn root(&self, out: Option<&Path>) -> PathBuf {
        let today = || jiff::Timestamp::now().strftime("%F").to_string();
        let job = if self.rank.job.is_empty() { today() } else { self.rank.job.clone() };
        out.map_or_else(|| Path::new(RUNS).join(folder_name(&format!("job-{job}"))), Path::to_owned)
    }

    /// The name of this rank's folder.
    pub fn folder(&self) -> String {
        format!("rank-{}", self.rank.index)
    }

    /// Does this rank's work. If that fails and exiting would kill the other ranks, it waits for those that share `root`.
    pub fn sparing_the_others(&self, root: &Path, work: impl FnOnce() -> u8) -> u8 {
        if !self.aborts {
            return work();
        }
        let prefix = format!(".running-{}-", folder_name(&self.rank.job).display());
        let (marker, began) = (root.join(format!("{prefix}{}", self.rank.index)), Instant::now());
        // If the folder cannot be written, the run itself says so.
        let _ = std::fs::create_dir_all(root).and_then(|()| std::fs::write(&marker, ""));
        let status = work();
        let _ = std::fs::remove_file(marker);
        let names = || root.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        while status != 0
            && (began.elapsed() < STAGGER || names().any(|name| name.to_string_lossy().starts_with(&prefix)))
        {
            std::thread::sleep(Duration::from_millis(200));
        }
        status
    }
}

/// MPICH's launcher sets no variable that names the job. But it gives each rank a socket that speaks version 1 of the
/// Process Management Interface, and names the job's key-value space after the host, process and time of `mpiexec`.
#[cfg(unix)]
mod hydra {
    use std::io::{BufRead, BufReader, Write};
    use std::os::fd::FromRawFd;
    use std::os::unix::net::UnixStream;
    use std::time::Duration;

    const REPLY_LIMIT: Duration = Duration::from_secs(30);

    /// Hydra closes the socket afterwards, so only the first program of a rank gets an answer.
    pub fn job() -> Option<String> {
        let socket = duplicate(std::env::var("PMI_FD").ok()?.parse().ok()?)?;
        // This fails if the descriptor is no socket, so nothing is written to a file that has taken its number.
        socket.set_read_timeout(Some(REPLY_LIMIT)).ok()?;
        let mut replies = BufReader::new(&socket).lines();
        let mut ask = |command: &str| {
            (&socket).write_all(format!("cmd={command}\n").as_bytes()).ok()?;
            replies.next()?.ok()
        };
        ask("init pmi_version=1 pmi_subversion=1")?;
        let reply = ask("get_my_kvsname");
        // Hydra takes a rank that has spoken and ends without this for a crash, and kills the others.
        ask("finalize");
        reply?.split(' ').find_map(|pair| pair.strip_prefix("kvsname=")).map(String::from)
    }

    #[allow(unsafe_code)]
    fn duplicate(descriptor: i32) -> Option<UnixStream> {
        // SAFETY: `fcntl` takes any number and no pointer here, and a descriptor that it returns has no other owner.
        unsafe {
            let own = libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0);
            (own >= 0).then(|| UnixStream::from_raw_fd(own))
        }
    }
}

#[cfg(not(unix))]
mod hydra {
    pub fn job() -> Option<String> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn under(environment: &str) -> Option<(usize, usize, usize, String)> {
        let variable = |name: &str| {
            environment.split(' ').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()))
        };
        Placement::from_variables(variable)
            .map(|Placement { rank, local, .. }| (rank.index, rank.size, local, rank.job))
    }

    const SRUN: &str = "SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8 SLURM_LOCALID=1 SLURM_JOB_ID=77 SLURM_STEP_ID=0";

    #[test]
    fn the_innermost_launcher_counts() {
        assert_eq!(under(&format!("{SRUN} PMI_RANK=5 PMI_SIZE=8")), Some((5, 8, 1, "77.0".into())));
        assert_eq!(under(&format!("{SRUN} PMI_RANK=2 PMI_SIZE=3 MPI_LOCALRANKID=0")), Some((2, 3, 0, "".into())));
    }

    #[test]
    fn a_batch_script_or_a_single_task_is_an_ordinary_run() {
        assert_eq!(under("SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NTASKS=8 SLURM_JOB_ID=77"), None);
        assert_eq!(under("SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=1"), None);
    }
}
