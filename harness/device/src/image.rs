//! An input that kernels read through a sampler.

use super::Device;
use super::clock::Ends;
use super::handle::{Event, Handle, failed};
use crate::{Result, require};
use cl3::{command_queue as queue, memory};
use std::ptr::{null, null_mut};
use std::rc::Rc;

/// An `image2d_t` whose texels are four `uint`s, which every device with images supports. It has no guard bands.
#[derive(Clone)]
pub struct Image {
    pub(super) handle: Rc<Handle>,
    height: usize,
}

impl Image {
    /// The texels in a row.
    pub const WIDTH: usize = 4096;

    /// An image of these bytes, row after row and then zeros, and the milliseconds that copying them took.
    pub(super) fn new(device: &Device, bytes: &[u8]) -> Result<(Self, f64)> {
        let (limits, asking) = (opencl3::device::Device::new(device.id), |code| failed("asking about images")(code));
        require!(limits.image_support().map_err(|error| asking(error.0))?, "the device has no images");
        let (height, row) = (bytes.len().div_ceil(16 * Self::WIDTH).max(1), 16 * Self::WIDTH);
        let limit = limits.image2d_max_height().map_err(|error| asking(error.0))?;
        require!(height <= limit, "needs an image of {height} rows, and the device allows {limit}");
        let mut texels = bytes.to_vec();
        texels.resize(height * row, 0);

        let format = memory::cl_image_format {
            image_channel_order: memory::CL_RGBA,
            image_channel_data_type: memory::CL_UNSIGNED_INT32,
        };
        // SAFETY: it holds integers and a pointer, and zero is what OpenCL asks for in the fields that are not used.
        let mut shape: memory::cl_image_desc = unsafe { std::mem::zeroed() };
        (shape.image_type, shape.image_width, shape.image_height) =
            (memory::CL_MEM_OBJECT_IMAGE2D, Self::WIDTH, height);
        // SAFETY: both structures outlive the call, and no host pointer is involved.
        let image = unsafe {
            memory::create_image(device.context.raw(), memory::CL_MEM_READ_ONLY, &format, &shape, null_mut())
        };
        let image = Handle::new(image.map_err(failed("allocating an image"))?, memory::release_mem_object);
        let (origin, region, from) = ([0; 3], [Self::WIDTH, height, 1], texels.as_mut_ptr().cast());
        let (queue, origin, region) = (device.queue.raw(), origin.as_ptr(), region.as_ptr());
        let ms = device.time(Ends::Commands, 0, || {
            // SAFETY: the write blocks, and `texels` has the whole region.
            let event =
                unsafe { queue::enqueue_write_image(queue, image.raw(), 1, origin, region, 0, 0, from, 0, null()) };
            Ok(vec![event.map(Event::new).map_err(failed("copying to an image"))?])
        })?;
        Ok((Self { handle: Rc::new(image), height }, ms))
    }

    pub(super) fn read(&self, device: &Device) -> Result<Vec<u8>> {
        let (origin, region) = ([0; 3], [Self::WIDTH, self.height, 1]);
        let mut texels = vec![0_u8; 16 * Self::WIDTH * self.height];
        let (queue, image, to) = (device.queue.raw(), self.handle.raw(), texels.as_mut_ptr().cast());
        // SAFETY: the read blocks, and `texels` has room for the whole region.
        let event = unsafe {
            queue::enqueue_read_image(queue, image, 1, origin.as_ptr(), region.as_ptr(), 0, 0, to, 0, null())
        };
        event.map(Event::new).map(|_| texels).map_err(failed("copying from an image"))
    }
}
