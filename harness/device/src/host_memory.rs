//! The memory that this process may have: the machine's, or less in a container, a batch job or under `ulimit`.

use bytesize::ByteSize;
use std::path::Path;

/// The tightest limit, and what sets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostMemory {
    /// The limit.
    pub bytes: u64,
    /// What sets it.
    pub setter: Setter,
}

/// What can limit memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setter {
    /// The machine has no more.
    Machine,
    /// A container or a batch system.
    Cgroup,
    /// The shell.
    Ulimit,
}

impl HostMemory {
    /// That of this process.
    pub fn limit() -> Self {
        static LIMIT: std::sync::OnceLock<HostMemory> = std::sync::OnceLock::new();
        *LIMIT.get_or_init(|| {
            let mut system = sysinfo::System::new();
            system.refresh_memory();
            let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
            let cgroup = cgroup_limit(Path::new("/sys/fs/cgroup"), &groups);
            let others = [(cgroup, Setter::Cgroup), (ulimit(), Setter::Ulimit)];
            let others = others.into_iter().filter_map(|(bytes, setter)| Some(Self { bytes: bytes?, setter }));
            others.fold(Self { bytes: system.total_memory(), setter: Setter::Machine }, Ord::min)
        })
    }
}

impl std::fmt::Display for HostMemory {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let setter = match self.setter {
            Setter::Machine => "there are",
            Setter::Cgroup => "this process's cgroup allows",
            Setter::Ulimit => "`ulimit` allows",
        };
        write!(out, "{setter} {}", ByteSize(self.bytes))
    }
}

/// The least limit of a process's cgroup and those above it. `groups` is its list of them, of version 1 or 2.
fn cgroup_limit(root: &Path, groups: &str) -> Option<u64> {
    let of_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (top, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => (root.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit = |group: &Path| std::fs::read_to_string(top.join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(limit).min()
    };
    groups.lines().filter_map(of_line).min()
}

#[cfg(target_os = "linux")]
fn ulimit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min()
}

#[cfg(not(target_os = "linux"))]
fn ulimit() -> Option<u64> {
    None
}

/// Has the allocator use large blocks again, where it would give them back to the system and fault in each page anew.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes only numbers, and both settings may change at any time.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 30);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_cgroup_above_the_process_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("slurm/memory.max", "max"),
            ("slurm/job/memory.max", "4000\n"),
            ("slurm/job/step/memory.max", "9000\n"),
            ("slurm/other/memory.max", "10\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/job/memory.limit_in_bytes", "500\n"),
        ] {
            let file = root.path().join(file);
            std::fs::create_dir_all(file.parent().unwrap()).and_then(|()| std::fs::write(file, limit)).unwrap();
        }
        let limit = |groups| cgroup_limit(root.path(), groups);
        assert_eq!(limit("0::/slurm/job/step/task\n"), Some(4000));
        assert_eq!(limit("5:cpu:/slurm/other\n4:memory:/job/task\n0::/\n"), Some(500));
        assert_eq!([limit("0::/slurm\n"), limit("")], [None; 2]);
    }
}
