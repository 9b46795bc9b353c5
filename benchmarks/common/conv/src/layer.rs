//! The shape of a convolution layer.

use kernelmark_bench::Defines;

/// Kernels index a plane, and count channels and filters, in 32 bits.
pub(super) const LIMIT: usize = 1 << 30;

/// A forward convolution of NCHW tensors. Pairs are `[height, width]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer {
    /// The images.
    pub batch: usize,
    /// The input's channels.
    pub channels: usize,
    /// The size of an input plane.
    pub size: [usize; 2],
    /// The output's channels.
    pub filters: usize,
    /// The size of a filter.
    pub taps: [usize; 2],
    /// The step between outputs.
    pub stride: [usize; 2],
    /// The zeros above and to the left.
    pub pad: [usize; 2],
    /// Those below and to the right.
    pub pad_end: [usize; 2],
    /// The step between taps.
    pub dilation: [usize; 2],
    /// The independent parts that channels and filters are divided into.
    pub groups: usize,
}

impl Layer {
    /// The inputs along one axis that `outputs` neighbouring outputs depend on.
    pub fn reach(&self, axis: usize, outputs: usize) -> usize {
        (outputs - 1) * self.stride[axis] + (self.taps[axis] - 1) * self.dilation[axis] + 1
    }

    /// The size of an output plane.
    pub fn out_size(&self) -> [usize; 2] {
        [0, 1].map(|axis| (self.padded(axis) - self.reach(axis, 1)) / self.stride[axis] + 1)
    }

    fn padded(&self, axis: usize) -> usize {
        self.pad[axis] + self.size[axis] + self.pad_end[axis]
    }

    /// Whether `pad` on both sides gives the same outputs, so that a library without uneven padding can take it.
    pub fn is_evenly_padded(&self) -> bool {
        Self { pad_end: self.pad, ..*self }.checked().is_ok_and(|even| even.out_size() == self.out_size())
    }

    /// The same, padded as little as gives an output for every `stride` inputs. An odd zero goes at the end, as in
    /// TensorFlow's `SAME` and ONNX's `SAME_UPPER`.
    pub(super) fn padded_to_same(self) -> Self {
        let total =
            |axis: usize| self.reach(axis, self.size[axis].div_ceil(self.stride[axis])).saturating_sub(self.size[axis]);
        Self { pad: [0, 1].map(|axis| total(axis) / 2), pad_end: [0, 1].map(|axis| total(axis).div_ceil(2)), ..self }
    }

    /// Whether each output needs only the inputs at its own pixel.
    pub fn is_pointwise(&self) -> bool {
        [self.taps, self.stride] == [[1; 2]; 2] && [self.pad, self.pad_end] == [[0; 2]; 2]
    }

    /// The same work on the same memory. If no filter reaches from one pixel to another, each plane is one row.
    pub fn flattened(self) -> Self {
        if self.is_pointwise() { Self { size: [1, self.size[0] * self.size[1]], ..self } } else { self }
    }

    /// The products in one output.
    pub fn terms(&self) -> usize {
        self.group_channels() * self.taps[0] * self.taps[1]
    }

    /// The shapes of the input, the weights and the output.
    pub fn shapes(&self) -> [[usize; 4]; 3] {
        let ([h, w], [r, s], [p, q]) = (self.size, self.taps, self.out_size());
        [
            [self.batch, self.channels, h, w],
            [self.filters, self.group_channels(), r, s],
            [self.batch, self.filters, p, q],
        ]
    }

    /// The elements of the output.
    pub fn output_len(&self) -> usize {
        self.shapes()[2].iter().product()
    }

    /// The output pixels of the whole batch.
    pub fn pixels(&self) -> usize {
        self.output_len() / self.filters
    }

    /// The channels that one filter reads.
    pub fn group_channels(&self) -> usize {
        self.channels / self.groups
    }

    /// The filters that read the same channels.
    pub fn group_filters(&self) -> usize {
        self.filters / self.groups
    }

    /// The layer, or what makes it impossible.
    pub fn checked(self) -> Result<Self, String> {
        for (name, count) in [("c", self.channels), ("k", self.filters)] {
            if !count.is_multiple_of(self.groups) {
                return Err(format!("groups={} does not divide {name}={count}", self.groups));
            }
        }
        let padded = [0, 1].map(|axis| self.padded(axis));
        for (axis, [taps, size]) in [["r", "h"], ["s", "w"]].into_iter().enumerate() {
            let (reach, padded) = (self.reach(axis, 1), padded[axis]);
            if reach > padded {
                return Err(format!(
                    "{taps}={} spans {reach}, more than the {padded} of {size} with its padding",
                    self.taps[axis]
                ));
            }
        }
        if padded[0].saturating_mul(padded[1]) > LIMIT {
            return Err(format!("h x w with its padding is over the limit of {LIMIT}"));
        }
        match self.group_channels().saturating_mul(self.taps[0] * self.taps[1]) > LIMIT {
            true => Err(format!("c x r x s is over the limit of {LIMIT}")),
            false => Ok(self),
        }
    }

    /// The macros of `kernels/conv/layer.cl` that describe the shape.
    pub(super) fn defines(&self) -> Defines {
        let pairs = [
            (["BATCH", "GROUPS"], [self.batch, self.groups]),
            (["CHANNELS", "FILTERS"], [self.channels, self.filters]),
            (["HEIGHT", "WIDTH"], self.size),
            (["OUT_HEIGHT", "OUT_WIDTH"], self.out_size()),
            (["TAPS_Y", "TAPS_X"], self.taps),
            (["STRIDE_Y", "STRIDE_X"], self.stride),
            (["PAD_Y", "PAD_X"], self.pad),
            (["PAD_END_Y", "PAD_END_X"], self.pad_end),
            (["DILATION_Y", "DILATION_X"], self.dilation),
        ];
        let named = pairs.into_iter().flat_map(|(names, values)| names.into_iter().zip(values));
        named.fold(Defines::new(), |defines, (name, value)| defines.with(name, value))
    }
}
