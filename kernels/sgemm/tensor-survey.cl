// Decides, on the device and for each launch, whether f16 can carry this product, and finds the scales for it.
//
// Each row of A and column of B is scaled by a power of two that puts its largest magnitude M in [2^14, 2^15). A head
// and a tail in f16 then keep 22 bits of a value, except that the tail cannot resolve less than 2^-39 M. That floor
// adds at most 2^-38 k Ma Mb to an element of C. A mean is no less than the geometric mean, so sum|a b| >= k Ga Gb,
// where G is the geometric mean of a row's or column's magnitudes. If M <= 2^8 G in every row and column, the floor
// therefore costs at most 2^-22 sum|a b|. Exponents alone bound both M and G. Many zeros, a wide range, an infinity or
// a NaN all fail the test, and the product then runs in TF32, which has the range of f32.
//
// `scales` has those of A and then those of B, each with room for whole tiles. What lies beyond the matrix only reaches
// sums that are never stored. `needs_tf32` must be zero beforehand.

#include "sgemm/operands.cl"
#include "sgemm/tensor-steps.cl"

#define SURVEY_GROUP 512
#define SURVEY_LINES 16
#define SURVEY_SHARERS (SURVEY_GROUP / SURVEY_LINES)

// Magnitudes stay within 2^-45 and 2^45, so that the product of two scales is a normal number, and a zero, whose
// exponent counts as -127, is too small to matter to the bound.
#define SAFE_EXPONENT 45
#define SAFE_SPREAD 8

INLINE uint first_b_scale(uint m) {
    return (m + TILE_M - 1) / TILE_M * TILE_M;
}

INLINE uint4 exponents(float4 values) {
    return as_uint4(values) >> 23 & 0xff;
}

// Surveys SURVEY_LINES rows of A or columns of B. Sums of exponents fit in 32 bits for k up to 2^24.
INLINE void survey_lines(Operand x, int first, local uint *largest, local uint *total, global float *scales,
                         global uint *needs_tf32) {
    const int id = get_local_id(0);
    if (id < SURVEY_LINES)
        largest[id] = total[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    // A work-item's quads lie along one line, or across four.
    const int line = x.along_k ? id / SURVEY_SHARERS : id % (SURVEY_LINES / 4) * 4;
    const int start = x.along_k ? id % SURVEY_SHARERS * 4 : id / (SURVEY_LINES / 4);
    uint4 high = 0, sum = 0;
#pragma unroll 8
    for (int k = start; k < x.depth; k += 4 * SURVEY_SHARERS) {
        const uint4 found = exponents(quad_or_zero(x, first + line, k));
        high = max(high, found);
        sum += found;
    }
    if (x.along_k) {
        atomic_max(&largest[line], max(max(high.x, high.y), max(high.z, high.w)));
        atomic_add(&total[line], sum.x + sum.y + sum.z + sum.w);
    } else {
        const uint highs[4] = {high.x, high.y, high.z, high.w}, sums[4] = {sum.x, sum.y, sum.z, sum.w};
#pragma unroll
        for (int i = 0; i < 4; i++) {
            atomic_max(&largest[line + i], highs[i]);
            atomic_add(&total[line + i], sums[i]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (id < SURVEY_LINES && first + id < x.extent) {
        const int exponent = (int)largest[id] - 127;
        const bool narrow = (long)((int)largest[id] + 1 - SAFE_SPREAD) * x.depth <= (long)total[id];
        if (narrow && abs(exponent) < SAFE_EXPONENT)
            scales[first + id] = as_float((127 + 14 - exponent) << 23);
        else
            atomic_or(needs_tf32, 1);
    }
}

// The work-groups for B come after those for A, so that B is in the cache for `split_b`.
kernel __attribute__((reqd_work_group_size(SURVEY_GROUP, 1, 1))) void
survey(GEMM_PARAMETERS, global float *restrict scales, global uint *restrict needs_tf32) {
    const Gemm g = GEMM_OPERANDS;
    local uint largest[SURVEY_LINES], total[SURVEY_LINES];
    const uint group = get_group_id(0), a_groups = (g.m + SURVEY_LINES - 1) / SURVEY_LINES;
    if (group < a_groups)
        survey_lines(g.a, group * SURVEY_LINES, largest, total, scales, needs_tf32);
    else
        survey_lines(g.b, (group - a_groups) * SURVEY_LINES, largest, total, scales + first_b_scale(g.m), needs_tf32);
}
