//! The command that installs an OpenCL runtime on this system. `scripts/ensure-opencl` runs the same ones.

use sysinfo::System;

/// A sentence that ends in the command.
pub(super) fn advice() -> String {
    let mut family = System::distribution_id_like();
    family.insert(0, System::distribution_id());
    advice_for(&family)
}

fn advice_for(family: &[String]) -> String {
    let command = family.iter().find_map(|id| match id.as_str() {
        "debian" | "ubuntu" => Some("sudo apt-get install ocl-icd-libopencl1 pocl-opencl-icd"),
        "fedora" | "rhel" => Some("sudo dnf install pocl"),
        "arch" => Some("sudo pacman -S ocl-icd pocl"),
        "suse" | "opensuse" => Some("sudo zypper install pocl"),
        "alpine" => Some("sudo apk add opencl-icd-loader pocl"),
        _ => None,
    });
    let command = command.unwrap_or("conda install -c conda-forge pocl");
    format!("A GPU needs its vendor's driver. To run on the CPU, install PoCL:\n    {command}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn derivatives_get_their_parents_command() {
        assert!(super::advice_for(&["pop".into(), "ubuntu".into()]).ends_with("pocl-opencl-icd"));
        assert!(super::advice_for(&["rocky".into(), "rhel".into()]).ends_with("dnf install pocl"));
    }
}
