// The pre-pass that splits B into heads and tails, in the layout of tensor-steps.cl.
//
// TRY_F16   1 if `survey` has run, and f16 is to be used where it allows

#include "sgemm/tensor-steps.cl"
#include "sgemm/tensor-survey.cl"

#define SPLIT_PARAMETERS global const float *restrict scales, global const uint *restrict needs_tf32

// A work-group of `split_b` takes 32 columns and this much of k.
#define BLOCK_DEPTH (TRY_F16 ? 64 : 32)

// Writes 16 bytes of heads and 16 of tails for one column and step. `values` starts at that step.
INLINE void write_chunk(bool f16, global uint4 *halves, local const float *values, float scale, uint col, uint step,
                        uint steps) {
    const int chunk = get_local_id(0) % 8, first = f16 ? 2 * chunk : chunk, second = f16 ? first + 1 : first;
    uint2 words[4];
#pragma unroll
    for (int lane = 0; lane < 4; lane++)
        words[lane] = split(f16, (float2)(values[k_of(first, lane)], values[k_of(second, lane)]), scale);
    const uint8 both = (uint8)(words[0], words[1], words[2], words[3]);
    halves += ((ulong)(col / TILE_N) * steps + step) * (STAGE_BYTES / 16) + col % TILE_N * 8 + (chunk ^ col % 8);
    if (step < steps) {
        halves[0] = both.even;
        halves[TILE_BYTES / 16] = both.odd;
    }
}

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void split_b(GEMM_PARAMETERS, global uint4 *restrict halves,
                                                                     SPLIT_PARAMETERS) {
    const Operand x = {b + b_offset, ldb, n, k, B_ALONG_K, B_ALIGNED};
    local float block[32][BLOCK_DEPTH + 1];
    // Neighbouring work-groups read neighbouring memory.
    const uint deep = (k + BLOCK_DEPTH - 1) / BLOCK_DEPTH, wide = (uint)get_num_groups(0) / deep,
               group = get_group_id(0);
    const uint k0 = BLOCK_DEPTH * (x.along_k ? group % deep : group / wide),
               col0 = 32 * (x.along_k ? group / deep : group % wide);
    const uint line = get_local_id(0) / 8, chunk = get_local_id(0) % 8, col = col0 + line;

#pragma unroll
    for (int part = 0; part < BLOCK_DEPTH; part += 32) {
        const uint across = x.along_k ? line : 4 * chunk, along = part + (x.along_k ? 4 * chunk : line);
        const float4 values = quad_or_zero(x, col0 + across, k0 + along);
#pragma unroll
        for (int i = 0; i < 4; i++)
            block[across + (x.along_k ? 0 : i)][along + (x.along_k ? i : 0)] = component(values, i);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (col / TILE_N * TILE_N >= n)
        return;
    if (TRY_F16 && !*needs_tf32) {
        write_chunk(true, halves, block[line], scales[first_b_scale(m) + col], col, k0 / 64, steps_in(true, k));
    } else {
#pragma unroll
        for (int part = 0; part < BLOCK_DEPTH; part += 32)
            write_chunk(false, halves, block[line] + part, 1.0f, col, (k0 + part) / 32, steps_in(false, k));
    }
}
