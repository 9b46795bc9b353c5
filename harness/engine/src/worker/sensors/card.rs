//! A card whose clock can be read, and waited for.
//!
//! NVML's readings can be over a tenth of a second old, which is longer than a turn. So on NVIDIA's GPUs, they are
//! corrected by a probe, and only that decides on waits.

use super::nvml::NvmlCard;
use super::recovery::Recovery;
use super::{Listener, Monitor, State};
use kernelmark_device::Device;
use kernelmark_model::{DeviceInfo, Result};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

/// The pause between the probes of a wait.
const PERIOD: Duration = Duration::from_millis(1);

pub(crate) struct Card {
    pub monitor: Monitor,
    /// The highest reading under load.
    top_mhz: u32,
    recovery: Recovery,
}

impl Card {
    /// None if the driver does not tell where the device is. Whether NVML knows it shows later.
    pub fn of(device: &DeviceInfo) -> Option<Self> {
        let address = device.pci_address.clone()?;
        Some(Self { monitor: Monitor::start(move || NvmlCard::open(&address)), top_mhz: 0, recovery: Recovery::new() })
    }

    /// Reads the clock during a launch.
    pub fn watch(&mut self) -> Option<Receiver<State>> {
        self.monitor.counter().ok().map(|_| self.monitor.listen(Listener::States))
    }

    /// The lowest clock of a launch, of those that have been read by now.
    pub fn lowest(&mut self, watch: Receiver<State>) -> Option<State> {
        let lowest = watch.try_iter().filter(|state| !state.is_idle).min_by_key(|state| state.mhz)?;
        self.top_mhz = self.top_mhz.max(lowest.mhz);
        Some(lowest)
    }

    /// Probes the clock after a launch that took this long, and returns the launch's `state` with that clock.
    pub fn probe(&mut self, device: &Device, busy: Duration, state: Option<State>) -> Result<Option<State>> {
        // Other GPUs may lower their clock for want of work, and waiting would then do harm.
        if device.info.nvidia_capability.is_none() {
            return Ok(state);
        }
        self.recovery.launched(device.probe_ms()?, busy);
        let mhz = (f64::from(self.top_mhz) * self.recovery.share()) as u32;
        Ok(state.map(|state| State { mhz, ..state }))
    }

    /// Whether the clock was down after the last launch, and a wait may help.
    pub fn wants_wait(&self) -> bool {
        self.recovery.wants_wait()
    }

    /// Waits for the clock, if it is down.
    pub fn recover(&mut self, device: &Device) -> Result<()> {
        self.recovery.wait(|| {
            let began = Instant::now();
            std::thread::sleep(PERIOD);
            Ok((device.probe_ms()?, began.elapsed()))
        })
    }
}
