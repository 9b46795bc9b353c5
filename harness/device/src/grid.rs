//! The work-items of a launch.

use crate::{DeviceInfo, Result, require};

/// A launch in up to three dimensions. Its global size always divides by any local one.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub(super) global: [usize; 3],
    pub(super) local: Option<[usize; 3]>,
}

fn padded<const D: usize>(sizes: [usize; D]) -> [usize; 3] {
    std::array::from_fn(|axis| sizes.get(axis).map_or(1, |size| (*size).max(1)))
}

impl Grid {
    /// That many groups of that size.
    pub fn groups<const D: usize>(groups: [usize; D], local: [usize; D]) -> Self {
        let (groups, local) = (padded(groups), padded(local));
        Self { global: std::array::from_fn(|axis| groups[axis] * local[axis]), local: Some(local) }
    }

    /// Enough groups for at least that many work-items; the kernel must ignore the rest.
    pub fn covering<const D: usize>(items: [usize; D], local: [usize; D]) -> Self {
        Self::groups(std::array::from_fn(|axis| items[axis].div_ceil(local[axis])), local)
    }

    /// That many work-items, and at least one, in groups of the driver's choosing.
    pub fn items<const D: usize>(items: [usize; D]) -> Self {
        Self { global: padded(items), local: None }
    }

    pub(super) fn group_size(&self) -> usize {
        self.local.iter().flatten().product()
    }

    pub(super) fn fit(&self, device: &DeviceInfo) -> Result<()> {
        let Some(local) = self.local else { return Ok(()) };
        let (size, limit, shape) = (self.group_size(), device.max_group, &device.max_group_shape);
        require!(size <= limit, "needs work-groups of {size}, and the device allows {limit}");
        let fits = local.iter().zip(shape).all(|(size, limit)| size <= limit);
        require!(fits, "needs work-groups of {local:?}, and the device allows {shape:?}");
        Ok(())
    }
}
