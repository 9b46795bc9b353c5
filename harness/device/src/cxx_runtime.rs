//! The C++ runtime of this process. There can be only one, and an OpenCL driver brings in the system's, which is too old
//! for a oneDNN from conda.

use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

const FILE: &str = "libstdc++.so.6";
const SYSTEM_FOLDERS: [&str; 4] = ["/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"];

/// Loads the runtime beside the file that `KERNELMARK_ONEDNN` names, if it is newer than the system's, and so serves
/// drivers too. This must come before any driver is loaded.
pub(crate) fn load_newest() {
    let peer = std::env::var_os("KERNELMARK_ONEDNN").map(PathBuf::from);
    let newer = peer.and_then(|peer| newer_in(peer.parent()?, &SYSTEM_FOLDERS.map(Path::new)));
    if let Some(Ok(path)) = newer.map(|path| CString::new(path.into_os_string().into_vec())) {
        // SAFETY: the path is a C string, and the library is trusted as the peer beside it is.
        unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) };
    }
}

/// The runtime in `folder`, unless one of `others` has one as new. Each is a link to a file with the version in its name.
fn newer_in(folder: &Path, others: &[&Path]) -> Option<PathBuf> {
    let version = |folder: &Path| folder.join(FILE).canonicalize().ok()?.extension()?.to_str()?.parse::<u32>().ok();
    (folder.is_dir() && version(folder) > others.iter().filter_map(|other| version(other)).max())
        .then(|| folder.join(FILE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_newer_runtime_is_taken() {
        let [old, new, empty] = [Some(9), Some(30), None].map(|version| {
            let folder = tempfile::tempdir().unwrap();
            if let Some(file) = version.map(|version| folder.path().join(format!("{FILE}.0.{version}"))) {
                std::fs::write(&file, "")
                    .and_then(|()| std::os::unix::fs::symlink(file, folder.path().join(FILE)))
                    .unwrap();
            }
            folder
        });
        let [old, new, empty] = [&old, &new, &empty].map(|folder| folder.path());
        assert_eq!(newer_in(new, &[empty, old]), Some(new.join(FILE)));
        assert!([newer_in(old, &[new]), newer_in(new, &[new]), newer_in(empty, &[old])].iter().all(Option::is_none));
    }
}
