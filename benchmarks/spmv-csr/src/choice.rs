//! What `auto` stands for, from the statistics of a matrix's rows. The thresholds were measured on an NVIDIA H200.

use crate::matrix::Pattern;
use crate::variants::sliced::Slices;
use kernelmark_harness::DeviceInfo;

/// An x of this many elements stays mostly in a compute unit's cache, in whatever order it is read.
const CACHED_COLUMNS: usize = 1 << 16;

/// The variants to try, best first.
pub(crate) fn ranked(pattern: Pattern, device: &DeviceInfo) -> Vec<&'static str> {
    if device.is_cpu() {
        return vec!["simd"];
    }
    let (rows, per_unit) = (pattern.rows(), pattern.entries() / device.compute_units);
    let worth_tiling = per_unit > 16_000 && pattern.scatter() > 0.4;
    // A slice takes as long as its longest row, which must not outlast the rest of the matrix.
    let even = per_unit > 2000
        && rows >= 8 * device.compute_units
        && pattern.longest() <= 4 * pattern.entries() / rows + per_unit / 1000 + 16
        && Slices::new(pattern, 32).padding() < 1.3;
    if even && (pattern.cols <= CACHED_COLUMNS || !worth_tiling) {
        vec!["sliced-ell", "adaptive", "baseline"]
    } else if worth_tiling {
        vec!["tiles", "adaptive", "baseline"]
    } else {
        vec!["adaptive", "baseline"]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generators::tests::generate;
    use kernelmark_harness::device::DeviceKind;

    #[test]
    fn each_kind_of_matrix_gets_its_kernel() {
        let gpu = DeviceInfo { kind: DeviceKind::Gpu, compute_units: 8, ..DeviceInfo::default() };
        for (matrix, variant) in [
            ("stencil5:300", "sliced-ell"),
            ("fem:12x3", "sliced-ell"),
            ("random:3000x30", "sliced-ell"),
            ("random:70000x4", "tiles"),
            ("power-law:70000x8", "tiles"),
            ("power-law:20000x16", "tiles"),
            ("hubs:9000x4", "adaptive"),
            ("wide:20x9000x2000", "adaptive"),
            ("stencil5:9", "adaptive"),
        ] {
            assert_eq!(ranked(generate(matrix).pattern(), &gpu)[0], variant, "{matrix}");
        }
    }
}
