// Heads and tails in f16, which runs at twice the rate of TF32, and the proof that its small range lost nothing.
//
// In each step, each row of A and each stage of B is scaled by a power of two that puts its largest magnitude in
// [2^14, 2^15). A head and a tail then keep 22 bits of a value, except that the tail errs by up to 2^-25 however small
// the value is. That floor costs a term at most 2^-25 (|a| + |b|) < 2^-9.
//
// Let a value's weight be w = min(1, |x| / 2^9). Then |a b| >= 2^18 wa wb >= 2^18 (wa + wb - 1). So the floor costs at
// most 2^-22 sum|a b| if the sum of wa + wb - 1 - 1/32 over all terms, each with its step's scales undone, is not
// negative. That sum is a row's margin. It takes the least weight of any column, and 1/25 in place of 1/32 to allow for
// its own rounding. Most weights are 1, so uniform and normal data pass, also where half of an operand is zeros.

#include "sgemm/hopper.cl"

// What is known of a step of a row or a stage. B's weight has the 1 + 1/25 of each term taken off.
typedef struct {
    float unscale; // 0 if all values are
    float weight;
} Note;

#define TERM_DEBT 1.04f
// 2^-9 as two f16.
#define WEIGHT_FACTORS 0x18001800u

// The scale for values of this largest magnitude, and what undoes it. No scale is over 2^62, so that the product of two
// can be undone by a normal number; smaller values get small weights.
INLINE float2 scales_for(float largest) {
    const uint exponent = max(as_uint(largest) & 0x7f800000, (127u - 48) << 23);
    return (float2)(as_float(((254u + 14) << 23) - exponent), largest == 0.0f ? 0.0f : as_float(exponent - (14 << 23)));
}

// A word of two heads and a word of two tails.
INLINE uint2 split_f16(float2 values, float scale) {
    const uint heads = pack_f16(values * scale);
    return (uint2)(heads, pack_f16(values * scale - unpack_f16(heads)));
}

// The weight of the heads in `count` words, `gap` apart.
INLINE float weight_of(const uint *heads, int count, int gap) {
    uint sums = 0;
#pragma unroll
    for (int i = 0; i < count; i++)
        sums = add_saturated(sums, heads[i * gap], WEIGHT_FACTORS);
    return unpack_f16(sums).x + unpack_f16(sums).y;
}

// Whether a row passes, given this lane's quarter of its margin. Scales too large to undo make that infinite.
INLINE bool is_proved(float margin) {
    margin += from_lane(margin, 1);
    margin += from_lane(margin, 2);
    return margin >= 0.0f && margin < INFINITY;
}
