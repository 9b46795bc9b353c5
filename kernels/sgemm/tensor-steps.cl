// Splitting floats into heads and tails of 11 bits each, in TF32 or in scaled f16, a step at a time.
//
// A step is 128 bytes along k: 32 values in TF32, 64 in f16. B is stored as the tensor cores want it in shared memory,
// so that one bulk copy brings in a step: [tile of n][step][head, tail][TILE_N][128 bytes, swizzled].

#include "sgemm/hopper.cl"

#define TILE_M 128
#define TILE_BYTES (TILE_N * 128)
#define STAGE_BYTES (2 * TILE_BYTES)

INLINE int step_depth(bool f16) {
    return f16 ? 64 : 32;
}

INLINE uint steps_in(bool f16, uint k) {
    return (k + step_depth(f16) - 1) / step_depth(f16);
}

// The order of k within a step is free as long as A and B agree. In this one, which lets each of the four lanes that
// share a row read A as float4, a lane's value number `index` has this k.
INLINE int k_of(int index, int lane) {
    return index / 4 * 16 + lane * 4 + index % 4;
}

// One word of heads and one of tails. In f16 they hold both values; in TF32, only the first.
INLINE uint2 split(bool f16, float2 values, float scale) {
    if (f16) {
        const uint heads = pack_f16(values * scale);
        return (uint2)(heads, pack_f16(values * scale - unpack_f16(heads)));
    }
    // The head is rounded, but never up to infinity. An infinity or a NaN lives on in the tail.
    const float limit = 0x1.ffcp127f;
    const uint head = (as_uint(clamp(values.x, -limit, limit)) + 0x1000) & 0xffffe000;
    return (uint2)(head, round_to_tf32(values.x - as_float(head)));
}
