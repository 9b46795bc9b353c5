//! Finding the devices of this machine and their limits.

use super::handle::failed;
use super::install;
use crate::{DeviceInfo, DeviceKind};
use crate::{Error, Result, note};
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::Platform;

/// Every usable device, in the loader's order. With none, the error says what to install.
pub fn list() -> Result<Vec<DeviceInfo>> {
    Ok(discover()?.into_iter().map(|(_, info)| info).collect())
}

pub(super) fn discover() -> Result<Vec<(Device, DeviceInfo)>> {
    #[cfg(target_os = "linux")]
    crate::cxx_runtime::load_newest();
    let platforms = match opencl3::platform::get_platforms() {
        Ok(platforms) => platforms,
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => return Err(none("there is no OpenCL loader (libOpenCL)")),
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
        Err(ClError(code)) => return Err(failed("listing platforms")(code)),
    };
    let mut found = Vec::new();
    for platform in &platforms {
        // A driver whose hardware is absent answers with an error; the other platforms are still good.
        for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            let device = Device::new(id);
            match describe(platform, &device, found.len()) {
                Ok(info) => found.push((device, info)),
                Err(ClError(code)) => note!("warning: a device is left out: {}", failed("describing it")(code)),
            }
        }
    }
    match (platforms.is_empty(), found.is_empty()) {
        (true, _) => Err(none("there is no OpenCL platform")),
        (_, true) => Err(none("no OpenCL platform has a device")),
        _ => Ok(found),
    }
}

fn none(problem: &str) -> Error {
    Error::Driver(format!("{problem}. {}", install::advice()))
}

fn describe(platform: &Platform, device: &Device, index: usize) -> opencl3::Result<DeviceInfo> {
    let kind = match device.dev_type()? {
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        _ => DeviceKind::Other,
    };
    let extensions = device.extensions()?;
    let has = |name: &str| extensions.split_whitespace().any(|extension| extension == name);
    let capability =
        || Some(device.compute_capability_major_nv().ok()? * 10 + device.compute_capability_minor_nv().ok()?);
    let pci = has("cl_khr_pci_bus_info").then(|| device.pcibusinfokhr_intel().ok()).flatten();
    Ok(DeviceInfo {
        index,
        name: device.name()?.trim().to_owned(),
        platform: platform.name()?,
        driver: device.driver_version()?,
        version: device.version()?,
        kind,
        compute_units: device.max_compute_units()? as usize,
        clock_mhz: device.max_clock_frequency()?,
        global_memory: device.global_mem_size()?,
        max_buffer: device.max_mem_alloc_size()?,
        local_memory: device.local_mem_size()?,
        cache: device.global_mem_cache_size()?,
        shares_host_memory: device.host_unified_memory().unwrap_or(kind == DeviceKind::Cpu),
        max_group: device.max_work_group_size()?,
        max_group_shape: device.max_work_item_sizes()?,
        vector_width: device.native_vector_width_float()? as usize,
        f64: has("cl_khr_fp64"),
        nvidia_capability: has("cl_nv_device_attribute_query").then(capability).flatten(),
        pci_address: pci
            .map(|p| format!("{:04x}:{:02x}:{:02x}.{:x}", p.pci_domain, p.pci_bus, p.pci_device, p.pci_function)),
    })
}
