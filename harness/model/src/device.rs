//! What is known of a device.

use serde::{Deserialize, Serialize};

/// The kind of a device, which decides default sizes and kernels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeviceKind {
    /// Neither of the others: an FPGA, for one.
    Other,
    /// A processor.
    #[default]
    Cpu,
    /// A graphics processor.
    Gpu,
}

/// A device's identity and limits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// Its place in `kernelmark devices`.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// Its platform's name.
    pub platform: String,
    /// The driver's version.
    pub driver: String,
    /// The version of OpenCL that it supports.
    pub version: String,
    /// Its kind.
    pub kind: DeviceKind,
    /// Cores or multiprocessors.
    pub compute_units: usize,
    /// The highest clock rate.
    pub clock_mhz: u32,
    /// Global memory in bytes.
    pub global_memory: u64,
    /// The largest buffer in bytes.
    pub max_buffer: u64,
    /// Local memory of a work-group in bytes.
    pub local_memory: u64,
    /// The cache size that it reports, in bytes.
    pub cache: u64,
    /// Whether its memory is the host's.
    pub shares_host_memory: bool,
    /// The most work-items in a group.
    pub max_group: usize,
    /// The most work-items along each dimension of a group.
    pub max_group_shape: Vec<usize>,
    /// The floats in a native vector.
    pub vector_width: usize,
    /// Whether it has double precision.
    pub f64: bool,
    /// NVIDIA's compute capability, such as 90 for 9.0.
    pub nvidia_capability: Option<u32>,
    /// Its PCI address, `domain:bus:device.function`.
    pub pci_address: Option<String>,
}

impl DeviceInfo {
    /// Whether this is an NVIDIA GPU of compute capability 9.0, such as the H100 and H200.
    pub fn is_hopper(&self) -> bool {
        self.nvidia_capability == Some(90)
    }

    /// The bytes that a kernel's local arrays of fixed size may have. Hopper runs far more than it reports.
    pub fn static_local_memory(&self) -> u64 {
        if self.is_hopper() { 224 << 10 } else { self.local_memory }
    }

    /// Whether a launch's work-groups are known to run at the same time and to see each other's fenced writes, if no
    /// more are launched than its compute units hold. OpenCL does not promise that.
    pub fn runs_groups_together(&self) -> bool {
        self.nvidia_capability >= Some(70)
    }

    /// The work-groups of any size that may wait for each other: one for each compute unit, or else one in all.
    pub fn groups_together(&self) -> usize {
        if self.runs_groups_together() { self.compute_units } else { 1 }
    }

    /// Whether this is Oclgrind, which interprets kernels to watch their every access.
    pub fn is_simulated(&self) -> bool {
        self.platform == "Oclgrind"
    }

    /// Whether the driver may make a kernel's machine code only when it is first launched, as PoCL and Mesa do.
    pub fn compiles_at_launch(&self) -> bool {
        ["Portable Computing Language", "rusticl"].contains(&self.platform.as_str())
    }

    /// Whether kernels shaped for CPUs suit it.
    pub fn is_cpu(&self) -> bool {
        self.kind == DeviceKind::Cpu
    }
}
