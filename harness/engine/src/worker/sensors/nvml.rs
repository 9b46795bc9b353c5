//! NVIDIA's management library, which comes with the driver and is loaded at run time.

use super::{Integral, Sensor, State};
use kernelmark_model::{Counter, Throttle};
use nvml_wrapper::bitmasks::device::ThrottleReasons as Reasons;
use nvml_wrapper::enum_wrappers::device::Clock;
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::{Device, Nvml};
use std::time::Instant;

/// The gravest first. A clock that someone has set is no throttle.
const LIMITS: [(Reasons, Throttle); 4] = [
    (Reasons::SW_THERMAL_SLOWDOWN.union(Reasons::HW_THERMAL_SLOWDOWN), Throttle::Thermal),
    (Reasons::HW_SLOWDOWN.union(Reasons::HW_POWER_BRAKE_SLOWDOWN), Throttle::Hardware),
    (Reasons::SW_POWER_CAP, Throttle::Power),
    (Reasons::SYNC_BOOST, Throttle::SyncBoost),
];

pub(super) struct NvmlCard {
    device: Device<'static>,
    max_mhz: Option<u32>,
    /// Cards before Volta tell only their power.
    integral: Integral,
}

impl NvmlCard {
    /// The library stays loaded for good, as a peer's does.
    pub fn open(pci_address: &str) -> Result<Self, String> {
        let nvml = match std::env::var_os("KERNELMARK_NVML") {
            Some(file) => Nvml::builder().lib_path(&file).init(),
            None => Nvml::init(),
        };
        let nvml = Box::leak(Box::new(nvml.map_err(|why| format!("NVML cannot be loaded ({why})"))?));
        let device = nvml.device_by_pci_bus_id(pci_address);
        let device = device.map_err(|why| format!("NVML has no card at {pci_address} ({why})"))?;
        Ok(Self { max_mhz: device.max_clock_info(Clock::SM).ok(), device, integral: Integral::default() })
    }
}

impl Sensor for NvmlCard {
    fn counter(&self) -> Counter {
        Counter::Nvml
    }

    fn joules(&mut self) -> Result<f64, String> {
        let joules = match self.device.total_energy_consumption() {
            Err(NvmlError::NotSupported | NvmlError::FailedToLoadSymbol(_)) => {
                self.device.power_usage().map(|mw| self.integral.add(f64::from(mw) / 1e3, Instant::now()))
            }
            millijoules => millijoules.map(|millijoules| millijoules as f64 / 1e3),
        };
        joules.map_err(|why| format!("NVML gives no energy ({why})"))
    }

    fn state(&self) -> Option<State> {
        let (mhz, reasons) = (self.device.clock_info(Clock::SM).ok()?, self.device.current_throttle_reasons().ok()?);
        let limit = LIMITS.into_iter().find(|(bits, _)| reasons.intersects(*bits)).map(|(_, limit)| limit);
        Some(State { mhz, max_mhz: self.max_mhz?, is_idle: reasons.contains(Reasons::GPU_IDLE), limit })
    }
}
