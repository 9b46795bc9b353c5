//! Linux's files of energy and power: a card's under hwmon, and the processor's RAPL counters under powercap.

use super::{Integral, Sensor};
use kernelmark_model::{Counter, DeviceInfo};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// A card's files, best first: in microjoules, and in microwatts. Some of Intel's cards have only the second channel.
const ENERGY: [&str; 2] = ["energy1_input", "energy2_input"];
const POWER: [&str; 2] = ["power1_input", "power1_average"];

pub(super) struct Sysfs {
    counter: Counter,
    /// They add up to the whole.
    files: Vec<File>,
}

enum File {
    Energy {
        path: PathBuf,
        /// Where it starts again from zero, if that is known.
        range: Option<u64>,
        last: u64,
        total: f64,
    },
    Power(PathBuf, Integral),
}

fn number(path: &Path) -> Result<u64, String> {
    let text = std::fs::read_to_string(path).map_err(|why| format!("{} cannot be read ({why})", path.display()))?;
    text.trim().parse().map_err(|_| format!("{} holds no number", path.display()))
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    folders.sort();
    folders
}

impl File {
    fn energy(path: PathBuf, range: Option<u64>) -> Result<Self, String> {
        Ok(Self::Energy { last: number(&path)?, path, range, total: 0.0 })
    }

    fn joules(&mut self) -> Result<f64, String> {
        match self {
            Self::Energy { path, range, last, total } => {
                let now = number(path)?;
                let step = now.checked_sub(*last).or_else(|| Some(range.as_ref()?.checked_sub(*last)? + now));
                *total += step.ok_or_else(|| format!("{} went back", path.display()))? as f64;
                *last = now;
                Ok(*total / 1e6)
            }
            Self::Power(path, integral) => Ok(integral.add(number(path)? as f64 / 1e6, Instant::now())),
        }
    }
}

impl Sysfs {
    /// `root` is `/sys`. A GPU without a sensor that shares the host's memory is taken to be in the processor's package.
    pub fn open(root: &Path, device: Option<&DeviceInfo>) -> Result<Self, String> {
        match device.filter(|device| !device.is_cpu()) {
            Some(device) => Self::hwmon(root, device).or_else(|why| match device.shares_host_memory {
                true => Self::rapl(root),
                false => Err(why),
            }),
            None => Self::rapl(root),
        }
    }

    fn hwmon(root: &Path, device: &DeviceInfo) -> Result<Self, String> {
        let address = device.pci_address.as_ref().ok_or("the driver does not tell the device's PCI address")?;
        let folder = root.join("bus/pci/devices").join(address).join("hwmon");
        let chips = folders_in(&folder);
        let present = |names: [&'static str; 2]| {
            names
                .into_iter()
                .flat_map(|name| chips.iter().map(move |chip| chip.join(name)))
                .filter(|path| path.exists())
        };
        let powers = present(POWER).map(|path| number(&path).map(|_| File::Power(path, Integral::default())));
        let file = present(ENERGY).map(|path| File::energy(path, None)).chain(powers).min_by_key(Result::is_err);
        let file = file.ok_or_else(|| format!("{} has no sensor of energy or power", folder.display()))?;
        Ok(Self { counter: Counter::Hwmon, files: vec![file?] })
    }

    /// Other zones are parts of a package, the whole platform, or a package again through another interface.
    fn rapl(root: &Path) -> Result<Self, String> {
        let folder = root.join("class/powercap");
        let is_package = |zone: &PathBuf| {
            zone.file_name().is_some_and(|name| name.to_string_lossy().starts_with("intel-rapl:"))
                && std::fs::read_to_string(zone.join("name")).is_ok_and(|name| name.starts_with("package-"))
        };
        let open = |zone: PathBuf| File::energy(zone.join("energy_uj"), number(&zone.join("max_energy_range_uj")).ok());
        match folders_in(&folder).into_iter().filter(is_package).map(open).collect::<Result<Vec<_>, _>>()? {
            files if files.is_empty() => Err(format!("{} has no RAPL counter", folder.display())),
            files => Ok(Self { counter: Counter::Rapl, files }),
        }
    }
}

impl Sensor for Sysfs {
    fn counter(&self) -> Counter {
        self.counter
    }

    fn joules(&mut self) -> Result<f64, String> {
        self.files.iter_mut().map(File::joules).sum()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use kernelmark_model::DeviceKind;

    const CHIP: &str = "bus/pci/devices/0000:03:00.0/hwmon/hwmon4";

    struct Mock(tempfile::TempDir);

    impl Mock {
        fn new() -> Self {
            Self(tempfile::tempdir().unwrap())
        }

        fn write(&self, folder: &str, file: &str, text: impl ToString) {
            let folder = self.0.path().join(folder);
            std::fs::create_dir_all(&folder)
                .and_then(|()| std::fs::write(folder.join(file), text.to_string() + "\n"))
                .unwrap();
        }

        /// It wraps at 100 J.
        fn zone(&self, zone: &str, name: &str, joules: u64) {
            let folder = format!("class/powercap/{zone}");
            self.write(&folder, "name", name);
            self.write(&folder, "max_energy_range_uj", 100_000_000);
            self.write(&folder, "energy_uj", joules * 1_000_000);
        }

        fn host(&self) -> Result<Sysfs, String> {
            Sysfs::open(self.0.path(), None)
        }

        fn card(&self, shares_host_memory: bool) -> Result<Sysfs, String> {
            let pci_address = Some("0000:03:00.0".into());
            let device = DeviceInfo { kind: DeviceKind::Gpu, pci_address, shares_host_memory, ..DeviceInfo::default() };
            Sysfs::open(self.0.path(), Some(&device))
        }
    }

    #[test]
    fn packages_add_up_once_each_and_across_their_wraps() {
        let mock = Mock::new();
        let set = |joules: u64| {
            for (zone, name) in
                [("intel-rapl:0:0", "core"), ("intel-rapl:2", "psys"), ("intel-rapl-mmio:0", "package-0")]
            {
                mock.zone(zone, name, joules % 100);
            }
            mock.zone("intel-rapl:0", "package-0", (90 + joules) % 100);
            mock.zone("intel-rapl:1", "package-1", (5 + joules) % 100);
        };
        set(0);
        let mut sensor = mock.host().unwrap();
        for joules in [0, 7, 60, 130, 210] {
            set(joules);
            assert_eq!(sensor.joules(), Ok(2.0 * joules as f64));
        }
    }

    #[test]
    fn one_unreadable_package_leaves_no_sum() {
        let mock = Mock::new();
        assert!(mock.host().err().unwrap().contains("has no RAPL counter"));
        mock.zone("intel-rapl:0", "package-0", 1);
        let mut sensor = mock.host().unwrap();
        // Not even root can read a folder as a file.
        mock.write("class/powercap/intel-rapl:1", "name", "package-1");
        mock.write("class/powercap/intel-rapl:1/energy_uj", "inside", "");
        assert!(mock.host().err().unwrap().contains("intel-rapl:1/energy_uj cannot be read"));
        mock.write("class/powercap/intel-rapl:0", "energy_uj", "N/A");
        assert!(sensor.joules().unwrap_err().contains("holds no number"));
    }

    #[test]
    fn a_card_has_its_own_sensor_and_only_an_integrated_one_the_processors() {
        let mock = Mock::new();
        mock.zone("intel-rapl:0", "package-0", 1);
        mock.write(&CHIP.replace(":03:", ":04:"), "energy1_input", 1);
        assert!(mock.card(false).err().unwrap().contains("has no sensor of energy or power"));
        assert_eq!(mock.card(true).unwrap().counter, Counter::Rapl);

        mock.write(CHIP, "power1_input", "");
        mock.write(CHIP, "power1_average", 250_000_000);
        assert!(matches!(&mock.card(true).unwrap().files[0], File::Power(path, _) if path.ends_with("power1_average")));

        mock.write(CHIP, "energy1_input", 5_000_000);
        let mut sensor = mock.card(false).unwrap();
        mock.write(CHIP, "energy1_input", 7_500_000);
        assert_eq!((sensor.counter, sensor.joules()), (Counter::Hwmon, Ok(2.5)));
        mock.write(CHIP, "energy1_input", 0);
        assert!(sensor.joules().unwrap_err().contains("went back"));
    }
}
