// How the warpgroup kernels cut up a product, and how B is stored for them.
//
// A step is 128 bytes along k: 32 values in TF32, 64 in f16. A stage is TILE_N columns of a step, stored as the tensor
// cores want it in shared memory so that one bulk copy brings it in: [head, tail][TILE_N][128 bytes, swizzled], and in
// f16 a line for its `Note`. B is [tile of n][step][chunk][stage].
//
// F16      1 for heads and tails in scaled f16, 0 for TF32
// TILE_N   the columns of one instruction
// CHUNKS   how many times that a tile of C has; it has 128 rows

#include "sgemm/hopper.cl"
#include "sgemm/warp-products.cl"

#define STEP (F16 ? 64 : 32)
#define TILE_M 128
#define TILE_WIDTH (CHUNKS * TILE_N)
#define HALF_BYTES (TILE_N * 128)
#define STAGE_BYTES (2 * HALF_BYTES + F16 * 128)

INLINE uint steps_in(uint k) {
    return (k + STEP - 1) / STEP;
}

// The first of this work-item's two rows within a tile. ROW_GAP, 1 or 8, is the distance to the second.
INLINE uint own_row(void) {
    return get_local_id(0) / 32 * 16 + get_local_id(0) % 32 / 4 * (ROW_GAP == 1 ? 2 : 1);
}
